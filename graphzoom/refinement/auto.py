"""The default refiner."""

from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph, node_keys
from graphzoom.default import (
    Level,
    Settings,
    blend,
    descend,
    with_even_relations,
    with_feature_part,
)
from graphzoom.errors import MOST_HOPS, check_integer, check_number
from graphzoom.linalg import (
    Quantized,
    Whitening,
    add_scaled,
    empty_block,
    fill_rows,
    normalized,
    sampled,
    smooth,
    take_rows,
    unit_rows,
    whitening_gains,
)
from graphzoom.plugins import checked_vectors, flag, instantiate, is_inductive
from graphzoom.runtime import kernel_seed, progress, run_blas

_WHITENING = 0.3  # its power, for a named embedder's part


class _Joining(NamedTuple):
    """How a named embedder's vectors become a part of the result."""

    steps: int  # of smoothing, at each level
    kept: float  # the weight of the unsmoothed vectors, since an embedder may know what the edges do not show
    weight: float


# Features are spread far already, and have more to lose to an embedder that knows only the edges.
_BESIDE_EDGES, _BESIDE_FEATURES = _Joining(4, 0.5, 1.0), _Joining(1, 1.0, 0.4)


class AutoRefiner(BaseEstimator):
    """Smooth and whiten at every level, then add what coarsening removed: hubs, roles and features.

    Smoothing alone drives all vectors towards the lowest frequency; whitening keeps the others alive.
    Further parts describe a node by the hubs that it links to, by its nearest neighbours, and by what flows
    in and out of it. Features are reduced by SVD, averaged over 1 … `hops` steps, and joined with the
    structure by PCA. Rows have length 1. A node with neither edges nor features gets a zero vector.

    Any other embedder than `auto` adds to those vectors and does not replace them. Its own are smoothed,
    whitened, and joined with the default's by PCA.

    Parameters
    ----------
    steps : smoothing steps at the finest level; coarser levels take one fewer
    hops : how far features spread
    feature_weight : the length of the feature part, for a structure part of length 1. "auto" takes it
        from the data, and sets aside a source that looks like noise. With a number, both are trusted.
    embedder_weight : the length of a named embedder's part, for default vectors of length 1. "auto" is
        1, or 0.4 with features.
    settings : other constants of the method, as a `graphzoom.default.Settings`

    Attributes
    ----------
    choices_ : how many columns each part of the structure got; with features also how they were scaled,
        which source is trusted, their hops and their weight
    """

    adds_structure = True

    def __init__(
        self,
        steps: int = 3,
        hops: int = 10,
        feature_weight: float | str = "auto",
        settings: Settings | None = None,
        embedder_weight: float | str = "auto",
    ) -> None:
        self.steps = steps
        self.hops = hops
        self.feature_weight = feature_weight
        self.settings = settings
        self.embedder_weight = embedder_weight

    @property
    def uses_features(self) -> bool:
        """Tells the pipeline that fusion is not needed to get the features in."""
        return self.feature_weight != 0

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("steps", self.steps, 1, MOST_HOPS)
        check_integer("hops", self.hops, 0, MOST_HOPS)
        for name in ("feature_weight", "embedder_weight"):
            if getattr(self, name) != "auto":
                check_number(f"{name}, if not 'auto',", getattr(self, name), 0, 1000)

    def refine(
        self,
        hierarchy: Hierarchy,
        vectors: np.ndarray,
        embedder: object,
        rng: np.random.Generator,
        start_rng: np.random.Generator | None = None,
    ) -> np.ndarray:
        """Take (coarsest nodes, e) vectors to (finest nodes, e).

        `start_rng` is the stream that the `auto` embedder would have had. With it, a named embedder is joined
        to the very vectors that the default gives.
        """
        self.choices_: dict[str, object] = {}
        if flag(embedder, "is_default"):
            return self._default_vectors(hierarchy, vectors, rng)
        starter = instantiate("embedder", "auto", {"settings": self.settings})
        start = starter.embed(hierarchy.coarsest, vectors.shape[1], start_rng or rng)
        default = self._default_vectors(hierarchy, start, rng)
        del self.choices_["columns"]  # the PCA mixes them
        weight = (
            self._joining(hierarchy).weight if isinstance(self.embedder_weight, str) else self.embedder_weight
        )
        self.choices_["embedder_weight"] = weight
        own = self.reapply(hierarchy, vectors, embedder, rng)
        return _joined(hierarchy.finest, default, own, weight, kernel_seed(rng))

    def reapply(self, hierarchy: Hierarchy, vectors: np.ndarray, embedder: object, rng: object) -> np.ndarray:
        """Return the embedder's own part, which needs no fitted axes: its vectors, smoothed at each level.

        An inductive embedder also encodes the finest level, which brings back what coarsening averaged away.
        """
        (steps, kept, _), vectors = self._joining(hierarchy), unit_rows(vectors.copy())
        for graph, parents in hierarchy.descent():
            operator = normalized(graph.weights, graph.degrees, graph.inner_weights + 1)
            smoothed = unit_rows(smooth(operator, vectors, steps, parents))
            vectors = unit_rows(add_scaled(smoothed, take_rows(vectors, parents), kept))
        if is_inductive(embedder) and hierarchy.n_levels:
            codes = checked_vectors("embedder", embedder, "encode", (hierarchy.finest,), vectors.shape)
            vectors = unit_rows(add_scaled(vectors, unit_rows(codes.copy()), 1))
        return vectors

    def _joining(self, hierarchy: Hierarchy) -> _Joining:
        return _BESIDE_FEATURES if self.uses_features and hierarchy.finest.n_features else _BESIDE_EDGES

    def _default_vectors(
        self, hierarchy: Hierarchy, start: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        graph, settings = hierarchy.finest, self.settings or Settings()
        levels: list[Level] = [*hierarchy.descent()] or [(graph, None)]
        weight = None if isinstance(self.feature_weight, str) else self.feature_weight
        graph = with_even_relations(graph, settings.most_relation_weight)
        structure = descend([*levels[:-1], (graph, levels[-1][1])], start, self.steps - 1, settings, rng)
        shape, columns = structure.block.shape, structure.columns.items()
        self.choices_["columns"] = " + ".join(f"{count} {name}" for name, count in columns if count)
        if graph.features is None or not self.uses_features:
            return blend(empty_block(*shape), graph, structure, settings)
        blended, n_roles = blend(Quantized(*shape), graph, structure, settings), structure.columns["roles"]
        del structure
        with progress.task("spreading features"):
            vectors, choices = with_feature_part(
                graph, graph.features, blended, n_roles, self.hops, weight, settings, rng
            )
        self.choices_ |= choices
        return vectors


def _joined(graph: Graph, default: np.ndarray, own: np.ndarray, weight: float, seed: int) -> np.ndarray:
    """Overwrite `default` with unit rows of the PCA of [default, weight · own], after whitening `own`.

    Whitened, a part has length 1 however many directions it uses. So a few sharp directions stand out among
    the default's many, while a diffuse or noisy part is spread thin and does little harm.
    """
    keys, width = node_keys(graph), default.shape[1]
    sample = sampled(keys, width)
    whitening = Whitening(own[sample], None, whitening_gains(_WHITENING))

    def both(rows: slice | np.ndarray) -> np.ndarray:
        return np.hstack([default[rows], np.float32(weight) * whitening(own[rows])])

    joint = Whitening(
        run_blas(both, [sample])[0], width, whitening_gains(0), False, anchor=(keys[sample], seed)
    )
    return fill_rows(default, lambda rows: joint(both(rows)))
