"""Gives a graph its features: by name where they have names, and by row only where that is safe."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.convert import is_frame
from graphzoom.errors import InputError, warn
from graphzoom.graph import Graph, Matrix
from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options, find_reader
from graphzoom.io.source import parsing
from graphzoom.names import Named, as_names
from graphzoom.tables import headings
from graphzoom.tables.columns import given_kinds, kind_of, named_as_answers, repeating_labels
from graphzoom.tables.encoding import KINDS, FeatureEncoding
from graphzoom.tables.frames import node_frame
from graphzoom.tables.table import Table, integer_ids, memory_table

if TYPE_CHECKING:
    from graphzoom.labels import Labels


class Rules(NamedTuple):
    """How a node table becomes features: the arguments of `read_graph` with these names."""

    columns: Mapping[str | int, str] | None = None
    feature_encoding: FeatureEncoding | None = None
    labels: "Labels | None" = None


def read_features(graph: Graph, path: FilePath, encoding: str, from_edges: bool, rules: Rules) -> Graph:
    """Return the graph with the features in a file."""
    reader = find_reader(path, "features")
    if hasattr(reader, "table"):
        # A category such as 007 must stay as it is written.
        plain = not rules.columns and (rules.feature_encoding is None or rules.feature_encoding.numeric)
        return _add_table(
            graph, reader.table(path, "numbers" if plain else "mixed", Options(encoding), graph), rules
        )
    names, matrix = reader.features(path, Options(encoding))
    with parsing(path, "a feature matrix"):
        return (
            _add_rows(graph, matrix, from_edges)
            if names is None
            else _add_named(graph, names, matrix, "the features")
        )


def add_features(graph: Graph, features: Any, from_edges: bool, rules: Rules) -> Graph:
    """Return the graph with features held in memory. `from_edges`: the user did not choose the node order."""
    if isinstance(features, Named) and hasattr(features, "vectors"):
        return _add_named(graph, features.nodes, features.vectors, "the features")
    if is_frame(features):
        return _add_table(graph, replace(node_frame("the feature table", features), known=graph), rules)
    if (isinstance(features, Mapping) and not sp.issparse(features)) or hasattr(features, "iloc"):
        names, rows = as_names(features.keys()), [row for _, row in features.items()]
        for name, row in zip(names, rows, strict=True):
            if np.shape(row) != np.shape(rows[0]):
                raise InputError(f"the features of {str(name)!r} and {str(names[0])!r} differ in length")
        return _add_named(graph, names, np.array(rows), "the features")
    return _add_rows(graph, features, from_edges)


def encoded_as(graph: Graph, rules: Rules) -> Graph:
    """Return the graph with its features in the saved encoding, if there is one. A matrix need only fit."""
    saved, own = rules.feature_encoding, graph.feature_encoding
    if rules.columns and own is None and graph.n_features:
        raise InputError("columns (--column) applies to a node table, and these features are a matrix")
    if saved is None or own == saved or graph.features is None:
        return graph
    if own is not None:
        return _add_table(graph, replace(_own_table(graph, own), notes=["encoded as for the model"]), rules)
    if graph.features.shape[1] != saved.width:
        raise InputError(
            f"the features have {graph.features.shape[1]:,} columns, but the model was fitted on a table "
            f"that gave {saved.width:,}; pass a table with its columns, such as {saved.columns[0]!r}"
        )
    return graph


def reconsidered(graph: Graph, rules: Rules) -> Graph:
    """Return a graph with its node table encoded again, if `columns` or `labels` call for that."""
    own = graph.feature_encoding
    if own is None or rules.feature_encoding is not None or not (rules.columns or rules.labels is not None):
        return graph
    table = _own_table(graph, own)
    if own.named:
        used = own.find(table, table.value_columns)
    else:
        used = table.value_columns if own.numeric else [int(name) - 1 for name in own.columns]
    kinds = dict(zip(used, own.kinds, strict=True))
    guessed = {at: kinds[at] for at, name in zip(used, own.columns, strict=True) if name not in own.chosen}
    answers = [] if rules.labels is None else repeating_labels(table, guessed, rules.labels)
    if not (answers or rules.columns):
        return graph
    # A column whose kind is not given is compared with the labels again, and left out with a warning.
    settled: dict[str | int, str] = {
        at + 1: kinds.get(at, "skip") for at in table.value_columns if at not in answers
    }
    return _add_table(graph, table, rules._replace(columns={**settled, **(rules.columns or {})}))


def _own_table(graph: Graph, own: FeatureEncoding) -> Table:
    """The node table that a graph's features came from."""
    features: Any = graph.features
    header = ["node", *own.columns] if own.named else None
    return replace(
        graph.feature_table or memory_table("the graph", header, [graph.nodes, *features.T]), known=graph
    )


def _add_table(graph: Graph, table: Table, rules: Rules) -> Graph:
    if not len(table):
        raise InputError(f"{table.origin} has no rows")
    table.check_no_total(graph.__contains__)
    names, encoding = table.distinct_names(table.node_column), rules.feature_encoding
    notes = [*table.notes, *[f"names from column {table.title(table.node_column)}"] * bool(table.node_column)]
    if encoding is None:
        encoding, matrix, losses = _fit(table, rules, notes)
    else:
        free = table.value_columns
        if not (table.header and encoding.named) and len(free) > len(encoding.columns):
            free = sorted(set(free) - set(named_as_answers(table, free)))
        columns = encoding.find(table, free)
        matrix, losses = encoding.transform(table, columns)
        if ignored := sorted(set(table.value_columns) - set(columns)):
            notes.append(f"columns ignored: {table.titles(ignored)}")
    graph = _add_named(graph, names, matrix, table.origin, notes, losses)
    graph.feature_encoding = encoding
    if encoding is not None and not encoding.numeric:
        graph.feature_table = replace(table, line=None, known=None)
    return graph


