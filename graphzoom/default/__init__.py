"""The default method. `Settings` holds its constants, and docs/how-it-works.md explains it."""

from graphzoom.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
