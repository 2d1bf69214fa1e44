"""Predict, then propagate (Gasteiger, Bojchevski and Günnemann, ICLR 2019)."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from classifiers.base import estimator
from classifiers.full_batch import FullBatchHead
from classifiers.inputs import features_of
from classifiers.neural import check_rate, device_context
from classifiers.problem import Fold, Problem
from classifiers.receptive_field import receptive_field
from graphzoom.data import Graph, as_csr
from graphzoom.errors import MOST_HOPS, InputError, check_choice, check_integer, check_number
from graphzoom.linalg import Matrix, dense
from graphzoom.plugins import part_errors
from graphzoom.propagation import (
    NORMALIZATIONS,
    exact_pagerank,
    pagerank_coefficients,
    polynomial,
    transition,
    unit_columns,
)
from graphzoom.runtime import even_blocks

if TYPE_CHECKING:
    from classifiers.networks.layers import DeviceContext

_MOST_ENTRIES = 1 << 25  # of Π. With their dropout, that takes 400 MB.
_ROWS_AT_ONCE = 1 << 14


@estimator
class _PageRankHead(FullBatchHead):
    """A network gives each node its own logits H, and personalised PageRank spreads them.

    Parameters
    ----------
    alpha : the restart probability
    edge_dropout : the share of the propagation's entries dropped in training
    propagation : "sym" (Â), "row" or "col", each with self-loops; an (n, n) matrix; or a function that
        takes the graph and returns one, which also serves for other graphs
    network : in place of the two-layer perceptron, a torch module from dense rows of scaled features to a
        logit per class, or a function (features, classes) that builds one. It is copied, and all its weights
        decay.
    """

    alpha: float = 0.1
    edge_dropout: float = 0.5
    propagation: Any = "sym"
    network: Any = None

    def check(self) -> None:
        check_number("alpha", self.alpha, 1e-3, 1)
        check_rate("edge_dropout", self.edge_dropout)
        if isinstance(self.propagation, str):
            check_choice("propagation, if not a matrix or a function,", self.propagation, NORMALIZATIONS)
        if self.network is not None and not callable(self.network):
            raise InputError(
                f"network must be a torch module, or a function that builds one, not {self.network!r}"
            )
        super().check()

    @property
    def _needs_given_order(self) -> bool:
        return not isinstance(self.propagation, str)

    def _operator(self, graph: Graph) -> sp.csr_array:
        if isinstance(self.propagation, str):
            return transition(graph, self.propagation, loops=1)
        with part_errors("propagation", self.propagation):
            given = self.propagation(graph) if callable(self.propagation) else self.propagation
        matrix, n = as_csr(given, "propagation").astype(np.float32), graph.n_nodes
        if matrix.shape != (n, n) or not np.isfinite(matrix.data).all():
            raise InputError(
                f"propagation must be a finite matrix with a row and a column for each of the {n:,} nodes, "
                f"but its shape is {matrix.shape}; for several graphs, give a function of the graph"
            )
        return matrix

    def _network(self, features: int, context: "DeviceContext") -> Any:
        from classifiers.networks.layers import Foreign

        if self.network is None:
            return super()._network(features, context)
        return Foreign(self.network, features, self.n_classes_, context)

    def _inputs(self, features: Matrix, context: "DeviceContext") -> Any:
        x = self.scaler_(features)
        return context.put(x if self.network is None else dense(x))

    def _own_logits(self, graph: Graph) -> np.ndarray:
        with device_context(self.device) as context:
            network = self._restored(self._network(self.n_features_in_, context))
            blocks = even_blocks(graph.n_nodes, _ROWS_AT_ONCE)
            return np.vstack(
                [network(self._inputs(features_of(graph)[at], context)).cpu().numpy() for at in blocks]
            )

    def _logits(self, graph: Graph) -> np.ndarray:
        return self._propagate(self._operator(graph), self._own_logits(graph))

    def _contributions(self, graph: Graph, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        transposed, logits = self._operator(graph).T.tocsr(), self._own_logits(graph)
        for row in rows:
            yield self._propagate(transposed, unit_columns(graph.n_nodes, [row]))[:, 0], logits


@estimator
class APPNP(_PageRankHead):
    """A perceptron's logits H, spread by Z ← (1 − α)ÂZ + αH (Gasteiger et al., 2019). Needs torch.

    Parameters
    ----------
    hops : the number of those steps. The other settings are those of `_PageRankHead` and `NeuralHead`.
    """

    hops: int = 10

    def check(self) -> None:
        check_integer("hops", self.hops, 0, MOST_HOPS)
        super().check()

    def _propagate(self, operator: sp.csr_array, block: np.ndarray) -> np.ndarray:
        return polynomial(operator, block, pagerank_coefficients(self.alpha, self.hops))

    def _forward(
        self, graph: Graph, operator: sp.csr_array, rows: np.ndarray, network: Any, context: "DeviceContext"
    ) -> Callable[[], Any]:
        from classifiers.networks.propagation import power_iteration, put_steps

        field = receptive_field(operator, rows, self.hops)
        steps, x = put_steps(field.steps, context), self._inputs(features_of(graph)[field.nodes], context)
        return lambda: power_iteration(
            steps, network(x), self.alpha, self.edge_dropout * network.training, context
        )


@estimator
class PPNP(_PageRankHead):
    """A perceptron's logits, spread by α(I − (1 − α)Â)⁻¹ (Gasteiger et al., 2019). Needs torch.

    Training holds a dense row of that matrix per labelled node, so this is for small graphs or few labels.
    The settings are those of `_PageRankHead` and `NeuralHead`.
    """

    def _propagate(self, operator: sp.csr_array, block: np.ndarray) -> np.ndarray:
        return exact_pagerank(operator, block, self.alpha)

    def _fold(self, problem: Problem, rng: np.random.Generator, most: int = 500) -> tuple[Fold, bool]:
        return super()._fold(problem, rng, most)

    def _forward(
        self, graph: Graph, operator: sp.csr_array, rows: np.ndarray, network: Any, context: "DeviceContext"
    ) -> Callable[[], Any]:
        n, transposed = graph.n_nodes, operator.T.tocsr()
        if len(rows) * n > _MOST_ENTRIES:
            raise InputError(
                f"PPNP would hold {len(rows):,} × {n:,} PageRank entries, about "
                f"{12e-9 * len(rows) * n:.1f} GB in training; use APPNP, whose memory is linear in the graph"
            )
        ranks = np.empty((len(rows), n), np.float32)
        for part in even_blocks(len(rows), 64):
            ranks[part] = self._propagate(transposed, unit_columns(n, rows[part])).T
        matrix, x = context.put(ranks), self._inputs(graph.features, context)
        return lambda: context.drop(matrix, self.edge_dropout * network.training) @ network(x)
