"""The simple spectral coarsener of the original GraphZoom release."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.coarsening.affinity import affinities, smooth_vectors
from graphzoom.data import Graph
from graphzoom.errors import check_number
from graphzoom.runtime import kernel


class SimpleCoarsener(BaseEstimator):
    """Stars of spectrally close nodes, as in the original GraphZoom release.

    Nodes are visited by rising neighbour count. A free node opens a cluster and takes each free neighbour
    whose affinity, on 7 smoothed vectors, exceeds `threshold`.
    """

    def __init__(self, threshold: float = 0.3) -> None:
        self.threshold = threshold

    def check(self) -> None:
        """Refuse invalid settings."""
        check_number("threshold", self.threshold, 0)

    def assign(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return the first node of each node's cluster."""
        close = affinities(graph, smooth_vectors(graph, 7, rng, centered=True)) > self.threshold
        order = np.argsort(graph.neighbor_counts, kind="stable")
        return _stars(graph.weights.indptr, graph.weights.indices, close, order)


@kernel
def _stars(indptr: np.ndarray, indices: np.ndarray, close: np.ndarray, order: np.ndarray) -> np.ndarray:
    centers = np.full(len(order), -1, np.int32)
    for u in order:
        if centers[u] < 0:
            centers[u] = u
            for edge in range(indptr[u], indptr[u + 1]):
                if close[edge] and centers[indices[edge]] < 0:
                    centers[indices[edge]] = u
    return centers
