"""The estimator that joins the four stages."""

import copy
import time
from functools import partial
from inspect import isroutine
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, TransformerMixin, clone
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
from graphzoom.model.embedding import Embedding, as_embedding
from graphzoom.model.extension.growth import extend
from graphzoom.model.extension.placement import Placer
from graphzoom.model.saving import model_state, restore_model
from graphzoom.model.transfer import Transfer
from graphzoom.model.updating.alignment import align
from graphzoom.model.updating.changes import next_graph, read_like, same_graph_rows
from graphzoom.model.updating.drift import Drift
from graphzoom.model.updating.run import History, update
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
from graphzoom.refinement.auto import AutoRefiner
from graphzoom.refinement.run import check_pair, run_refiner
from graphzoom.runtime import FilePath, Seed, check_capacity, generator, progress, threads

_WIDEST = 4096  # whitening takes time cubic in the width


class GraphZoom(TransformerMixin, BaseEstimator):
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
    drift_ : after `update` or `align`, a `Drift` from the earlier vectors; None after `fit`
    """

    _transfer: Transfer | None  # made by the first `transform` that needs it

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
        self._fit(graph)
        return self

    def _fit(self, graph: Any) -> np.ndarray:
        """Fit, and return the embedder's vectors of the coarsest level."""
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
                vectors = coarse = embed() if learns else stages.vectors((embedder, width), embed)
            embedded = time.perf_counter()
            if refiner is not None:
                vectors = run_refiner(refiner, hierarchy, vectors, embedder, self.random_state)

        stages.clear()
        hierarchy.order.release()
        choices |= {"resumed": " and ".join(stages.resumed)} if stages.resumed else {}
        self.timings_ = {"fusion": hierarchy.seconds[0], "coarsening": sum(hierarchy.seconds[1:], 0.0)}
        self.timings_ |= {"embedding": embedded - began, "refinement": time.perf_counter() - embedded}
        self._keep(graph, hierarchy, Fitted(vectors), History())
        self.embedder_, self.refiner_ = embedder, refiner
        self.choices_: dict[str, object] = choices | {"levels": hierarchy.n_levels}
        for kind, part in (("embedder", embedder), ("refiner", refiner)):
            if part is not None:
                self.choices_ |= {kind: class_name(part)} | flag(part, "choices_")
        return coarse

    def fit_transform(self, graph: Any, y: None = None) -> np.ndarray:
        """Fit, and return float32 (n, n_components) vectors in the order of the graph's nodes."""
        return self._output(self.fit(graph).embedding_)

    def transform(self, graph: Any) -> np.ndarray:
        """Return the vectors of the fitted graph or, with an inductive embedder, of another.

        Another graph is fused, coarsened as deep as in `fit`, encoded and refined. Its vectors are in the
        space of the fitted ones, and nothing is learned from it.
        """
        check_is_fitted(self)
        with threads(self.n_jobs), progress.shown(self.verbose):
            given = graph.up_to(self.hierarchy_.n_levels) if isinstance(graph, Hierarchy) else None
            fitted = self.hierarchy_.finest if given else self.graph_
            graph = given.finest if given else read_like(fitted, graph)
            if (rows := same_graph_rows(fitted, graph)) is not None:
                return self._output(Embedding.unchecked(graph.nodes, self.embedding_.vectors[rows]))
            self._check_inductive()
            depth = Depth(levels=self.hierarchy_.n_levels)
            parts = self._fusion(self.refiner_), resolve("coarsener", self.coarsener)
            vectors = self._codes(given or self._hierarchy(graph, *parts, depth, quiet=True))
            if self._history.aligned or flag(self.refiner_, "adds_structure"):
                if self._transfer is None:
                    self._transfer = Transfer(
                        self.graph_, self._codes(self.hierarchy_), self.embedding_.vectors
                    )
                vectors = self._transfer(graph, vectors)
            return self._output(Embedding.unchecked(graph.nodes, vectors))

    def update(self, graph: Any, features: Any = None, *, refresh: bool | str = "auto") -> Self:
        """Return a new fitted model for the changed graph, in the same space. This one does not change.

        Give the whole graph, as to `as_graph`. Nodes are matched by name, and if there are no features, the
        old ones stay. The result's `drift_` tells what moved, and whether a fresh fit is due.

        Only the nodes near a change move, unless there is a `refresh`: that runs the default method and mixes
        its vectors in. "auto" does so each time that a quarter of the graph has changed.
        """
        check_is_fitted(self)
        with threads(self.n_jobs):
            graph = next_graph(self.graph_, graph, features)
            state = self._placer, self.hierarchy_, self._history
            hierarchy, vectors, drift, history = update(*state, graph, refresh, self._default_vectors)
        model = copy.copy(self)
        # The copy gets settings of its own, and shares what the parts have learned, which never changes.
        model.timings_, model.choices_ = dict(self.timings_), dict(self.choices_)
        for key, part in self.get_params(deep=False).items():
            setattr(model, key, clone(part) if isinstance(part, BaseEstimator) else part)
        model._keep(graph, hierarchy, Fitted(vectors, self._placer.plain), history, drift)
        return model

    def align(self, reference: Any) -> Self:
        """Map this model's vectors into the space of an earlier model or `Embedding`, and return this model.

        The linear map is fitted on the nodes that both have. `drift_` tells how far they still are apart.
        """
        check_is_fitted(self)
        if isinstance(reference, GraphZoom):
            check_is_fitted(reference)
            reference = reference.embedding_
        with threads(self.n_jobs):
            vectors, drift = align(self.embedding_, as_embedding(reference))
        history = self._history._replace(aligned=True)
        self._keep(self.graph_, self.hierarchy_, Fitted(vectors, self._placer.plain), history, drift)
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the names of the columns: dim_0, dim_1, …"""
        check_is_fitted(self)
        return np.array(self.embedding_.column_names, object)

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

    def _keep(
        self, graph: Graph, hierarchy: Hierarchy, fitted: Fitted, history: History, drift: Drift | None = None
    ) -> None:
        self.graph_, self.hierarchy_, self.drift_, self._history = graph, hierarchy, drift, history
        self.embedding_ = Embedding.unchecked(np.array(graph.nodes), fitted.vectors)
        self._placer = Placer(graph, fitted._replace(vectors=self.embedding_.vectors))
        self._transfer = None

    def _output(self, embedding: Embedding) -> Any:
        """A frame is indexed by node here, since scikit-learn would give it the index of a table of edges."""
        chosen = getattr(self, "_sklearn_output_config", {}).get(
            "transform", get_config()["transform_output"]
        )
        return embedding.to_frame() if chosen == "pandas" else embedding.vectors

    def _default_vectors(self, graph: Graph) -> np.ndarray:
        """What the default method makes of a graph. It gets the features if this model has used them."""
        refiner = self.refiner_ if isinstance(self.refiner_, AutoRefiner) else "auto"
        used = (
            self.choices_.get("fusion")
            or flag(self.refiner_, "uses_features")
            or is_inductive(self.embedder_)
        )
        model = GraphZoom(self.embedding_.vectors.shape[1], refiner=refiner, random_state=self.random_state)
        return model.fit(graph if used else graph.with_features(None)).embedding_.vectors

    def _check_inductive(self) -> None:
        embedder = self.embedder_
        if not is_inductive(embedder):
            reason = "was trained without features" if hasattr(embedder, "encode") else "is not inductive"
            raise InputError(
                f"{title_of('embedder', embedder)} {reason}, so it cannot encode another graph. For a later "
                "version of the fitted one, call update, or call extend with only the new edges; for "
                "an unrelated graph, fit on it, or use dgi or graphsage with features"
            )
        checked_part("refiner", self.refiner_)  # its settings may come from a file

    def _codes(self, hierarchy: Hierarchy) -> np.ndarray:
        """What the frozen encoder and refiner make of a hierarchy."""
        vectors = _coarsest_vectors(self.embedder_, "encode", hierarchy, self.embedding_.vectors.shape[1])
        if self.refiner_ is None:
            return vectors
        return run_refiner(self.refiner_, hierarchy, vectors, self.embedder_, self.random_state, frozen=True)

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
