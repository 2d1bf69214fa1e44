"""Turns a table with a row per node into a graph's features, and keeps the labels out of them."""

from dataclasses import replace
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data import Features, Graph, as_objects, check_same_start, integer_ids, respelled
from graphzoom.data.tables.arrow import as_text, count_known, from_numpy, to_names, to_numpy
from graphzoom.data.tables.encoding import KINDS, FeatureEncoding
from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError
from graphzoom.io.columns import headings
from graphzoom.io.columns.kinds import given_kinds, kind_of, named_as_labels
from graphzoom.io.columns.leaks import repeating_labels
from graphzoom.io.columns.nodes import check_no_total, with_node_column
from graphzoom.io.memory.arrays import memory_table
from graphzoom.io.nodes.joining import join_by_place, place_rows
from graphzoom.io.nodes.merging import merged, with_graph_names
from graphzoom.io.nodes.vector_cells import with_vectors_spread
from graphzoom.io.options import Options, Rules
from graphzoom.linalg import Matrix, present


def add_tables(graph: Graph, tables: list[Table], options: Options, rules: Rules) -> Graph:
    """Return the graph with the features in these tables."""
    settled = []
    for table in tables:
        if not len(table):
            raise InputError(f"{table.origin} has no rows")
        # With several tables, the option is for those that have such a column.
        has_column = str(options.node_column).casefold() in map(str.casefold, table.header or ())
        table = with_node_column(table, options.node_column if has_column or len(tables) == 1 else None)
        if table.node_column < 0:
            graph, table = _named_by_row(graph, table)
        names = table.names(table.node_column)
        check_no_total(table, is_node=count_known(table.known, names[-1:].cast(pa.string())) > 0)
        table.check_not_rounded(names)
        settled.append(with_vectors_spread(table, rules))
    graph, settled = with_graph_names(graph, settled)
    table = replace(merged(settled, rules), known=as_text(graph.nodes))
    return add_table(graph, table, rules, has_gaps=len(tables) > 1)


def _named_by_row(graph: Graph, table: Table) -> tuple[Graph, Table]:
    """Give a table without names those of the nodes, as a matrix with its rows would get them."""
    try:
        graph = join_by_place(graph, np.zeros((len(table), 1)))
    except InputError as error:
        raise InputError(f"{table.origin} has no column of node names, and {error}") from None
    ids = integer_ids(graph.nodes) if graph.parts.nodes.listed else None
    names = pa.chunked_array([as_text(graph.nodes if ids is None else np.sort(ids))])
    header = table.header and [*table.header, "node"]
    return graph, _node_column_first(
        replace(table, header=header, columns=[*table.columns, names], node_column=len(table.columns))
    )


def add_table(graph: Graph, table: Table, rules: Rules, has_gaps: bool = False) -> Graph:
    """Return the graph with the features in a table, whose `known` names are the graph's.

    A table that `has_gaps` was merged from several, so that its empty cells are no news.
    """
    (rows, unlinked), encoding = _find_nodes(table), rules.feature_encoding
    if len(unlinked) == 1 and len(rows) == graph.n_nodes and rules.all_nodes:
        check_same_start(table.distinct_names(table.node_column), graph.nodes, table.origin)
    if len(unlinked) and (spellings := respelled(table.texts(table.node_column).to_pylist(), graph.nodes)):
        table = _with_spellings(table, spellings)
        rows, unlinked = _find_nodes(table)
    notes = list(table.notes)
    if table.node_column:
        notes.append(f"names from column {table.title(table.node_column)}")
    if encoding is None:
        encoding, matrix, losses = _fit(graph, table, rules, notes)
    else:
        free = table.value_columns
        if not (table.header and encoding.named) and len(free) > len(encoding.columns):
            free = sorted(set(free) - set(named_as_labels(table, free)))
        columns = encoding.find(table, free)
        matrix, losses = encoding.transform(table, columns)
        if ignored := sorted(set(table.value_columns) - set(columns)):
            notes.append(f"columns ignored: {table.titles(ignored)}")
    losses = [loss for loss in losses if not (has_gaps and loss.startswith("empty cells"))]
    kept = (
        None
        if encoding is None or encoding.numeric
        else replace(_node_column_first(table), line=None, known=None)
    )
    return place_rows(
        graph, rows, unlinked, matrix, table.origin, notes, losses, (encoding, kept), rules.all_nodes
    )


def _with_spellings(table: Table, spellings: dict[str, str]) -> Table:
    """The table with the graph's spelling of these names."""
    wrong, right = next(iter(spellings.items()))
    names = [spellings.get(name, name) for name in table.texts(table.node_column).to_pylist()]
    note = f"names joined to the node that they spell: {len(spellings):,}, such as {wrong!a} to {right!a}"
    return replace(table.with_names(as_objects(names)), notes=[*table.notes, note])


def _node_column_first(table: Table) -> Table:
    """The table with the names in a first column called "node", and without row numbers."""
    order = [table.node_column, *table.value_columns]
    header = table.header and ["node", *(table.header[at] for at in order[1:])]
    categorical = frozenset(order.index(at) for at in table.categorical if at in order)
    return replace(
        table,
        header=header,
        columns=[table.columns[at] for at in order],
        categorical=categorical,
        node_column=0,
    )


