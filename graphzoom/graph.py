"""The graph that every stage takes. Its constructor is where input is checked."""

import copy
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
import scipy.sparse as sp

from graphzoom.adjacency import Changes, as_csr, is_laplacian, position, simplify
from graphzoom.errors import InputError, warn
from graphzoom.locks import cached_property
from graphzoom.names import Named, as_names

if TYPE_CHECKING:
    from graphzoom.tables.encoding import FeatureEncoding
    from graphzoom.tables.table import Table

Matrix: TypeAlias = np.ndarray | sp.csr_array

MOST_NODES = 2**31 - 1
# Relative weights stay above this, so that they and their inverses fit in 32 bits.
_SMALLEST_WEIGHT = 1e-30


class Graph(Named):
    """An undirected weighted graph with named nodes and optional features.

    The arguments are copied. A directed matrix is made symmetric, with a warning: the larger direction of
    each pair counts. Self-loops and zero weights are dropped, and their nodes are kept.

    Parameters
    ----------
    adjacency : (n, n) sparse or dense matrix of finite, non-negative weights in any unit, or its Laplacian
    features : (n, f) sparse or dense matrix, in row order
    nodes : n distinct names, text or integers; 0 … n − 1 by default
    node_types : n type names, such as "user" and "item"
    relations : for each kind of edge by name, an (n, n) matrix of those edges, in either direction or both
    notes : remarks on where the graph came from, shown when it is printed

    Attributes
    ----------
    adjacency : symmetric CSR array with sorted rows and no diagonal, in the unit given
    features : float32 array or CSR array, or None
    relations : a matrix like `adjacency` per name; None if there are none, and on coarse levels
    feature_encoding : how a node table became the features, or None if they came as a matrix
    feature_table : that table, unless the features are its own numbers; another encoding can start from it
    unit : the mean weight of the input. Fused and coarse graphs inherit it.
    level : how many times the graph has been coarsened
    """

    level = 0
    relations: dict[str, sp.csr_array] | None = None
    feature_encoding: "FeatureEncoding | None" = None
    feature_table: "Table | None" = None

    def __init__(
        self,
        adjacency: Any,
        features: Any = None,
        nodes: Iterable[object] | None = None,
        node_types: Iterable[object] | None = None,
        relations: Mapping[Any, Any] | None = None,
        *,
        notes: Iterable[str] = (),
    ) -> None:
        if sp.issparse(adjacency) and adjacency.shape[0] > MOST_NODES:
            raise InputError(f"a graph can have {MOST_NODES:,} nodes, and this one has more")
        matrix = as_csr(adjacency, "the adjacency")
        n = matrix.shape[0]
        if matrix.shape[1] != n:
            raise InputError(f"the adjacency must be square, but its shape is {matrix.shape}")
        if n == 0:
            raise InputError("the graph has no nodes")
        self.nodes = np.arange(n) if nodes is None else as_names(nodes)
        self.node_types = None if node_types is None else np.asarray(list(node_types)).astype(str)
        for name, values in (("nodes", self.nodes), ("node_types", self.node_types)):
            if values is not None and values.shape != (n,):
                raise InputError(f"{name} has {len(values):,} entries, but the adjacency has {n:,} rows")
        self.notes = tuple(notes)
        if is_laplacian(matrix):
            matrix.data = np.maximum(-matrix.data, 0)
            self.notes += ("read as a Laplacian: the weights are its entries off the diagonal, negated",)
        self.adjacency, changes = simplify(matrix, self.nodes)
        self.features: Matrix | None = checked_features(features, self.nodes)
        self.relations = checked_relations(relations, self.adjacency, self.nodes)
        self.unit = mean_weight(self.adjacency.data)
        if changes.loops:
            self.notes += (f"self-loops dropped: {changes.loops:,}",)
        if directed := changes.one_way + changes.uneven:
            self.notes += (f"directed input made undirected (one-way or uneven pairs: {directed:,})",)
            warn(f"{self.notes[-1]}; the larger direction of each pair counts")

    @classmethod
    def unchecked(cls, adjacency: sp.csr_array, nodes: np.ndarray, notes: Iterable[str] = ()) -> Self:
        """Return a graph that owns a result of `simplify` and names in the form that `as_names` gives."""
        graph = cls.__new__(cls)
        graph.adjacency, graph.nodes, graph.notes = adjacency, nodes, tuple(notes)
        graph.features, graph.node_types, graph.unit = None, None, mean_weight(adjacency.data)
        return graph

    @property
    def finest(self) -> "Graph":
        """The graph that this one was coarsened from, or itself."""
        return self

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def n_edges(self) -> int:
        """The number of undirected edges."""
        return self.weights.nnz // 2

    @property
    def n_features(self) -> int | None:
        """The number of feature columns, or None without features."""
        return None if self.features is None else self.features.shape[1]

    @property
    def n_linked(self) -> int:
        """The number of nodes that have a neighbour."""
        return int(np.count_nonzero(self.neighbor_counts))

    @cached_property
    def weights(self) -> sp.csr_array:
        """`adjacency / unit` in float32. Methods work on this, so the unit of the input does not matter."""
        matrix = self.adjacency
        if self.unit == 1 and matrix.dtype == np.float32:
            return matrix
        return with_data(matrix, relative_weights(matrix.data, self.unit))

    @cached_property
    def neighbor_counts(self) -> np.ndarray:
        """(n,) the number of neighbours of each node."""
        return np.diff(self.weights.indptr)

    @cached_property
    def degrees(self) -> np.ndarray:
        """(n,) row sums of `weights`."""
        return np.asarray(self.weights.sum(axis=1))

    @cached_property
    def sizes(self) -> np.ndarray:
        """(n,) how many nodes of the finest graph each node stands for."""
        return np.ones(self.n_nodes, np.int64)

    @cached_property
    def inner_weights(self) -> np.ndarray:
        """(n,) the diagonal that coarsening removed from `weights`: twice the weight inside each node."""
        return np.zeros(self.n_nodes, np.float32)

    @property
    def volumes(self) -> np.ndarray:
        """(n,) `degrees + inner_weights`: the summed degrees of the original nodes that each node holds."""
        return self.degrees + self.inner_weights

    def with_features(self, features: Any, append: bool = False) -> Self:
        """Return this graph with other features (n, f), or with none. `append` keeps the old ones too."""
        new, old = checked_features(features, self.nodes), self.features if append else None
        if old is not None:
            parts = [old] if new is None else [old, new]
            sparse = any(map(sp.issparse, parts))
            new = sp.hstack(list(map(sp.csr_array, parts)), format="csr") if sparse else np.hstack(parts)
        graph = copy.copy(self)
        graph.features, graph.feature_encoding, graph.feature_table = new, None, None
        return graph

    def with_links(self, links: sp.csr_array) -> Self:
        """Return this graph with more edges: a symmetric loop-free matrix in the unit of `weights`."""
        graph = copy.copy(self)
        for name in list(vars(graph)):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(graph, name)
        graph.features, graph.sizes, graph.inner_weights = self.features, self.sizes, self.inner_weights
        graph.weights = self.weights + links
        graph.adjacency = graph.weights
        if self.adjacency is not self.weights:
            graph.adjacency = self.adjacency + links.astype(np.float64) * self.unit
        return graph

    def __repr__(self) -> str:
        features = "" if self.n_features is None else f", {self.n_features:,} features"
        return f"Graph({self.n_nodes:,} nodes, {self.n_edges:,} edges{features})"

    def __str__(self) -> str:
        return "\n  ".join((repr(self), *self.notes))


