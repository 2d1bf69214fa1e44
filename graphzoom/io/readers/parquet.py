"""Parquet files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from graphzoom.data.tables.table import Table
from graphzoom.io.memory.frames import edge_frame
from graphzoom.io.options import Options
from graphzoom.io.readers._frames import frame_file
from graphzoom.io.source import COMPRESSIONS, parsing
from graphzoom.runtime import FilePath


def table(path: FilePath, content: str, options: Options, known: pa.Array | None) -> Table:
    return frame_file(
        path, "a Parquet file", lambda data: ParquetFile(pa.BufferReader(data)).read(), content, known
    )


def tables(path: FilePath, options: Options, size: int) -> Iterator[tuple[Table, float]]:
    if Path(path).suffix.lower() in COMPRESSIONS:  # the reader must be able to seek
        yield table(path, "edges", options, None), 1
        return
    with Path(path).open("rb") as stream, parsing(path, "a Parquet file"):
        # Without these two settings a row group is read whole, and it may be the whole file.
        file = ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
        total, done = file.metadata.num_rows, 0
        for batch in file.iter_batches(max(size // (16 * len(file.schema_arrow)), 1), use_threads=False):
            batch.validate(full=True)
            piece = replace(edge_frame(str(path), pa.Table.from_batches([batch])), first_row=done)
            done += len(batch)
            yield piece, done / total
        if not done:
            yield Table(str(path), None, []), 1
