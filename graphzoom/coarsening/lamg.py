"""Aggregation from Livne and Brandt, "Lean Algebraic Multigrid" (2012), as the GraphZoom paper uses it."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.coarsening.affinity import affinities, smooth_vectors
from graphzoom.data import Graph
from graphzoom.runtime import edge_blocks, inline, kernel, run_kernel

_STRONG = 0.1  # an edge is weak below this share of the heaviest edge at both of its ends
_HUB = 8  # a hub has this many times the neighbours that its neighbours have
_BINS = 10
_KEPT = 7 / 15  # the share of nodes that a level aims to keep
_ENERGY = 2.5  # how far a merge may inflate a node's local energy
_UNDECIDED = -1  # otherwise centers[u] is u for a centre, and the centre for a member


class LAMGCoarsener(BaseEstimator):
    """Lean algebraic multigrid, the coarsener of the GraphZoom paper. A level keeps about 45% of the nodes.

    In order of affinity, a node u joins the closest strong neighbour v for which taking v's test values
    inflates its local energy E(y) = ½ d_u y² − y Σ A_uv T_v + ½ Σ A_uv T_v² by at most 2.5 times.
    """

    def assign(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return the centre of each node's cluster."""
        matrix, n = graph.weights, graph.n_nodes
        csr, blocks = (matrix.indptr, matrix.indices, matrix.data), edge_blocks(matrix.indptr)
        count = min(10, 4 + graph.level)
        vectors = smooth_vectors(graph, count, rng)
        affinity = affinities(graph, vectors)
        heaviest, centers = np.empty(n, np.float32), np.empty(n, np.int32)
        run_kernel(_find_hubs, blocks, *csr, heaviest, centers)

        left = graph.n_linked
        goal = _KEPT * left
        for _ in range(2):
            scores = np.full(n, -1, np.float32)
            run_kernel(_score, blocks, *csr, heaviest, affinity, centers, scores)
            for nodes in _bins(scores):
                left -= _join(nodes, *csr, affinity, vectors, count, centers)
                if left <= goal:
                    break
            if left < goal:
                break
        return np.where(centers == _UNDECIDED, np.arange(n), centers)


def _bins(scores: np.ndarray) -> list[np.ndarray]:
    """The nodes that have a score, in equal bins of its range, from the top."""
    nodes = np.flatnonzero(scores >= 0)
    if not nodes.size:
        return []
    gaps = scores[nodes].max() - scores[nodes]
    bins = np.minimum((gaps / (gaps.max() or 1) * _BINS).astype(np.int8), _BINS - 1)
    return [nodes[bins == place] for place in range(_BINS)]


@kernel
def _find_hubs(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    heaviest: np.ndarray,
    centers: np.ndarray,
) -> None:
    """Find each node's heaviest edge, and make the hubs centres."""
    for u in range(start, stop):
        top, degree, around = 0.0, 0.0, 0.0
        for edge in range(indptr[u], indptr[u + 1]):
            v = indices[edge]
            top, degree = max(top, data[edge]), degree + data[edge]
            around += np.float64(data[edge]) * (indptr[v + 1] - indptr[v])
        heaviest[u] = top
        centers[u] = u if (indptr[u + 1] - indptr[u]) * degree >= _HUB * around else _UNDECIDED


@inline
def _joinable(centers: np.ndarray, v: int) -> bool:
    """Whether others may join v, that is, whether it is not a member."""
    return (centers[v] == _UNDECIDED) | (centers[v] == v)


@kernel
def _score(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    heaviest: np.ndarray,
    affinity: np.ndarray,
    centers: np.ndarray,
    scores: np.ndarray,
) -> None:
    """For each undecided node, give its weak edges the affinity −1, and find its best joinable affinity."""
    for u in range(start, stop):
        if centers[u] == _UNDECIDED:
            top = scores[u]
            for edge in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
                # Arithmetic and not branches, since neither outcome can be predicted.
                v = np.uint32(indices[edge])
                strong = np.float32(data[edge] >= _STRONG * min(heaviest[u], heaviest[v]))
                affinity[edge] = affinity[edge] * strong + (strong - np.float32(1))
                free = np.float32(_joinable(centers, v))
                top = max(top, affinity[edge] * free + (free - np.float32(1)))
            scores[u] = top


@kernel
def _join(
    nodes: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    affinity: np.ndarray,
    vectors: np.ndarray,
    count: int,
    centers: np.ndarray,
) -> int:
    """Let each undecided one of `nodes` join a neighbour. Return how many did."""
    best, slack, joined = np.empty(count), np.empty(count), 0
    for u in nodes:
        if centers[u] != _UNDECIDED:
            continue
        degree = 0.0
        for j in range(count):
            best[j] = slack[j] = 0
        for edge in range(indptr[u], indptr[u + 1]):
            weight, v = np.float64(data[edge]), indices[edge]
            degree += weight
            if affinity[edge] >= 0:
                for j in range(count):
                    best[j] += weight * vectors[v, j]
                    slack[j] += weight * vectors[v, j] * vectors[v, j]
        # E(y) = E(best) + ½ d (y − best)², which does not cancel as the plain form does.
        for j in range(count):
            best[j] /= degree
            least = max(0.0, (slack[j] - degree * best[j] ** 2) / 2)
            slack[j] = (_ENERGY * (least + 1e-15) - least) * 2 / degree
        center, top = -1, np.float32(-1)
        for edge in range(indptr[u], indptr[u + 1]):
            v = indices[edge]
            if affinity[edge] > top and _joinable(centers, v):
                fits = True
                for j in range(count):
                    fits &= (vectors[v, j] - best[j]) ** 2 <= slack[j]
                if fits:
                    center, top = v, affinity[edge]
        if center >= 0:
            centers[u] = centers[center] = center
            for j in range(count):
                vectors[u, j] = vectors[center, j]
            joined += 1
    return joined
