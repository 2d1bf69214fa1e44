"""Turns the node tables of a graph into one, which has the graph's own names."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import Graph, Nodes, as_objects, integer_ids, plain_ids, typed_names
from graphzoom.data.tables.arrow import as_text, from_numpy
from graphzoom.data.tables.encoding import BAD_NUMBER
from graphzoom.data.tables.keys import type_named
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns.kinds import kind_of
from graphzoom.io.nodes.joining import with_isolated
from graphzoom.io.options import Rules


def with_graph_names(graph: Graph, tables: list[Table]) -> tuple[Graph, list[Table]]:
    """Join each table to the node type that its key heading names. Its nodes without edges get that type."""
    if graph.node_types is None:
        return graph, tables
    kinds = [
        type_named(table.header[table.node_column], graph.node_types) if table.header else None
        for table in tables
    ]
    ids, types = (
        as_objects(list(map(str, plain_ids(graph.nodes, graph.node_types).tolist()))),
        graph.node_types,
    )
    if not graph.parts.nodes.prefixed:
        ids = as_objects(list(map(str, graph.nodes.tolist())))
    own: list[Any] = [None] * len(tables)
    for at, (table, kind) in enumerate(zip(tables, kinds, strict=True)):
        if kind is not None:
            own[at] = [
                str(name).removeprefix(f"{kind}:")
                for name in table.distinct_names(table.node_column).tolist()
            ]
            new = sorted(set(own[at]) - set(ids[types == kind].tolist()))
            if len(new) == len(table) and not (types[graph.n_nodes :] == kind).any():
                raise InputError(
                    f"no name in {table.origin} matches a node of the type {kind!r}: it has {new[0]!r}, and"
                    f" the graph {ids[types == kind][0]!r}"
                )
            ids, types = (
                np.append(ids, as_objects(new)),
                np.append(types, [kind] * len(new)) if new else types,
            )
    names, n = typed_names(ids, types), graph.n_nodes
    prefixed = names is not ids or graph.parts.nodes.prefixed
    if prefixed and names is ids:
        names = as_objects(
            [f"{kind}:{name}" for kind, name in zip(types.tolist(), ids.tolist(), strict=True)]
        )
    if prefixed and not graph.parts.nodes.prefixed:
        graph = graph.replace(nodes=Nodes(names[:n], types[:n], listed=graph.parts.nodes.listed))
    if len(names) > n:
        added = (
            names[n:].astype(np.int64)
            if graph.nodes.dtype != object and integer_ids(names[n:]) is not None
            else names[n:]
        )
        graph = with_isolated(graph, added, types[n:])[0]
        graph = graph.replace(
            notes=(*graph.notes, f"nodes without edges added: {len(names) - n:,}, such as {names[n]!r}")
        )
    for at, (table, kind) in enumerate(zip(tables, kinds, strict=True)):
        if kind is not None and prefixed:
            columns = list(table.columns)
            columns[table.node_column] = pa.chunked_array(
                [as_text(as_objects([f"{kind}:{name}" for name in own[at]]))]
            )
            tables[at] = replace(table, columns=columns)
    return graph, tables


def merged(tables: list[Table], rules: Rules) -> Table:
    """One table with a row for each node of any, and the columns of all.

    A heading that recurs is one column.
    """
    if len(tables) == 1:
        return tables[0]
    own = [as_text(table.distinct_names(table.node_column)) for table in tables]
    names = pa.chunked_array(own).unique()
    declared = {str(name).casefold(): kind for name, kind in (rules.columns or {}).items()}
    if rules.feature_encoding is not None:
        declared |= dict(
            zip(map(str.casefold, rules.feature_encoding.columns), rules.feature_encoding.kinds, strict=True)
        )
    columns: dict[str, pa.ChunkedArray] = {}
    for table, keys in zip(tables, own, strict=True):
        if not table.header:
            raise InputError(
                f"{table.origin} needs a header, so that its columns can be told from those of the other"
                " tables"
            )
        rows = pc.index_in(names, keys)
        for at in table.value_columns:
            name, cells = table.header[at], table.texts(at)
            if (
                declared.get(name.casefold(), kind_of(table, at)) == "number"
            ):  # each file has its own decimal mark
                cells = pa.chunked_array(
                    [from_numpy(table.numbers([at], np.float64, lambda row: BAD_NUMBER)[:, 0].copy())]
                )
            cells = cells.take(rows)
            if name in columns and pc.any(pc.and_(cells.is_valid(), columns[name].is_valid())).as_py():
                raise InputError(
                    f"{table.origin} and another table both have the column {name!r} for the same nodes;"
                    " rename one"
                )
            if name in columns and columns[name].type != cells.type:
                name = f"{table.header[table.node_column]}.{name}"
            columns[name] = pc.coalesce(columns[name], cells) if name in columns else cells
    notes = [f"{table.origin}: {'; '.join(table.notes)}" for table in tables if table.notes]
    origin = " and ".join(dict.fromkeys(table.origin for table in tables))
    return Table(origin, ["node", *columns], [pa.chunked_array([names]), *columns.values()], notes=notes)
