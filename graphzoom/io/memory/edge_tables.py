"""Edges that users hold in memory, as a table."""

from collections.abc import Iterable, Mapping, Set
from operator import itemgetter
from typing import Any

import numpy as np

from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.memory.arrays import memory_table
from graphzoom.io.memory.frames import edge_frame
from graphzoom.io.nodes.features import is_frame

_ROWS = (tuple, list, np.ndarray)


def edge_tables(data: Any) -> dict[str, Table]:
    """Return the tables of one or several data frames. The keys of a dict of them name their relations."""
    values = list(data.values()) if isinstance(data, dict) else data if isinstance(data, list | tuple) else []
    if not values or not all(map(is_frame, values)):
        return {"": edge_table(data)}
    titles = (
        ["_".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in data]
        if isinstance(data, dict)
        else []
    )
    tables = [
        edge_frame(f"the edge table {title!r}", frame)
        for title, frame in zip(titles or range(len(values)), values, strict=True)
    ]
    titles = titles or ["_".join((each.header or ["edges"])[:2]) for each in tables]
    if len(set(titles)) < len(titles):
        raise InputError(
            "join edge tables with the same columns first, or give them as a dict with a name for each"
        )
    return dict(zip(titles, tables, strict=True))


def edge_table(data: Any) -> Table:
    """Return the table of a data frame, a dict of columns, an array, or pairs or triples."""
    origin = "the edge table"
    if is_frame(data):
        return edge_frame(origin, data)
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
