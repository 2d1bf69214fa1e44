"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from graphzoom.data.tables.table import Table
from graphzoom.io.options import Options
from graphzoom.io.readers._frames import frame_file, frame_pieces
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
        rows = max(size // (16 * len(file.schema_arrow)), 1)
        yield from frame_pieces(
            path, file.iter_batches(rows, use_threads=False), file.metadata.num_rows, rows
        )
