"""The refiner of Chen, Perozzi, Hu and Skiena, "HARP" (AAAI 2018)."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.errors import InputError
from graphzoom.plugins import checked_vectors, title_of


class HARPRefiner(BaseEstimator):
    """Train the embedder again at every level, starting from the vectors of the level above, as HARP does.

    This buys quality, not speed. The embedder must have `warm_start`.
    """

    trains_embedder = True

    def check_embedder(self, embedder: Any) -> None:
        """Refuse an embedder that cannot continue training."""
        if not hasattr(embedder, "warm_start"):
            name = "none was given" if embedder is None else f"{title_of('embedder', embedder)} has none"
            raise InputError(
                f"the refiner 'harp' trains the embedder further at each level, which takes warm_start(), "
                f"and {name}; use deepwalk or node2vec, or another refiner"
            )

    def refine(
        self, hierarchy: Hierarchy, vectors: np.ndarray, embedder: Any, rng: np.random.Generator
    ) -> np.ndarray:
        """Take (coarsest nodes, e) vectors to (finest nodes, e)."""
        for graph, parents in hierarchy.descent():
            arguments = (graph, vectors[parents], parents, rng)
            vectors = checked_vectors(
                "embedder", embedder, "warm_start", arguments, (len(parents), vectors.shape[1])
            )
        return vectors
