"""The default refiner."""

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.default import (
    Level,
    Settings,
    blend,
    descend,
    smoothing_loops,
    with_even_relations,
    with_feature_part,
)
from graphzoom.errors import MOST_HOPS, check_integer, check_number
from graphzoom.linalg import Quantized, add_scaled, empty_block, normalized, smooth, unit_rows
from graphzoom.plugins import checked_vectors, is_inductive
from graphzoom.runtime import progress


class AutoRefiner(BaseEstimator):
    """Smooth and whiten at every level, then add what coarsening removed: hubs and features.

    Smoothing alone drives all vectors towards the lowest frequency; whitening keeps the others alive.
    Three eighths of the columns describe a node by the hubs that it links to, and by its degree. Features
    are reduced by SVD, averaged over 1 … `hops` steps, and joined with the structure by PCA. Rows have
    length 1. A node with neither edges nor features gets a zero vector.

    Axes fitted to one graph would not carry over to another. So an inductive embedder's vectors are only
    smoothed, and the features come back in through its frozen encoder, run once on the finest level.

    Parameters
    ----------
    steps : smoothing steps at the finest level; coarser levels take one fewer
    hops : how far features spread, unless an inductive embedder spreads them
    feature_weight : the length of the feature part, for a structure part of length 1. "auto" takes it
        from the data, and sets aside a source that looks like noise. With a number, both are trusted.
    settings : other constants of the method, as a `graphzoom.default.Settings`

    Attributes
    ----------
    choices_ : with features, how they were scaled, which source is trusted, their hops and their weight
    """

    def __init__(
        self,
        steps: int = 3,
        hops: int = 10,
        feature_weight: float | str = "auto",
        settings: Settings | None = None,
    ) -> None:
        self.steps = steps
        self.hops = hops
        self.feature_weight = feature_weight
        self.settings = settings

    @property
    def uses_features(self) -> bool:
        """Tells the pipeline that fusion is not needed to get the features in."""
        return self.feature_weight != 0

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("steps", self.steps, 1, MOST_HOPS)
        check_integer("hops", self.hops, 0, MOST_HOPS)
        if self.feature_weight != "auto":
            check_number("feature_weight, if not 'auto',", self.feature_weight, 0, 1000)

    def refine(
        self, hierarchy: Hierarchy, vectors: np.ndarray, embedder: object, rng: np.random.Generator
    ) -> np.ndarray:
        """Take (coarsest nodes, e) vectors to (finest nodes, e)."""
        self.choices_: dict[str, object] = {}
        graph, settings = hierarchy.finest, self.settings or Settings()
        levels: list[Level] = [*hierarchy.descent()] or [(graph, None)]
        weight = None if isinstance(self.feature_weight, str) else self.feature_weight
        if is_inductive(embedder):
            return self._refine_codes(levels, vectors, embedder, 1 if weight is None else weight, settings)
        graph = with_even_relations(graph, settings.most_relation_weight)
        structure = descend([*levels[:-1], (graph, levels[-1][1])], vectors, self.steps - 1, settings, rng)
        shape, columns = structure.block.shape, structure.columns.items()
        self.choices_["columns"] = " + ".join(f"{count} {name}" for name, count in columns if count)
        if graph.features is None or not self.uses_features:
            return blend(empty_block(*shape), graph, structure, settings)
        blended = blend(Quantized(*shape), graph, structure, settings)
        del structure
        with progress.task("spreading features"):
            vectors, choices = with_feature_part(
                graph, graph.features, blended, self.hops, weight, settings, rng
            )
        self.choices_ |= choices
        return vectors

    def _refine_codes(
        self, levels: list[Level], vectors: np.ndarray, embedder: object, weight: float, settings: Settings
    ) -> np.ndarray:
        finest = levels[-1][0]
        with progress.task("refining", len(levels)) as advance:
            for graph, clusters in levels:
                loops = smoothing_loops(graph, graph is finest, settings)
                operator = normalized(graph.weights, graph.degrees, loops)
                vectors = unit_rows(smooth(operator, vectors, self.steps - (graph is not finest), clusters))
                advance(1)
        own = checked_vectors("embedder", embedder, "encode", (finest,), vectors.shape)
        return unit_rows(add_scaled(vectors, unit_rows(own.copy()), weight))
