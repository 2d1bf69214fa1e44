"""Heads that pass gradients through the graph, and take all training nodes in each step."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from classifiers.base import estimator
from classifiers.inputs import learn_scaling
from classifiers.neural import NeuralHead, noise_on
from classifiers.problem import Held, Problem
from graphzoom.graph import Graph
from graphzoom.propagation import transition

if TYPE_CHECKING:
    from classifiers.networks.layers import Noise


@estimator
class FullBatchHead(NeuralHead):
    """Rows of counts are scaled to sum 1, and weight decay acts on the first layer."""

    def _operator(self, graph: Graph) -> sp.csr_array:
        return transition(graph, loops=1)

    def _forward(
        self, graph: Graph, operator: sp.csr_array, rows: np.ndarray, network: Any, noise: "Noise"
    ) -> Callable[[], Any]:
        """Put what `rows` need on the device, and return the call that gives their logits."""
        raise NotImplementedError

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        from classifiers.networks.training import Batch, train

        self.scaling_, operator = learn_scaling(graph.features, "sum"), self._operator(graph)
        fold, held_out = self._fold(problem, rng)
        y, weights, schedule = problem.y[fold.train], problem.weights[fold.train], self._schedule(fold)
        with noise_on(self.device, rng) as noise:
            network = self._network(self.n_features_in_, noise)
            logits, judged = (self._forward(graph, operator, problem.rows[at], network, noise) for at in fold)
            first = next(iter(getattr(network, "weights", [None])))
            held, *epochs = train(
                network, lambda: [Batch(logits(), y, weights)], judged, problem, fold.held, schedule, first
            )
        self._keep(network, *epochs)
        return held if held_out else None
