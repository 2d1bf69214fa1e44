"""Vectors as CSV, TSV or Parquet, with the columns node, dim_0, dim_1, …"""

from pathlib import Path

import numpy as np
import pyarrow as pa

from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns.nodes import with_node_column
from graphzoom.io.delimited.reading import read_delimited
from graphzoom.io.options import Options
from graphzoom.io.output import write_table
from graphzoom.io.source import parsing
from graphzoom.runtime import FilePath, check_disk


def read(path: FilePath) -> tuple[np.ndarray, np.ndarray]:
    return vectors_of(
        _read_parquet(path) if _is_parquet(path) else read_delimited(path, "numbers", Options())
    )


def write(path: FilePath, nodes: np.ndarray, vectors: np.ndarray) -> None:
    if _is_parquet(path):  # the size of text depends on the values
        check_disk(Path(path).resolve().parent, vectors.nbytes, f"writing {path}")
    write_table(path, {"node": nodes, "dim": vectors})


def vectors_of(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The names and the numbers of a table with a row per node."""
    table = (
        with_node_column(table, 1 if not table.header or table.keys[0] == "node" else None)
        if len(table)
        else table
    )
    if not len(table) or not table.value_columns:
        raise InputError(f"{table.origin} holds no vectors: each row needs a name and at least one number")
    vectors = table.numbers(table.value_columns, np.float32, lambda row: "vectors hold only numbers")
    return table.distinct_names(table.node_column), vectors


def _is_parquet(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".parquet"


def _read_parquet(path: FilePath) -> Table:
    from pyarrow.parquet import ParquetFile

    with pa.OSFile(str(path)) as file, parsing(path, "a Parquet file"):
        content = ParquetFile(file).read()
        content.validate(full=True)
        # pandas stores an unnamed index last, under this name.
        header = ["node" if name == "__index_level_0__" else name for name in content.column_names]
    return Table(str(path), header, content.columns)
