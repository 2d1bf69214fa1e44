"""The edges of a graph, and what follows from them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data.adjacency import as_csr, is_laplacian, simplify
from graphzoom.errors import InputError
from graphzoom.linalg import position, row_sums, transposed, with_data
from graphzoom.runtime import allocate, cached_property, even_blocks, is_uniform, run, shared

# Relative weights stay above this, so that they and their inverses fit in 32 bits.
_SMALLEST_WEIGHT = 1e-30


class Edges:
    """Checked edges: symmetric CSR arrays with sorted rows, no diagonal and no stored zeros.

    Give `adjacency`, `weights` or both. What is not given is worked out on first use, and `Graph` documents
    all of it. `arcs`, if any, have that form but for symmetry, and `adjacency` is their larger direction.
    `time_ranks`, if any, have the entries of the arcs, or else of the adjacency. `recurring` says whether
    some edge was listed at several times, so that its weight and relations tell of more than the first.
    """

    relations: dict[str, sp.csr_array] | None = None
    arcs: sp.csr_array | None = None
    time_ranks: sp.csr_array | None = None
    recurring = False

    def __init__(
        self,
        adjacency: sp.csr_array | None = None,
        relations: dict[str, sp.csr_array] | None = None,
        arcs: sp.csr_array | None = None,
        time_ranks: sp.csr_array | None = None,
        recurring: bool = False,
        *,
        unit: float | None = None,
        weights: sp.csr_array | None = None,
        inner_weights: np.ndarray | None = None,
    ) -> None:
        given = {"adjacency": adjacency, "weights": weights, "inner_weights": inner_weights}
        vars(self).update({name: value for name, value in given.items() if value is not None})
        self.relations, self.arcs = relations or None, arcs
        self.time_ranks, self.recurring = time_ranks, recurring
        self.unit = unit or mean_weight(self.adjacency.data)

    def __len__(self) -> int:
        return int(self.neighbor_counts.sum(dtype=np.int64)) // 2

    @cached_property
    def adjacency(self) -> sp.csr_array:
        weights = self.weights
        return weights if self.unit == 1 else with_data(weights, weights.data.astype(np.float64) * self.unit)

    @cached_property
    def weights(self) -> sp.csr_array:
        matrix = self.adjacency
        if self.unit == 1 and matrix.dtype == np.float32:
            return matrix
        return with_data(matrix, _relative_weights(matrix.data, self.unit))

    @cached_property
    def arc_weights(self) -> sp.csr_array | None:
        return (
            None if self.arcs is None else with_data(self.arcs, _relative_weights(self.arcs.data, self.unit))
        )

    @cached_property
    def reversed_arc_weights(self) -> sp.csr_array | None:
        """The transpose of `arc_weights`: row u holds the arcs that reach u."""
        return None if self.arc_weights is None else transposed(self.arc_weights)

    @property
    def flows(self) -> sp.csr_array | None:
        """`arc_weights`, or on a coarse level their sums between clusters. None if undirected."""
        return self.arc_weights

    @cached_property
    def neighbor_counts(self) -> np.ndarray:
        return np.diff(self.weights.indptr)

    @cached_property
    def degrees(self) -> np.ndarray:
        data = self.weights.data
        if is_uniform(data) and data[0] == 1:
            return self.neighbor_counts.astype(np.float32)
        return row_sums(self.weights)

    @cached_property
    def inner_weights(self) -> np.ndarray:
        return np.zeros(len(self.neighbor_counts), np.float32)

    def thinned(self, kept: float) -> "Edges":
        """These edges, or on a coarse level a sample that leaves √(`kept` · k) of a node's k."""
        return self

    def with_links(self, links: sp.csr_array) -> "Edges":
        """These edges and more: a symmetric loop-free matrix in the unit of `weights`. They run both ways."""
        adjacency = weights = self.weights + links
        if self.adjacency is not self.weights:
            links = links.astype(np.float64) * self.unit
            adjacency = self.adjacency + links
        return Edges(
            adjacency,
            self.relations,
            None if self.arcs is None else self.arcs + links,
            unit=self.unit,
            weights=weights,
            inner_weights=self.inner_weights,
        )

    def mapped(self, change: Callable[[sp.csr_array], sp.csr_array]) -> "Edges":
        """New edges from `change` of each of their matrices. It must keep them in form."""
        relations = {name: change(matrix) for name, matrix in (self.relations or {}).items()}
        arcs, times = (None if each is None else change(each) for each in (self.arcs, self.time_ranks))
        return Edges(change(self.adjacency), relations, arcs, times, self.recurring)

    def with_direction(self, directed: bool) -> "Edges":
        """These edges without arcs, or with them. An undirected edge becomes two arcs."""
        arcs = None if not directed else self.adjacency if self.arcs is None else self.arcs
        if arcs is self.arcs:
            return self
        times, recurring = self.time_ranks, self.recurring
        if times is not None and not directed:  # the earlier direction counts
            recurring |= bool((times.multiply(times.T > 0) > times.T).nnz)
            end = times.data.max(initial=0) + 1
            ages = with_data(times, end - times.data)
            ages = ages.maximum(ages.T)
            times = with_data(ages, end - ages.data)
        return Edges(self.adjacency, self.relations, arcs, times, recurring, unit=self.unit)

    def shared(self) -> "Edges":
        """These edges where the tasks of a cluster can read them, so that they are sent there only once."""
        if (weights := shared(self.weights)) is self.weights:
            return self
        return Edges(
            self.adjacency,
            self.relations,
            self.arcs,
            self.time_ranks,
            self.recurring,
            unit=self.unit,
            weights=weights,
            inner_weights=self.inner_weights,
        )


