"""Principal components with a chosen spectrum: fitted to a sample of rows, and applied piece by piece."""

from collections.abc import Callable

import numpy as np

from graphzoom.linalg.blocks import gram, shift_to_unit, unit_rows
from graphzoom.linalg.quantized import Block, fill_rows
from graphzoom.linalg.sparse import empty_block
from graphzoom.linalg.svd import principal_axes

Gains = Callable[[np.ndarray], np.ndarray]

_SAMPLE = 1 << 13  # rows that are enough to estimate the principal axes


def sampled(block: Block) -> slice:
    """Evenly spaced rows, enough for 16 a column."""
    return slice(None, None, -(-len(block) // max(_SAMPLE, 16 * block.shape[1])))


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
        ratios = sizes / max(sizes[min(knee, rows // 16)], 0.05)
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
    """

    def __init__(self, sample: np.ndarray, width: int | None, gains: Gains, directions: bool = True) -> None:
        sample = sample[sample.any(axis=1)]
        if directions:
            unit_rows(sample)
        mean = sample.sum(axis=0, dtype=np.float64) / max(len(sample), 1)
        sample -= mean.astype(np.float32)
        moments = gram(sample)
        if np.trace(moments) < 1e-4 * len(sample) * (mean**2).sum():
            # The rows are all alike, and centring would leave only rounding noise.
            moments, mean = np.outer(mean, mean), 0 * mean
        sizes, axes = principal_axes(moments)
        self.transform = np.ascontiguousarray((axes * gains(sizes / sizes[0]))[:, :width], np.float32)
        self.center = (mean[:, None] * self.transform).sum(axis=0).astype(np.float32)
        self.width, self.directions = len(self.center), directions

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Call this through `fill_rows`, which holds BLAS to one thread."""
        if self.directions:
            shift_to_unit(rows := rows.copy(), np.zeros(rows.shape[1], np.float32))
        result = rows @ self.transform
        shift_to_unit(result, self.center)
        return result


def whiten(
    block: np.ndarray, width: int | None = None, power: float = 0.5, directions: bool = True
) -> np.ndarray:
    """Whiten an (n, e) block with `whitening_gains(power)`. `block` is overwritten."""
    whitening = Whitening(block[sampled(block)], width, whitening_gains(power), directions)
    out = block if whitening.width == block.shape[1] else empty_block(len(block), whitening.width)
    return fill_rows(out, lambda rows: whitening(block[rows]))
