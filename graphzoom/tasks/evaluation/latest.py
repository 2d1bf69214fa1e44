"""Holds out a graph's latest edges."""

from numbers import Integral

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Edges, Graph
from graphzoom.errors import InputError
from graphzoom.tasks.recommendation import outgoing


def hold_out_latest(graph: Graph, hold_out: float) -> tuple[Graph, np.ndarray, list[str]]:
    """Return the graph of the earlier edges, the (m, 2) later ones, and notes.

    Edges of one time stay together, so a few more than `hold_out` may go. Arcs go by their own times.
    """
    assert graph.time_ranks is not None
    times = graph.time_ranks.tocoo()
    listed = times.row < times.col if graph.arcs is None else np.ones(times.nnz, bool)
    cut = _first_held_rank(times.data[listed], hold_out)
    edges, kept = np.transpose(times.coords)[listed & (times.data >= cut)], graph.time_ranks.copy()
    kept.data[kept.data >= cut] = 0
    kept.eliminate_zeros()
    earlier, left_out = _earlier_edges(graph, kept, edges)
    new = np.count_nonzero((earlier.neighbor_counts[edges] == 0).any(axis=1))
    notes = [f"the latest edges were held out; {new:,} of them have an end without earlier edges"]
    if left_out:
        notes.append(
            f"some pairs of nodes are listed at several times, so training went without the "
            f"{' and '.join(left_out)}, which would tell of the later lines"
        )
    return graph.replace(edges=earlier, notes=()), edges, notes


def _first_held_rank(ranks: np.ndarray, hold_out: float) -> int:
    wanted = int(hold_out) if isinstance(hold_out, Integral) else max(1, int(hold_out * len(ranks)))
    if wanted >= len(ranks) or ranks.min() == ranks.max():
        raise InputError(
            f"the latest {wanted:,} of the {len(ranks):,} edges cannot be held out, "
            "since no earlier one would be left to train on"
        )
    return max(np.partition(ranks, -wanted)[-wanted], ranks.min() + 1)


def _earlier_edges(graph: Graph, kept: sp.csr_array, held: np.ndarray) -> tuple[Edges, list[str]]:
    """The edges that `kept` has the times of, and the names of what they had to go without.

    A graph keeps only the sum of an edge's lines. Where they lie apart in time, no part of that is safe.
    """
    links, relations, left_out = outgoing(graph).multiply(kept > 0).tocsr(), graph.relations or {}, []
    recurring = graph.parts.edges.recurring
    if recurring:
        links, left_out = (kept > 0).astype(np.float32), ["weights"]
    adjacency = links if graph.arcs is None else links.maximum(links.T)
    # Relations have no direction, so a kept arc would carry those of its held-out reverse.
    if relations and (recurring or adjacency[tuple(held.T)].any()):
        relations, left_out = {}, [*left_out, "relations"]
    relations = {name: each.multiply(adjacency > 0).tocsr() for name, each in relations.items()}
    return Edges(adjacency, relations, None if graph.arcs is None else links, kept), left_out
