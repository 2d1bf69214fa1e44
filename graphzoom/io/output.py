"""Writes columns as CSV, TSV or Parquet. pyarrow loads only then, and not for the checks."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from graphzoom.data import as_objects
from graphzoom.errors import InputError, warn
from graphzoom.io.atomic import atomic_path, check_writable
from graphzoom.runtime import FilePath, ahead, even_blocks, run, thread_count

if TYPE_CHECKING:
    import pyarrow as pa

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")
_BLOCK_CELLS = 1 << 19
_TURNED_CELLS = 1 << 15  # of a matrix, which stay in cache while rows become columns
_GROUP_ROWS, _GROUP_CELLS = 1 << 17, 1 << 22  # at most, in a Parquet row group
# Cells that a reader would split, trim or take for a comment.
_NEEDS_QUOTES = re.compile(r'[,;|"]|^[ #%]| $')
FORMULA = r"'*[-=+@\t\r]"  # how a cell starts that a spreadsheet would run, or that is marked already
_IS_FORMULA = re.compile(rf"(?!-?\d+(\.\d+)?\Z){FORMULA}").match
_raw: ContextVar[bool] = ContextVar("raw", default=False)
_SUSPECTS = ',;|" #%'


def check_suffix(path: FilePath, suffixes: Collection[str]) -> str:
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
    """Write named columns of numbers or text, as a whole file or none. A matrix x gives x_0, x_1, …"""
    suffix, values = check_suffix(path, TABLE_SUFFIXES), list(map(np.asarray, columns.values()))
    names = []
    for name, part in zip(columns, values, strict=True):
        names += [name] if part.ndim == 1 else [f"{name}_{at}" for at in range(part.shape[1])]
    with atomic_path(path) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            _write_parquet(file, names, values)
        else:
            values = values if _raw.get() else [_marked(path, part) for part in values]
            file.writelines(text_blocks(names, values, "," if suffix == ".csv" else "\t"))


@contextmanager
def raw_names(raw: bool = True) -> Iterator[None]:
    """Within this block, write names as they are, even if a spreadsheet would take them for formulas."""
    token = _raw.set(raw or _raw.get())
    try:
        yield
    finally:
        _raw.reset(token)


def _marked(path: FilePath, column: np.ndarray) -> np.ndarray:
    """Put an apostrophe before each cell that a spreadsheet would run. Our readers remove it."""
    if column.dtype.kind in "iufb" or not re.search(
        rf"\0{FORMULA}", "\0" + "\0".join(cells := list(map(str, column.tolist())))
    ):
        return column
    if formulas := list(filter(_IS_FORMULA, cells)):
        warn(
            f"{path}: names such as {formulas[0]!r} start with an apostrophe here, so that a spreadsheet does"
            " not run them. GraphZoom reads them back without it; --raw-names (raw_names=True) writes them"
            " as they are"
        )
    return as_objects([f"'{cell}" if _IS_FORMULA(cell) else cell for cell in cells])


def _write_parquet(file: IO[bytes], names: list[str], values: list[np.ndarray]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    kinds = _cut(values, slice(0)).schema.types
    schema = pa.schema(pa.field(name, kind, nullable=False) for name, kind in zip(names, kinds, strict=True))
    blocks = even_blocks(len(values[0]), min(_GROUP_ROWS, _GROUP_CELLS // len(names)))
    # Floats neither repeat nor compress, and nobody filters by their range, so trying would only cost time.
    plain = {"use_dictionary": False, "compression": "none", "write_statistics": names[:1]}
    with ParquetWriter(file, schema, write_batch_size=_GROUP_ROWS, **plain) as writer:
        for columns in ahead(_cut(values, block).columns for block in blocks):
            writer.write_table(pa.Table.from_arrays(columns, schema=schema))


def text_blocks(names: Sequence[str], values: Sequence[np.ndarray], sep: str) -> Iterator[bytes]:
    """Yield a header, and then blocks of lines."""
    yield format_rows([np.array([name], object) for name in names], slice(None), sep)
    yield from in_blocks(lambda block: format_rows(values, block, sep), len(values[0]), len(names))


def format_rows(columns: Sequence[np.ndarray], block: slice, sep: str) -> bytes:
    """Return lines of text. A float has the fewest digits that read back as the same value."""
    import pyarrow as pa
    import pyarrow.csv

    quoted = any(_needs_quotes(part[block]) for part in columns if part.dtype.kind not in "iuf")
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=sep, quoting_style="needed" if quoted else "none"
    )
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(_cut(columns, block), sink, options)
    return sink.getvalue().to_pybytes()


def in_blocks(lines: Callable[[slice], bytes], n_rows: int, width: int) -> Iterator[bytes]:
    """Yield `lines(block)` for all rows in order, formatting side by side and holding little in memory."""
    blocks = even_blocks(n_rows, _BLOCK_CELLS // max(width, 1))
    for group in even_blocks(len(blocks), 4 * thread_count() if len(blocks) > 1 else 1):
        yield from run(lines, blocks[group])


def _needs_quotes(column: np.ndarray) -> bool:
    cells = list(map(str, column.tolist()))
    if not (text := "".join(cells)).isprintable():
        return True
    return any(mark in text for mark in _SUSPECTS) and any(map(_NEEDS_QUOTES.search, cells))


def _cut(columns: Sequence[np.ndarray], block: slice) -> "pa.Table":
    import pyarrow as pa

    from graphzoom.data.tables.arrow import from_numpy

    parts = [each for part in columns for each in ([part[block]] if part.ndim == 1 else _turned(part[block]))]
    return pa.Table.from_arrays(list(map(from_numpy, parts)), [""] * len(parts))


def _turned(matrix: np.ndarray) -> np.ndarray:
    """A contiguous `matrix.T`."""
    turned = np.empty(matrix.shape[::-1], matrix.dtype)
    blocks = even_blocks(len(matrix), max(_TURNED_CELLS // max(len(turned), 1), 32))
    run(lambda rows: np.copyto(turned[:, rows], matrix[rows].T), blocks)
    return turned
