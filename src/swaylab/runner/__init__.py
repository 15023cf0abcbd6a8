"""Many pieces of work that can be resumed, on this machine or on a cluster."""
