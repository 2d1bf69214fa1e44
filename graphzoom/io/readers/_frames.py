"""What the readers of Arrow, Parquet and JSON Lines have in common."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import pyarrow as pa

from graphzoom.data.tables.table import Table
from graphzoom.io.memory.frames import edge_frame, node_frame
from graphzoom.io.source import parsing, read_bytes
from graphzoom.runtime import FilePath


def frame_file(
    path: FilePath,
    what: str,
    parse: Callable[[bytes], pa.Table],
    content: str,
    known: pa.Array | None,
    data: bytes | None = None,
) -> Table:
    """Return the table that `parse` makes of a file's bytes, or of the `data` read from it."""
    data = read_bytes(path) if data is None else data
    with parsing(path, what):
        frame = parse(data)
        frame.validate(full=True)
        table = (edge_frame if content == "edges" else node_frame)(str(path), frame)
    return replace(table, known=known)


def frame_pieces(
    path: FilePath, batches: Iterable[pa.RecordBatch], total: int, rows: int
) -> Iterator[tuple[Table, float]]:
    """Yield tables of about so many `rows`, each with the share of the `total` that has been read."""
    done, held = 0, []
    for batch in filter(len, batches):
        batch.validate(full=True)
        held.append(batch)
        if (count := sum(map(len, held))) >= rows or done + count == total:
            yield (
                replace(edge_frame(str(path), pa.Table.from_batches(held)), first_row=done),
                (done + count) / total,
            )
            done, held = done + count, []
    if not done:
        yield Table(str(path), None, []), 1
