"""The default embedder: a truncated SVD of a sparse matrix, with no training."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.data import Graph
from graphzoom.default import Settings, embed_coarsest
from graphzoom.errors import check_integer


class AutoEmbedder(BaseEstimator):
    """The leading singular vectors of the adjacency, normalised as `graphzoom.hubs` explains.

    Features are left to the refiner. An isolated node gets a zero vector.

    Parameters
    ----------
    rounds : subspace iterations of the randomised SVD
    settings : other constants of the method, as a `graphzoom.default.Settings`
    """

    # This is half a method: the smoothing is the refiner's, even at `levels=0`.
    needs_refinement = is_default = True

    def __init__(self, rounds: int = 3, settings: Settings | None = None) -> None:
        self.rounds = rounds
        self.settings = settings

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("rounds", self.rounds, 0)

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        """Return (n, n_components) unit rows."""
        return embed_coarsest(graph, n_components, self.rounds, self.settings or Settings(), rng)
