"""What the pipeline asks of a part. docs/plugins.md describes all of it for plug-in authors."""

from typing import Any, Protocol

import numpy as np

from graphzoom.data import Graph

# The attributes that a part may have, and what holds for one without them.
FLAGS: dict[str, Any] = {
    "uses_weights": True,  # an embedder reads the edge weights
    "needs_refinement": False,  # an embedder is only half a method, so it is refined even at `levels=0`
    "is_default": False,  # an embedder starts the default's vectors, so it is not joined to them
    "inductive_": True,  # an embedder with `encode` can use it after this fit
    "uses_features": False,  # a refiner brings the features in, so fusion is not needed
    "adds_structure": False,  # a refiner adds what its `reapply` cannot, so `transform` has to estimate that
    "trains_embedder": False,  # a refiner trains the embedder further, so no checkpoint can stand for it
    "choices_": {},  # what a part settled by itself, for the model's own `choices_`
}


class Embedder(Protocol):
    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> Any:
        """Return a row per node."""


class Coarsener(Protocol):
    def assign(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return a cluster number per node, for one level. Any integers will do."""


class Refiner(Protocol):
    def refine(self, hierarchy: Any, vectors: np.ndarray, embedder: Any, rng: np.random.Generator) -> Any:
        """Take a row per coarsest node of a `Hierarchy` to a row per finest node."""


def flag(part: Any, name: str) -> Any:
    """One of a part's `FLAGS`."""
    return getattr(part, name, FLAGS[name])


def is_inductive(embedder: Any) -> bool:
    """Whether a trained embedder can encode another graph."""
    return hasattr(embedder, "encode") and flag(embedder, "inductive_")
