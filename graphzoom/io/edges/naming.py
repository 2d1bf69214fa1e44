"""The nodes of one or several edge tables: their names, their types and their order."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import Nodes, typed_names
from graphzoom.data.tables.arrow import distinct_cells, from_numpy, to_names, to_numpy
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.edges.listing import Listed
from graphzoom.io.options import Options
from graphzoom.runtime import kernel


def join_nodes(tables: Sequence[Listed], options: Options) -> Nodes:
    """Return the nodes of all tables, and give each table's edges the numbers of those, in place.

    Whole-number ids are in ascending order, and other names as they first appear. An edge with a missing
    end becomes a loop on its other end.
    """
    if options.bipartite or len(tables) > 1 or options.missing:
        names, types, numbers = _union(tables, options)
    else:
        names, types, numbers = tables[0].names, None, None
    ids = to_names(names)
    nodes = ids if types is None else typed_names(ids, types)
    if nodes is ids and (order := _ascending(names)) is not None:
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order), dtype=np.int32)
        nodes, types = to_names(names.take(from_numpy(order))), None if types is None else types[order]
        numbers = (
            [np.stack([ranks, ranks])]
            if numbers is None
            else [np.where(each < 0, -1, ranks[each]) for each in numbers]
        )
    for table, places in zip(tables, numbers or (), strict=False):
        table.edges.renumber(places)
    return Nodes(nodes, types, listed=True)


def _ascending(names: pa.Array) -> np.ndarray | None:
    """The order of names that are all whole numbers, plainly written.

    None if they are not, or if they ascend.
    """
    if names.type != pa.int64():
        whole = r"^(0|-?[1-9]\d{0,17})$"
        if not all(pc.all(pc.match_substring_regex(part, whole)).as_py() for part in (names[:10], names)):
            return None
    ids = to_numpy(names.cast(pa.int64()))
    return None if (ids[1:] >= ids[:-1]).all() else np.argsort(ids)


def _union(
    tables: Sequence[Listed], options: Options
) -> tuple[pa.Array, np.ndarray | None, list[np.ndarray]]:
    """Return the ids and types of all nodes, and for each table and side the node of each name, or −1."""
    same = len({each.names.type for each in tables}) == 1 and not options.missing
    ids, codes = distinct_cells(
        pa.chunked_array([each.names if same else each.names.cast(pa.large_string()) for each in tables])
    )
    absent = to_numpy(
        pc.is_in(ids.cast(pa.large_string()), from_numpy(np.array(options.missing or [], object)))
    )
    own_codes = np.split(codes, np.cumsum([len(each.names) for each in tables])[:-1])
    kinds = _kinds(tables, own_codes) if options.bipartite else [["", ""]] * len(tables)
    types = list(dict.fromkeys(chain.from_iterable(kinds)))
    # A node's key is its id and its type. Each is numbered in the row where it first appears.
    number_of, found, numbers = np.full(len(ids) * len(types), -1, np.int32), list[np.ndarray](), []
    for table, own, pair in zip(tables, own_codes, kinds, strict=True):
        keys = np.stack(
            [np.where(absent[own], -1, own * np.int64(len(types)) + types.index(kind)) for kind in pair]
        )
        found.append(_number_keys(*table.edges[:2], keys, number_of, sum(map(len, found))))
        numbers.append(np.where(keys < 0, -1, number_of[keys]))
    places, sides = np.divmod(np.concatenate(found), len(types))
    if not len(places):
        raise InputError(f"{tables[0].table.origin} has only missing ends, so the graph has no nodes")
    ids = ids.take(from_numpy(places))
    if options.missing and all(each.names.type == pa.int64() for each in tables):
        ids = ids.cast(pa.int64())
    return ids, np.array(types)[sides] if options.bipartite else None, numbers


def _kinds(tables: Sequence[Listed], codes: list[np.ndarray]) -> list[list[str]]:
    """The node type of each table's two ends. Headings such as "user_id" and "userId" are one type."""
    if len(tables) == 1:
        pair = tables[0].headings
        return [pair if all(pair) and pair[0] != pair[1] else ["source", "target"]]
    ends = [
        (each.headings[side], own[each.sides()[side]], each)
        for each, own in zip(tables, codes, strict=True)
        for side in (0, 1)
    ]
    known: dict[frozenset[str], str] = {}
    for heading, *_ in sorted(ends, key=lambda end: not headings.differ_in_kind(*end[2].headings)):
        if stem := headings.stem(heading):
            known.setdefault(stem, heading)

    def kind(heading: str, ids: np.ndarray, table: Listed) -> str:
        if stem := headings.stem(heading):
            return known[stem]
        # A heading such as "follower" names no type, but its ids may be those of just one.
        meeting = {
            known[headings.stem(name)]
            for name, own, _ in ends
            if headings.stem(name) and np.isin(ids, own).any()
        }
        if len(meeting) != 1:
            raise InputError(
                f"{table.table.origin}: the heading {heading!r} does not say which type of node the column"
                " holds; head the columns with their types, as in user_id,item_id or user_id_1,user_id_2"
            )
        return meeting.pop()

    types = [kind(*end) for end in ends]
    return [types[at : at + 2] for at in range(0, len(types), 2)]


@kernel
def _number_keys(
    sources: np.ndarray, targets: np.ndarray, keys: np.ndarray, number_of: np.ndarray, total: int
) -> np.ndarray:
    """Give the next numbers to those keys of the edges' ends that have none yet, and return these keys."""
    new, count = np.empty(keys.size, np.int64), 0
    for row in range(len(sources)):
        for key in (keys[0, sources[row]], keys[1, targets[row]]):
            if key >= 0 and number_of[key] < 0:
                number_of[key], new[count] = total + count, key
                count += 1
    return new[:count]
