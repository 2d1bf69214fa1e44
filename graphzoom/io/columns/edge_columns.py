"""Which columns of an edge table hold the two ends, the weight and the relation."""

import re
from dataclasses import replace
from typing import NamedTuple

from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.edges.relations import are_relations
from graphzoom.io.options import Options


class Columns(NamedTuple):
    """The places of the columns, from 0."""

    source: int
    target: int
    weight: int | None
    relation: int | None


def without_index(table: Table) -> Table:
    """The headings 0, 1, 2 are a data frame's way of having no header."""
    if [key for key in table.keys if key] == ["0", "1", "2"]:
        return replace(table, header=None, columns=table.columns[-3:])
    return table


def stated_options(edges: Table, options: Options) -> Options:
    """KONECT numbers its two sides separately, and a fourth column holds times."""
    if not (konect := re.match(r"%\s*(a?sym|bip)\s+\w+\s*\n", edges.opening)):
        return options
    return options._replace(
        bipartite=konect[1] == "bip" if options.bipartite is None else options.bipartite,
        weight=3 if options.weight is None and len(edges.columns) == 4 else options.weight,
    )


def choose_columns(table: Table, options: Options, complete: bool) -> Columns:
    """Return what each column holds, or refuse a table that is no list of edges. It may be a first piece."""
    if not len(table):
        raise InputError(f"{table.origin} lists no edges, so the graph has no nodes")
    if len(table.columns) < 2:
        raise table.error(0, "an edge needs two fields, but there is one; is the separator (--sep) right?")
    if table.line and options.names_no_column and _is_matrix(table):
        raise InputError(
            f"{table.origin} looks like an adjacency matrix; list one edge per row, or load it and call "
            "as_graph. If its rows are edges, name their columns with --source and --target"
        )
    return _choose_columns(table, options, complete)


def _is_matrix(table: Table) -> bool:
    """Whether a file's table is square, with the same names along both sides or with a zero diagonal."""
    n = len(table)
    if len(table.columns) == n + 1 > 2 and table.header:
        return table.header[1:] == table.columns[0].to_pylist()
    return len(table.columns) == n > 2 and not any(table.cell(at, at).strip("0.e+") for at in range(n))


def _choose_columns(table: Table, options: Options, complete: bool) -> Columns:
    header, width = table.header or [], len(table.columns)
    first, second, third = (_given(table, options, name) for name in ("source", "target", "weight"))
    fourth = relation_column(table, options)
    if options.relation is None and fourth is not None and complete:
        fourth = fourth if are_relations(table.texts(fourth).unique().to_pylist()) else None
    given = [column for column in (first, second, third, fourth) if column is not None]
    if len(set(given)) < len(given):
        raise InputError("source, target, weight and relation must be different columns")

    roles = list(map(headings.role, header))
    named = [headings.find(roles, names, given) for names in (headings.SOURCE, headings.TARGET)]
    # One such name proves little: beside user_id and item_id, "source" says where a row came from.
    if (first is not None or named[0] is not None) and (second is not None or named[1] is not None):
        first, second = (named[0] if first is None else first), (named[1] if second is None else second)
    free = [column for column in range(width) if column not in (first, second, third, fourth)]
    if header:
        # Row numbers and weights come last, and columns such as user_id first if they are enough.
        last = ("", "id", "edgeid", "index", *headings.WEIGHT)
        free.sort(key=lambda column: table.keys[column] in last and len(table.keys[column]) != 1)
        ids = [at for at in free if "id" in headings.words(header[at]) and table.keys[at] not in last]
        free = ids if len(ids) >= [first, second].count(None) else free
    if len(free) < [first, second].count(None):
        raise InputError(f"{table.origin} has {width} columns: too few for two ends and the rest")
    first = free.pop(0) if first is None else first
    second = free.pop(0) if second is None else second

    for end, chosen in ((first, options.source), (second, options.target)):
        if header and chosen is None and table.keys[end] == "weight":
            raise InputError(
                f"{table.origin} lacks a column for one end of the edges; see --source, --target"
            )

    if options.weight is None and header:
        third = headings.find(table.keys, headings.WEIGHT, (first, second, fourth))
    elif options.weight is None and len(free) == 1 and free[0] == width - 1 - (fourth == width - 1):
        third = free[0]
    return Columns(first, second, third, fourth)


def relation_column(table: Table, options: Options) -> int | None:
    """Return the column that the user chose for the relations, or else one that is named like them."""
    if options.relation is not None or len(table.columns) < 3:
        return _given(table, options, "relation")
    taken = [_given(table, options, name) for name in ("source", "target", "weight")]
    return headings.find(table.keys, headings.RELATION, taken)


def _given(table: Table, options: Options, name: str) -> int | None:
    column = getattr(options, name)
    return None if column is None or column is False else table.find(column, f"--{name} ({name}=)")
