"""Linear algebra on float32 blocks, in parallel and with the same bits at any thread count."""

from graphzoom.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
