"""Classifier heads. GraphZoom finds them through entry points, as it finds anybody's plug-in."""

from graphzoom.lazy import attach

# The names in __init__.pyi load on first use: one family never pays for the imports of another.
__getattr__, __dir__, __all__ = attach(__name__, __file__)
