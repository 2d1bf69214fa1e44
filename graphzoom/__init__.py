"""GraphZoom: node vectors for large graphs without labels, and node classes from few labels."""

from typing import TYPE_CHECKING

from graphzoom.lazy import exports

if TYPE_CHECKING:
    from graphzoom.classification.heads import load_head as load_head
    from graphzoom.coarsening import Hierarchy as Hierarchy
    from graphzoom.coarsening import coarsen as coarsen
    from graphzoom.comparison import compare as compare
    from graphzoom.config import resources as resources
    from graphzoom.convert import as_graph as as_graph
    from graphzoom.disk import store_graph as store_graph
    from graphzoom.embedding import Embedding as Embedding
    from graphzoom.embedding import read_embedding as read_embedding
    from graphzoom.errors import GraphZoomWarning as GraphZoomWarning
    from graphzoom.errors import InputError as InputError
    from graphzoom.evaluation import evaluate as evaluate
    from graphzoom.evaluation import evaluate_links as evaluate_links
    from graphzoom.evaluation.protocols import evaluate_head as evaluate_head
    from graphzoom.fusion import fuse as fuse
    from graphzoom.graph import Graph as Graph
    from graphzoom.io import read_graph as read_graph
    from graphzoom.io import read_labels as read_labels
    from graphzoom.pipeline import GraphZoom as GraphZoom
    from graphzoom.plotting import plot as plot
    from graphzoom.propagation import personalized_pagerank as personalized_pagerank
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
    "evaluate_head": "evaluation.protocols",
    "evaluate_links": "evaluation",
    "fuse": "fusion",
    "load_head": "classification.heads",
    "personalized_pagerank": "propagation",
    "plot": "plotting",
    "read_embedding": "embedding",
    "read_graph": "io",
    "read_labels": "io",
    "refine": "refinement",
    "resources": "config",
    "store_graph": "disk",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)
