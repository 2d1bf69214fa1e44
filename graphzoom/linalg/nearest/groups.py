"""Exact nearest neighbours in feature space, inside small groups of nodes."""

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg.matrices import Matrix
from graphzoom.runtime import edge_blocks, kernel, run_kernel, vector_kernel


def nearest_in_groups(features: Matrix, members: np.ndarray, bounds: np.ndarray, k: int) -> sp.csr_array:
    """Link each node to its `k` nearest others in its group, by Euclidean distance, ties going by index.

    Group g is `members[bounds[g] : bounds[g + 1]]`, in rising order. Returns the symmetric (n, n) matrix
    of |cosine| on those links, without the zeros.
    """
    n, sizes = len(members), np.diff(bounds)
    k = min(k, int(sizes.max()) - 1)
    targets, cosines = np.zeros((n, k), np.int32), np.zeros((n, k), np.float32)
    blocks = edge_blocks(np.r_[0, np.cumsum(sizes**2)], max(1 << 15, features.shape[1]))
    if isinstance(features, np.ndarray):
        run_kernel(_search_dense, blocks, features, members, bounds, targets, cosines)
    else:
        csr = (features.indptr, features.indices, features.data, features.shape[1])
        run_kernel(_search_sparse, blocks, *csr, members, bounds, targets, cosines)
    linked = cosines > 0
    rows = np.nonzero(linked)[0].astype(np.int32)
    links = sp.csr_array((cosines[linked], (rows, targets[linked])), shape=(n, n))
    return links.maximum(links.T)


@vector_kernel
def _search_dense(
    start: int,
    stop: int,
    features: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    targets: np.ndarray,
    cosines: np.ndarray,
) -> None:
    for g in range(start, stop):
        group = members[bounds[g] : bounds[g + 1]]
        dots = np.empty((len(group), len(group)))
        for i in range(len(group)):
            for j in range(i, len(group)):
                first, second, dot = features[group[i]], features[group[j]], 0.0
                for column in range(len(first)):
                    dot += np.float64(first[column]) * np.float64(second[column])
                dots[i, j] = dots[j, i] = dot
        _pick(dots, group, targets, cosines)


@vector_kernel
def _search_sparse(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    data: np.ndarray,
    width: int,
    members: np.ndarray,
    bounds: np.ndarray,
    targets: np.ndarray,
    cosines: np.ndarray,
) -> None:
    row = np.empty(width)
    for column in range(width):
        row[column] = 0
    for g in range(start, stop):
        group = members[bounds[g] : bounds[g + 1]]
        dots = np.empty((len(group), len(group)))
        for i in range(len(group)):
            for entry in range(indptr[group[i]], indptr[group[i] + 1]):
                row[indices[entry]] = data[entry]
            for j in range(i, len(group)):
                dot = 0.0
                for entry in range(np.uint64(indptr[group[j]]), np.uint64(indptr[group[j] + 1])):
                    dot += row[np.uint64(indices[entry])] * data[entry]
                dots[i, j] = dots[j, i] = dot
            for entry in range(indptr[group[i]], indptr[group[i] + 1]):
                row[indices[entry]] = 0
        _pick(dots, group, targets, cosines)


@kernel
def _pick(dots: np.ndarray, group: np.ndarray, targets: np.ndarray, cosines: np.ndarray) -> None:
    """Choose the neighbours in one group from its Gram matrix."""
    size = len(group)
    distances = np.empty(size)
    for i in range(size):
        for j in range(size):
            distances[j] = dots[j, j] - 2 * dots[i, j]  # squared, less a constant
        distances[i] = np.inf
        for place in range(min(targets.shape[1], size - 1)):
            best = 0
            for j in range(size):
                if distances[j] < distances[best]:
                    best = j
            distances[best] = np.inf
            if dots[i, best] != 0:
                targets[group[i], place] = group[best]
                cosines[group[i], place] = abs(dots[i, best]) / np.sqrt(dots[i, i] * dots[best, best])
