"""GraphZoom: node vectors for large graphs without labels, and node classes from few labels."""

import lazy_loader

from graphzoom import locks  # noqa: F401  (from here on, a fork waits for the imports on first use)

__version__ = "0.3.0"

# The names in __init__.pyi load on first use: `graphzoom --help` must not wait for numba and scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
