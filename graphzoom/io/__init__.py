"""Reading and writing graphs, features, labels and vectors."""

import lazy_loader

# The names in __init__.pyi load on first use: vectors need no numba, and graphs no scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
