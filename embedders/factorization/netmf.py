"""NetMF: the matrix that DeepWalk factorises implicitly, factorised directly."""

from functools import partial

import numpy as np
from sklearn.base import BaseEstimator

from graphzoom.data import Graph
from graphzoom.errors import check_integer, check_number
from graphzoom.linalg import (
    gram,
    inverse_power,
    leading_subspace,
    normalized,
    orthonormalize,
    product,
    root_axes,
    row_blocks,
    times,
    working_width,
)
from graphzoom.runtime import even_blocks, progress, run_blas

_SAMPLED_ROWS, _SAMPLED_COLUMNS = 8192, 4096


class NetMF(BaseEstimator):
    """UΣ^½ of N = log max(M, 1), with M = vol/(bT) · Σ_(r=1…T) R^r D⁻¹ (Qiu et al., WSDM 2018).

    Up to `exact_limit` nodes N is formed whole. Above it memory is linear: M is replaced by its leading
    eigenpairs, and N is evaluated on a sample of its columns, a block of rows at a time. Weights are used,
    features are not. An isolated node gets a zero vector.

    Parameters
    ----------
    window : T
    negatives : b
    rank : eigenpairs for a large graph
    exact_limit : the most nodes for the exact matrix, which takes 4n² bytes; at most 50,000
    """

    def __init__(
        self, window: int = 10, negatives: float = 1, rank: int = 256, exact_limit: int = 8000
    ) -> None:
        self.window = window
        self.negatives = negatives
        self.rank = rank
        self.exact_limit = exact_limit

    def check(self) -> None:
        """Refuse invalid settings."""
        check_integer("window", self.window, 1, 1000)
        check_number("negatives", self.negatives, 0, strict=True)
        check_integer("rank", self.rank, 1, 4096)
        check_integer("exact_limit", self.exact_limit, 0, 50_000)

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        """Return (n, n_components) vectors."""
        rank = working_width(n_components + n_components // 2)
        if graph.n_nodes <= self.exact_limit:
            if graph.n_nodes <= 2 * rank:  # keeping every column is then quicker than iterating
                rank = max(rank, graph.n_nodes)
            vectors = _subspace(self.matrix(graph), rank, rng)
        else:
            vectors = self._sampled(graph, rank, rng)
        return times(vectors, root_axes(vectors, n_components))

    def matrix(self, graph: Graph) -> np.ndarray:
        """Return the exact (n, n) matrix N. A node's inner weight counts as a self-loop."""
        n, degrees = graph.n_nodes, graph.volumes
        walk = normalized(graph.weights, graph.degrees, graph.inner_weights, left=1, right=0)
        scales = inverse_power(degrees, 1) * np.float32(degrees.sum() / self.negatives / self.window)
        result = np.empty((n, n), np.float32)
        with progress.task("forming the matrix", n) as advance:
            for first in range(0, n, 128):
                power = np.eye(n, min(128, n - first), -first, np.float32) * scales[first : first + 128]
                total = np.zeros_like(power)
                for _ in range(self.window):
                    power = product(walk, power)
                    total += power
                result[:, first : first + 128] = _truncated_log(total)
                advance(power.shape[1])
        return result

    def _sampled(self, graph: Graph, rank: int, rng: np.random.Generator) -> np.ndarray:
        """Estimate UΣ of N from sampled columns, whose Gram matrix is an unbiased estimate of NNᵀ."""
        n, factor = graph.n_nodes, self.factor(graph, rng)
        rows, columns = (rng.permutation(n)[:count] for count in (_SAMPLED_ROWS, _SAMPLED_COLUMNS))
        landmarks = np.ascontiguousarray(factor[columns].T)
        sample = _truncated_log(times(factor[rows], landmarks))
        basis = orthonormalize(_subspace(sample.T, rank, rng)) * np.float32(np.sqrt(n / len(columns)))
        result = np.empty((n, rank), np.float32)

        def project(block: slice) -> None:
            result[block] = _truncated_log(factor[block] @ landmarks) @ basis

        blocks = row_blocks(factor)
        with progress.task("evaluating the matrix", len(blocks)) as advance:
            for group in even_blocks(len(blocks), 256):
                advance(len(run_blas(project, blocks[group])))
        return result

    def factor(self, graph: Graph, rng: np.random.Generator) -> np.ndarray:
        """Return V (n, rank) with VVᵀ ≈ M, from the algebraically largest eigenpairs of D^−½ A D^−½."""
        degrees = graph.volumes
        # Each degree as a loop gives (I + S)/2, whose largest eigenvalues are also the largest in size.
        lazy = partial(product, normalized(graph.weights, graph.degrees, graph.inner_weights + degrees))
        basis = orthonormalize(leading_subspace(lazy, lazy, graph.n_nodes, self.rank, 12, rng))
        ((halves, axes),) = run_blas(np.linalg.eigh, [gram(basis, lazy(basis))])
        gains = np.power.outer(2 * halves - 1, np.arange(1, self.window + 1)).mean(axis=1).clip(0)
        factor = times(basis, axes * np.sqrt(gains * degrees.sum() / self.negatives), out=basis)
        factor *= inverse_power(degrees, 0.5)[:, None]
        return factor


def _truncated_log(block: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(block, 1, out=block), out=block)


def _subspace(matrix: np.ndarray, rank: int, rng: np.random.Generator) -> np.ndarray:
    return leading_subspace(partial(times, matrix), partial(times, matrix.T), matrix.shape[1], rank, 4, rng)