def _fit(table: Table, rules: Rules, notes: list[str]) -> tuple[FeatureEncoding | None, Matrix, list[str]]:
    """Return the encoding, the features and the losses, and add to `notes`. A node list has no encoding."""
    given = given_kinds(table, rules.columns or {}, KINDS)
    if table.node_column in given:
        raise InputError(f"--column (columns=): column {table.title(table.node_column)} names the nodes")
    answers = set(named_as_answers(table, table.value_columns)) - set(given)
    kinds = {at: given.get(at) or kind_of(table, at) for at in table.value_columns if at not in answers}
    if rules.labels is not None:
        guessed = {at: kind for at, kind in kinds.items() if at not in given}
        answers.update(repeating_labels(table, guessed, rules.labels))
    kinds = {at: kind for at, kind in kinds.items() if kind != "skip" and at not in answers}
    losses = []
    if answers:
        keep = "to keep one, give its kind with --column or columns="
        losses.append(f"columns left out as labels ({keep}): {table.titles(sorted(answers))}")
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
        if columns := [at for at in kinds if kinds[at] == kind and at not in unused]:
            notes.append(f"as {kind}: {table.titles(columns)}")
    return encoding if encoding.width else None, matrix, losses + more


def _add_named(
    graph: Graph,
    names: np.ndarray,
    matrix: Any,
    origin: str,
    notes: Sequence[str] = (),
    losses: Sequence[str] = (),
) -> Graph:
    """Join rows to nodes by name. `notes` are for the record; `losses` are also warned of."""
    if matrix.shape[:1] != names.shape:
        raise InputError(f"{origin}: {len(names):,} names do not fit a matrix of shape {matrix.shape}")
    rows = graph.find(names.tolist())
    if not (rows >= 0).any():
        example = f"has names such as {str(names[0])!r}" if len(names) else "is empty"
        raise InputError(
            f"no name in {origin} matches a node: it {example}, and the graph has {str(graph.nodes[0])!r}"
        )
    # Nodes that only the table knows follow in order of name, so that the order of its rows is irrelevant.
    new = np.flatnonzero(rows < 0)
    new = new[np.argsort(names[new].astype(str))]
    rows[new] = graph.n_nodes + np.arange(len(new))
    n = graph.n_nodes + len(new)
    if sp.issparse(matrix):
        entries = sp.coo_array(matrix)
        placed = sp.coo_array((entries.data, (rows[entries.row], entries.col)), shape=(n, matrix.shape[1]))
    else:
        placed = np.zeros((n, *matrix.shape[1:]), matrix.dtype)
        placed[rows] = matrix
    listed_only = matrix.shape[1:] == (0,)
    if n > len(rows) and not listed_only:
        example = str(graph.nodes[np.setdiff1d(np.arange(n), rows)[0]])
        losses = [*losses, f"nodes without features: {n - len(rows):,}, such as {example!r}"]
    for loss in losses:
        warn(f"{origin}: {loss}")
    notes = [
        "a list of nodes, without features" if listed_only else "features joined by name",
        *notes,
        *losses,
    ]
    if len(new):
        notes.append(f"nodes without edges added: {len(new):,}, such as {str(names[new[0]])!r}")
        graph = _with_isolated(graph, names[new].tolist())
    return _noted(graph.with_features(None if listed_only else placed), "; ".join(notes))


def _add_rows(graph: Graph, matrix: Any, from_edges: bool) -> Graph:
    """Join a matrix without names. Its author cannot have meant the order in which integer ids turned up."""
    ids = integer_ids(graph.nodes) if from_edges else None
    if ids is None:
        graph = graph.with_features(matrix)
        return (
            _noted(graph, "feature rows follow the nodes' order of first appearance") if from_edges else graph
        )
    try:
        matrix = sp.csr_array(matrix) if sp.issparse(matrix) else np.atleast_1d(matrix)
    except ValueError as error:
        raise InputError(f"the features must be a matrix of numbers: {error}") from None
    n = matrix.shape[0]
    if ids.min() == 0 and ids.max() == n - 1:
        note = "row i of the features belongs to node i"
        if len(unused := np.setdiff1d(np.arange(n), ids)):
            graph = _with_isolated(graph, unused.tolist())
            note += f"; nodes with features but no edges: {len(unused):,}"
        return _noted(graph.with_features(matrix[np.r_[ids, unused]]), note)
    if n == len(ids) and (np.diff(ids) < 0).any():
        raise InputError(
            f"the feature rows have no names, and the node ids ({ids.min()} to {ids.max()}) are not the row "
            f"numbers 0 to {n - 1}; give the features as a table with the id in its first column"
        )
    return _noted(graph.with_features(matrix), "feature rows follow the nodes in order of id")


def _with_isolated(graph: Graph, names: list[Any]) -> Graph:
    def grown(matrix: sp.csr_array) -> sp.csr_array:
        indptr = np.pad(matrix.indptr, (0, len(names)), "edge")
        return sp.csr_array((matrix.data, matrix.indices, indptr), shape=(len(indptr) - 1,) * 2)

    # The edges are shared and not copied, since they may be on disk.
    other = Graph.unchecked(grown(graph.adjacency), as_names([*graph.nodes.tolist(), *names]), graph.notes)
    other.relations = {name: grown(matrix) for name, matrix in (graph.relations or {}).items()} or None
    if graph.node_types is not None:
        other.node_types = np.append(graph.node_types, ["unknown"] * len(names))
    return other


def _noted(copy: Graph, note: str) -> Graph:
    copy.notes += (note,)
    return copy