def with_data(matrix: sp.csr_array, data: np.ndarray) -> sp.csr_array:
    """Return a matrix that shares the pattern of `matrix` and has other values."""
    return sp.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def dense(matrix: Matrix) -> np.ndarray:
    """The matrix as an array. One that is an array already is not copied."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def is_uniform(values: np.ndarray) -> bool:
    """Whether the array is one number with a stride of 0, like the weights of an unweighted stored graph."""
    return values.size > 0 and values.strides == (0,)


def relative_weights(weights: np.ndarray, unit: float) -> np.ndarray:
    """Return `weights / unit` in float32, none of them zero."""
    if is_uniform(weights):
        return np.broadcast_to(relative_weights(np.array([weights[0]]), unit), weights.shape)
    data = np.divide(weights, unit, dtype=np.float64).astype(np.float32)
    return np.maximum(data, _SMALLEST_WEIGHT, out=data)


def edge_remarks(origin: str, n_listed: int, n_edges: int, changes: Changes) -> list[str]:
    """Say how `n_listed` edges became `n_edges`, and warn if they look directed."""
    # Every pair once, or every pair both ways, is how undirected graphs are written. A mixture is not.
    if changes.uneven or 0 < changes.one_way < n_edges:
        warn(
            f"{origin} looks directed ({changes.one_way + changes.uneven:,} of {n_edges:,} pairs "
            "are one-way or uneven) and is read as undirected; the larger direction of each pair counts"
        )
    counts = {
        "repeated or mirrored lines merged": n_listed - changes.loops - changes.zeros - n_edges,
        "self-loops dropped": changes.loops,
        "zero weights dropped": changes.zeros,
    }
    return ["read as undirected", *(f"{what}: {n:,}" for what, n in counts.items() if n)]


def mean_weight(weights: np.ndarray) -> float:
    """The mean weight, without overflow, and exact when all weights are equal."""
    if not weights.size:
        return 1.0
    weights = weights[:1] if is_uniform(weights) else weights
    top = float(weights.max())
    if weights.min() == top:
        return top
    return float(weights.mean(dtype=np.float64)) if top < 1e290 else top * float((weights / top).mean())


def checked_relations(
    relations: Mapping[Any, Any] | None, adjacency: sp.csr_array, nodes: np.ndarray
) -> dict[str, sp.csr_array] | None:
    """Return each relation in the form of `adjacency`, whose edges it must be among."""
    if relations is None:
        return None
    if not isinstance(relations, Mapping) or sp.issparse(relations):
        raise InputError(f"relations must map names to matrices, not be a {type(relations).__name__}")
    checked = {}
    for name, given in relations.items():
        what = f"the relation {str(name)!r}"
        matrix = as_csr(given, what)
        if matrix.shape != adjacency.shape:
            raise InputError(f"{what} has the shape {matrix.shape}, but the adjacency has {adjacency.shape}")
        matrix = checked[str(name)] = simplify(matrix, nodes)[0]
        if matrix.nnz and not (present := adjacency[matrix.tocoo().coords]).all():
            first, second = (str(nodes[end]) for end in position(matrix, int(present.argmin())))
            raise InputError(f"{what} joins {first!r} and {second!r}, but the adjacency has no such edge")
    return checked or None


def checked_features(features: Any, nodes: np.ndarray, copy: bool = True) -> Any:
    """Return a finite float32 matrix with a row per node, or None for None."""
    if features is None:
        return None
    # A value beyond 32 bits becomes infinite here and is refused below.
    with np.errstate(over="ignore"):
        if sp.issparse(features):
            matrix = as_csr(features, "the features", copy).astype(np.float32, copy=False)
            matrix.eliminate_zeros()
        else:
            try:
                matrix = np.array(features, np.float32, order="C", copy=copy or None)
            except (TypeError, ValueError) as error:
                raise InputError(f"the features must be a matrix of numbers: {error}") from None
            matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise InputError(f"the features must have the shape (nodes, columns), not {matrix.shape}")
    if matrix.shape[0] != len(nodes):
        raise InputError(
            f"the features have {matrix.shape[0]:,} rows, but the graph has {len(nodes):,} nodes"
        )
    finite = np.isfinite(matrix.data if sp.issparse(matrix) else matrix.ravel())
    if not finite.all():
        entry = int(finite.argmin())
        row, column = position(matrix, entry) if sp.issparse(matrix) else divmod(entry, matrix.shape[1])
        raise InputError(
            f"the feature in column {column} of node {str(nodes[row])!r} is {matrix[row, column]}; "
            "features must be finite 32-bit numbers"
        )
    return matrix
