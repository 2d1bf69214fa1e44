"""Where and how work runs: threads, compiled kernels, seeds, progress, memory, Dask and torch."""

from graphzoom.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
