from .coarsening import Hierarchy as Hierarchy
from .coarsening import coarsen as coarsen
from .data.graph import Graph as Graph
from .disk import store_graph as store_graph
from .errors import GraphZoomWarning as GraphZoomWarning
from .errors import InputError as InputError
from .fusion import fuse as fuse
from .io.convert import as_graph as as_graph
from .io.graphs import read_graph as read_graph
from .io.labels import read_labels as read_labels
from .io.labels import read_targets as read_targets
from .model.embedding import Embedding as Embedding
from .model.embedding import read_embedding as read_embedding
from .model.estimator import GraphZoom as GraphZoom
from .model.node_vectors import NodeVectors as NodeVectors
from .propagation import personalized_pagerank as personalized_pagerank
from .refinement import refine as refine
from .runtime.config import resources as resources
from .tasks.classification.heads import load_head as load_head
from .tasks.comparison import compare as compare
from .tasks.evaluation.links import evaluate_links as evaluate_links
from .tasks.evaluation.probe import evaluate as evaluate
from .tasks.evaluation.protocols import evaluate_head as evaluate_head
from .tasks.plotting.picture import plot as plot
from .testing import check_embedder as check_embedder

__version__: str
