"""Delimited text."""

from collections.abc import Iterator

import pyarrow as pa

from graphzoom.data.tables.table import Table
from graphzoom.io.delimited.reading import Content, read_delimited, read_edge_pieces
from graphzoom.io.options import Options
from graphzoom.runtime import FilePath

IS_TEXT = True


def table(path: FilePath, content: Content, options: Options, known: pa.Array | None) -> Table:
    return read_delimited(path, content, options, known)


def tables(path: FilePath, options: Options, size: int) -> Iterator[tuple[Table, float]]:
    return read_edge_pieces(path, size, options)
