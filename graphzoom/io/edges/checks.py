"""Asks about edge tables whose names most likely mean something else than they seem to."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import from_numpy, to_numpy
from graphzoom.data.tables.lists import listing_cell
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.columns.edges import KINDS_OF_NODE
from graphzoom.io.edges.listing import Listed
from graphzoom.io.options import Options

_NULLS = (
    "NULL",
    "null",
    "None",
    "\\N",
    "#N/A",
    "N/A",
    "n/a",
    "<NA>",
    "(blank)",
    "#REF!",
    "#VALUE!",
    "#NAME?",
)
# These may well be names.
_DOUBTFUL = ("NA", "nan", "NaN", "Null", "none", "NONE", "?", "-", "unknown", "Unknown", "UNKNOWN", "-1")


def check_names(listed: Listed, options: Options) -> None:
    """Refuse rounded ids, and ask about ends that may be missing or be lists of nodes."""
    table, names = listed.table, listed.names
    table.check_not_rounded(names)
    if options.missing is None and (marks := _missing_marks(listed)):
        problem = f"{marks[0]!r} as an end of an edge may be a missing value or a node"
        raise table.question(
            problem,
            {"which it is (first: missing; second: a node)": [{"missing": marks}, {"missing": False}]},
        )
    if options.target is None and (cell := listing_cell(names)):
        raise InputError(
            f"{table.origin}: {cell!r} looks like a list of nodes. Write a row for each edge; or, if it is "
            "one name, give the column with --target (target=)"
        )


def _missing_marks(listed: Listed) -> list[str]:
    names = listed.names.cast(pa.large_string())
    places = np.flatnonzero(to_numpy(pc.is_in(names, from_numpy(np.array(_NULLS + _DOUBTFUL)))))
    if not len(places):
        return []
    others, marks = len(names) - len(places), []
    unsigned = pc.sum(pc.match_substring_regex(names, r"^\d+$")).as_py() == others > 0
    for at in places:
        name, counts = names[at].as_py(), [np.count_nonzero(ends == at) for ends in listed.edges[:2]]
        # Among ids from 0, any of them stands out, though -1 only on one side. Among names, a hub does.
        is_odd = unsigned and not min(counts) if name == "-1" else unsigned or max(counts) > 1
        if name in _NULLS or is_odd:
            marks.append(name)
    return marks


def check_one_kind(tables: Sequence[Listed]) -> None:
    """Ask before merging, say, user 1 and item 1. Ids can be equal by accident; written names seldom are."""
    ends = [(each, side) for each in tables for side in (0, 1)]
    for (one, a), (other, b) in combinations(ends, 2):
        kinds = one.headings[a], other.headings[b]
        if not headings.differ_in_kind(*kinds):
            continue
        first, second = (
            each.names.filter(from_numpy(each.sides()[side].view(np.uint8)).cast(pa.bool_())).cast(
                pa.large_string()
            )
            for each, side in ((one, a), (other, b))
        )
        shared = first.filter(pc.is_in(first, second))
        if len(shared) and (
            all(map(headings.is_id, kinds)) or pc.all(pc.match_substring_regex(shared, r"^\d+$")).as_py()
        ):
            problem = f"the id {shared[0].as_py()!r} is in both {kinds[0]!r} and {kinds[1]!r}"
            raise one.table.question(problem, KINDS_OF_NODE)
