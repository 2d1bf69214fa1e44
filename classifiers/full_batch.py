"""Heads that pass gradients through the graph, and take all training nodes in each step."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from classifiers.base import estimator
from classifiers.inputs import features_of, fit_scaler
from classifiers.neural import NeuralHead, device_context
from classifiers.problem import Held, Problem
from graphzoom.data import Graph
from graphzoom.linalg import UNIT_SUM, multiply
from graphzoom.propagation import transition

if TYPE_CHECKING:
    from classifiers.networks.layers import DeviceContext

_PAPERS_SPREAD = 0.1  # of the propagated training rows of Cora, Citeseer and Pubmed
_MOST_GAIN = 100
_PROBES = 32


@estimator
class FullBatchHead(NeuralHead):
    """Rows of counts are scaled to sum 1, and weight decay acts on the first layer.

    The papers' decay and learning rate suit the inputs of the citation graphs. Long documents and many
    neighbours average the differences between nodes away, and the decay then wins. So such inputs are
    enlarged until they differ as much as the papers' do.
    """

    def _operator(self, graph: Graph) -> sp.csr_array:
        return transition(graph, loops=1)

    def _propagate(self, operator: sp.csr_array, block: np.ndarray) -> np.ndarray:
        """What the head's steps on the graph do to a block, without its network."""
        raise NotImplementedError

    def _gain(self, graph: Graph, operator: sp.csr_array, rows: np.ndarray) -> float:
        """The factor on the inputs. Random projections estimate the spread of the propagated `rows`."""
        signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (self.n_features_in_, _PROBES))
        probes = self._propagate(operator, multiply(self.scaler_(features_of(graph)), signs))[rows]
        spread = float(np.sqrt(probes.var(axis=0, dtype=float).mean()))
        return max(1, _PAPERS_SPREAD / max(spread, _PAPERS_SPREAD / _MOST_GAIN))

    def _forward(
        self, graph: Graph, operator: sp.csr_array, rows: np.ndarray, network: Any, context: "DeviceContext"
    ) -> Callable[[], Any]:
        """Put what `rows` need on the device, and return the call that gives their logits."""
        raise NotImplementedError

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        from classifiers.networks.training import Batch, train

        self.scaler_, operator = fit_scaler(graph, UNIT_SUM), self._operator(graph)
        fold, held_out = self._fold(problem, rng)
        y, weights, schedule = problem.y[fold.train], problem.weights[fold.train], self._schedule(fold)
        with device_context(self.device, rng) as context:
            network = self._network(self.n_features_in_, context)
            logits, held_logits = (
                self._forward(graph, operator, problem.rows[at], network, context) for at in fold
            )
            first = next(iter(getattr(network, "weights", [None])))  # a user's own network has none
            # Without biases, a factor on the logits is one on the inputs, and one on the first layer too.
            gain = 1 if first is None else self._gain(graph, operator, problem.rows[fold.train])
            held, *epochs = train(
                network,
                lambda: [Batch(gain * logits(), y, weights)],
                lambda: gain * held_logits(),
                problem,
                fold.held,
                schedule,
                first,
            )
            if first is not None:
                first.data *= gain
        self._keep(network, *epochs)
        return held if held_out else None
