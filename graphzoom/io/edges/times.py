"""When each edge first appeared, from a column of dates or numbers."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from graphzoom.data.tables.dates import day_comes_first
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns.kinds import kind_of
from graphzoom.io.edges.matrix import EdgeArrays
from graphzoom.io.edges.spellings import Pieces
from graphzoom.linalg import with_data

_ADVICE = "time (--time) must be a column of dates such as 2024-01-31, or of numbers"


def read_times(pieces: Pieces, column: int) -> np.ndarray:
    """Return the time of each row of a table: the number given, or a date's seconds since 1970."""

    def tables() -> Iterator[Table]:
        return (table for table, _ in pieces())

    head = next(tables())
    typed, dated = pa.types.is_temporal(head.columns[column].type), kind_of(head, column) == "date"
    day_first = None
    if dated and not typed:
        cells = chain.from_iterable(table.texts(column).unique().to_pylist() for table in tables())
        if isinstance(found := day_comes_first(cells), str):
            raise InputError(f"{head.origin}: in {found!r}, day and month could be swapped; {_ADVICE}")
        day_first = found
    parts = []
    for table in tables():
        if dated and typed:
            times = table.columns[column].to_numpy()
            times = (times - np.datetime64(0, "s")) / np.timedelta64(1, "s")
        elif dated:
            times = table.seconds(column, day_first, _ADVICE)
        else:
            times = table.numbers([column], np.float64, lambda row: _ADVICE)[:, 0]
        if not (known := np.isfinite(times)).all():
            raise table.error(int(known.argmin()), f"the time in column {table.title(column)} is missing")
        parts.append(times)
    return np.concatenate(parts)


def first_ranks(
    edges: Sequence[EdgeArrays], times: Sequence[np.ndarray], matrix: sp.csr_array, directed: bool
) -> tuple[sp.csr_array, bool]:
    """For each entry of the `matrix` made from some tables' `edges`, the rank of its first time, from 1.

    Also return whether some edge was listed again at a later time.
    """
    n = np.int64(matrix.shape[0])

    def keys(sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        if directed:
            return sources * n + targets
        return np.minimum(sources, targets) * n + np.maximum(sources, targets)

    pairs, places = np.unique(np.concatenate([keys(*each[:2]) for each in edges]), return_inverse=True)
    listed = np.concatenate(
        [
            own if each.weights is None else np.where(each.weights, own, np.nan)
            for each, own in zip(edges, times, strict=True)
        ]
    )
    first, last = np.full((2, len(pairs)), np.nan)
    np.fmin.at(first, places, listed)
    np.fmax.at(last, places, listed)
    entries = np.searchsorted(pairs, keys(*matrix.tocoo().coords))
    ranks = np.unique(first, return_inverse=True)[1].astype(np.int32) + np.int32(1)
    return with_data(matrix, ranks[entries]), bool((first < last)[entries].any())