def _find_nodes(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """Return the node of each row or -1, and the names in the rows of -1. No name may be repeated."""
    names = table.names(table.node_column)
    places = pc.index_in(names.cast(pa.string()), table.known)
    rows = to_numpy(places.fill_null(from_numpy(np.array([-1], np.int32))[0]))
    unlinked = names.filter(pc.is_null(places)).unique()
    if np.count_nonzero(np.bincount(rows[rows >= 0])) + len(unlinked) < len(rows):
        table.distinct_names(table.node_column)  # it names the culprit
    return rows, to_names(unlinked)


def _fit(
    graph: Graph, table: Table, rules: Rules, notes: list[str]
) -> tuple[FeatureEncoding | None, Matrix, list[str]]:
    """Return the encoding, the features and the losses, and add to `notes`. A node list has no encoding."""
    given = given_kinds(table, rules.columns or {}, KINDS)
    if table.node_column in given:
        raise InputError(f"--column (columns=): column {table.title(table.node_column)} names the nodes")
    leaking = set(named_as_labels(table, table.value_columns)) - set(given)
    kinds = {at: given.get(at) or kind_of(table, at) for at in table.value_columns if at not in leaking}
    if rules.labels is not None:
        guessed = {at: kind for at, kind in kinds.items() if at not in given}
        leaking.update(repeating_labels(table, guessed, rules.labels, graph))
    kinds = {at: kind for at, kind in kinds.items() if kind != "skip" and at not in leaking}
    losses = []
    if leaking:
        keep = "to keep one, give its kind with --column or columns="
        losses.append(f"columns left out as labels ({keep}): {table.titles(sorted(leaking))}")
    doubtful = [
        at for at in kinds if at not in given and table.keys and table.keys[at] in headings.LIKE_CLASS
    ]
    if doubtful and rules.labels is None:
        losses.append(
            f"column {table.title(doubtful[0])} is used as a feature. If it is what you will predict, leave "
            "it out with --column NAME=skip (columns=); to keep it without this warning, give its kind"
        )
    if not kinds:
        return None, np.empty((len(table), 0)), losses
    encoding, matrix, more = FeatureEncoding.fit(table, kinds)
    encoding.chosen = [name for at, name in zip(kinds, encoding.columns, strict=True) if at in given]
    worded = [at for at, kind in kinds.items() if kind in ("category", "text")]
    if unused := [at for at, terms in zip(worded, encoding.terms, strict=True) if not terms]:
        losses.append(f"columns left out, since no two rows share a word: {table.titles(unused)}")
    for kind in () if encoding.numeric else KINDS:
        if columns := [at for at in kinds if kinds[at].startswith(kind) and at not in unused]:
            notes.append(f"as {kind}: {table.titles(columns)}")
    return encoding if encoding.width else None, matrix, losses + more


def encoded_again(graph: Graph, own: FeatureEncoding, rules: Rules) -> Graph:
    """Return a graph whose features have the encoding `own` with that of the rules instead."""
    return add_table(graph, replace(_own_table(graph, own), notes=["encoded as for the model"]), rules)


def with_kinds_revised(graph: Graph, own: FeatureEncoding, rules: Rules) -> Graph:
    """Return a graph whose features have the encoding `own`, under the rules' `columns` and `labels`."""
    table = _own_table(graph, own)
    if own.named or len(table.value_columns) == len(own.columns):
        used = own.find(table, table.value_columns)
    else:
        used = [int(name) - 1 for name in own.columns]
    kinds = dict(zip(used, own.kinds, strict=True))
    kinds |= {
        at: "date-dmy" if own.day_first[name] else "date-mdy"
        for at, name in zip(used, own.columns, strict=True)
        if name in own.day_first
    }
    guessed = {at: kinds[at] for at, name in zip(used, own.columns, strict=True) if name not in own.chosen}
    leaking = [] if rules.labels is None else repeating_labels(table, guessed, rules.labels, graph)
    if not (leaking or rules.columns):
        return graph
    # A column whose kind is not given is compared with the labels again, and left out with a warning.
    settled: dict[str | int, str] = {
        at + 1: kinds.get(at, "skip") for at in table.value_columns if at not in leaking
    }
    return add_table(graph, table, rules._replace(columns={**settled, **(rules.columns or {})}))


def _own_table(graph: Graph, own: FeatureEncoding) -> Table:
    """The rows of the node table that a graph's features came from, or else a table that gives the same."""
    features, known = cast(Features, graph.parts.features), as_text(graph.nodes)
    if features.table is None:
        rows = np.flatnonzero(present(features.matrix)) if not own.numeric else slice(None)
        names, columns = graph.nodes[rows], own.decode(features.matrix[rows])
        table = memory_table("the graph", ["node", *own.columns] if own.named else None, [names, *columns])
        return replace(table, known=known)
    table = replace(features.table, known=known)
    if table.keys[:1] != ["node"]:  # as release 0.3 stored it
        table = with_node_column(table)
    own_rows = pc.is_in(table.names(table.node_column).cast(pa.string()), known)
    return replace(table, columns=[column.filter(own_rows) for column in table.columns])
