"""One map over calls: in this process, in a pool of processes, or on a Dask cluster."""
