"""Logistic regression on features that a fixed polynomial of Â has smoothed. No torch is needed."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator

from classifiers.base import Head, Predictor, estimator
from classifiers.inputs import features_of, fit_scaler
from classifiers.problem import Held, Problem
from classifiers.receptive_field import within
from classifiers.regression import Design, regress
from graphzoom.data import Graph
from graphzoom.errors import MOST_HOPS, check_integer, check_number
from graphzoom.linalg import UNIT_LENGTH, Matrix, dense, multiply
from graphzoom.propagation import polynomial, transition, unit_columns
from graphzoom.runtime import cached_property, even_blocks, progress

# Inputs are formed if one side is this short and they fit in 256 MB.
_SHORT_SIDE, _MOST_CELLS = 1500, 1 << 26
_COSTLY = 4_000_000  # entries of the operator, times hops


class Smoothed(LinearOperator):
    """Some rows of p(Â)·X. Multiplying by it smooths a column per class, and not one per feature."""

    def __init__(
        self, operator: sp.csr_array | None, coefficients: list[float], x: Matrix, rows: np.ndarray
    ) -> None:
        super().__init__(np.float32, (len(rows), x.shape[1]))
        self.operator, self.coefficients = operator, coefficients
        self.x: Matrix = x[rows] if operator is None else x
        self.rows = np.arange(len(rows)) if operator is None else rows
        self.costly = operator is not None and operator.nnz * (len(coefficients) - 1) > _COSTLY

    @cached_property
    def _transposed(self) -> Matrix:
        return self.x.T if isinstance(self.x, np.ndarray) else self.x.T.tocsr()

    def _smooth(self, block: np.ndarray) -> np.ndarray:
        return block if self.operator is None else polynomial(self.operator, block, self.coefficients)

    def _matmat(self, block: np.ndarray) -> np.ndarray:
        return self._smooth(multiply(self.x, block))[self.rows]

    def _rmatmat(self, block: np.ndarray) -> np.ndarray:
        spread = np.zeros((self.x.shape[0], block.shape[1]), np.float32)
        spread[self.rows] = block
        return multiply(self._transposed, self._smooth(spread))  # Â is symmetric

    def formed(self) -> Design:
        """The matrix itself if that is small, computed from its shorter side."""
        m, f = self.shape
        if min(m, f) > _SHORT_SIDE or m * f > _MOST_CELLS:
            return self
        if self.operator is None:
            return dense(self.x)
        side, size = (self.T, m) if m < f else (self, f)
        pieces = even_blocks(size, 64)
        block = np.hstack([side.matmat(unit_columns(size, np.arange(size)[part])) for part in pieces])
        return np.ascontiguousarray(block.T if m < f else block)


@estimator
class Logistic(Head):
    """Logistic regression on each node's own features or vectors.

    Rows of counts are scaled to length 1, which on validation nodes did better than the papers' sum of 1.

    Parameters
    ----------
    weight_decay : λ, where the loss is the mean cross-entropy + λ‖W‖²/2. "auto" chooses on held-out nodes.
    """

    weight_decay: float | str = "auto"

    def check(self) -> None:
        if self.weight_decay != "auto":
            check_number('weight_decay, if not "auto",', self.weight_decay, 0, strict=True)
        super().check()

    def _coefficients(self) -> list[float]:
        return [1.0]

    def _inputs(self, graph: Graph) -> tuple[sp.csr_array | None, list[float], Matrix]:
        coefficients = self._coefficients()
        operator = transition(graph, loops=1) if len(coefficients) > 1 else None
        return operator, coefficients, self.scaler_(features_of(graph))

    def _learn_and_predict(
        self, graph: Graph, problem: Problem, rng: np.random.Generator
    ) -> tuple[Held | None, Predictor]:
        self.scaler_ = fit_scaler(graph, UNIT_LENGTH)
        operator, coefficients, x = inputs = self._inputs(graph)
        rows = problem.rows
        if operator is not None:
            near = within(operator, rows, len(coefficients) - 1, graph.n_nodes // 2)
            if near is not None:  # the rest of the graph cannot reach a label
                operator, x, rows = operator[near][:, near], x[near], np.searchsorted(near, rows)
        with progress.task(f"fitting {type(self).__name__}"):
            whole = Smoothed(operator, coefficients, x, rows[problem.train]).formed()

            def design(places: np.ndarray) -> Design:
                if isinstance(whole, np.ndarray) and np.isin(places, problem.train).all():
                    return whole[np.searchsorted(problem.train, places)]
                return Smoothed(operator, coefficients, x, rows[places])

            decay = None if isinstance(self.weight_decay, str) else self.weight_decay
            models, held = regress(design, problem, decay)
        self.linear_ = models[-1]
        self.choices_["weight_decay"] = float(f"{self.linear_.decay:.2g}")
        return held, partial(self._input_logits, inputs)

    def _logits(self, graph: Graph) -> np.ndarray:
        return self._input_logits(self._inputs(graph))

    def _input_logits(self, inputs: tuple[sp.csr_array | None, list[float], Matrix]) -> np.ndarray:
        return self.linear_(Smoothed(*inputs, np.arange(inputs[2].shape[0])))

    def _contributions(self, graph: Graph, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        operator, coefficients, x = self._inputs(graph)
        logits = multiply(x, self.linear_.coefficients)
        for row in rows:
            weights = unit_columns(graph.n_nodes, [row])
            weights = weights if operator is None else polynomial(operator, weights, coefficients)
            yield weights[:, 0], logits + self.linear_.intercept / weights.sum()


@estimator
class SGC(Logistic):
    """Simple graph convolution (Wu et al., ICML 2019): logistic regression on Â^K·X.

    Parameters
    ----------
    hops : K
    """

    hops: int = 2

    def check(self) -> None:
        check_integer("hops", self.hops, 1, MOST_HOPS)
        super().check()

    def _coefficients(self) -> list[float]:
        return [0.0] * self.hops + [1.0]


@estimator
class S2GC(SGC):
    """Simple spectral graph convolution (Zhu and Koniusz, ICLR 2021): SGC on a mean of hops.

    The inputs are αX + (1 − α)/K · Σ Â^k·X, for k = 1 … K.

    Parameters
    ----------
    hops : K
    alpha : α, the share of a node's own features
    """

    hops: int = 16
    alpha: float = 0.05

    def check(self) -> None:
        check_number("alpha", self.alpha, 0, 1)
        super().check()

    def _coefficients(self) -> list[float]:
        return [self.alpha] + [(1 - self.alpha) / self.hops] * self.hops
