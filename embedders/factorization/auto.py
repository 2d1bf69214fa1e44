"""The default embedder: a truncated SVD of a sparse matrix, with no training."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.errors import check_integer
from graphzoom.graph import Graph
from graphzoom.hubs import hub_subspace
from graphzoom.linalg import whiten


class AutoEmbedder(BaseEstimator):
    """The leading singular vectors of the adjacency, normalised as `graphzoom.hubs` explains.

    Features are left to the refiner. An isolated node gets a zero vector.

    Parameters
    ----------
    rounds : subspace iterations of the randomised SVD
    """

    # This is half a method: the smoothing is the refiner's, even at `levels=0`.
    needs_refinement = True

    def __init__(self, rounds: int = 2) -> None:
        self.rounds = rounds

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("rounds", self.rounds, 0)

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        """Return (n, n_components) unit rows."""
        return whiten(hub_subspace(graph, n_components, self.rounds, rng), n_components)
