"""Leading singular vectors of large matrices."""

from collections.abc import Callable

import numpy as np

from graphzoom.linalg.dense import gram, random_block, serial_blas, times

Apply = Callable[[np.ndarray], np.ndarray]

# A float32 Gram matrix says nothing about directions whose energy is below this share of the largest.
_NOISE = 1e-6


def principal_axes(second_moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the Gram matrix BᵀB (e, e), return B's singular values (e,), falling, and right vectors (e, e).

    Values within rounding noise are 0. The largest entry of each vector is positive.
    """
    with serial_blas():
        energies, axes = np.linalg.eigh(second_moments)
    energies, axes = energies[::-1], axes[:, ::-1]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
    return np.sqrt(np.where(energies > _NOISE * energies[0], energies, 0)), axes * signs


def powers(values: np.ndarray, exponent: float) -> np.ndarray:
    """Return `values ** exponent`, with 0 for 0."""
    return np.power(values, exponent, out=np.zeros_like(values), where=values > 0)


def orthonormalize(block: np.ndarray) -> np.ndarray:
    """Replace a tall block by an orthonormal basis of its columns. Beyond its rank, columns are zero."""
    values, axes = principal_axes(gram(block))
    return times(block, axes * powers(values, -1), out=block)


def randomized_svd(
    forward: Apply, backward: Apply, n_columns: int, rank: int, rounds: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return MQ (n, rank) for an orthonormal Q near M's leading right singular vectors."""
    basis = random_block(n_columns, rank, rng)
    for _ in range(rounds):
        basis = orthonormalize(backward(forward(basis)))
    return forward(basis), basis
