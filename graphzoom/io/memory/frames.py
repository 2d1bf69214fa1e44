"""Tables from pandas, polars and Arrow, in memory or from their files."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import from_numpy
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.memory.arrays import memory_table
from graphzoom.io.memory.networks import is_networkx


def edge_frame(origin: str, frame: Any) -> Table:
    """Return the columns of a data frame."""
    if hasattr(frame, "iloc"):
        return memory_table(origin, list(frame.columns), [column for _, column in frame.items()])
    table = _as_arrow(origin, frame)
    kept = [at for at, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    return memory_table(origin, [table.column_names[at] for at in kept], [table[at] for at in kept])


def node_frame(origin: str, frame: Any) -> Table:
    """Return a table with a row per node. A pandas index comes first, and a vector is a column per entry."""
    if hasattr(frame, "iloc"):
        index: Any = (frame.index.name, frame.index.to_flat_index())
        columns = list(frame.items())
    else:
        table = _as_arrow(origin, frame)
        index, columns = None, list(zip(table.column_names, table.columns, strict=True))
        match (table.schema.pandas_metadata or {}).get("index_columns"):
            case [{"name": name, "start": int(start), "stop": int(stop), "step": int(step)}]:
                if step and len(range(start, stop, step)) == len(table):
                    index = (name, from_numpy(np.arange(start, stop, step)))
            case [str(name)] if name in table.column_names:
                index = (not name.startswith("__index_level_") and name, table[name])
                columns = [column for column in columns if column[0] != name]
    if index is not None:
        # Like the nameless first column of a file, row numbers give way to a column of node names.
        numbers = pa.types.is_integer(memory_table(origin, None, [index[1][:1]]).columns[0].type)
        columns.insert(0, ("" if numbers and not index[0] else "node", index[1]))
    spread = [pair for name, values in columns for pair in _spread(str(name), values)]
    return memory_table(origin, [name for name, _ in spread], [values for _, values in spread])


def _as_arrow(origin: str, frame: Any) -> pa.Table:
    try:
        frame = frame.collect() if hasattr(frame, "collect_schema") and hasattr(frame, "collect") else frame
        frame = frame.to_table() if hasattr(frame, "to_table") else frame
        return frame if isinstance(frame, pa.Table) else pa.RecordBatchReader.from_stream(frame).read_all()
    except pa.ArrowException as error:
        raise InputError(f"{origin} must be a table of columns: {error}") from None


def _spread(name: str, values: Any) -> list[tuple[str, Any]]:
    """Turn equally long lists of numbers into columns, and any other lists into text."""
    if getattr(getattr(values, "dtype", None), "kind", "O") != "O":
        return [(name, values)]
    try:
        lists = (
            values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, from_pandas=True)
        )
        sizes = pc.list_value_length(lists).unique().drop_null().to_pylist()
        if len(sizes) == 1 and (
            pa.types.is_floating(kind := lists.type.value_type) or pa.types.is_integer(kind)
        ):
            return [(f"{name}[{at}]", pc.list_element(lists, at)) for at in range(sizes[0])]
        return [
            (
                name,
                [
                    " | ".join(item if isinstance(item, str) else f"id{item}" for item in cell or ())
                    for cell in lists.to_pylist()
                ],
            )
        ]
    except (pa.ArrowException, OverflowError, TypeError):  # not a column of lists
        return [(name, values)]


def attribute_table(origin: str, nodes: Sequence[object], attributes: Sequence[Mapping[Any, Any]]) -> Table:
    """Return a table of the nodes of a network, with a column for each attribute that is not nested."""
    names = dict.fromkeys(
        name for node in attributes for name, value in node.items() if not isinstance(value, dict)
    )
    columns = [
        (str(name), [node.get(name) for node in attributes])
        for name in names
        if name not in ("id", "node_type", "bipartite")
    ]
    spread = [pair for name, values in columns for pair in _spread(name, values)]
    return memory_table(
        origin, ["node", *(name for name, _ in spread)], [nodes, *(values for _, values in spread)]
    )


def node_table(origin: str, data: Any) -> Table:
    """Return a data frame, or the attributes of a networkx graph's nodes, as a table with a row per node."""
    return (
        attribute_table(origin, list(data), list(data.nodes.values()))
        if is_networkx(data)
        else node_frame(origin, data)
    )
