"""Parquet files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from graphzoom.data.tables.arrow import from_numpy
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
        batches = _with_named_range(file.iter_batches(rows, use_threads=False), file.schema_arrow)
        yield from frame_pieces(path, batches, file.metadata.num_rows, rows)


def _with_named_range(batches: Iterator[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    """Add a named index such as 1, 2, 3, of which pandas stores only the range. It may hold an end."""
    match (schema.pandas_metadata or {}).get("index_columns"):
        case [{"name": str(name), "start": int(start), "step": int(step)}] if name not in schema.names:
            for batch in batches:
                yield batch.append_column(name, from_numpy(start + step * np.arange(len(batch))))
                start += step * len(batch)
        case _:
            yield from batches
