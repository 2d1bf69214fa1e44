"""Leading singular vectors of large matrices."""

from collections.abc import Callable

import numpy as np

from graphzoom.linalg.blocks import gram, random_block, times
from graphzoom.runtime import run_blas

Apply = Callable[[np.ndarray], np.ndarray]

# A float32 Gram matrix cannot tell singular values apart below this share of the largest.
_RESOLUTION = 1e-3


def principal_axes(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the Gram matrix BᵀB (e, e), return B's singular values (e,), falling, and right vectors (e, e).

    The values are raised to the resolution, so that they can be inverted. The largest entry of each
    vector is positive.
    """
    ((energies, axes),) = run_blas(np.linalg.eigh, [moments])
    values, axes = np.sqrt(np.maximum(energies[::-1], 0)), axes[:, ::-1]
    signs = np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(axes))])
    return np.maximum(values, _RESOLUTION * values[0] or 1), axes * signs


def orthonormalize(block: np.ndarray, copy: bool = False) -> np.ndarray:
    """Replace a tall block, or a `copy`, by an orthonormal basis. Columns beyond its rank are short."""
    for _ in range(2):  # a second pass resolves the directions that the first could only lengthen
        values, axes = principal_axes(gram(block))
        block, copy = times(block, axes / values, out=None if copy else block), False
        if values[-1] > 10 * _RESOLUTION * values[0]:
            break
    return block


def leading_subspace(
    forward: Apply,
    backward: Apply,
    columns: int | np.ndarray,
    rank: int,
    rounds: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return M·Q (n, rank), for an orthonormal Q close to M's leading right singular vectors.

    That is UΣ up to a rotation. `forward` and `backward` multiply a block by M and by Mᵀ. Randomised
    subspace iteration, from Halko, Martinsson and Tropp, "Finding Structure with Randomness" (2011). With
    at most `rank` columns, the result is M itself, padded with zeros. `columns` is their number, or a key
    for each that fixes its row of the random start.
    """
    n_columns = len(columns) if isinstance(columns, np.ndarray) else columns
    if n_columns <= rank:
        return forward(np.eye(n_columns, rank, dtype=np.float32))
    basis = random_block(columns, rank, rng)
    for _ in range(rounds):
        basis = orthonormalize(backward(forward(basis)))
    return forward(basis)


def root_axes(block: np.ndarray, width: int) -> np.ndarray:
    """For block = UΣVᵀ (n, e), return the first `width` columns of VΣ^(−½). They take it to UΣ^½."""
    values, axes = principal_axes(gram(block))
    return (axes / np.sqrt(values))[:, :width]


def working_width(width: int) -> int:
    """The width at which to look for `width` components: a few are found better among more."""
    return max(32, -(-width // 8) * 8)
