"""Principal components with a chosen spectrum: fitted to a sample of rows, and applied piece by piece."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graphzoom.linalg.blocks import gram, random_rows, shift_and_scale
from graphzoom.linalg.projection import Projection
from graphzoom.linalg.quantized import Quantized, fill_rows
from graphzoom.linalg.sparse import empty_block
from graphzoom.linalg.svd import principal_axes
from graphzoom.runtime import run_blas

Gains = Callable[[np.ndarray], np.ndarray]

_SAMPLE = 1 << 12  # rows that are enough to estimate the principal axes
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which spreads keys in a row evenly


def sampled(keys: np.ndarray, width: int) -> np.ndarray:
    """Rows enough for 16 a column, chosen by their int64 keys. A few new rows change little of it."""
    wanted = max(_SAMPLE, 16 * width)
    if len(keys) <= wanted:
        return np.arange(len(keys))
    return np.flatnonzero(keys.view(np.uint64) * _GOLDEN < np.uint64(2**64 * wanted // len(keys)))


def sampled_by_size(block: Quantized, keys: np.ndarray) -> np.ndarray:
    """Rows with about the Gram matrix of the block. Large ones are likelier, and the others are scaled up."""
    wanted, sizes = max(_SAMPLE, 16 * block.shape[1]), np.square(block.scales, dtype=np.float64)
    if len(block) <= wanted or not sizes.any():
        return block[:wanted]
    # Half of the chance is even, for the directions that only small rows have.
    chances = (sizes / sizes.sum() + 1 / len(sizes)) * (wanted / 2)
    rows = np.flatnonzero(
        (keys.view(np.uint64) * _GOLDEN >> np.uint64(11)).view(np.int64) < chances * 2.0**53
    )
    return block[rows] * (np.minimum(chances[rows], 1) ** -0.5).astype(np.float32)[:, None]


def whitening_gains(power: float) -> Gains:
    """Divide a component of size s by (s² + median s²)^(power/2). With 0, that is plain PCA.

    This evens out the strong components, and does not inflate the weak ones, which are mostly noise.
    """
    return lambda sizes: np.hypot(sizes, np.median(sizes)) ** -power


def denoising_gains(knee: int, steepness: float, rows: int) -> Gains:
    """Make the components well above the `knee`-th about equal, and damp those below it, as mostly noise.

    The gain is r^steepness / (r² + 1)^((steepness + 1)/2), for r the size over that at the knee.
    """

    def gains(sizes: np.ndarray) -> np.ndarray:
        # Evening out as many components as there are rows, or rounding noise, would leave no pattern.
        ratios = sizes / max(sizes[min(knee, rows // 16, len(sizes) - 1)], 0.05)
        # Weak components are not lost: with many labels, they are of use.
        return np.maximum(ratios, 0.45) ** steepness / np.hypot(ratios, 1) ** (steepness + 1)

    return gains


class Whitening:
    """Takes (k, e) rows to their first `width` principal components, as unit rows. Zero rows stay zero.

    Parameters
    ----------
    sample : rows to fit the mean and the axes to. Zero rows do not count.
    gains : from the components' sizes, which fall from 1, to what each is multiplied by
    directions : scale rows to length 1 first
    rigidity : how far rows keep their differences in length, from 0 to 1. At 1 the map is linear, and only
        the root mean square of the lengths is 1.
    centered : subtract the mean
    length : of the results, in place of 1
    anchor : the int64 keys of the sample's rows, and a seed. Principal axes turn freely where components are
        about equal. With an anchor, the result is rotated to lie closest to the `random_rows` of the keys
        (orthogonal Procrustes), so a small change in the rows makes a small change in the result.
    """

    def __init__(
        self,
        sample: np.ndarray,
        width: int | None,
        gains: Gains,
        directions: bool = True,
        *,
        rigidity: float = 0,
        centered: bool = True,
        length: float = 1.0,
        anchor: tuple[np.ndarray, int] | None = None,
    ) -> None:
        present = sample.any(axis=1)
        sample, count = sample.compress(present, axis=0), int(np.count_nonzero(present)) or 1
        self.directions, self.rigidity, self.length = directions, rigidity, length
        self.given_square = float(np.einsum("ij,ij->i", sample, sample).sum(dtype=float) / count)
        if directions:
            self._scale(sample, np.zeros(sample.shape[1], np.float32), self.given_square)
        mean = centered * np.einsum("ij->j", sample).astype(float) / count
        sample -= mean.astype(np.float32)
        moments = gram(sample)
        if np.trace(moments) < 1e-4 * count * (mean**2).sum():
            # The rows are all alike, and centring would leave only rounding noise.
            sample += mean.astype(np.float32)
            moments, mean = count * np.outer(mean, mean), 0 * mean
        sizes, axes = principal_axes(moments)
        factors = gains(sizes / sizes[0])
        self.loadings = (axes[:, :width] ** 2).sum(axis=1)  # how much of each given column is kept, up to 1
        transform = (axes * factors)[:, :width]
        if anchor is not None:
            targets = random_rows(anchor[0][present], transform.shape[1], anchor[1])
            (transform,) = run_blas(partial(_rotated, transform), [gram(sample, targets)])
        self.transform = np.ascontiguousarray(transform, np.float32)
        self._project, self.width = Projection(self.transform), self.transform.shape[1]
        self._center = self._project.padded(mean[None])[0]
        self.result_square = float(((sizes * factors)[:width] ** 2).sum() / count)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if self.directions:
            self._scale(rows := rows.copy(), np.zeros(rows.shape[1], np.float32), self.given_square)
        result = self._project.padded(rows)
        self._scale(result, self._center, self.result_square, self.length)
        return result[:, : self.width]

    def _scale(self, rows: np.ndarray, center: np.ndarray, mean_square: float, length: float = 1.0) -> None:
        shift_and_scale(
            rows, center, (1 - self.rigidity) / length**2, self.rigidity * mean_square / length**2
        )


def _rotated(transform: np.ndarray, products: np.ndarray) -> np.ndarray:
    """Return TQ for the rotation Q that takes XTQ closest to Y, given T and XᵀY."""
    left, _, right = np.linalg.svd(transform.T @ products)
    return transform @ (left @ right)


def whiten(
    block: np.ndarray,
    width: int | None = None,
    power: float = 0.5,
    directions: bool = True,
    keys: np.ndarray | None = None,
) -> np.ndarray:
    """Whiten an (n, e) block with `whitening_gains(power)`, fitted by `keys`. `block` is overwritten."""
    sample = block[sampled(np.arange(len(block)) if keys is None else keys, block.shape[1])]
    whitening = Whitening(sample, width, whitening_gains(power), directions)
    out = block if whitening.width == block.shape[1] else empty_block(len(block), whitening.width)
    return fill_rows(out, lambda rows: whitening(block[rows]))
