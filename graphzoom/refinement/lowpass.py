"""The refiner of the GraphZoom paper."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.errors import MOST_HOPS, check_choice, check_integer, check_number
from graphzoom.linalg import normalized, smooth


class LowPassRefiner(BaseEstimator):
    """Copy each cluster's vector to its members and filter: E_l = F_σ^k P_l E_(l+1). Rows are not rescaled.

    F_σ = (D + σI)^(−1/2) (A + σI) (D + σI)^(−1/2), from Deng et al., "GraphZoom", ICLR 2020. A hierarchy
    without coarse levels leaves the vectors as they are.

    Parameters
    ----------
    sigma : the weight σ of the added self-loops, which damp oscillation and keep isolated nodes' vectors
    steps : the power k
    every_level : filter at every level, not only at the finest
    """

    def __init__(self, sigma: float = 0.1, steps: int = 2, every_level: bool = False) -> None:
        self.sigma = sigma
        self.steps = steps
        self.every_level = every_level

    def check(self) -> None:
        """Refuse invalid settings."""
        check_number("sigma", self.sigma, 0, strict=True)
        check_integer("steps", self.steps, 0, MOST_HOPS)
        check_choice("every_level", self.every_level, (False, True))

    def refine(self, hierarchy: Hierarchy, vectors: np.ndarray, embedder: object, rng: object) -> np.ndarray:
        """Take (coarsest nodes, e) vectors to (finest nodes, e)."""
        levels = hierarchy.descent()
        if levels and not self.every_level:
            levels = [(hierarchy.finest, hierarchy.clusters())]
        for graph, clusters in levels:
            vectors = smooth(
                normalized(graph.weights, graph.degrees, self.sigma), vectors, self.steps, clusters
            )
        return vectors
