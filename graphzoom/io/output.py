"""Writes columns as CSV, TSV or Parquet."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from graphzoom.errors import InputError
from graphzoom.io.atomic import FilePath, atomic_path, check_writable
from graphzoom.parallel import even_blocks, run, thread_count
from graphzoom.tables.arrow import from_numpy

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
_BLOCK_CELLS = 1 << 19
_GROUP_ROWS, _GROUP_CELLS = 1 << 17, 1 << 23  # at most, in a Parquet row group
# Cells that a reader would split, trim or take for a comment.
_NEEDS_QUOTES = re.compile(r'[,;|"\t]|^[\s#%]|\s$')


def check_suffix(path: FilePath, suffixes: Sequence[str]) -> str:
    """Return the suffix in lower case if it is one of `suffixes`."""
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        raise InputError(f"{path}: the suffix must be one of {', '.join(suffixes)}, not {suffix!r}")
    return suffix


def check_table_output(path: FilePath) -> None:
    """Refuse a path that `write_table` could not write."""
    check_suffix(path, TABLE_SUFFIXES)
    check_writable(path)


def write_table(path: FilePath, columns: dict[str, np.ndarray]) -> None:
    """Write named columns of numbers or text, as a whole file or none."""
    suffix, values = check_suffix(path, TABLE_SUFFIXES), list(map(np.asarray, columns.values()))
    with atomic_path(path) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            from pyarrow.parquet import ParquetWriter

            schema = pa.schema(zip(columns, (from_numpy(part[:0]).type for part in values), strict=True))
            # Floats neither repeat nor compress, so trying would only cost time.
            with ParquetWriter(file, schema, use_dictionary=False, compression="none") as writer:
                for block in even_blocks(len(values[0]), min(_GROUP_ROWS, _GROUP_CELLS // len(values))):
                    writer.write_table(pa.Table.from_arrays(_cut(values, block), schema=schema))
            return
        sep = "," if suffix == ".csv" else "\t"
        headings = [np.array([name], object) for name in columns]
        file.write(format_rows(headings, slice(None), sep))
        file.writelines(in_blocks(lambda block: format_rows(values, block, sep), len(values[0]), len(values)))


def format_rows(columns: Sequence[np.ndarray], block: slice, sep: str) -> bytes:
    """Return lines of text. A float has the fewest digits that read back as the same value."""
    texts = (str(cell) for part in columns if part.dtype.kind not in "iuf" for cell in part[block].tolist())
    quoted = any(_NEEDS_QUOTES.search(text) or not text.isprintable() for text in texts)
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=sep, quoting_style="needed" if quoted else "none"
    )
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(pa.Table.from_arrays(_cut(columns, block), [""] * len(columns)), sink, options)
    return sink.getvalue().to_pybytes()


def in_blocks(lines: Callable[[slice], bytes], n_rows: int, width: int) -> Iterator[bytes]:
    """Yield `lines(block)` for all rows in order, formatting side by side and holding little in memory."""
    blocks = even_blocks(n_rows, _BLOCK_CELLS // width)
    for group in even_blocks(len(blocks), 4 * thread_count()):
        yield from run(lines, blocks[group])


def _cut(columns: Sequence[np.ndarray], block: slice) -> list[pa.Array]:
    return [from_numpy(column[block]) for column in columns]
