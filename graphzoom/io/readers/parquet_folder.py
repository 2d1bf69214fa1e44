"""A folder of Parquet files, as Spark writes one.

The keys in paths such as day=3/part-0.parquet are columns.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.dataset

from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.memory.frames import edge_frame, node_frame
from graphzoom.io.options import Options
from graphzoom.io.readers._frames import frame_pieces
from graphzoom.io.source import check_whole, parsing
from graphzoom.runtime import FilePath


def table(path: FilePath, content: str, options: Options, known: pa.Array | None) -> Table:
    check_whole(path, 3 * sum(each.stat().st_size for each in Path(path).rglob("*.parquet")))
    with parsing(path, "a folder of Parquet files"):
        return replace(
            (edge_frame if content == "edges" else node_frame)(str(path), _opened(path)), known=known
        )


def tables(path: FilePath, options: Options, size: int) -> Iterator[tuple[Table, float]]:
    with parsing(path, "a folder of Parquet files"):
        dataset = _opened(path)
        rows = max(size // (16 * len(dataset.schema)), 1)
        batches = dataset.to_batches(batch_size=rows, batch_readahead=1, fragment_readahead=1)
        yield from frame_pieces(path, batches, dataset.count_rows(), rows)


def _opened(path: FilePath) -> pyarrow.dataset.Dataset:
    if Path(path, "_delta_log").is_dir():
        raise InputError("a Delta table keeps deleted rows among its files; export it as plain Parquet")
    # As categories, the keys are not taken for weights.
    keys = pyarrow.dataset.HivePartitioning.discover(infer_dictionary=True)
    return pyarrow.dataset.dataset(os.fspath(path), format="parquet", partitioning=keys)
