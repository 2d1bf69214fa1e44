"""Lets functions, scikit-learn transformers and karateclub-style models serve as parts, unchanged."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.runtime import global_generators

_LARGEST_DENSE = 20_000  # nodes; their dense adjacency takes 1.6 GB


class Adapter:
    """Wraps a user's object, `inner`."""

    def __init__(self, inner: Any) -> None:
        self.inner = inner


class FunctionPart(Adapter):
    """A function that takes the arguments of its stage's method."""

    def _call(self, *arguments: Any) -> Any:
        return self.inner(*arguments)

    embed = assign = refine = _call


class _ExternalEmbedder(Adapter):
    """A model from another library. Few of those cope with no edges, or with more columns than nodes."""

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        if not graph.n_edges:
            return np.zeros((graph.n_nodes, n_components), np.float32)
        seed = int(rng.integers(2**31))
        with global_generators(), _global_seed(seed):
            result = self._fit(graph, max(1, min(n_components, graph.n_nodes - 2)), seed)
        vectors = np.asarray(result.toarray() if sp.issparse(result) else result, np.float32)
        if vectors.ndim != 2 or not np.isfinite(vectors).all():
            return vectors  # the pipeline refuses it by name
        if vectors.shape[1] > n_components:
            vectors = vectors @ np.linalg.svd(vectors, full_matrices=False)[2][:n_components].T
        return np.pad(vectors, ((0, 0), (0, n_components - vectors.shape[1])))

    def _fit(self, graph: Graph, width: int, seed: int) -> Any:
        raise NotImplementedError


class TransformerEmbedder(_ExternalEmbedder):
    """Calls `fit_transform` on the weighted adjacency, after setting `n_components` and an unset seed."""

    def _fit(self, graph: Graph, width: int, seed: int) -> Any:
        model, matrix = clone(self.inner, safe=False), graph.weights.copy()
        if isinstance(model, BaseEstimator):
            params = model.get_params()
            widths = [key for key in params if key.rpartition("__")[2] == "n_components"]
            seeds = [key for key in params if key.endswith("random_state") and params[key] is None]
            # In a scikit-learn pipeline, the last step that has a width decides it.
            model.set_params(**dict.fromkeys(widths[-1:], width), **dict.fromkeys(seeds, seed))
            if not get_tags(model).input_tags.sparse:
                if graph.n_nodes > _LARGEST_DENSE:
                    raise InputError(
                        f"{type(model).__name__} needs a dense adjacency, which is limited to "
                        f"{_LARGEST_DENSE:,} nodes, and this has {graph.n_nodes:,}; use more levels"
                    )
                matrix = matrix.toarray()
        return model.fit_transform(matrix)


class NetworkxEmbedder(_ExternalEmbedder):
    """Calls `fit` on a networkx graph of nodes 0 … n − 1, after setting `dimensions` and `seed`.

    A `fit` that requires a second argument gets the features.
    """

    def _fit(self, graph: Graph, width: int, seed: int) -> Any:
        import networkx as nx

        model, arguments = copy.deepcopy(self.inner), [nx.from_scipy_sparse_array(graph.weights)]
        for name, value in (("dimensions", width), ("seed", seed)):
            if hasattr(model, name):
                setattr(model, name, value)
        second = list(signature(model.fit).parameters.values())[1:2]
        if second and second[0].default is second[0].empty and second[0].kind < second[0].VAR_POSITIONAL:
            if graph.features is None:
                raise InputError(f"{type(model).__name__} needs node features, and the graph has none")
            arguments.append(
                sp.coo_matrix(graph.features) if sp.issparse(graph.features) else graph.features.copy()
            )
        model.fit(*arguments)
        return model.get_embedding()


@contextmanager
def _global_seed(seed: int) -> Iterator[None]:
    """Seed the global generators, which such models draw from, and then give the caller's state back."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002