def checked_edges(matrix: sp.csr_array, relations: Any, names: np.ndarray) -> tuple[Edges, list[str]]:
    """Return the edges of a square result of `as_csr`, and notes on what was changed."""
    notes = []
    if is_laplacian(matrix):
        matrix.data = np.maximum(-matrix.data, 0)
        notes.append("read as a Laplacian: the weights are its entries off the diagonal, negated")
    adjacency, changes = simplify(matrix, names)
    directed = changes.one_way + changes.uneven
    edges = Edges(adjacency, _checked_relations(relations, adjacency, names), matrix if directed else None)
    if directed:
        notes.append(f"directed, since {directed:,} pairs are one-way or differ in weight")
    if changes.loops:
        notes.append(f"self-loops dropped: {changes.loops:,}")
    return edges, notes


def _relative_weights(weights: np.ndarray, unit: float) -> np.ndarray:
    """Return `weights / unit` in float32, none of them zero."""
    if is_uniform(weights):
        return np.broadcast_to(_relative_weights(np.array([weights[0]]), unit), weights.shape)
    result = allocate(len(weights), streamed=True)

    def divide(at: slice) -> None:
        np.maximum(
            np.divide(weights[at], unit, dtype=np.float64).astype(np.float32),
            _SMALLEST_WEIGHT,
            out=result[at],
        )

    run(divide, even_blocks(len(weights), 1 << 18))
    return result


def mean_weight(weights: np.ndarray) -> float:
    """The mean weight, without overflow, exact when all weights are equal, and the same in any order."""
    if not weights.size:
        return 1.0
    weights = weights[:1] if is_uniform(weights) else weights
    top = float(weights.max())
    if weights.min() == top:
        return top
    # Sums of integers are exact. A block has 2¹⁸ of them, each below 2⁴⁴.
    shift = 44 - math.frexp(top)[1]

    def total(at: slice) -> int:
        return int(np.rint(np.ldexp(weights[at], shift, dtype=np.float64)).sum(dtype=np.int64))

    return math.ldexp(sum(run(total, even_blocks(len(weights), 1 << 18))) / len(weights), -shift)


def _checked_relations(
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
