"""Gives a graph the features in a file."""

from graphzoom.convert.joining import join_by_name, join_by_place
from graphzoom.convert.options import Options, Rules
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import find_reader
from graphzoom.io.source import parsing


def read_features(graph: Graph, path: FilePath, encoding: str, from_edges: bool, rules: Rules) -> Graph:
    """Return the graph with the features in a file. `from_edges`: the user did not choose the node order."""
    reader = find_reader(path, "features")
    if hasattr(reader, "table"):
        # Matrices need no pyarrow.
        from graphzoom.convert.node_tables import add_table
        from graphzoom.tables.arrow import as_text

        # A category such as 007 must stay as it is written.
        plain = not rules.columns and (rules.feature_encoding is None or rules.feature_encoding.numeric)
        table = reader.table(path, "numbers" if plain else "mixed", Options(encoding), as_text(graph.nodes))
        return add_table(graph, table, rules)
    names, matrix = reader.features(path, Options(encoding))
    with parsing(path, "a feature matrix"):
        if names is None:
            return join_by_place(graph, matrix, from_edges, copy=False)
        return join_by_name(graph, names, matrix)
