"""The default refiner."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom import progress
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.errors import check_integer, check_number
from graphzoom.features import reduce_features
from graphzoom.graph import Graph
from graphzoom.linalg import add_scaled, normalized, product, smooth, unit_rows, whiten, working_width
from graphzoom.parts import checked_vectors, is_inductive
from graphzoom.refinement.balance import feature_weight

_OWN = 0.15  # the share of a node's own features beside the diffused ones


class AutoRefiner(BaseEstimator):
    """Smooth and partly whiten at every level, then bring the finest level's own features back in.

    Smoothing alone drives all vectors towards the lowest frequency; whitening keeps the others alive.
    Features are reduced by SVD, averaged over 1 … `hops` steps, and joined with the structure by PCA.
    Rows have length 1. A node with neither edges nor features gets a zero vector.

    Axes fitted to one graph would not carry over to another. So for an inductive embedder nothing is
    whitened, and the features come back in through its frozen encoder, run once on the finest level.

    Parameters
    ----------
    steps : smoothing steps at the finest level; coarser levels take one fewer
    hops : how far features spread, unless an inductive embedder spreads them
    feature_weight : the length of the feature part, for a structure part of length 1. "auto" takes it
        from the data, as `graphzoom.refinement.balance` explains.

    Attributes
    ----------
    choices_ : how the features were scaled, and what they weigh
    """

    def __init__(self, steps: int = 3, hops: int = 8, feature_weight: float | str = "auto") -> None:
        self.steps = steps
        self.hops = hops
        self.feature_weight = feature_weight

    @property
    def uses_features(self) -> bool:
        """Tells the pipeline that fusion is not needed to get the features in."""
        return self.feature_weight != 0

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("steps", self.steps, 1)
        check_integer("hops", self.hops, 0)
        if self.feature_weight != "auto":
            check_number("feature_weight, if not 'auto',", self.feature_weight, 0, 1000)

    def refine(
        self, hierarchy: Hierarchy, vectors: np.ndarray, embedder: object, rng: np.random.Generator
    ) -> np.ndarray:
        """Take (coarsest nodes, e) vectors to (finest nodes, e)."""
        finest, width, inductive = hierarchy.finest, vectors.shape[1], is_inductive(embedder)
        stops: list[tuple[Graph, np.ndarray | None]] = [*hierarchy.descent()] or [(finest, None)]
        with progress.task("refining", len(stops)) as advance:
            for graph, clusters in stops:
                loops = graph.inner_weights + np.float32(0.1 if graph is finest else 1)
                operator = normalized(graph.weights, graph.degrees, loops)
                vectors = smooth(operator, vectors, self.steps - (graph is not finest), clusters)
                vectors = unit_rows(vectors) if inductive else whiten(vectors)
                advance(1)
        self.choices_: dict[str, object] = {}
        weight = None if isinstance(self.feature_weight, str) else self.feature_weight
        if inductive:
            own = checked_vectors("embedder", embedder, "encode", (finest,), (finest.n_nodes, width))
            return unit_rows(add_scaled(vectors, unit_rows(own.copy()), 1 if weight is None else weight))
        if finest.features is None or not self.uses_features:
            return vectors
        with progress.task("spreading features"):
            features, scaling = reduce_features(finest.features, working_width(width), rng)
            unit_rows(features)
            weight = weight or feature_weight(finest, features, vectors)
            self.choices_ = {"features": scaling, "feature_weight": round(weight, 2)}
            vectors /= np.float32(weight)
            return whiten(
                np.hstack([_spread(finest, features, self.hops), vectors]), width, power=0, directions=False
            )


def _spread(graph: Graph, features: np.ndarray, hops: int) -> np.ndarray:
    """Return unit rows of αX + (1 − α)/K · Σ_(k=1…K) F^k X, the filter of Zhu and Koniusz's S²GC (2021)."""
    if not hops:
        return features
    operator = normalized(graph.weights, graph.degrees, 0.1)
    total, spare = features * np.float32(hops * _OWN / (1 - _OWN)), None
    for _ in range(hops):
        features, spare = product(operator, features, spare), features
        add_scaled(total, features, 1)
    return whiten(total, power=0, directions=False)
