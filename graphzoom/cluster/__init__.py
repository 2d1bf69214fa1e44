"""Runs the tasks of `graphzoom.rows` on Dask workers, which share a folder with the client."""

from graphzoom.cluster.client import Cluster, connected

__all__ = ["Cluster", "connected"]
