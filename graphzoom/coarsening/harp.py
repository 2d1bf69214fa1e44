"""The coarsener of Chen, Perozzi, Hu and Skiena, "HARP" (AAAI 2018)."""

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from graphzoom.coarsening.contraction import contract
from graphzoom.data import Graph
from graphzoom.runtime import below, draw, kernel, kernel_seed, stream


class HARPCoarsener(BaseEstimator):
    """Pair up the neighbours of each hub, then the ends of a random maximal matching, as HARP does.

    A level keeps about a quarter of the nodes. Weights add up, but do not steer the choice.
    """

    def enough(self, levels: int, nodes: int) -> bool:
        """The automatic depth: HARP goes on until about 100 nodes are left."""
        return nodes <= 200

    def assign(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return a cluster number per node."""
        pairs = np.unique(collapse_stars(graph.weights, rng), return_inverse=True)[1].astype(np.int32)
        return collapse_edges(contract(graph.weights, pairs)[0], rng)[pairs]


def collapse_stars(matrix: sp.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Pair the free neighbours of each node, the largest hubs first. Return one node of each node's pair."""
    hubs = np.argsort(-np.diff(matrix.indptr), kind="stable")
    return _stars(matrix.indptr, matrix.indices, hubs, kernel_seed(rng))


def collapse_edges(matrix: sp.csr_array, rng: np.random.Generator) -> np.ndarray:
    """Pair the ends of a random maximal matching. Return one node of each node's pair."""
    upper = sp.triu(matrix)
    order = rng.permutation(upper.nnz)
    return _matching(upper.row[order], upper.col[order], matrix.shape[0])


@kernel
def _stars(indptr: np.ndarray, indices: np.ndarray, hubs: np.ndarray, seed: int) -> np.ndarray:
    """Neighbours are shuffled first, since their order may follow the classes and would leak them."""
    pairs, taken = np.arange(len(hubs)), np.zeros(len(hubs), np.bool_)
    free, state = np.empty(len(hubs), np.int64), stream(seed, 0)
    for hub in hubs:
        count = 0
        for v in indices[indptr[hub] : indptr[hub + 1]]:
            if not taken[v]:
                state, bits = draw(state)
                place = below(bits, count + 1)
                free[count] = free[place]
                free[place], count = v, count + 1
        for at in range(1, count, 2):
            pairs[free[at]], taken[free[at]], taken[free[at - 1]] = free[at - 1], True, True
    return pairs


@kernel
def _matching(first: np.ndarray, second: np.ndarray, n: int) -> np.ndarray:
    pairs, taken = np.arange(n), np.zeros(n, np.bool_)
    for edge in range(len(first)):
        u, v = first[edge], second[edge]
        if not taken[u] and not taken[v]:
            pairs[v], taken[u], taken[v] = u, True, True
    return pairs
