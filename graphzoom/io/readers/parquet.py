"""Parquet files."""

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options
from graphzoom.io.frames import frame_file
from graphzoom.io.table import Table
from graphzoom.names import Named


def table(path: FilePath, content: str, options: Options, known: Named | None) -> Table:
    return frame_file(
        path, "a Parquet file", lambda data: ParquetFile(pa.BufferReader(data)).read(), content, known
    )
