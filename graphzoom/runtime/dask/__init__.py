"""Runs the tasks of `graphzoom.runtime.executor` on Dask workers, which share a folder with the client."""
