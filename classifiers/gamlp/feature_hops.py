"""The operators that propagate GAMLP's features, and their stationary limit."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from classifiers.inputs import features_of
from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.linalg import normalized, product
from graphzoom.propagation import NORMALIZATIONS, transition

_MOST_SUBSETS = 8


def relation_subsets(graph: Graph) -> list[list[str]]:
    """All relations together, and each of the seven largest alone. Empty for fewer than two."""
    relations = graph.relations or {}
    if len(relations) < 2:
        return []
    largest = sorted(relations, key=lambda name: (-relations[name].nnz, name))[: _MOST_SUBSETS - 1]
    return [sorted(relations), *([name] for name in largest)]


def operators(
    graph: Graph, subsets: Sequence[Sequence[str]], normalization: str, loops: float
) -> list[sp.csr_array]:
    """The normalised sum of each subset's relations (Yu et al., "NARS", 2020), or else of all edges."""
    if not subsets:
        return [transition(graph, normalization, loops)]
    relations, right, result = graph.relations or {}, NORMALIZATIONS[normalization], []
    if missing := {name for subset in subsets for name in subset} - set(relations):
        raise InputError(
            f"the graph has no relation {min(missing)!r}; it has {', '.join(relations) or 'none'}"
        )
    for subset in subsets:
        matrix = (reduce(add, (relations[name] for name in subset)) / graph.unit).astype(np.float32)
        result.append(normalized(matrix, matrix.sum(axis=1), loops, 1 - right, right))
    return result


def filled(graph: Graph, x: np.ndarray) -> np.ndarray:
    """Give each node of a type without features the mean of its neighbours that have some, in place."""
    if graph.node_types is None:
        return x
    known = np.isin(graph.node_types, graph.node_types[abs(features_of(graph)).sum(axis=1) > 0])
    x[~known] = 0
    for _ in range(len(np.unique(graph.node_types[~known]))):  # each round reaches one more type
        rows = np.flatnonzero(~known)
        totals = graph.weights[rows] @ known.astype(np.float32)
        rows, totals = rows[totals > 0], totals[totals > 0]
        x[rows], known[rows] = product(graph.weights[rows], x) / totals[:, None], True
    return x


def limit(
    graph: Graph, x: np.ndarray, normalization: str, loops: float, rows: np.ndarray | None
) -> np.ndarray:
    """Return `rows` of N^∞·X, or all. N^∞ has rank 1 on each component: d_i^r · d_j^(1 − r) / Σd."""
    count, components = connected_components(graph.weights, directed=False)
    degrees, r = graph.degrees.astype(float) + loops, NORMALIZATIONS[normalization]
    degrees[degrees == 0] = 1
    shares = degrees ** (1 - r) / np.bincount(components, degrees)[components]
    means = product(sp.csr_array((shares, (components, np.arange(len(x)))), shape=(count, len(x))), x)
    at = slice(None) if rows is None else rows
    return means[components[at]] * (degrees[at] ** r).astype(np.float32)[:, None]
