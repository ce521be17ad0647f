"""Agent calls and checks on a Dask cluster."""
