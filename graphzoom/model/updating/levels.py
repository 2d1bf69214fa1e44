"""Carries a hierarchy over to a changed graph."""

import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.linalg import take_rows


def repaired_hierarchy(
    hierarchy: Hierarchy, old: Graph, graph: Graph, rows: np.ndarray, kept: np.ndarray
) -> Hierarchy:
    """Nodes stay in their clusters, unless they `kept` less than half of their surroundings.

    Those and the new nodes join their heaviest neighbour that stays, or else form a cluster of their own.
    `old` is the hierarchy's graph before fusion, and `rows` has the old row of each node of `graph`, or −1.
    """
    stays, finest = kept >= 0.5, graph
    if hierarchy.finest is not old:
        finest = graph.replace(
            edges=graph.parts.edges.with_links(_links(hierarchy.finest, old, np.where(stays, rows, -1)))
        )
    members = np.where(stays, rows, -1)
    loose = np.flatnonzero(~stays)
    if len(loose):
        edges = sp.csr_array(graph.weights[loose] * stays)
        edges.eliminate_zeros()
        linked = np.diff(edges.indptr) > 0
        if linked.any():
            members[loose[linked]] = rows[edges[linked].argmax(axis=1)]
    assignments = []
    for assignment in hierarchy.assignments:
        # `members` has the old node that stands for each node of this level, and then of the next.
        alone, clusters = members < 0, assignment[members]
        used = np.flatnonzero(np.bincount(clusters[~alone]))
        numbers = np.zeros(len(assignment), np.int32)
        numbers[used] = np.arange(len(used))
        assignments.append(
            np.where(alone, len(used) + np.cumsum(alone, dtype=np.int32) - 1, numbers[clusters])
        )
        members = np.r_[used, np.full(np.count_nonzero(alone), -1)]
    return Hierarchy([finest], assignments, hierarchy.seconds)


def _links(fused: Graph, old: Graph, rows: np.ndarray) -> sp.csr_array:
    """The edges that fusion added between these old `rows`."""
    links = sp.csr_array((fused.weights - old.weights).maximum(0))
    return sp.csr_array(take_rows(sp.csr_array(take_rows(links, rows).T), rows)).sorted_indices()
