from .classification.heads import load_head as load_head
from .coarsening import Hierarchy as Hierarchy
from .coarsening import coarsen as coarsen
from .comparison import compare as compare
from .config import resources as resources
from .convert import as_graph as as_graph
from .disk import store_graph as store_graph
from .embedding import Embedding as Embedding
from .embedding import read_embedding as read_embedding
from .errors import GraphZoomWarning as GraphZoomWarning
from .errors import InputError as InputError
from .evaluation import evaluate as evaluate
from .evaluation import evaluate_links as evaluate_links
from .evaluation.protocols import evaluate_head as evaluate_head
from .fusion import fuse as fuse
from .graph import Graph as Graph
from .io import read_graph as read_graph
from .io import read_labels as read_labels
from .pipeline import GraphZoom as GraphZoom
from .plotting import plot as plot
from .propagation import personalized_pagerank as personalized_pagerank
from .refinement import refine as refine
from .testing import check_embedder as check_embedder

__version__: str
