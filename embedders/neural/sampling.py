"""Weighted neighbour sampling for mini-batches."""

import numpy as np
import scipy.sparse as sp

from embedders.alias import alias_tables, sample
from graphzoom.runtime import draw, kernel, stream


class Sampler:
    """Draws short, unbiased estimates of the rows of a square non-negative matrix."""

    def __init__(self, matrix: sp.csr_array) -> None:
        matrix.eliminate_zeros()
        self._matrix, self._totals = matrix, matrix.sum(axis=1).astype(np.float32)
        self._slots = alias_tables(matrix.indptr, matrix.indices, matrix.data)
        self._places = np.full(matrix.shape[0], -1, np.int32)

    def block(
        self, targets: np.ndarray, fanout: int, seed: int, always_draw: bool = False
    ) -> tuple[sp.csr_array, np.ndarray]:
        """Return the (targets, sources) estimate, and the sources, which begin with the distinct `targets`.

        A row of at most `fanout` entries is taken whole, unless `always_draw`. Any other is `fanout` draws
        by weight, with replacement, which share the row's sum. The draws depend on `seed` and the node.
        """
        matrix = self._matrix
        counts = matrix.indptr[targets + 1] - matrix.indptr[targets]
        lengths = (counts > 0) * fanout if always_draw else np.minimum(counts, fanout)
        indptr = np.r_[0, np.cumsum(lengths)].astype(np.int32)
        indices, data = np.empty(indptr[-1], np.int32), np.empty(indptr[-1], np.float32)
        sources = np.empty(min(len(targets) + len(indices), matrix.shape[0]), np.int32)
        sources[: len(targets)] = targets
        whole = (matrix.indptr, matrix.indices, matrix.data, self._slots, self._totals)
        count = _block(
            *whole, 0 if always_draw else fanout, seed, self._places, sources, indptr, indices, data
        )
        return sp.csr_array((data, indices, indptr), shape=(len(targets), count)), sources[:count]


@kernel
def _block(
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    slots: np.ndarray,
    totals: np.ndarray,
    longest_whole: int,
    seed: int,
    places: np.ndarray,
    sources: np.ndarray,
    new_indptr: np.ndarray,
    new_indices: np.ndarray,
    new_data: np.ndarray,
) -> int:
    """Fill the block, numbering new sources as they appear. `places` is all −1 before and after."""
    count = len(new_indptr) - 1
    for place in range(count):
        places[sources[place]] = place
    for row in range(len(new_indptr) - 1):
        u, start, length = sources[row], new_indptr[row], new_indptr[row + 1] - new_indptr[row]
        first, degree, state = indptr[u], indptr[u + 1] - indptr[u], stream(seed, u)
        for i in range(length):
            if degree <= longest_whole:
                v, new_data[start + i] = indices[first + i], data[first + i]
            else:
                state, bits = draw(state)
                v, new_data[start + i] = sample(slots, first, degree, bits), totals[u] / length
            if places[v] < 0:
                places[v], sources[count] = count, v
                count += 1
            new_indices[start + i] = places[v]
    for place in range(count):
        places[sources[place]] = -1
    return count
