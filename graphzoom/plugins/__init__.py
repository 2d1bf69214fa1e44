"""Finding, adapting, checking and storing parts: embedders, coarseners, refiners and heads."""

from graphzoom.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
