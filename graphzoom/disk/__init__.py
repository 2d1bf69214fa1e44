"""Stores graphs, which may be larger than memory, as folders of arrays that `read_graph` opens at once."""

import lazy_loader

# The names in __init__.pyi load on first use: a graph that fits in memory needs none of the kernels here.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
