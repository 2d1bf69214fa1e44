"""PPRGo: a perceptron's logits, summed over each node's top PageRank neighbours."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from classifiers.base import estimator
from classifiers.inputs import features_of, fit_scaler
from classifiers.neural import NeuralHead, device_context
from classifiers.problem import Held, Problem
from graphzoom.data import Graph
from graphzoom.errors import MOST_HOPS, check_choice, check_integer, check_number
from graphzoom.linalg import UNIT_LENGTH, Matrix
from graphzoom.propagation import (
    NORMALIZATIONS,
    pagerank_coefficients,
    personalized_pagerank,
    polynomial,
    transition,
    unit_columns,
)
from graphzoom.runtime import even_blocks, progress

if TYPE_CHECKING:
    from classifiers.networks.layers import DeviceContext

_KEPT_BATCHES = 64
_ROWS_AT_ONCE = 1 << 16


@estimator
class PPRGo(NeuralHead):
    """Mini-batches over top-k personalised PageRank (Bojchevski et al., KDD 2020). Needs torch.

    Training reads only the labelled nodes' PageRank neighbours, and has weights only for the feature columns
    that those use. Its cost does not grow with the graph. Prediction needs no PageRank, only a few steps of
    power iteration.

    Parameters
    ----------
    alpha, epsilon, top_k, normalization : those of `graphzoom.personalized_pagerank`
    batch_size : labelled nodes per step
    hops : power iterations in prediction
    inference_fraction : in prediction, run the network on this random share of the nodes only. A node that
        none of them reaches gets its own logits.
    """

    alpha: float = 0.25
    epsilon: float = 1e-4
    top_k: int = 32
    normalization: str = "sym"
    batch_size: int = 512
    hops: int = 2
    inference_fraction: float = 1.0
    hidden: int = 32
    dropout: float = 0.1
    learning_rate: float = 5e-3
    epochs: int = 200
    patience: int | None = 50

    _decay = 1e-4

    def check(self) -> None:
        check_number("alpha", self.alpha, 1e-3, 1)
        check_number("epsilon", self.epsilon, 0, strict=True)
        check_integer("top_k", self.top_k, 1)
        check_choice("normalization", self.normalization, NORMALIZATIONS)
        check_integer("batch_size", self.batch_size, 1)
        check_integer("hops", self.hops, 0, MOST_HOPS)
        check_number("inference_fraction", self.inference_fraction, 0, 1, strict=True)
        super().check()

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        from classifiers.networks.training import Batch, train

        fold, held_out = self._fold(problem, rng)
        settings = (self.alpha, self.epsilon, self.top_k)
        with progress.task("pushing PageRank"):
            ranks, held_ranks = (
                personalized_pagerank(graph, problem.rows[at], *settings, normalization=self.normalization)
                for at in fold
            )
        self.scaler_, self.seed_ = fit_scaler(graph, UNIT_LENGTH), int(rng.integers(2**62))
        near: Any = self.scaler_(features_of(graph)[np.unique(ranks.indices)])
        self.columns_ = (
            np.unique(near.indices) if sp.issparse(near) and near.nnz else np.arange(near.shape[1])
        )
        order = rng.permutation(len(fold.train))
        parts = [order[part] for part in even_blocks(len(order), self.batch_size)]
        with device_context(self.device, rng) as context:
            network = self._network(len(self.columns_), context)
            prepared = lru_cache(_KEPT_BATCHES)(lambda at: self._batch(graph, ranks[parts[at]], context))

            def batches() -> Iterator[Batch]:
                for at in rng.permutation(len(parts)):
                    (matrix, x), places = prepared(at), fold.train[parts[at]]
                    yield Batch(matrix @ network(x), problem.y[places], problem.weights[places])

            matrix, x = self._batch(graph, held_ranks, context)
            held, *epochs = train(
                network, batches, lambda: matrix @ network(x), problem, fold.held, self._schedule(fold)
            )
        self._keep(network, *epochs)
        return held if held_out else None

    def _batch(self, graph: Graph, ranks: sp.csr_array, context: "DeviceContext") -> tuple[Any, Any]:
        """PageRank rows over just the nodes that they name, and those nodes' inputs."""
        nodes, columns = np.unique(ranks.indices, return_inverse=True)
        arrays = (ranks.data, columns.astype(ranks.indptr.dtype), ranks.indptr)
        matrix = sp.csr_array(arrays, shape=(ranks.shape[0], len(nodes)))
        return context.put(matrix), context.put(self._inputs(features_of(graph)[nodes]))

    def _inputs(self, features: Matrix) -> Matrix:
        x = self.scaler_(features)
        return x if x.shape[1] == len(self.columns_) else x[:, self.columns_]

    def _own_logits(self, graph: Graph, rows: np.ndarray) -> np.ndarray:
        logits = np.empty((len(rows), self.n_classes_), np.float32)
        with device_context(self.device) as context:
            network = self._restored(self._network(len(self.columns_), context))
            for part in even_blocks(len(rows), _ROWS_AT_ONCE):
                logits[part] = (
                    network(context.put(self._inputs(features_of(graph)[rows[part]]))).cpu().numpy()
                )
        return logits

    def _start(self, graph: Graph) -> np.ndarray:
        """H, or an unbiased estimate of it that is zero on most rows."""
        n = graph.n_nodes
        if self.inference_fraction == 1:
            return self._own_logits(graph, np.arange(n))
        rows = np.flatnonzero(np.random.default_rng(self.seed_).random(n) < self.inference_fraction)
        logits = np.zeros((n, self.n_classes_), np.float32)
        logits[rows] = self._own_logits(graph, rows) / np.float32(self.inference_fraction)
        return logits

    def _logits(self, graph: Graph) -> np.ndarray:
        coefficients = pagerank_coefficients(self.alpha, self.hops)
        logits = polynomial(transition(graph, self.normalization), self._start(graph), coefficients)
        unreached = np.flatnonzero(~logits.any(axis=1))
        logits[unreached] = self._own_logits(graph, unreached)
        return logits

    def _contributions(self, graph: Graph, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        transposed, start = transition(graph, self.normalization).T.tocsr(), self._start(graph)
        coefficients = pagerank_coefficients(self.alpha, self.hops)
        for row in rows:
            unit = unit_columns(graph.n_nodes, [row])
            weights = polynomial(transposed, unit, coefficients)[:, 0]
            if start[weights > 0].any():
                yield weights, start
            else:
                yield unit[:, 0], unit * self._own_logits(graph, np.array([row]))
