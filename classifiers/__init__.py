"""Classifier heads. GraphZoom finds them through entry points, as it finds anybody's plug-in."""

import lazy_loader

# The names in __init__.pyi load on first use: one family never pays for the imports of another.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
