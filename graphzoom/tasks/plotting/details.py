"""What a node table adds to a picture: text under the pointer, and a column to colour by."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from graphzoom.data import Labels
from graphzoom.data.tables.arrow import as_text, to_names
from graphzoom.errors import InputError
from graphzoom.io.columns.kinds import kind_of
from graphzoom.io.columns.nodes import with_node_column
from graphzoom.io.formats import find_reader, holds_table
from graphzoom.io.memory.frames import node_table
from graphzoom.io.options import Column, Options

_MOST_COLUMNS, _LONGEST_CELL = 12, 200


class Details:
    """A node table, from a file or a data frame, joined by name to the nodes of a picture."""

    def __init__(self, source: Any, nodes: np.ndarray, node_column: Column = None) -> None:
        if isinstance(source, str | os.PathLike):
            reader = find_reader(source, "features")
            if not holds_table(source, reader, Options()):
                raise InputError(
                    f"{source} holds a matrix; table (--table) takes a table with a row per node"
                )
            table = reader.table(source, "mixed", Options(), as_text(nodes))
        else:
            table = node_table("the table", source)
        self.table = table = with_node_column(table, node_column)
        by_row = table.node_column < 0
        names = range(len(table)) if by_row else table.distinct_names(table.node_column)
        index = Labels(names, np.zeros(len(table), int), by_row=by_row)
        if table.header and not by_row:
            index.name_columns = {table.header[table.node_column]: index.nodes}
        self.rows = index.for_nodes(nodes).find(nodes)  # of each node, or -1
        if (self.rows < 0).all():
            raise InputError(f"no name in {table.origin} matches a node, such as {str(nodes[0])!r}")

    def heading(self, at: int) -> str:
        return self.table.header[at] if self.table.header else f"column {at + 1}"

    def texts(self, at: int) -> np.ndarray:
        """(n,) each node's cell, or ""."""
        cells = pc.utf8_slice_codeunits(self.table.texts(at), 0, _LONGEST_CELL).combine_chunks()
        return np.append(to_names(cells), "")[self.rows]

    def tips(self, columns: Sequence[str | int] | None) -> dict[str, np.ndarray]:
        """The cells of these columns, or of the first few, by heading."""
        if columns is None:
            places = self.table.value_columns[:_MOST_COLUMNS]
        else:
            places = [self.table.find(column, "--hover (hover=)") for column in columns]
        return {self.heading(at): self.texts(at) for at in places}

    def values(self, column: str | int) -> tuple[str, np.ndarray]:
        """Return a column's heading, and each node's number or NaN if it holds numbers, or else its text."""
        at = self.table.find(column, "--color (color=)")
        if kind_of(self.table, at) != "number":
            return self.heading(at), self.texts(at)
        numbers = self.table.numbers([at], np.float64, lambda row: "the column gives the colours")
        return self.heading(at), np.append(numbers[:, 0], np.nan)[self.rows]
