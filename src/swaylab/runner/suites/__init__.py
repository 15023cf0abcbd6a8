"""One model over many motions, scales and draws, here or on Dask."""
