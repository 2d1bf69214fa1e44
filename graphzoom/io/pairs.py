"""Reads pairs of node names from a table."""

import numpy as np

from graphzoom.data.tables.arrow import to_names
from graphzoom.errors import InputError
from graphzoom.io.columns.edges import without_index
from graphzoom.io.formats import find_reader
from graphzoom.io.options import Options
from graphzoom.runtime import FilePath


def read_pairs(path: FilePath, options: Options) -> list[tuple[str, np.ndarray]]:
    """Return the heading, or "", and the names of each of a table's two columns."""
    if not hasattr(reader := find_reader(path, "graph"), "table"):
        raise InputError(f"{path} is not a table; write the pairs as CSV or Parquet")
    table = without_index(reader.table(path, "edges", options, None))
    if len(columns := table.value_columns if table.keys[:1] == [""] else range(len(table.columns))) != 2:
        raise InputError(f"{path} must have two columns of node names, not {len(columns)}")
    return [
        (table.header[at] if table.header else "", to_names(table.names(at).combine_chunks()))
        for at in columns
    ]
