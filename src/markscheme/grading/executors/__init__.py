"""The ways to grade shards: in this process, in several processes, or on a Dask cluster."""
