"""Spreading rows over a graph: normalised operators, hop stacks, and personalised PageRank."""

from graphzoom.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
