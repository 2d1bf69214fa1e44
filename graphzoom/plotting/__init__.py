"""Pictures of vectors: a layout in the plane, colours, and a figure or a page that shows both."""

import lazy_loader

# The names in __init__.pyi load on first use: checking a file name needs no drawing library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
