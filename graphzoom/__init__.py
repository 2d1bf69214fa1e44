"""GraphZoom: node vectors for large graphs. Fuse features, coarsen, embed, refine."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphzoom.coarsening import Hierarchy as Hierarchy
    from graphzoom.coarsening import coarsen as coarsen
    from graphzoom.comparison import compare as compare
    from graphzoom.convert import as_graph as as_graph
    from graphzoom.embedding import Embedding as Embedding
    from graphzoom.errors import GraphZoomWarning as GraphZoomWarning
    from graphzoom.errors import InputError as InputError
    from graphzoom.evaluation import evaluate as evaluate
    from graphzoom.fusion import fuse as fuse
    from graphzoom.graph import Graph as Graph
    from graphzoom.io import read_embedding as read_embedding
    from graphzoom.io import read_graph as read_graph
    from graphzoom.io import read_labels as read_labels
    from graphzoom.pipeline import GraphZoom as GraphZoom
    from graphzoom.refinement import refine as refine
    from graphzoom.testing import check_embedder as check_embedder

# Names load on first use, so that `graphzoom --help` does not wait for numba and scikit-learn.
_HOMES = {
    "Embedding": "embedding",
    "Graph": "graph",
    "GraphZoom": "pipeline",
    "GraphZoomWarning": "errors",
    "Hierarchy": "coarsening",
    "InputError": "errors",
    "as_graph": "convert",
    "check_embedder": "testing",
    "coarsen": "coarsening",
    "compare": "comparison",
    "evaluate": "evaluation",
    "fuse": "fusion",
    "read_embedding": "io",
    "read_graph": "io",
    "read_labels": "io",
    "refine": "refinement",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("graphzoom")
    if name not in _HOMES:
        raise AttributeError(f"module 'graphzoom' has no attribute {name!r}")
    return getattr(import_module(f"graphzoom.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
