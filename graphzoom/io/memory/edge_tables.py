"""Edges that users hold in memory, as a table."""

from collections.abc import Iterable, Mapping, Set
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np

from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns.edges import ROLES
from graphzoom.io.memory.arrays import memory_table
from graphzoom.io.memory.frames import edge_frame
from graphzoom.io.nodes.features import is_frame
from graphzoom.io.options import Options

_ROWS = (tuple, list, np.ndarray)


def edge_tables(data: Any, options: Options) -> dict[str, list[Table]]:
    """Return the parts of each table among one or several data frames.

    The keys of a dict of frames name their relations. In a list, frames with the same columns are parts.
    """
    # A column's number does not count the index.
    numbered = any(type(getattr(options, role)) is int for role in ROLES)
    with_index = (lambda frame: frame) if numbered else _with_index
    frames = list(data.values()) if isinstance(data, dict) else data
    if not isinstance(frames, list | tuple) or not frames or not all(map(is_frame, frames)):
        return {"": [edge_table(with_index(data))]}
    if isinstance(data, dict):
        titles = ["_".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in data]
        return {
            title: [edge_frame(f"the edge table {title!r}", with_index(frame))]
            for title, frame in zip(titles, frames, strict=True)
        }
    groups: dict[tuple[str, ...], list[Table]] = {}
    for at, frame in enumerate(frames):
        table = edge_frame(f"the edge table {at}", with_index(frame))
        groups.setdefault(tuple(table.header or ["edges"] * len(table.columns)), []).append(table)
    titled = {"_".join(header[:2]): parts for header, parts in groups.items()}
    if len(titled) < len(groups):
        raise InputError(
            "the edge tables start with the same columns; give them as a dict with a name for each"
        )
    return titled


def _with_index(data: Any) -> Any:
    """Turn a pandas index into columns if it may hold ends, as after `groupby`, or label a matrix's rows."""
    if not hasattr(data, "iloc"):
        return data
    index = data.index
    if data.ndim == 2 and index.nlevels == 1 and all(kind.kind in "biuf" for kind in data.dtypes):
        is_labelled = index.inferred_type == "string" and data.shape[1] > 3
        if is_labelled or data.columns.name:  # a pivot table names its columns
            return data.reset_index(names="", allow_duplicates=True)
    names, is_pairs = set(index.names) - {None}, index.nlevels == 2 and data.shape[1:] in ((), (1,))
    is_new = names.isdisjoint(getattr(data, "columns", ()))
    return data.reset_index() if (names or is_pairs) and is_new else data


def edge_table(data: Any) -> Table:
    """Return the table of a data frame, a dict of columns, an array, or pairs or triples."""
    origin = "the edge table"
    if is_frame(data):
        return edge_frame(origin, data)
    if isinstance(data, np.ndarray) and data.dtype.names:
        return memory_table(origin, data.dtype.names, [data[name] for name in data.dtype.names])
    # networkx's view of the edges is a mapping as well as a set of pairs.
    if isinstance(data, Mapping) and not isinstance(data, Set):
        table = memory_table(origin, list(data), list(data.values()))
        # An adjacency dictionary has the same form, but its keys are nodes.
        cells = [str(cell) for column in table.columns for cell in column[:1].to_pylist()]
        if cells and set(cells) <= set(map(str, data)):
            raise InputError("a dict must hold columns; for lists of neighbours, pass networkx.Graph(data)")
        return table
    if isinstance(data, np.ndarray):
        if data.ndim != 2 or data.shape[1] not in (2, 3):
            raise InputError(
                f"an array must be a square matrix or have a row per edge, shape (m, 2) or (m, 3), "
                f"but its shape is {data.shape}"
            )
        return memory_table(origin, None, list(np.asarray(data).T))
    if not isinstance(data, Iterable) or hasattr(data, "adj") or hasattr(data, "edge_stores"):
        raise InputError(f"cannot make a graph of a {type(data).__name__} with these arguments")
    rows = list(data)
    if rows and isinstance(rows[0], Mapping | tuple | list) and (records := _as_records(rows)):
        names = list(dict.fromkeys(chain.from_iterable(records)))
        return memory_table(origin, names, [[record.get(name) for record in records] for name in names])
    listed = all(issubclass(kind, _ROWS) for kind in set(map(type, rows)))
    if not listed or set(map(len, rows)) not in (set(), {2}, {3}):
        at = next(
            at
            for at, row in enumerate(rows)
            if not isinstance(row, _ROWS) or len(row) not in {2, 3} & {len(rows[0])}
        )
        raise InputError(f"edges must be all pairs or all triples, but row {at} is {rows[at]!r:.60}")
    return memory_table(
        origin, None, [list(map(itemgetter(at), rows)) for at in range(len(rows[0]) if rows else 0)]
    )


def _as_records(rows: list[Any]) -> list[Any] | None:
    """Rows that are dicts, or two ends and a dict as in networkx's `edges(data=True)`, as dicts."""
    if all(isinstance(row, Mapping) for row in rows):
        return rows
    if all(isinstance(row, _ROWS) and len(row) == 3 and isinstance(row[2], Mapping) for row in rows):
        return [{**attributes, "source": source, "target": target} for source, target, attributes in rows]
    return None
