"""Holds out a graph's latest edges."""

from numbers import Integral

import numpy as np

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
    ranks = times.data[listed]
    wanted = int(hold_out) if isinstance(hold_out, Integral) else max(1, int(hold_out * len(ranks)))
    if (
        wanted >= len(ranks)
        or (cut := max(np.partition(ranks, -wanted)[-wanted], ranks.min() + 1)) > ranks.max()
    ):
        raise InputError(
            f"the latest {wanted:,} of the {len(ranks):,} edges cannot be held out, "
            "since no earlier one would be left to train on"
        )
    kept = graph.time_ranks.copy()
    kept.data[kept.data >= cut] = 0
    kept.eliminate_zeros()
    links = outgoing(graph).multiply(kept > 0).tocsr()
    adjacency = links if graph.arcs is None else links.maximum(links.T)
    relations = {name: each.multiply(adjacency > 0).tocsr() for name, each in (graph.relations or {}).items()}
    train = graph.replace(
        edges=Edges(adjacency, relations, None if graph.arcs is None else links, kept), notes=()
    )
    edges = np.transpose(times.coords)[listed & (times.data >= cut)]
    new = np.count_nonzero((train.neighbor_counts[edges] == 0).any(axis=1))
    return (
        train,
        edges,
        [f"the latest edges were held out; {new:,} of them have an end without earlier edges"],
    )
