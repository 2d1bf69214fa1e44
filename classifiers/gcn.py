"""The graph convolutional network."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from classifiers.base import estimator
from classifiers.full_batch import FullBatchHead
from classifiers.inputs import features_of
from classifiers.neural import device_context
from classifiers.receptive_field import receptive_field
from graphzoom.data import Graph
from graphzoom.propagation import polynomial

if TYPE_CHECKING:
    from classifiers.networks.layers import DeviceContext


@estimator
class GCN(FullBatchHead):
    """Graph convolutional network (Kipf and Welling, ICLR 2017): softmax(Â·ReLU(ÂXW₀)·W₁). Needs torch.

    Each of its `layers` is one hop. The other settings are those of `NeuralHead`.
    """

    hidden: int = 16
    epochs: int = 200
    patience: int | None = 10

    _decay = 5e-4

    def _propagate(self, operator: sp.csr_array, block: np.ndarray) -> np.ndarray:
        return polynomial(operator, block, [0] * self.layers + [1])

    def _forward(
        self, graph: Graph, operator: sp.csr_array, rows: np.ndarray, network: Any, context: "DeviceContext"
    ) -> Callable[[], Any]:
        from classifiers.networks.propagation import convolve, put_steps

        nodes, steps = receptive_field(operator, rows, self.layers)
        return partial(
            convolve, network, put_steps(steps, context), context.put(self.scaler_(features_of(graph)[nodes]))
        )

    def _logits(self, graph: Graph) -> np.ndarray:
        with device_context(self.device) as context:
            network = self._restored(self._network(self.n_features_in_, context))
            forward = self._forward(graph, self._operator(graph), np.arange(graph.n_nodes), network, context)
            return forward().cpu().numpy()
