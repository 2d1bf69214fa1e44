"""Runs any refiner, and checks what it returns."""

from inspect import signature
from typing import Any

import numpy as np

from graphzoom.coarsening.build import takes_name_order
from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.errors import InputError
from graphzoom.plugins import Refiner, checked_vectors, resolve
from graphzoom.runtime import Seed, generator, threads


def refine(
    hierarchy: Hierarchy,
    vectors: Any,
    refiner: str | Refiner | type[Refiner] = "auto",
    *,
    embedder: Any = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> np.ndarray:
    """Take (coarsest nodes, e) vectors to float32 (finest nodes, e).

    `refiner` is a registered name (see `graphzoom list`), a class, instance or function.
    `embedder`, the one that made the vectors, is handed on to refiners that train it further.
    """
    if not isinstance(hierarchy, Hierarchy):
        raise InputError(f"refine takes the Hierarchy that coarsen returns, not a {type(hierarchy).__name__}")
    vectors, rows = np.array(vectors, np.float32, order="C"), hierarchy.coarsest.n_nodes
    if vectors.ndim != 2 or len(vectors) != rows or not vectors.size:
        raise InputError(f"the coarsest level has {rows:,} nodes, but the vectors have shape {vectors.shape}")
    if not (finite := np.isfinite(vectors).all(axis=1)).all():
        raise InputError(f"the vector in row {finite.argmin()} is not finite")
    part, embedder = (
        resolve("refiner", refiner),
        resolve("embedder", embedder) if isinstance(embedder, str) else embedder,
    )
    check_pair(part, embedder)
    with threads(n_jobs):
        return run_refiner(part, hierarchy, vectors, embedder, random_state)


def check_pair(refiner: Refiner | None, embedder: Any) -> None:
    """Let a refiner refuse an embedder that it cannot work with, before anything is trained."""
    getattr(refiner, "check_embedder", lambda embedder: None)(embedder)


def run_refiner(
    refiner: Refiner,
    hierarchy: Hierarchy,
    vectors: np.ndarray,
    embedder: Any,
    random_state: Seed,
    frozen: bool = False,
) -> np.ndarray:
    """`refine` for checked arguments. When `frozen`, a refiner that learns uses what it has learned."""
    by_name, shape = takes_name_order(refiner), (hierarchy.finest.n_nodes, vectors.shape[1])
    order, rng = hierarchy.order, generator(random_state, "refinement")
    vectors = order.applied(vectors) if by_name and not hierarchy.n_levels else vectors
    method = "reapply" if frozen and hasattr(refiner, "reapply") else "refine"
    arguments = [hierarchy.in_name_order() if by_name else hierarchy, vectors, embedder, rng]
    if by_name and "start_rng" in signature(getattr(refiner, method)).parameters:
        arguments.append(generator(random_state, "embedding"))
    vectors = checked_vectors("refiner", refiner, method, tuple(arguments), shape)
    order.release()
    return order.restored(vectors) if by_name else vectors
