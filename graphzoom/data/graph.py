"""The graph that every stage takes. Its constructor is where input is checked."""

import copy
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from graphzoom.data.adjacency import as_adjacency
from graphzoom.data.edges import Edges, checked_edges
from graphzoom.data.features import Features, checked_matrix
from graphzoom.data.names import Named
from graphzoom.data.nodes import Nodes, checked_nodes
from graphzoom.errors import InputError
from graphzoom.linalg import Matrix, join_columns

if TYPE_CHECKING:
    from graphzoom.data.tables.encoding import FeatureEncoding


class Parts(NamedTuple):
    """What a graph is made of. Graphs share the parts that they have in common."""

    nodes: Nodes
    edges: Edges
    features: Features | None
    notes: tuple[str, ...]
    finest: "Graph | None" = None  # for a coarse level
    reading: dict[str, Any] | None = (
        None  # the options that its file was read with, for the next version of it
    )


class Graph(Named):
    """A weighted graph with named nodes, and optionally direction and features.

    The arguments are copied. An asymmetric matrix is kept as `arcs`, and `adjacency` has the larger
    direction of each pair. Self-loops and zero weights are dropped, and their nodes are kept.

    A graph never changes; `replace` derives another. Its `parts` are checked values, and the constructor
    takes those as they are: `Edges` as the adjacency, `Features` as the features, and `Nodes` as the nodes.

    Parameters
    ----------
    adjacency : (n, n) sparse or dense matrix of finite, non-negative weights in any unit, or its Laplacian
    features : (n, f) sparse or dense matrix, in row order
    nodes : n distinct names, text or integers; 0 … n − 1 by default
    node_types : n type names, such as "user" and "item"
    relations : for each kind of edge by name, an (n, n) matrix of those edges, in either direction or both
    notes : remarks on where the graph came from, shown when it is printed
    """

    def __init__(
        self,
        adjacency: Any,
        features: Any = None,
        nodes: Iterable[object] | Nodes | None = None,
        node_types: Iterable[object] | None = None,
        relations: Mapping[Any, Any] | None = None,
        *,
        notes: Iterable[str] = (),
    ) -> None:
        edges, changes = adjacency, list[str]()
        if not isinstance(edges, Edges):
            edges = as_adjacency(adjacency)
        if not isinstance(nodes, Nodes):
            n = len(edges.neighbor_counts) if isinstance(edges, Edges) else edges.shape[0]
            nodes = checked_nodes(n, nodes, node_types)
        if not isinstance(edges, Edges):
            edges, changes = checked_edges(edges, relations, nodes.nodes)
        if not isinstance(features, Features | None):
            features = Features(checked_matrix(features, nodes.nodes))
        self.parts = Parts(nodes, edges, features, (*notes, *changes))

    def replace(self, **parts: Any) -> Self:
        """Return a graph with other checked `Parts`, such as `edges`, and the rest of this one's."""
        graph = copy.copy(self)
        graph.parts = self.parts._replace(**parts)
        return graph

    def with_features(self, features: Any, append: bool = False) -> Self:
        """Return this graph with other features (n, f), or with none. `append` keeps the old ones too."""
        blocks = [self.features] if append and self.features is not None else []
        blocks += [] if features is None else [checked_matrix(features, self.nodes)]
        return self.replace(features=Features(join_columns(blocks)) if blocks else None)

    def with_direction(self, directed: bool) -> Self:
        """Return this graph without its arcs, or with them. An undirected edge becomes two arcs."""
        edges = self.parts.edges.with_direction(directed)
        notes = tuple(note for note in self.notes if not note.startswith("directed, since"))
        return self if edges is self.parts.edges else self.replace(edges=edges, notes=notes)

    def subgraph(self, rows: np.ndarray) -> Self:
        """Return the nodes of `rows`, in that order, with their features and the edges between them."""
        nodes, edges, features, *_ = self.parts
        rows = np.arange(self.n_nodes)[rows]
        if np.bincount(rows, minlength=1).max() != 1:
            raise InputError("rows must list at least one node, and none twice")
        edges = edges.mapped(lambda matrix: matrix[rows][:, rows].sorted_indices())
        return self.replace(
            nodes=nodes.take(rows),
            edges=edges,
            features=features and features.take(rows),
            notes=(),
            finest=None,
        )

    def shared(self) -> Self:
        """Return this graph, with its edges in shared files if a cluster is to work on them."""
        edges = self.parts.edges.shared()
        return self if edges is self.parts.edges else self.replace(edges=edges)

    @property
    def nodes(self) -> np.ndarray:  # type: ignore[override]
        """(n,) the names, in row order."""
        return self.parts.nodes.nodes

    @property
    def node_types(self) -> np.ndarray | None:
        """(n,) the type name of each node, or None."""
        return self.parts.nodes.types

    @property
    def sizes(self) -> np.ndarray:
        """(n,) how many nodes of the finest graph each node stands for."""
        return self.parts.nodes.sizes

    @property
    def level(self) -> int:
        """How many times the graph has been coarsened."""
        return self.parts.nodes.level

    @property
    def finest(self) -> "Graph":
        """The graph that this one was coarsened from, or itself."""
        return self if self.parts.finest is None else self.parts.finest

    @property
    def adjacency(self) -> sp.csr_array:
        """Symmetric CSR array with sorted rows and no diagonal, in the unit given."""
        return self.parts.edges.adjacency

    @property
    def arcs(self) -> sp.csr_array | None:
        """CSR array whose row u holds the arcs that leave u, in the unit given. None if undirected."""
        return self.parts.edges.arcs

    @property
    def arc_weights(self) -> sp.csr_array | None:
        """`arcs / unit` in float32, or None if undirected."""
        return self.parts.edges.arc_weights

    @property
    def time_ranks(self) -> sp.csr_array | None:
        """Like `arcs`, or else `adjacency`: the rank, from 1, of each edge's first time. Or None."""
        return self.parts.edges.time_ranks

    @property
    def unit(self) -> float:
        """The mean weight of the input. Fused and coarse graphs inherit it."""
        return self.parts.edges.unit

    @property
    def weights(self) -> sp.csr_array:
        """`adjacency / unit` in float32. Methods work on this, so the unit of the input does not matter."""
        return self.parts.edges.weights

    @property
    def relations(self) -> dict[str, sp.csr_array] | None:
        """A matrix like `adjacency` for each kind of edge. None if there are none, and on coarse levels."""
        return self.parts.edges.relations

    @property
    def neighbor_counts(self) -> np.ndarray:
        """(n,) the number of neighbours of each node."""
        return self.parts.edges.neighbor_counts

    @property
    def degrees(self) -> np.ndarray:
        """(n,) row sums of `weights`."""
        return self.parts.edges.degrees

    @property
    def inner_weights(self) -> np.ndarray:
        """(n,) the diagonal that coarsening removed from `weights`: twice the weight inside each node."""
        return self.parts.edges.inner_weights

    @property
    def volumes(self) -> np.ndarray:
        """(n,) `degrees + inner_weights`: the summed degrees of the original nodes that each node holds."""
        return self.degrees + self.inner_weights

    @property
    def features(self) -> Matrix | None:
        """(n, f) float32 array or CSR array, or None."""
        return None if self.parts.features is None else self.parts.features.matrix

    @property
    def feature_encoding(self) -> "FeatureEncoding | None":
        """How a node table became the features, or None if they came as a matrix."""
        return None if self.parts.features is None else self.parts.features.encoding

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.parts.nodes)

    @property
    def n_edges(self) -> int:
        """The number of undirected edges."""
        return len(self.parts.edges)

    @property
    def n_features(self) -> int | None:
        """The number of feature columns, or None without features."""
        return None if self.parts.features is None else self.parts.features.width

    @property
    def n_linked(self) -> int:
        """The number of nodes that have a neighbour."""
        return int(np.count_nonzero(self.neighbor_counts))

    @property
    def notes(self) -> tuple[str, ...]:
        """Remarks on where the graph came from, shown when it is printed."""
        return self.parts.notes

    @property
    def reading(self) -> dict[str, Any] | None:
        """The options that it was read with. As `reading=`, they serve for the next version of its file."""
        return self.parts.reading

    @property
    def _row_of(self) -> Any:
        return self.parts.nodes._row_of

    def __len__(self) -> int:
        return self.n_nodes

    def __repr__(self) -> str:
        features = "" if self.n_features is None else f", {self.n_features:,} features"
        return f"Graph({self.n_nodes:,} nodes, {self.n_edges:,} edges{features})"

    def __str__(self) -> str:
        return "\n  ".join((repr(self), *self.notes))
