"""Gives a graph the features in one or several files."""

from collections.abc import Sequence

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.formats import find_reader, holds_table
from graphzoom.io.nodes.joining import join_by_name, join_by_place, known_names
from graphzoom.io.options import Options, Rules
from graphzoom.io.source import parsing
from graphzoom.runtime import FilePath


def read_features(graph: Graph, paths: Sequence[FilePath], options: Options, rules: Rules) -> Graph:
    """Return the graph with the features in a matrix, or in any number of node tables."""
    readers = [find_reader(path, "features") for path in paths]
    matrices = [
        (path, reader)
        for path, reader in zip(paths, readers, strict=True)
        if not holds_table(path, reader, options)
    ]
    if not matrices:
        # Matrices need no pyarrow.
        from graphzoom.data.tables.arrow import as_text
        from graphzoom.io.nodes.feature_tables import add_tables

        # A category such as 007 must stay as it is written.
        plain = (
            len(paths) == 1
            and not rules.columns
            and not options.node_column
            and (rules.feature_encoding is None or rules.feature_encoding.numeric)
        )
        known = as_text(known_names(graph))
        tables = [
            reader.table(path, "numbers" if plain else "mixed", options, known)
            for path, reader in zip(paths, readers, strict=True)
        ]
        return add_tables(graph, tables, options, rules)
    path, reader = matrices[0]
    if len(paths) > 1:
        raise InputError(f"only node tables can be joined, and {path} holds a matrix; give it alone")
    names, matrix = reader.features(path, options)
    with parsing(path, "a feature matrix"):
        return (
            join_by_place(graph, matrix, copy=False)
            if names is None
            else join_by_name(graph, names, matrix, rules.all_nodes)
        )
