"""How good vectors are: at predicting labels, at clustering, and at predicting held-out edges."""

import lazy_loader

# The names in __init__.pyi load on first use: scoring vectors needs no numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
