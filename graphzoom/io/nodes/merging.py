"""Turns the node tables of a graph into one, which has the graph's own names."""

from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import Graph, Nodes, as_objects, integer_ids, plain_ids, typed_names
from graphzoom.data.tables.arrow import as_text, count_known, from_numpy, to_numpy
from graphzoom.data.tables.encoding import BAD_NUMBER
from graphzoom.data.tables.keys import type_named
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns.kinds import kind_of
from graphzoom.io.nodes.joining import with_isolated
from graphzoom.io.options import Rules


def with_graph_names(graph: Graph, tables: list[Table]) -> tuple[Graph, list[Table]]:
    """Join each table to the node type that it describes. Its nodes without edges get that type."""
    if graph.node_types is None:
        return graph, tables
    types = graph.node_types
    ids = plain_ids(graph.nodes, types) if graph.parts.nodes.prefixed else graph.nodes
    ids = as_objects(list(map(str, ids.tolist())))
    typed: dict[int, tuple[str, list[str]]] = {}  # the type and the plain ids of each table that has a type
    for at, table in enumerate(tables):
        if (kind := _type_of(table, graph, ids[: graph.n_nodes])) is None:
            continue
        own = [
            str(name).removeprefix(f"{kind}:") for name in table.distinct_names(table.node_column).tolist()
        ]
        typed[at], new = (kind, own), sorted(set(own) - set(ids[types == kind].tolist()))
        if len(new) == len(table) and not (types[graph.n_nodes :] == kind).any():
            raise InputError(
                f"no name in {table.origin} matches a node of the type {kind!r}: it has {new[0]!r}, and"
                f" the graph {ids[types == kind][0]!r}"
            )
        if new:
            ids, types = np.append(ids, as_objects(new)), np.append(types, [kind] * len(new))
    prefixed = graph.parts.nodes.prefixed or typed_names(ids, types) is not ids
    if not prefixed:
        return _with_nodes(graph, ids, types), tables
    names = _prefixed(types.tolist(), ids.tolist())
    if not graph.parts.nodes.prefixed:
        n = graph.n_nodes
        graph = graph.replace(nodes=Nodes(names[:n], types[:n], listed=graph.parts.nodes.listed))
    for at, (kind, own) in typed.items():
        tables[at] = tables[at].with_names(_prefixed([kind] * len(own), own))
    return _with_nodes(graph, names, types), tables


def _type_of(table: Table, graph: Graph, ids: np.ndarray) -> str | None:
    """The type that the table's key heading names, or else its file or its ids. None if it has several."""
    types = cast(np.ndarray, graph.node_types)
    if table.header and (kind := type_named(table.header[table.node_column], types)):
        return kind
    names = table.texts(table.node_column)
    if graph.parts.nodes.prefixed and count_known(as_text(graph.nodes), names):
        return None
    met = np.unique(types[to_numpy(pc.is_in(as_text(ids), names.unique()))]).tolist()
    if len(met) == 1:
        return met[0]
    if not (met and graph.parts.nodes.prefixed):
        return None
    if kind := type_named(Path(table.origin).name.partition(".")[0], met):
        return kind
    raise InputError(
        f"{table.origin}: its ids fit several types of node; head their column with its type, "
        + " or ".join(map(repr, met))
    )


def _prefixed(types: list[str], ids: list[str]) -> np.ndarray:
    return as_objects([f"{kind}:{name}" for kind, name in zip(types, ids, strict=True)])


def _with_nodes(graph: Graph, names: np.ndarray, types: np.ndarray) -> Graph:
    """Return the graph with all these nodes, of which it has the first ones."""
    added, types = names[graph.n_nodes :], types[graph.n_nodes :]
    if not len(added):
        return graph
    note = f"nodes without edges added: {len(added):,}, such as {added[0]!r}"
    if graph.nodes.dtype != object and (ids := integer_ids(added)) is not None:
        added = ids
    graph = with_isolated(graph, added, types)[0]
    return graph.replace(notes=(*graph.notes, note))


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
            if declared.get(name.casefold(), kind_of(table, at)) == "number":
                numbers = table.numbers([at], np.float64, lambda row: BAD_NUMBER)  # by its own decimal mark
                cells = pa.chunked_array([from_numpy(numbers[:, 0].copy())])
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
