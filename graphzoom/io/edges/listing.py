"""Reads the rows of one edge table, a piece at a time, and numbers their ends."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import as_objects, as_whole_number
from graphzoom.data.tables.arrow import distinct_cells, from_numpy
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns.edges import EdgeColumns, edge_columns
from graphzoom.io.edges.matrix import EdgeArrays, EdgeSpool
from graphzoom.io.edges.numbering import Numberer
from graphzoom.io.edges.relations import are_relations, rows_by_kind
from graphzoom.io.edges.spellings import MOST_KINDS, Pieces, plain_weights, respell_weights
from graphzoom.io.options import Options
from graphzoom.runtime import Spool, ahead, even_blocks, progress


class Listed(NamedTuple):
    """All rows of an edge table, without its text."""

    table: Table  # one piece, for messages
    columns: EdgeColumns
    names: pa.Array  # distinct: text, or int64 if both columns were
    edges: EdgeArrays  # with places in `names`
    relations: dict[str, list[np.ndarray]]  # the rows of each, by piece
    plain: bool  # or else the weights are still to be read

    def sides(self) -> np.ndarray:
        """(2, names) whether each name occurs as a source, and as a target."""
        occurs = np.zeros((2, len(self.names)), bool)
        for block in even_blocks(len(self.edges.sources), 1 << 20):
            occurs[0, self.edges.sources[block]] = occurs[1, self.edges.targets[block]] = True
        return occurs

    @property
    def headings(self) -> list[str]:
        """Those of the two ends, or empty ones."""
        return [self.table.header[at] if self.table.header else "" for at in self.columns[:2]]


def list_edges(
    head: Table, share: float, rest: Iterator[tuple[Table, float]], pieces: Pieces, options: Options
) -> Listed:
    """List a table from its first piece, that piece's `share` of it, and the `rest`.

    `pieces` starts again.
    """
    columns, missing = edge_columns(head, options, complete=share == 1), options.missing or []
    turns = chain([chain([(head, share)], rest)], iter(pieces, None))
    listed = next(
        filter(None, (_list(turn, columns, missing, attempt) for attempt, turn in enumerate(turns)))
    )
    listed = _with_one_spelling(listed, missing)
    if not listed.plain and listed.edges.weights is not None:
        respell_weights(pieces, columns, listed.edges.weights)
    if options.relation is None and not are_relations(listed.relations):
        listed = listed._replace(columns=columns._replace(relation=None), relations={})
    # A few rows are kept, as a copy, so that the text is freed before the matrix is made.
    rows = from_numpy(np.arange(min(len(head), 100)))
    return listed._replace(
        table=replace(
            head, columns=[each.take(rows) for each in head.columns], line=None, notes=listed.table.notes
        )
    )


def _with_one_spelling(listed: Listed, missing: list[str]) -> Listed:
    """If all names are whole numbers, but some are written like 7.0 or 1e+05, write those as the others."""
    if listed.names.type == pa.int64():
        return listed

    def are_numbers(names: list[str]) -> bool:
        return all(name.isdecimal() or name in missing for name in names)

    if not are_numbers(list(map(as_whole_number, listed.names[:100].to_pylist()))):
        return listed
    if pc.sum(pc.utf8_is_decimal(listed.names)).as_py() in (0, len(listed.names)):
        return listed
    if not are_numbers(spelt := list(map(as_whole_number, listed.names.to_pylist()))):
        return listed
    names, places = distinct_cells(pa.chunked_array([from_numpy(as_objects(spelt))]))
    listed.edges.renumber([places, places])
    return listed._replace(names=names)


def _end(table: Table, column: int, missing: list[str]) -> pa.ChunkedArray:
    """The names at one end. An empty cell is refused, unless the user has said that it is missing."""
    if "" in missing:
        return table.texts(column)
    try:
        return table.names(column)
    except InputError as error:
        if not str(error).endswith("missing"):
            raise
        raise InputError(
            f"{error}; if such a row has no edge, say so with --missing '' (missing='')"
        ) from None


def _list(
    pieces: Iterator[tuple[Table, float]], columns: EdgeColumns, missing: list[str], attempt: int
) -> Listed | None:
    """Number the edges. None means that the names need another attempt."""
    plain, done, spool = True, 0.0, None
    stretches: dict[str, list[slice]] = {}
    with progress.task("reading the edges", 1) as advance:
        for table, share in ahead(pieces):
            if spool is None:
                spool = EdgeSpool(len(table) / share, columns.weight is not None)
                grouped, numberer = Spool(np.int64, spool.in_memory), Numberer(attempt, len(table) / share)
            numbers = numberer.number(*(_end(table, at, missing) for at in columns[:2]))
            if numbers is None:
                return None
            weights = None
            if columns.weight is not None:
                weights = plain_weights(table, columns) if plain else None
                if weights is None:
                    plain, weights = False, np.zeros(len(table))
            if columns.relation is not None and len(stretches) <= MOST_KINDS:
                at, (kinds, codes) = spool.count, distinct_cells(table.texts(columns.relation))
                for name, rows in rows_by_kind(kinds.to_pylist(), codes).items():
                    grouped.append(rows + spool.count)
                    stretches.setdefault(name, []).append(slice(at, at := at + len(rows)))
            spool.append(EdgeArrays(numbers[0], numbers[1], weights))
            advance(share - done)
            done, notes = share, table.notes
    edges, rows = cast(EdgeSpool, spool).finish(), grouped.finish()
    relations = {name: [rows[each] for each in parts] for name, parts in stretches.items()}
    return Listed(replace(table, notes=notes), columns, numberer.finish(edges), edges, relations, plain)
