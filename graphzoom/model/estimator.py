"""The estimator that joins the four stages."""

import time
from functools import partial
from inspect import isroutine
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from graphzoom.coarsening.build import Depth, build_hierarchy, takes_name_order
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, check_integer, warn
from graphzoom.fusion import Fusion
from graphzoom.io.convert import as_graph
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.io.storage.states import Fitted
from graphzoom.model.checkpoints import Checkpoints
from graphzoom.model.embedding import Embedding
from graphzoom.model.extension.growth import extend
from graphzoom.model.extension.placement import Placer
from graphzoom.model.saving import model_state, restore_model
from graphzoom.plugins import (
    METHODS,
    Coarsener,
    Embedder,
    Refiner,
    checked_part,
    checked_vectors,
    class_name,
    flag,
    instantiate,
    is_inductive,
    resolve,
    title_of,
)
from graphzoom.refinement.run import check_pair, run_refiner
from graphzoom.runtime import FilePath, Seed, check_capacity, generator, progress, threads

_WIDEST = 4096  # whitening takes time cubic in the width


class GraphZoom(BaseEstimator):
    """Node vectors without labels: fuse features, coarsen, embed the small graph, refine back.

    From Deng, Zhao, Wang, Zhang and Feng, "GraphZoom", ICLR 2020.

    Parameters
    ----------
    n_components : the width of the vectors, at most 4,096
    embedder, coarsener, refiner : a registered name (see `graphzoom list`), "module:Class", a class, an
        instance or a function. An embedder may also be a scikit-learn transformer or a karateclub model.
    levels : the number of coarsening steps, or "auto". With 0 there is nothing to refine, so a named
        embedder runs alone.
    ratio : instead of `levels`, coarsen until fewer than n / ratio nodes are left
    fusion : True, False or a `Fusion`. "auto" fuses unless the refiner brings the features in itself.
    n_jobs : threads; all cores by default. The result does not depend on it, except on torch or gensim.
    random_state : the seed
    verbose : draw progress bars on standard error

    Attributes
    ----------
    embedding_ : the vectors with their node names
    graph_ : the graph as it was given, with its `feature_encoding`
    hierarchy_ : the levels, the first being the graph after fusion
    timings_ : wall seconds per stage; for a given `Hierarchy`, the first two are what it once took
    choices_ : what ran, with everything that was left to "auto" settled
    embedder_, refiner_ : the parts that ran
    """

    def __init__(
        self,
        n_components: int = 128,
        *,
        embedder: str | Embedder | Any = "auto",
        coarsener: str | Coarsener | Any = "auto",
        refiner: str | Refiner | Any = "auto",
        levels: int | str = "auto",
        ratio: float | None = None,
        fusion: bool | str | Fusion = "auto",
        n_jobs: int | None = None,
        random_state: Seed = 0,
        verbose: bool = False,
    ) -> None:
        self.n_components = n_components
        self.embedder = embedder
        self.coarsener = coarsener
        self.refiner = refiner
        self.levels = levels
        self.ratio = ratio
        self.fusion = fusion
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A nested one, such as `embedder__p`, also reaches a part that was given by name."""
        for kind in {key.partition("__")[0] for key in params if "__" in key} & {*METHODS, "fusion"}:
            part = params.get(kind, getattr(self, kind))
            if kind == "fusion" and not isinstance(part, Fusion):
                if not part:
                    raise InputError("fusion is off, so it takes no settings")
                params[kind] = Fusion()
            elif isinstance(part, str | type | partial) or isroutine(part):
                keys = [key for key in params if key.startswith(f"{kind}__")]
                params[kind] = instantiate(
                    kind, part, {key.partition("__")[2]: params.pop(key) for key in keys}
                )
        return super().set_params(**params)

    def fit(self, graph: Any, y: None = None) -> Self:
        """Embed whatever `as_graph` takes. `y` is ignored.

        A `Hierarchy` is used as it is, or as far as `levels` or `ratio` asks, without fusion.
        """
        width = check_integer("n_components", self.n_components, 1, _WIDEST)
        depth = Depth.checked(self.levels, self.ratio)
        embedder, coarsener, refiner = self._parts()
        check_pair(refiner, embedder)
        fusion = self._fusion(refiner)
        with threads(self.n_jobs), progress.shown(self.verbose):
            given = depth.cut(graph) if isinstance(graph, Hierarchy) else None
            graph = given.finest if given else as_graph(graph)
            n = graph.n_nodes
            check_capacity(5.0 * n * width, f"embedding {n:,} nodes at width {width}", resident=50 * n)
            graph = graph if given else graph.shared()
            # A given hierarchy is not covered by the digest of its graph, so nothing is kept for one.
            stages, choices = Checkpoints(graph, None if given else self.random_state), {}
            hierarchy = given or self._hierarchy(graph, fusion, coarsener, depth, stages=stages)
            if not given:
                fused = fusion is not None and hierarchy.finest.features is not None
                choices = {"fusion": fused, "coarsener": class_name(coarsener)}
            coarsest, began = hierarchy.coarsest, time.perf_counter()
            blind = not flag(embedder, "uses_weights")
            if blind and coarsest.n_edges and np.ptp(coarsest.weights.data):
                warn(f"{title_of('embedder', embedder)} ignores edge weights, and its graph has them")
            with progress.task(f"embedding {coarsest.n_nodes:,} nodes"):
                rng = generator(self.random_state, "embedding")
                embed = partial(_coarsest_vectors, embedder, "embed", hierarchy, width, width, rng)
                # The vectors are not all that an encoder learns, or an embedder that the refiner trains on.
                learns = hasattr(embedder, "encode") or flag(refiner, "trains_embedder")
                vectors = embed() if learns else stages.vectors((embedder, width), embed)
            embedded = time.perf_counter()
            if refiner is not None:
                vectors = run_refiner(refiner, hierarchy, vectors, embedder, self.random_state)

        stages.clear()
        hierarchy.order.release()
        choices |= {"resumed": " and ".join(stages.resumed)} if stages.resumed else {}
        self.timings_ = {"fusion": hierarchy.seconds[0], "coarsening": sum(hierarchy.seconds[1:], 0.0)}
        self.timings_ |= {"embedding": embedded - began, "refinement": time.perf_counter() - embedded}
        self._keep(graph, hierarchy, Fitted(vectors))
        self.embedder_, self.refiner_ = embedder, refiner
        self.choices_: dict[str, object] = choices | {"levels": hierarchy.n_levels}
        for kind, part in (("embedder", embedder), ("refiner", refiner)):
            if part is not None:
                self.choices_ |= {kind: class_name(part)} | flag(part, "choices_")
        return self

    def fit_transform(self, graph: Any, y: None = None) -> np.ndarray:
        """Fit, and return float32 (n, n_components) vectors in the order of the graph's nodes."""
        return self.fit(graph).embedding_.vectors

    def transform(self, graph: Any) -> np.ndarray:
        """Return the vectors of another graph, in the space of the fitted ones. Inductive embedders only.

        The graph is fused, coarsened as deep as in `fit`, encoded and refined. Nothing is learned from it.
        """
        check_is_fitted(self)
        embedder, width = self.embedder_, self.embedding_.vectors.shape[1]
        if not is_inductive(embedder):
            reason = "was trained without features" if hasattr(embedder, "encode") else "is not inductive"
            raise InputError(
                f"{title_of('embedder', embedder)} {reason}, so it cannot encode another graph. To place new "
                "nodes beside the fitted ones, call extend; for an unrelated graph, fit on it, or use dgi or "
                "graphsage with features"
            )
        checked_part("refiner", self.refiner_)  # its settings may come from a file
        with threads(self.n_jobs), progress.shown(self.verbose):
            depth = Depth(levels=self.hierarchy_.n_levels)
            if isinstance(graph, Hierarchy):
                hierarchy = graph.up_to(self.hierarchy_.n_levels)
            else:
                parts = self._fusion(self.refiner_), resolve("coarsener", self.coarsener)
                graph = as_graph(graph, feature_encoding=self.graph_.feature_encoding)
                hierarchy = self._hierarchy(graph, *parts, depth, quiet=True)
            vectors = _coarsest_vectors(embedder, "encode", hierarchy, width)
            if self.refiner_ is None:
                return vectors
            return run_refiner(self.refiner_, hierarchy, vectors, embedder, self.random_state, frozen=True)

    def extend(self, graph: Any = None, features: Any = None) -> Embedding:
        """Return the fitted vectors as they are, followed by those of new nodes. The model does not change.

        Give the new edges or the grown graph, and features, as to `as_graph`; or named features alone.
        Nodes are matched by name. One that cannot be placed gets a zero vector and is named in a warning.
        """
        check_is_fitted(self)
        with threads(self.n_jobs):
            return extend(self._placer, graph, features)

    def save(self, path: FilePath) -> None:
        """Write the fitted model, its graph included, as one .npz file: whole or not at all."""
        check_is_fitted(self)
        write_state(path, "model", model_state(self))

    @classmethod
    def load(
        cls,
        path: FilePath,
        *,
        embedder: Any = None,
        coarsener: Any = None,
        refiner: Any = None,
        fusion: Any = None,
    ) -> Self:
        """Read what `save` wrote, in this release or an earlier one. No code comes from the file.

        Registered parts are found by name. Pass a part of your own again if `fit` or `transform` needs it.
        """
        given = {"embedder": embedder, "coarsener": coarsener, "refiner": refiner, "fusion": fusion}
        with read_state(path, "model") as state:
            restore_model(model := cls(), state, given)
        return model

    def coarsen(self, graph: Any) -> Hierarchy:
        """Run only fusion and coarsening. `fit` takes the result, with any embedder."""
        depth, (_, coarsener, refiner) = Depth.checked(self.levels, self.ratio), self._parts()
        with threads(self.n_jobs), progress.shown(self.verbose):
            return self._hierarchy(as_graph(graph), self._fusion(refiner), coarsener, depth)

    def _keep(self, graph: Graph, hierarchy: Hierarchy, fitted: Fitted) -> None:
        self.graph_, self.hierarchy_ = graph, hierarchy
        self.embedding_ = Embedding.unchecked(np.array(graph.nodes), fitted.vectors)
        self._placer = Placer(graph, fitted._replace(vectors=self.embedding_.vectors))

    def _parts(self) -> tuple[Embedder, Coarsener, Refiner | None]:
        """The parts to run. With no levels there is no refiner, unless the embedder is incomplete without."""
        embedder, coarsener, refiner = (resolve(kind, getattr(self, kind)) for kind in METHODS)
        alone = self.levels == 0 and not flag(embedder, "needs_refinement")
        return embedder, coarsener, None if alone else refiner

    def _hierarchy(
        self,
        graph: Graph,
        fusion: Fusion | None,
        coarsener: Coarsener,
        depth: Depth,
        quiet: bool = False,
        stages: Checkpoints | None = None,
    ) -> Hierarchy:
        began = time.perf_counter()
        graph = fusion.fuse(graph, generator(self.random_state, "fusion")) if fusion else graph
        seconds = time.perf_counter() - began
        build = partial(
            build_hierarchy, graph, coarsener, depth, generator(self.random_state, "coarsening"), quiet
        )
        built = stages.hierarchy(graph, (fusion, coarsener, depth), build) if stages else build()
        return Hierarchy(built.levels, built.assignments, (seconds, *built.seconds[1:]), built.order)

    def _fusion(self, refiner: Refiner | None) -> Fusion | None:
        """The fusion to run if the graph has features."""
        if isinstance(self.fusion, Fusion):
            return self.fusion
        check_choice("fusion, if not a Fusion,", self.fusion, ("auto", True, False))
        wanted = not flag(refiner, "uses_features") if self.fusion == "auto" else self.fusion
        return Fusion() if wanted else None


def _coarsest_vectors(
    embedder: Embedder, method: str, hierarchy: Hierarchy, width: int, *arguments: Any
) -> np.ndarray:
    """Call a method of the embedder on the coarsest level."""
    by_name = not hierarchy.n_levels and takes_name_order(embedder)
    graph = hierarchy.order.graph if by_name else hierarchy.coarsest
    vectors = checked_vectors("embedder", embedder, method, (graph, *arguments), (graph.n_nodes, width))
    return hierarchy.order.restored(vectors) if by_name else vectors
