"""Decides, without labels, whether the features and the edges can both be trusted.

If the labels depend on both, then nearby nodes have related features. If they have not, one source is noise
for the other, and mixing them does harm. Each source is then tested for a pattern of its own.
"""

from typing import Literal, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.default.settings import Settings
from graphzoom.linalg import (
    Filter,
    Matrix,
    amount_columns,
    gram,
    inverse_power,
    orthonormalize,
    position,
    principal_axes,
    product,
    random_block,
    reduce_features,
    unit_rows,
    whiten,
)

Source = Literal["both", "features", "structure", "undecided"]

_WALKS, _HIDDEN_EDGES, _ROWS = 1 << 15, 4096, 4096  # sample sizes
_SURE = 4  # standard errors


class Agreement(NamedTuple):
    """The mean cosine of some pairs of nodes, less that of the same nodes paired at random."""

    mean: float
    error: float

    def exceeds(self, least: float) -> bool:
        return abs(self.mean) > max(least, _SURE * self.error)


def trusted_source(graph: Graph, features: Matrix, settings: Settings, rng: np.random.Generator) -> Source:
    """Return what the vectors should rest on: "undecided" for unrelated sources, neither plainly noise."""
    if graph.n_edges < settings.fewest_tested_edges:
        return "both"
    nearby = feature_agreements(graph, features, rng)
    if any(each.exceeds(settings.clear_agreement) for each in nearby):
        return "both"
    # In a tree, a hidden edge leaves no path between its ends, so it cannot be predicted.
    testable = graph.n_edges > (1 + settings.fewest_cycles) * graph.n_linked
    if testable and not edge_agreement(graph, rng).exceeds(settings.clear_agreement):
        return "features"
    if any(each.exceeds(0) for each in nearby):
        return "both"
    # Amounts have a total, which is a pattern even if they are independent.
    return "undecided" if amount_columns(features).any() or columns_covary(features, rng) else "structure"


def feature_agreements(graph: Graph, features: Matrix, rng: np.random.Generator) -> list[Agreement]:
    """How alike the features are one step apart, and two steps, as in a bipartite graph."""
    matrix = graph.weights
    first, second, _ = _random_edges(matrix, _WALKS, rng)
    third = matrix.indices[matrix.indptr[second] + rng.integers(graph.neighbor_counts[second])]
    nodes, places = np.unique([first, second, third], return_inverse=True)
    units = unit_rows(reduce_features(features[nodes], 32, rng)[0])
    return [_agreement(units, places[0], ends) for ends in places[1:]]


def edge_agreement(graph: Graph, rng: np.random.Generator) -> Agreement:
    """How well the 4 smoothest vectors predict edges hidden from them. Random edges give 0."""
    first, second, weights = _random_edges(graph.weights, min(_HIDDEN_EDGES, graph.n_edges // 10), rng)
    hidden = sp.csr_array((weights, (first, second)), shape=graph.weights.shape)
    hidden = hidden.maximum(hidden.T)
    degrees = np.maximum(graph.degrees - hidden.sum(axis=1), 0)
    scales = inverse_power(degrees + degrees.mean(), 0.5)
    # The loops favour the vectors on which neighbours agree over those on which they differ.
    whole = Filter(graph.weights, (degrees + degrees.mean()) / 5, scales, scales)
    hidden = sp.csr_array(hidden * scales * scales[:, None])
    ends = np.flatnonzero(np.diff(hidden.indptr))
    hidden, block = hidden[ends], random_block(graph.n_nodes, 16, rng)
    for step in range(16):
        block = block if step % 4 else orthonormalize(block)
        lost = product(hidden, block)
        whole.in_place(block)[ends] -= lost
    return _agreement(whiten(block, 4, power=1), first, second)


def columns_covary(features: Matrix, rng: np.random.Generator) -> bool:
    """Whether the leading components are larger than with each column shuffled (Horn's parallel analysis)."""
    sample = features[:: -(-features.shape[0] // _ROWS)]
    columns = sp.csc_array(sample)
    if not columns.nnz:
        return False
    rows = [rng.choice(sample.shape[0], count, replace=False) for count in np.diff(columns.indptr) if count]
    shuffled = sp.csc_array((columns.data, np.concatenate(rows), columns.indptr), sample.shape).tocsr()
    real, chance = (principal_axes(gram(reduce_features(each, 32, rng)[0]))[0] for each in (sample, shuffled))
    return bool((real[:8] > 1.15 * chance[:8]).any())


def _random_edges(
    matrix: sp.csr_array, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Both ends and the weight of up to `count` distinct entries."""
    entries = np.unique(rng.integers(matrix.nnz, size=count))
    return *position(matrix, entries), matrix.data[entries]


def _agreement(units: np.ndarray, first: np.ndarray, second: np.ndarray) -> Agreement:
    """Repeats, nodes paired with themselves and zero rows are no evidence, and are left out."""
    present = np.count_nonzero(units, axis=1) > 0
    keys = np.minimum(first, second).astype(np.int64) * len(units) + np.maximum(first, second)
    kept = np.unique(keys, return_index=True)[1]
    kept = kept[(present[first] & present[second] & (first != second))[kept]]
    if len(kept) < 2:
        return Agreement(0, 0)
    ends = units[first[kept]], units[second[kept]]
    # Chance is the mean of the ends if the edges are random, and that of the nodes if the rows are.
    centers = (ends[0] + ends[1]).mean(axis=0) / 2, units[present].mean(axis=0)
    options = [np.einsum("ij,ij->i", ends[0] - center, ends[1] - center) for center in centers]
    cosines = min(options, key=lambda each: abs(each.mean()))
    return Agreement(float(cosines.mean()), float(cosines.std() / np.sqrt(len(kept))))
