"""Hides some of a graph's links, so that the recommender can learn to find them."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from classifiers.recommender.settings import RecommenderSettings
from graphzoom.data import Edges, Graph
from graphzoom.linalg import with_data
from graphzoom.runtime import allocate, edge_blocks, fraction, kernel, kernel_seed, run, run_kernel, stream
from graphzoom.tasks.recommendation import outgoing


def folds(
    graph: Graph, featured: np.ndarray | None, settings: RecommenderSettings, rng: np.random.Generator
) -> Iterator[tuple[Graph, sp.csr_array]]:
    """Yield the graph without some links, and those links' (n, n) labels. The folds hide different ones.

    With times, a fold hides the latest links, and the next fold those before them. Some of the `featured`
    (n,) nodes lose all their links, and stand in for new nodes.
    """
    out, times = outgoing(graph), graph.time_ranks
    keys = allocate(out.nnz, np.float64, streamed=True)
    run_kernel(
        _draw, edge_blocks(out.indptr), out.indptr, out.indices, graph.arcs is None, kernel_seed(rng), keys
    )
    cuts = 1 - settings.held_share * np.arange(settings.most_folds + 1)
    if times is not None and out.nnz:
        keys += times.data  # the draws only order equal times
        cuts = np.r_[np.inf, np.quantile(keys[:: out.nnz // (1 << 20) + 1], cuts[1:])]
    for high, low in pairwise(cuts):
        labels = allocate(out.nnz, streamed=True)
        labels[:] = (keys > low) & (keys <= high)
        kept = labels == 0 if times is None else keys <= low
        if featured is not None:
            cold = featured & (rng.random(graph.n_nodes) < settings.cold_share)
            lost = kept & (np.repeat(cold, np.diff(out.indptr)) | cold[out.indices])
            labels[lost], kept[lost] = settings.cold_label, False
        links, ranks = _entries(out, kept), None if times is None else _entries(times, kept)
        edges = (
            Edges(links, None, None, ranks)
            if graph.arcs is None
            else Edges(links.maximum(links.T), None, links, ranks)
        )
        yield graph.replace(edges=edges), _entries(with_data(out, labels), labels > 0)


def _entries(matrix: sp.csr_array, kept: np.ndarray) -> sp.csr_array:
    """The matrix with only the entries that `kept` marks."""
    old, blocks, indptr = matrix.indptr, edge_blocks(matrix.indptr), np.zeros_like(matrix.indptr)

    def count(rows: slice) -> None:
        bounds = old[rows.start : rows.stop + 1]
        indptr[1:][rows] = np.diff(np.r_[0, np.cumsum(kept[bounds[0] : bounds[-1]])][bounds - bounds[0]])

    run(count, blocks)
    np.cumsum(indptr, out=indptr)
    data, indices = (
        allocate(indptr[-1], each.dtype, streamed=True) for each in (matrix.data, matrix.indices)
    )

    def copy(rows: slice) -> None:
        source, target = (slice(each[rows.start], each[rows.stop]) for each in (old, indptr))
        data[target], indices[target] = (
            matrix.data[source][kept[source]],
            matrix.indices[source][kept[source]],
        )

    run(copy, blocks)
    return sp.csr_array((data, indices, indptr), shape=matrix.shape)


@kernel
def _draw(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    symmetric: bool,
    seed: int,
    keys: np.ndarray,
) -> None:
    """A number in (0, 1) for each entry. If `symmetric`, both directions of an edge get the same."""
    for u in range(start, stop):
        for entry in range(indptr[u], indptr[u + 1]):
            v = np.int64(indices[entry])
            pair = v << 32 | u if symmetric and v < u else u << 32 | v
            keys[entry] = fraction(stream(seed, pair))
