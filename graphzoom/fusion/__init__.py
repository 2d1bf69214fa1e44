"""Fusion: add edges between nodes that are close both in the graph and in their features."""

from graphzoom.fusion.fusion import Fusion, fuse

__all__ = ["Fusion", "fuse"]
