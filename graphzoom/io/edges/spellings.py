"""Weights such as 1.234 in a file that is read in pieces, where any other row can settle what they mean."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import first_invalid
from graphzoom.data.tables.arrow import distinct_cells, from_numpy, to_floats, to_numpy
from graphzoom.data.tables.numbers import LOCAL_SEPARATORS
from graphzoom.data.tables.table import Table
from graphzoom.io.columns.edges import EdgeColumns

# Reads the file from its start. With each piece comes the share of the file that has been read.
Pieces: TypeAlias = Callable[[], Iterator[tuple[Table, float]]]

MOST_KINDS = 10_000  # of cells in one column; more than any check lets pass


def read_weights(table: Table, columns: EdgeColumns) -> np.ndarray:
    """Return the weight of each row, finite and not negative."""
    first, second, third = columns.source, columns.target, columns.weight or 0

    def edge(row: int) -> str:
        pair = f"{str(table.cell(row, first))!r} to {str(table.cell(row, second))!r}"
        return (
            f"it weighs the edge from {pair}. Choose columns with --weight or --relation, or use --no-weight"
            " (weight=False)"
        )

    weights = table.numbers([third], np.float64, edge)[:, 0]
    if (row := first_invalid(weights)) is not None:
        raise table.error(row, f"{table.cell(row, third)!r} is missing, negative or not finite; {edge(row)}")
    return weights


def plain_weights(table: Table, columns: EdgeColumns) -> np.ndarray | None:
    """Return the weights if they mean the same whatever the other pieces hold, as long as those are plain."""
    values = table.columns[columns.weight or 0]
    if pa.types.is_string(values.type):
        grouped = r"^[-+]?\d{0,3}(\.\d{3})?$"
        local = (
            table.sep in LOCAL_SEPARATORS and pc.all(pc.match_substring_regex(values[:100], grouped)).as_py()
        )
        if (table.decimal == "," or local) and pc.any(pc.match_substring(values, ".")).as_py():
            return None
        if (numbers := to_floats(values, pa.float64())) is None:
            return None
        if not numbers.null_count and first_invalid(weights := to_numpy(numbers)) is None:
            return weights
    return read_weights(table, columns)


def respell_weights(pieces: Pieces, columns: EdgeColumns, weights: np.ndarray) -> None:
    """Fill in the weights of a file in which some are not plain.

    Only the pattern of a cell's digits and marks matters. So each piece is read together with
    one row of each pattern that the file has.
    """
    seen: set[str] = set()
    places: list[tuple[int, int]] = []
    examples: list[list[pa.Array]] = []
    for number, (table, _) in enumerate(pieces()):
        patterns = table.texts(columns.weight or 0)
        for old, new in ((r"^([-+]?)0", r"\1o"), (r"\d", "1"), ("1{5,}", "11111")):
            patterns = pc.replace_substring_regex(patterns, old, new)
        cells, codes = distinct_cells(patterns)
        names, firsts = cells.to_pylist(), np.unique(codes, return_index=True)[1]
        rows = firsts[[name not in seen for name in names]]
        seen.update(names)
        places += [(number, row) for row in rows.tolist()]
        examples.append([column.take(from_numpy(rows)).combine_chunks() for column in table.columns])
        if len(seen) > MOST_KINDS:  # they are not numbers
            break

    def place(example: int) -> str:
        number, row = places[example]
        return next(islice(pieces(), number, None))[0].place(row)

    start = 0
    for table, _ in pieces():
        joined = [
            pa.chunked_array([*column.chunks, *others])
            for column, *others in zip(table.columns, *examples, strict=True)
        ]
        whole = _WithExamples(table.origin, table.header, joined, sep=table.sep, decimal=table.decimal)
        whole.own, whole.elsewhere = table, place
        weights[start : start + len(table)] = read_weights(whole, columns)[: len(table)]
        start += len(table)


class _WithExamples(Table):
    own: Table
    elsewhere: Callable[[int], str]

    def place(self, row: int) -> str:
        return self.own.place(row) if row < len(self.own) else self.elsewhere(row - len(self.own))
