"""What the readers of Arrow and Parquet have in common."""

from collections.abc import Callable
from dataclasses import replace

import pyarrow as pa

from graphzoom.data.tables.table import Table
from graphzoom.io.memory.frames import edge_frame, node_frame
from graphzoom.io.source import parsing, read_bytes
from graphzoom.runtime import FilePath


def frame_file(
    path: FilePath, what: str, parse: Callable[[bytes], pa.Table], content: str, known: pa.Array | None
) -> Table:
    """Return the table that `parse` makes of a file's bytes."""
    data = read_bytes(path)
    with parsing(path, what):
        frame = parse(data)
        frame.validate(full=True)
        table = (edge_frame if content == "edges" else node_frame)(str(path), frame)
    return replace(table, known=known)
