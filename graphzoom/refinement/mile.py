"""The refiner of Liang, Gurukar and Parthasarathy, "MILE" (ICWSM 2021). Small enough to need no torch."""

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.errors import check_integer, check_number
from graphzoom.linalg import empty_block, fill_rows, gram, normalized, product, row_blocks, smooth, unit_rows
from graphzoom.runtime import progress, run_blas, write_rows

_DECAY = 2.5e-4


class MILERefiner(BaseEstimator):
    """A two-layer graph convolution, learned on the coarsest level and applied at each one, as in MILE.

    net(H) = unit rows of tanh(N·tanh(NHΘ₁)·Θ₂), with N the symmetric normalisation of A + λ·diag(d).
    Adam minimises mean ‖E − net(E)‖² + 2.5e-4·Σ‖Θ‖² on the coarsest unit rows E.

    Parameters
    ----------
    self_weight : λ
    epochs, learning_rate : of the training

    Attributes
    ----------
    weights_ : (2, e, e), Θ₁ and Θ₂
    """

    def __init__(self, self_weight: float = 0.05, epochs: int = 200, learning_rate: float = 1e-3) -> None:
        self.self_weight = self_weight
        self.epochs = epochs
        self.learning_rate = learning_rate

    def check(self) -> None:
        """Refuse invalid settings."""
        check_number("self_weight", self.self_weight, 0)
        check_integer("epochs", self.epochs, 0)
        check_number("learning_rate", self.learning_rate, 0, strict=True)

    def refine(
        self, hierarchy: Hierarchy, vectors: np.ndarray, embedder: object, rng: np.random.Generator
    ) -> np.ndarray:
        """Learn Θ, and take (coarsest nodes, e) vectors to (finest nodes, e)."""
        width, operator = vectors.shape[1], self._operator(hierarchy.coarsest)
        weights = rng.uniform(-1, 1, (2, width, width)) * np.sqrt(3 / width)
        targets = unit_rows(vectors.copy())
        inputs, mean, square = product(operator, targets), np.zeros_like(weights), np.zeros_like(weights)
        with progress.task("training the refiner", self.epochs) as advance:
            for step in range(1, self.epochs + 1):
                grad = gradient(operator, inputs, targets, weights) + 2 * _DECAY * weights
                mean += 0.1 * (grad - mean)
                square += 0.001 * (grad**2 - square)
                weights -= (
                    self.learning_rate * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
                )
                advance(1)
        self.weights_ = weights.astype(np.float32)
        return self.reapply(hierarchy, vectors, embedder, rng)

    def reapply(self, hierarchy: Hierarchy, vectors: np.ndarray, embedder: object, rng: object) -> np.ndarray:
        """`refine` with the Θ already learned."""
        vectors = unit_rows(vectors.copy())
        for graph, parents in hierarchy.descent():
            operator = self._operator(graph)
            hidden = _layer(smooth(operator, vectors, 1, parents), self.weights_[0])
            vectors = unit_rows(_layer(product(operator, hidden), self.weights_[1]))
        return vectors

    def _operator(self, graph: Graph) -> sp.csr_array:
        degrees = graph.volumes
        # An isolated node gets a loop, or it would lose its vector.
        loops = np.where(degrees > 0, graph.inner_weights + self.self_weight * degrees, 1)
        return normalized(graph.weights, graph.degrees, loops)


def _layer(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return fill_rows(empty_block(*block.shape), lambda rows: np.tanh(block[rows] @ weights))


def gradient(
    operator: sp.csr_array, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The gradient (2, e, e) of mean ‖E − net(E)‖², for targets E and inputs N·E."""
    first, second = weights.astype(np.float32)
    hidden, delta, back = _layer(inputs, first), empty_block(*inputs.shape), empty_block(*inputs.shape)
    spread = product(operator, hidden)

    def output(rows: slice) -> None:
        raw = np.tanh(spread[rows] @ second)
        inverse = 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", raw, raw)), np.float32(1e-12))[:, None]
        along = np.einsum("ij,ij->i", raw, targets[rows])[:, None] * inverse**2
        delta[rows] = (
            (raw * along - targets[rows]) * (1 - raw * raw) * (inverse * np.float32(2 / len(inputs)))
        )
        back[rows] = delta[rows] @ second.T

    run_blas(output, row_blocks(inputs))
    back = product(operator, back)  # N is symmetric
    write_rows(
        lambda rows, part: np.multiply(part, 1 - hidden[rows] ** 2, part), row_blocks(back), back, update=True
    )
    return np.stack([gram(inputs, back), gram(spread, delta)])
