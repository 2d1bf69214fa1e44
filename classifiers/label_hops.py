"""Propagated labels in which no node sees its own."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg import padded, times
from graphzoom.propagation import hop_stack, hops, unit_columns
from graphzoom.runtime import allocate, even_blocks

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
) -> np.ndarray:
    """`label_hops` as shares of the labels that arrived, and a last column for all: (steps, rows, c + 1).

    They fade where far fewer arrived than the `density` of labelled nodes leads one to expect.
    """
    stack = label_hops(operator, sources, np.c_[y, np.ones(len(y), np.float32)], steps, rows)
    for hop in stack:
        hop /= hop[:, -1:] + np.float32(density / 4)
    return stack


def label_hops(
    operator: sp.csr_array,
    sources: np.ndarray,
    y: np.ndarray,
    steps: int,
    rows: np.ndarray | None = None,
) -> np.ndarray:
    """Return N^k·Y − diag(N^k)·Y for k = 1 … steps, and for `rows` or all: (steps, rows, c).

    Y is `y` (m, c) on the rows `sources`, and zero elsewhere. Where the diagonal is too costly, whole folds
    are hidden instead. Either way a node's own label is never added in, so not even rounding can reveal it.
    """
    n = operator.shape[0]
    block = np.zeros((n, y.shape[1]), np.float32)
    block[sources] = y
    stack = hop_stack([operator], block, steps, rows)[0, 1:]
    place = places_of(rows, n)
    asked = np.flatnonzero(place[sources] >= 0)
    # The choice must not depend on `rows`, or training and prediction would differ.
    if len(sources) * operator.nnz <= _EXACT_WORK or len(sources) <= _FOLDS * y.shape[1]:
        transposed = operator.T.tocsr()
        for part in (asked[at] for at in even_blocks(len(asked), 64)):
            units, own = padded(unit_columns(n, sources[part])), np.arange(len(part))
            for step, reach in enumerate(hops(transposed, units, steps)):
                if step:
                    shares = reach[sources, : len(part)]
                    shares[part, own] = 0
                    stack[step - 1, place[sources[part]]] = times(shares.T, y)
        return stack
    hide_own_folds(
        stack, lambda block, at: hop_stack([operator], block, steps, at)[0, 1:], lambda _: y, sources, place
    )
    return stack


def places_of(rows: np.ndarray | None, n: int) -> np.ndarray:
    """(n,) where each node is among `rows`, or −1. None stands for all rows."""
    if rows is None:
        return np.arange(n)
    place = np.full(n, -1)
    place[rows] = np.arange(len(rows))
    return place


def hide_own_folds(
    stack: np.ndarray,
    spread: Callable[[np.ndarray, np.ndarray], np.ndarray],
    values: Callable[[np.ndarray], np.ndarray],
    sources: np.ndarray,
    place: np.ndarray,
) -> None:
    """In a `stack` (k, rows, c) of propagated labels, let each source see only 7 of 8 folds, scaled up.

    Parameters
    ----------
    spread : takes a block (n, width) and some rows, and returns their stack
    values : takes a mask of the sources that may be seen, and returns the (m, c) values of all
    place : (n,) each node's row in the stack, or −1
    """
    n, c, asked = len(place), stack.shape[2], np.flatnonzero(place[sources] >= 0)
    folds = np.random.default_rng(0).permutation(len(sources)) % _FOLDS
    for group in even_blocks(_FOLDS, _WIDEST // c):
        members = asked[np.isin(folds[asked], np.arange(_FOLDS)[group])]
        if not len(members):
            continue
        blocks = allocate((n, group.stop - group.start, c))
        blocks[:] = 0
        for at, fold in enumerate(range(_FOLDS)[group]):
            seen = folds != fold
            blocks[sources[seen], at] = values(seen)[seen]
        blocks *= np.float32(_FOLDS / (_FOLDS - 1))
        found = spread(blocks.reshape(n, -1), sources[members]).reshape(len(stack), -1, *blocks.shape[1:])
        stack[:, place[sources[members]]] = found[:, np.arange(len(members)), folds[members] - group.start]
