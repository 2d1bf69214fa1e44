"""Gives a graph the features in a file."""

from graphzoom.data import Graph
from graphzoom.io.formats import find_reader
from graphzoom.io.nodes.joining import join_by_name, join_by_place
from graphzoom.io.options import Options, Rules
from graphzoom.io.source import parsing
from graphzoom.runtime import FilePath


def read_features(graph: Graph, path: FilePath, encoding: str, from_edges: bool, rules: Rules) -> Graph:
    """Return the graph with the features in a file. `from_edges`: the user did not choose the node order."""
    reader = find_reader(path, "features")
    if hasattr(reader, "table"):
        # Matrices need no pyarrow.
        from graphzoom.data.tables.arrow import as_text
        from graphzoom.io.nodes.feature_tables import add_table

        # A category such as 007 must stay as it is written.
        plain = not rules.columns and (rules.feature_encoding is None or rules.feature_encoding.numeric)
        table = reader.table(path, "numbers" if plain else "mixed", Options(encoding), as_text(graph.nodes))
        return add_table(graph, table, rules)
    names, matrix = reader.features(path, Options(encoding))
    with parsing(path, "a feature matrix"):
        if names is None:
            return join_by_place(graph, matrix, from_edges, copy=False)
        return join_by_name(graph, names, matrix, rules.all_nodes)
