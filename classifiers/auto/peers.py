"""Groups of nodes that have nearly the same neighbours, found by min-hashing (Broder, 1997)."""

import numpy as np
import scipy.sparse as sp

from classifiers.auto.edge_columns import neighbor_extremes

_BANDS, _BAND_WIDTH = 16, 3
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)


def peer_groups(matrix: sp.csr_array, positions: np.ndarray) -> sp.csr_array:
    """Return the (n, groups) memberships. No group has a single node.

    Two rows have the same least neighbour in a column of `positions` about as often as their entries agree
    (the Jaccard index). A group agrees in three columns, so nodes share groups by the cube of that.
    """
    least = neighbor_extremes(matrix, positions)[1].view(np.uint32)
    linked, members, count = np.flatnonzero(np.diff(matrix.indptr)), [], 0
    for band in range(_BANDS):
        columns = (2 * band + np.arange(_BAND_WIDTH)) % least.shape[1]
        keys = (least[np.ix_(linked, columns)] * _MIXERS).sum(axis=1)
        _, groups, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        shared = sizes[groups] > 1
        members.append((linked[shared], count + (np.cumsum(sizes > 1) - 1)[groups[shared]]))
        count += int(np.count_nonzero(sizes > 1))
    rows, numbers = (np.concatenate(each).astype(np.int32) for each in zip(*members, strict=True))
    return sp.csr_array((np.ones(len(rows), np.float32), (rows, numbers)), shape=(len(least), max(count, 1)))
