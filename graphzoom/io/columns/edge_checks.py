"""Refuses edge tables that can be read, but most likely mean something else."""

import re

import numpy as np

from graphzoom.data.tables.arrow import to_numpy
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.edges.numbering import Numbering

NO_WEIGHT = "--no-weight (weight=False)"
# Years, dates such as 20240131, and seconds since 1970 in each usual unit.
_TIME_SPANS = [(1900, 2100), (19000101, 21001231), *((3e8 * 1e3**k, 4.2e9 * 1e3**k) for k in range(4))]


def check_unnamed_weights(table: Table, ends: Numbering, weights: np.ndarray) -> None:
    """Refuse a third column that is more likely something else than weights."""
    low, high, n = weights.min(), weights.max(), len(ends.names)
    if low < high and any(start <= low and high <= stop for start, stop in _TIME_SPANS):
        raise table.error(
            0,
            f"column 3 looks like time stamps ({table.cell(0, 2)}); ignore it with {NO_WEIGHT}, "
            "or take it as weights with --weight 3 (weight=3)",
        )
    if table.sep == "," and ends.integers and 10 <= len(weights) <= n and (weights == weights.round()).all():
        first, second = (to_numpy(ends.names.cast("int64"))[end] for end in (ends.sources, ends.targets))
        if np.array_equal(first, np.arange(len(first))) and (second != first + 1).mean() > 0.5 and low < high:
            raise InputError(
                f"{table.origin}: column 1 looks like row numbers; choose the ends with --source 2 "
                "--target 3, or take column 3 as weights with --weight 3 (weight=3)"
            )
    if ends.integers and 2 < n == len(weights) == len(np.unique(ends.sources)):
        ids = to_numpy(ends.names.cast("int64"))
        if np.array_equal(np.sort(np.r_[ids[ends.targets], weights]), np.sort(ids).repeat(2)):
            raise InputError(
                f"{table.origin} looks like an adjacency list, a node and its two neighbours per row; write "
                "one edge per row, or take column 3 as weights with --weight 3 (weight=3)"
            )


def check_spelling(table: Table, first: int, second: int) -> None:
    """Refuse ids written as 12 in one column and 12.0 in the other, as a data frame does after a gap."""
    heads = [table.columns[at][:100].to_pylist() for at in (first, second)]

    def some_column(pattern: str) -> bool:
        return any(all(re.fullmatch(pattern, cell) for cell in cells) for cells in heads)

    if table.line and len(table) > 2 and some_column(r"\d+") and some_column(r"\d+\.0"):
        raise table.error(
            0,
            f"one column has ids like {heads[0][0]} and the other like {heads[1][0]}, which never meet; "
            "write both as whole numbers, or keep them so with --no-bipartite (bipartite=False)",
        )


def check_one_kind(table: Table, ends: Numbering, kinds: list[str]) -> None:
    """Refuse to merge, say, user 1 and item 1. Ids can be equal by accident; written names seldom are."""
    if headings.differ_in_kind(*kinds) and (ends.integers or all(map(headings.is_id, kinds))):
        shared = np.flatnonzero(ends.sides().all(axis=0))
        if len(shared):
            name = str(ends.names[shared[0]].as_py())
            raise InputError(
                f"{table.origin}: the id {name!r} is in both {kinds[0]!r} and {kinds[1]!r}. "
                "If the columns hold different kinds of node, use --bipartite (bipartite=True); if an id "
                "is the same node in both, use --no-bipartite (bipartite=False)"
            )
