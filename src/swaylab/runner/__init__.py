"""One resumable map, on this machine or on a Dask cluster, and the suites that run on it."""
