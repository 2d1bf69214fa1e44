"""Runs the tasks of `graphzoom.runtime.executor` on Dask workers, which share a folder with the client."""

from graphzoom.runtime.dask.client import Cluster, connected

__all__ = ["Cluster", "connected"]
