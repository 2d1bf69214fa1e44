"""Propagated labels in which no node sees its own."""

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg import padded, times
from graphzoom.propagation import hop_stack, hops, unit_columns
from graphzoom.runtime import even_blocks

_EXACT_WORK = 1 << 29  # labelled nodes times entries of the operator
_FOLDS = 8
_WIDEST = 64  # columns of several folds that are propagated together


def label_shares(
    operator: sp.csr_array,
    sources: np.ndarray,
    y: np.ndarray,
    steps: int,
    density: float,
    rows: np.ndarray | None = None,
    exact: bool = True,
) -> np.ndarray:
    """`label_hops` as shares of the labels that arrived, and a last column for all: (steps, rows, c + 1).

    They fade where far fewer arrived than the `density` of labelled nodes leads one to expect.
    """
    stack = label_hops(operator, sources, np.c_[y, np.ones(len(y), np.float32)], steps, rows, exact)
    for hop in stack:
        hop /= hop[:, -1:] + np.float32(density / 4)
    return stack


def label_hops(
    operator: sp.csr_array,
    sources: np.ndarray,
    y: np.ndarray,
    steps: int,
    rows: np.ndarray | None = None,
    exact: bool = True,
) -> np.ndarray:
    """Return N^k·Y − diag(N^k)·Y for k = 1 … steps, and for `rows` or all: (steps, rows, c).

    Y is `y` (m, c) on the rows `sources`, and zero elsewhere. Unless `exact`, or where the diagonal is too
    costly, a source sees the labels of 7 of 8 folds instead, scaled up. Either way its own label is never
    added in, so not even rounding can reveal it.
    """
    n = operator.shape[0]
    block = np.zeros((n, y.shape[1]), np.float32)
    block[sources] = y
    stack = hop_stack([operator], block, steps, rows)[0, 1:]
    place = np.arange(n) if rows is None else np.full(n, -1)
    if rows is not None:
        place[rows] = np.arange(len(rows))
    asked = np.flatnonzero(place[sources] >= 0)
    # The choice must not depend on `rows`, or training and prediction would differ.
    if exact and (len(sources) * operator.nnz <= _EXACT_WORK or len(sources) <= _FOLDS * y.shape[1]):
        transposed = operator.T.tocsr()
        for part in (asked[at] for at in even_blocks(len(asked), 64)):
            units, own = padded(unit_columns(n, sources[part])), np.arange(len(part))
            for step, reach in enumerate(hops(transposed, units, steps)):
                if step:
                    shares = reach[sources, : len(part)]
                    shares[part, own] = 0
                    stack[step - 1, place[sources[part]]] = times(shares.T, y)
        return stack
    folds = np.random.default_rng(0).permutation(len(sources)) % _FOLDS
    c, scales = (
        y.shape[1],
        np.where(folds[:, None] == np.arange(_FOLDS), 0, _FOLDS / (_FOLDS - 1)).astype(np.float32),
    )
    for group in even_blocks(_FOLDS, _WIDEST // c):
        members = asked[np.isin(folds[asked], np.arange(_FOLDS)[group])]
        blocks = np.zeros((n, group.stop - group.start, c), np.float32)
        blocks[sources] = scales[:, group, None] * y[:, None]
        found = hop_stack([operator], blocks.reshape(n, -1), steps, sources[members])[0, 1:]
        found = found.reshape(steps, len(members), *blocks.shape[1:])
        stack[:, place[sources[members]]] = found[:, np.arange(len(members)), folds[members] - group.start]
    return stack
