"""The contract of an embedder, as a check for plug-in authors. Every built-in embedder passes it."""

import copy
import pickle
import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.coarsening import coarsen
from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.plugins import checked_vectors, is_inductive, resolve, title_of


class ContractError(InputError, AssertionError):
    """An embedder broke its contract. The message lists every failed check."""


def check_embedder(embedder: Any, *, needs_features: bool = False, repeatable: bool = True) -> list[str]:
    """Run an embedder, in any form that `GraphZoom` takes, on small and awkward graphs.

    Return the names of the checks if all pass, and raise `ContractError` otherwise.

    Parameters
    ----------
    needs_features : leave out the graph that has none
    repeatable : whether the same seed must give the same bits
    """
    original = resolve("embedder", embedder)
    checks: dict[str, Callable[[Any], object]] = {
        f"valid rows for {name}": partial(_embed, graph=graph, width=width)
        for name, (graph, width) in _graphs().items()
        if graph.features is not None or not needs_features
    }
    checks["leaves the graph and the global random state alone"] = _has_no_side_effects
    if repeatable:
        checks["the same seed gives the same bits, whatever ran before"] = _repeats
    if hasattr(original, "encode"):
        checks["encode handles another graph and learns nothing from it"] = _encodes
    if hasattr(original, "warm_start"):
        checks["warm_start gives valid rows"] = _warm_starts
    failures = []
    for name, check in checks.items():
        try:
            check(copy.deepcopy(original))
        except InputError as error:
            failures.append(f"\n  {name}: {error}")
    if failures:
        title = title_of("embedder", original)
        raise ContractError(f"{title} failed {len(failures)} of {len(checks)} checks:{''.join(failures)}")
    return list(checks)


def _graph(matrix: np.ndarray, form: Callable[[np.ndarray], Any] = np.asarray) -> Graph:
    features = np.random.default_rng(len(matrix)).integers(0, 3, (len(matrix), 6))
    return Graph(np.maximum(matrix, matrix.T), form(features))


def _communities(n: int = 40) -> np.ndarray:
    """A weighted, connected graph of two halves."""
    rng, same = np.random.default_rng(n), np.equal.outer(*[np.arange(n) < n // 2] * 2)
    return np.triu((rng.random((n, n)) < 0.4 * same) * rng.uniform(0.5, 4, (n, n)), 1) + np.eye(n, k=1)


def _graphs() -> dict[str, tuple[Graph, int]]:
    usual, star = _communities(), np.zeros((30, 30))
    star[0, 1:] = 1
    return {
        "a weighted graph": (_graph(usual), 8),
        "sparse features": (_graph(usual, sp.csr_array), 8),
        "no features": (Graph(np.maximum(usual, usual.T)), 8),
        "a coarse level": (coarsen(_graph(usual), levels=1).coarsest, 4),
        "an odd width": (_graph(usual), 3),
        "isolated nodes and several components": (_graph(np.diag([0.0, 1, 1, 0, 0, 1, 0], 1)), 4),
        "a star": (_graph(star), 8),
        "one edge, at a width above the node count": (_graph(np.eye(2, k=1)), 16),
        "no edges": (_graph(np.zeros((3, 3))), 4),
        "one node": (_graph(np.zeros((1, 1))), 4),
    }


def _embed(embedder: Any, graph: Graph, width: int = 8) -> np.ndarray:
    arguments = (graph, width, np.random.default_rng(5))
    return checked_vectors("embedder", embedder, "embed", arguments, (graph.n_nodes, width)).copy()


def _has_no_side_effects(embedder: Any) -> None:
    graph = _graph(_communities())

    def state() -> dict[str, bytes]:
        arrays = [(each.indptr, each.indices, each.data) for each in (graph.adjacency, graph.weights)]
        generators = random.getstate(), np.random.get_state()  # noqa: NPY002
        return {
            "the graph's arrays": pickle.dumps((arrays, graph.features, graph.degrees)),
            "a global random state; draw from rng instead": pickle.dumps(generators),
        }

    before = state()
    _embed(embedder, graph)
    for what, after in state().items():
        if after != before[what]:
            raise InputError(f"it changed {what}")


def _repeats(embedder: Any) -> None:
    first = _embed(embedder, _graph(_communities()))
    _embed(embedder, _graph(_communities(24)))
    if not np.array_equal(first, _embed(embedder, _graph(_communities()))):
        raise InputError("two runs differ; draw all random numbers from rng, and keep nothing between runs")


def _encodes(embedder: Any) -> None:
    def encode(graph: Graph) -> np.ndarray:
        return checked_vectors("embedder", embedder, "encode", (graph,), (graph.n_nodes, 8)).copy()

    trained = _embed(embedder, _graph(_communities()))
    if is_inductive(embedder):
        encode(_graph(_communities(24)))
        if not np.allclose(encode(_graph(_communities())), trained, atol=1e-5):
            raise InputError("encoding the training graph again does not give the vectors of embed")


def _warm_starts(embedder: Any) -> None:
    hierarchy = coarsen(_graph(_communities()), levels=1)
    vectors, parents = _embed(embedder, hierarchy.coarsest), hierarchy.clusters()
    arguments = (hierarchy.finest, vectors[parents], parents, np.random.default_rng(0))
    checked_vectors("embedder", embedder, "warm_start", arguments, (len(parents), 8))
