"""The values that every stage takes: a `Graph` with its nodes, edges and features, and labels."""

from graphzoom.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
