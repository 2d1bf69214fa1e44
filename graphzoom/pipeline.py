"""The estimator that joins the four stages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom import progress
from graphzoom.coarsening.build import Coarsener, Depth, build_hierarchy
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.convert import as_graph
from graphzoom.embedding import Embedding
from graphzoom.errors import InputError, check_choice, check_integer
from graphzoom.fusion import Fusion
from graphzoom.graph import Graph
from graphzoom.parallel import threads
from graphzoom.refinement import Refiner, run_refiner
from graphzoom.registry import METHODS, checked_vectors, resolve
from graphzoom.seeds import Seed, Stage, generator

_WIDEST = 4096  # whitening takes time cubic in the width


class Embedder(Protocol):
    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> Any:
        """Return a row per node."""


class GraphZoom(BaseEstimator):
    """Node vectors without labels: fuse features, coarsen, embed the small graph, refine back.

    From Deng, Zhao, Wang, Zhang and Feng, "GraphZoom", ICLR 2020.

    Parameters
    ----------
    n_components : the width of the vectors, at most 4,096
    embedder, coarsener, refiner : a registered name (see `graphzoom list`), a class or an instance
    levels : the number of coarsening steps, or "auto". With 0 there is nothing to refine, so a named
        embedder runs alone.
    ratio : instead of `levels`, coarsen until fewer than n / ratio nodes are left
    fusion : True, False or a `Fusion`. "auto" fuses unless the refiner brings the features in itself.
    n_jobs : threads; all cores by default. The result does not depend on it.
    random_state : the seed
    verbose : draw progress bars on standard error

    Attributes
    ----------
    embedding_ : the vectors with their node names
    hierarchy_ : the levels, the first being the graph after fusion
    timings_ : wall seconds per stage
    choices_ : what ran, with everything that was left to "auto" settled
    embedder_ : the embedder that ran
    """

    def __init__(
        self,
        n_components: int = 128,
        *,
        embedder: str | Embedder | type[Embedder] = "auto",
        coarsener: str | Coarsener | type[Coarsener] = "auto",
        refiner: str | Refiner | type[Refiner] = "auto",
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
            if kind in METHODS and isinstance(part, str | type):
                params[kind] = resolve(kind, part)
            elif kind == "fusion" and not isinstance(part, Fusion):
                if not part:
                    raise InputError("fusion is off, so it takes no settings")
                params[kind] = Fusion()
        return super().set_params(**params)

    def fit(self, graph: Any, y: None = None) -> Self:
        """Embed whatever `as_graph` takes. `y` is ignored.

        A `Hierarchy` is used as it is, or down to `levels` if that is a number, without fusion.
        """
        width = check_integer("n_components", self.n_components, 1, _WIDEST)
        depth = Depth.checked(self.levels, self.ratio)
        embedder, coarsener, refiner = (resolve(kind, getattr(self, kind)) for kind in METHODS)
        if depth.levels == 0 and not getattr(embedder, "needs_refinement", False):
            refiner = None
        timings: dict[str, float] = {}

        @contextmanager
        def stage(name: Stage) -> Iterator[None]:
            start = time.perf_counter()
            yield
            timings[name] = time.perf_counter() - start

        with threads(self.n_jobs), progress.shown(self.verbose):
            fusion = self._fusion(refiner)
            if isinstance(graph, Hierarchy):
                hierarchy = graph if depth.levels is None else graph.up_to(depth.levels)
                fusion = coarsener = None
            else:
                graph = as_graph(graph)
                fusion = None if graph.features is None else fusion
                with stage("fusion"):
                    graph = fusion.fuse(graph, generator(self.random_state, "fusion")) if fusion else graph
                with stage("coarsening"):
                    hierarchy = build_hierarchy(
                        graph, coarsener, depth, generator(self.random_state, "coarsening")
                    )
            with stage("embedding"), progress.task(f"embedding {hierarchy.coarsest.n_nodes:,} nodes"):
                result = embedder.embed(hierarchy.coarsest, width, generator(self.random_state, "embedding"))
                vectors = checked_vectors("embedder", embedder, result, hierarchy.coarsest.n_nodes, width)
            with stage("refinement"):
                if refiner is not None:
                    vectors = run_refiner(refiner, hierarchy, vectors, embedder, self.random_state)

        self.embedding_ = Embedding(hierarchy.finest.nodes, vectors)
        self.hierarchy_, self.timings_, self.embedder_ = hierarchy, timings, embedder
        self.choices_: dict[str, object] = {"fusion": fusion is not None, "levels": hierarchy.n_levels}
        for kind, part in (("coarsener", coarsener), ("embedder", embedder), ("refiner", refiner)):
            if part is not None:
                self.choices_ |= {kind: type(part).__name__} | getattr(part, "choices_", {})
        return self

    def fit_transform(self, graph: Any, y: None = None) -> np.ndarray:
        """Fit, and return float32 (n, n_components) vectors in the order of the graph's nodes."""
        return self.fit(graph).embedding_.vectors

    def _fusion(self, refiner: Refiner | None) -> Fusion | None:
        """The fusion to run if the graph has features."""
        if isinstance(self.fusion, Fusion):
            return self.fusion
        check_choice("fusion, if not a Fusion,", self.fusion, ("auto", True, False))
        wanted = not getattr(refiner, "uses_features", False) if self.fusion == "auto" else self.fusion
        return Fusion() if wanted else None
