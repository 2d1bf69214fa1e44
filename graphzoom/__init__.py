"""GraphZoom: node vectors for large graphs without labels, and node classes from few labels."""

from graphzoom.lazy import attach

__version__ = "0.4.0"

# The names in __init__.pyi load on first use: `graphzoom --help` must not wait for numba and scikit-learn.
__getattr__, __dir__, __all__ = attach(__name__, __file__)
