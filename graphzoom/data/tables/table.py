"""Columns from a file or from memory, and their conversion to names and numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.tables.arrow import (
    as_cells,
    as_text,
    distinct_cells,
    first_true,
    to_floats,
    to_names,
    to_numpy,
)
from graphzoom.data.tables.dates import DATE_ORDERS, day_comes_first, to_seconds
from graphzoom.data.tables.keys import key
from graphzoom.data.tables.numbers import LOCAL_SEPARATORS, may_group_thousands, read_numbers
from graphzoom.errors import InputError, Question
from graphzoom.runtime import cached_property, run

_DATE_ADVICE = "write it as 2024-01-31, or leave the column out with --column NAME=skip (columns=)"


@dataclass
class Table:
    """Equally long columns, and what is needed to tell the user where a bad cell is."""

    origin: str  # the file's name, or a description
    header: list[str] | None
    columns: list[pa.ChunkedArray]
    line: Callable[[int], int] | None = None  # of the file, for a row
    sep: str | None = None
    notes: list[str] = field(default_factory=list)
    categorical: frozenset[int] = frozenset()  # columns that a data frame declares to be categories
    opening: str = ""  # the first characters of a text file
    known: pa.Array | None = None  # the names, as text, of the nodes that its rows describe
    first_row: int = 0  # if it is a piece of a larger table
    node_column: int = 0  # the one that names the nodes, or −1 if none does
    decimal: str | None = None  # the decimal mark, if the user has named it

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @cached_property
    def keys(self) -> list[str]:
        """`key` of each column's name; empty without a header."""
        return [key(name) for name in self.header or ()]

    @property
    def value_columns(self) -> list[int]:
        """All columns but `node_column` and the nameless row numbers that pandas and R write."""
        indexes = [at for at, name in enumerate(self.keys[:3]) if name.startswith("unnamed0")]
        left_out = {self.node_column, *indexes, 0 if self.keys[:1] == [""] else -1}
        return [column for column in range(len(self.columns)) if column not in left_out]

    def find(self, column: object, option: str) -> int:
        """Return the column that a user chose, through `option`, by its name or its number from 1."""
        for spell in (str, str.casefold):
            names = list(map(spell, self.header or ()))
            if isinstance(column, str) and spell(column.strip()) in names:
                return names.index(spell(column.strip()))
        numbers = range(1, len(self.columns) + 1)
        if isinstance(column, str | Integral) and str(column).isdecimal() and int(column) in numbers:
            return int(column) - 1
        known = f"its columns are {self.titles(range(len(numbers)))}" if self.header else "it has no header"
        raise InputError(
            f"{option}: {self.origin} has no column {column!r}; {known}, "
            f"and numbers run from 1 to {len(numbers)}"
        )

    def title(self, column: int) -> str:
        """How messages refer to a column: its quoted name, or its number."""
        return repr(self.header[column]) if self.header and self.header[column] else str(column + 1)

    def titles(self, columns: Sequence[int]) -> str:
        more = f" and {len(columns) - 8:,} more" if len(columns) > 8 else ""
        return ", ".join(map(self.title, columns[:8])) + more

    def cell(self, row: int, column: int) -> Any:
        return self.columns[column][row].as_py()

    def place(self, row: int) -> str:
        return f"line {self.line(row)}" if self.line else f"row {self.first_row + row}"

    def error(self, row: int, problem: str) -> InputError:
        return InputError(f"{self.origin}, {self.place(row)}: {problem}")

    def question(self, problem: str, doubts: Mapping[str, Sequence[Mapping[str, Any]]]) -> Question:
        """An error that shows the first rows, and the options for each reading."""
        columns = range(min(len(self.columns), 20))
        rows = [[str(self.cell(row, at)) for at in columns] for row in range(min(len(self), 3))]
        shown = [" | ".join(row) for row in ([self.header[:20]] if self.header else []) + rows]
        return Question(f"{self.origin}: {problem}", doubts, shown)

    def names(self, column: int) -> pa.ChunkedArray:
        """Return a column of node names as text or int64. None may be missing."""
        values = self.columns[column]
        if pa.types.is_decimal(values.type):
            values = as_cells(values)
        if pa.types.is_string(values.type) and not values.null_count:
            missing = pc.invert(pc.binary_length(values).cast(pa.bool_()))
        else:
            missing = pc.is_null(values, nan_is_null=True)
        if pc.any(missing).as_py():
            raise self.error(first_true(missing), f"the node name in column {self.title(column)} is missing")
        if pa.types.is_floating(values.type):
            # Whole numbers become floats when they share an array with weights.
            numbers = to_numpy(values.cast(pa.float64()))
            if (broken := (numbers != np.floor(numbers)) | (np.abs(numbers) > 2**53)).any():
                row = int(broken.argmax())
                raise self.error(row, f"a node name must be text or a whole number, not {numbers[row]}")
            return values.cast(pa.int64())
        if pa.types.is_integer(values.type) and (pc.max(values).as_py() or 0) < 2**63:
            return values.cast(pa.int64())
        return values.cast(pa.string())

    def with_names(self, names: np.ndarray) -> "Table":
        """Return the table with other names in its `node_column`."""
        columns = list(self.columns)
        columns[self.node_column] = pa.chunked_array([as_text(names)])
        return replace(self, columns=columns)

    def check_not_rounded(self, names: pa.Array | pa.ChunkedArray) -> None:
        """Refuse ids that a program has rounded, since different ones have become equal."""
        if pa.types.is_integer(names.type) or not pc.any(pc.match_substring(names, "+")).as_py():
            return
        if len(
            rounded := names.filter(pc.match_substring_regex(names, r"^\d(([.,]\d+)?E|\.\d{4,5}e)\+\d\d$"))
        ):
            raise InputError(
                f"{self.origin}: the id {rounded[0].as_py()!r} is a long number that a spreadsheet has "
                "rounded; export the data again, with the id columns formatted as text"
            )

    def distinct_names(self, column: int) -> np.ndarray:
        """Return a column of node names, none of which may be repeated."""
        names, codes = distinct_cells(self.names(column))
        if len(names) < len(codes):
            row = int((codes != np.arange(len(codes))).argmax())
            raise self.error(row, f"the node {str(names[codes[row]].as_py())!r} already has a row")
        return to_names(names)

    def texts(self, column: int) -> pa.ChunkedArray:
        """Return any column as text, with "" for missing cells."""
        return as_cells(self.columns[column])

    def day_first(self, column: int) -> bool | None:
        """Whether the column's dates have the day before the month. Ask if they could be swapped."""
        found = day_comes_first(self.texts(column).unique().to_pylist())
        if isinstance(found, str):
            name = self.header[column] if self.header else column + 1
            readings = [{"columns": {name: kind}} for kind in DATE_ORDERS]
            problem = f"in {found!r} in column {self.title(column)}, day and month could be swapped"
            raise self.question(problem, {"the order (day, month, year or month, day, year)": readings})
        return found

    def seconds(self, column: int, day_first: bool | None, advice: str = _DATE_ADVICE) -> np.ndarray:
        """Return a column of dates as seconds since 1970, with NaN for missing cells."""
        cells, codes = distinct_cells(self.texts(column))
        values = np.empty(len(cells))
        for code, cell in enumerate(cells.to_pylist()):
            try:
                values[code] = to_seconds(cell, day_first)
            except (ValueError, OverflowError):
                problem = f"{cell!r} in column {self.title(column)} is not a date like the others"
                raise self.error(int((codes == code).argmax()), f"{problem}; {advice}") from None
        return values[codes]

    def numbers(
        self, columns: Sequence[int], dtype: type[np.floating], advice: Callable[[int], str]
    ) -> np.ndarray:
        """Return columns as a matrix, with NaN for missing cells. `advice(row)` explains a bad cell."""
        kind = pa.from_numpy_dtype(dtype)
        parts = [self._numbers(column, kind, advice) for column in columns]
        # NumPy turns columns into rows faster than Arrow does, if a batch stays in cache.
        size = max(500_000 // max(len(columns), 1), 1000)
        batches = pa.Table.from_arrays(parts, list(map(str, columns))).to_batches(size)
        starts = np.cumsum([0, *map(len, batches)])
        matrix = np.empty((len(self), len(columns)), dtype)

        def fill(at: int) -> None:
            tensor = batches[at].to_tensor(null_to_nan=True, row_major=False)
            matrix[starts[at] : starts[at + 1]] = tensor.to_numpy()

        run(fill, [at for at, batch in enumerate(batches) if len(batch)])
        return matrix

    def _numbers(self, column: int, kind: pa.DataType, advice: Callable[[int], str]) -> pa.ChunkedArray:
        values = self.columns[column]
        if values.type == kind:
            return values

        def refuse(mask: pa.ChunkedArray, problem: str) -> None:
            if pc.any(mask).as_py():
                row = first_true(mask)
                cell = f"{self.cell(row, column)!r} in column {self.title(column)}"
                raise self.error(row, f"{cell} {problem}; {advice(row)}")

        def doubt(mask: pa.ChunkedArray, problem: str) -> None:
            if pc.any(mask).as_py():
                row = first_true(mask)
                cell = f"{self.place(row)}: {self.cell(row, column)!r} in column {self.title(column)}"
                raise self.question(
                    f"{cell} {problem}", {"the decimal mark": [{"decimal": "."}, {"decimal": ","}]}
                )

        if not pa.types.is_temporal(values.type) and not self._points_may_group(values):
            numbers = to_floats(values, kind)
            if numbers is not None:
                return numbers
        return read_numbers(self.texts(column), self.sep, self.decimal, refuse, doubt).cast(kind, safe=False)

    def _points_may_group(self, values: pa.ChunkedArray) -> bool:
        """Whether a point in these cells may mark thousands, so that a plain cast could be wrong."""
        if not pa.types.is_string(values.type):
            return False
        if self.decimal:
            return self.decimal == ","
        return self.sep in LOCAL_SEPARATORS and bool(pc.any(may_group_thousands(values)).as_py())
