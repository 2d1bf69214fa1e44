"""Decides, without labels, what the features weigh against the structure."""

import numpy as np

from graphzoom.graph import Graph
from graphzoom.linalg import gram, product

_SAMPLE = 4096  # nodes
_HEAVIEST, _DOUBTED = 3.0, 0.35


def feature_weight(graph: Graph, features: np.ndarray, structure: np.ndarray) -> float:
    """Return the length of the feature part, for a structure part of length 1. Both have unit rows.

    The weight grows with the number of directions that the features fill, so that one or two columns
    cannot drown out a hundred. It falls when the two sources conflict: neighbours' features are no more
    alike than those of random pairs, although the graph has clear communities.
    """
    step = -(-graph.n_nodes // _SAMPLE)
    sample = features[::step]
    moments = gram(sample - sample.mean(axis=0))
    directions = np.trace(moments) ** 2 / max((moments**2).sum(), 1e-30)
    trusted = min(0.2 + 0.08 * directions, _HEAVIEST)
    rows = np.flatnonzero(graph.neighbor_counts)[::step]
    if not len(rows):
        return float(trusted)
    unrelated = np.clip(1 - agreement(graph, features, rows) / 0.1, 0, 1)
    clear = np.clip((agreement(graph, structure, rows) - 0.75) / 0.15, 0, 1)
    return float(trusted * min(_DOUBTED / trusted, 1) ** (unrelated * clear))


def agreement(graph: Graph, units: np.ndarray, rows: np.ndarray) -> float:
    """The mean cosine between the nodes `rows` and their neighbours, less that of random pairs."""
    own, around = units[rows], product(graph.weights[rows], units) / graph.degrees[rows, None]
    return float((own * around).sum(axis=1).mean() - (own.mean(axis=0) * around.mean(axis=0)).sum())
