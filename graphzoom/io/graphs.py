"""Reads a graph and its features from files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice
from graphzoom.io.features import read_features
from graphzoom.io.formats import find_reader
from graphzoom.io.nodes.features import add_features, encoded_as, with_rules_applied
from graphzoom.io.options import Column, Options, Rules
from graphzoom.io.source import STANDARD_INPUT, as_source, rereadable
from graphzoom.io.storage.opening import open_graph
from graphzoom.runtime import FilePath, current

if TYPE_CHECKING:
    from graphzoom.data import Labels
    from graphzoom.data.tables.encoding import FeatureEncoding


def read_graph(
    path: FilePath,
    features: Any = None,
    *,
    sep: str | None = None,
    header: bool | None = None,
    source: Column = None,
    target: Column = None,
    weight: Column = None,
    relation: Column = None,
    bipartite: bool | None = None,
    encoding: str = "utf-8",
    format: str | None = None,
    columns: Mapping[str | int, str] | None = None,
    feature_encoding: "FeatureEncoding | None" = None,
    labels: "Labels | None" = None,
) -> Graph:
    """Read a graph from a file, a folder of `store_graph`, or standard input for "-". See `Graph.notes`.

    Parameters
    ----------
    features : a file that holds a node table or a matrix, or anything that `as_graph` takes as features
    sep : one character, "tab" or "space"; found from the first lines by default
    header : whether the first row names the columns; found from its content by default
    source, target, weight, relation : a column's name, or its number from 1. False ignores the last two.
    bipartite : whether the two columns hold different kinds of node
    encoding : of the text files
    format : a name in `graphzoom.io.formats.FORMATS`, such as "gml"; follows the suffix by default
    columns, feature_encoding, labels : how a node table becomes features, as in `as_graph`
    """
    options = Options(encoding, sep, header, source, target, weight, relation, bipartite)
    return read_ordered(path, features, options, format, Rules(columns, feature_encoding, labels))[0]


def read_ordered(
    path: FilePath, features: Any, options: Options, format: str | None, rules: Rules
) -> tuple[Graph, bool]:
    """`read_graph`, and whether the nodes are in an order that the user did not choose."""
    check_choice("header", options.header, (None, True, False))
    check_choice("bipartite", options.bipartite, (None, True, False))
    if isinstance(features, str) and path == features == "-":
        raise InputError("the graph and the features cannot both come from standard input")
    path = as_source(path)
    if isinstance(features, str | os.PathLike) and features != "-":
        find_reader(as_source(features), "features")  # a mistake here is found before the edges are read
    if path is not STANDARD_INPUT and Path(path).is_dir():
        graph, from_edges = _open_stored(path, options, format)
        graph = graph if features is not None else with_rules_applied(graph, rules)
    else:
        reader = find_reader(path, "graph", format)
        graph = (
            reader.graph(path, options) if hasattr(reader, "graph") else _read_edges(reader, path, options)
        )
        from_edges = not (hasattr(reader, "has_row_order") and reader.has_row_order(path))
    if isinstance(features, str | os.PathLike):
        graph = read_features(graph, as_source(features), options.encoding, from_edges, rules)
    elif features is not None:
        graph = add_features(graph, features, from_edges, rules)
    return encoded_as(graph, rules), from_edges


def _read_edges(reader: Any, path: FilePath, options: Options) -> Graph:
    """Read an edge table, in pieces that suit the memory budget if its format allows that."""
    from graphzoom.io.columns.edge_columns import without_index  # they load pyarrow
    from graphzoom.io.edges.listing import edge_graph, frame_graph

    if not getattr(reader, "IS_TEXT", False):
        options.allow("source", "target", "weight", "relation", "bipartite")
    if not hasattr(reader, "tables"):
        return frame_graph(reader.table(path, "edges", options, None), options)
    size = min(max(current().budget // 128, 1 << 12), 1 << 25)
    with rereadable(path) as file:
        return edge_graph(
            lambda: ((without_index(table), share) for table, share in reader.tables(file, options, size)),
            options,
        )


def _open_stored(path: FilePath, options: Options, format: str | None) -> tuple[Graph, bool]:
    def settled(name: str) -> InputError:
        return InputError(f"{path} is a folder, so {name} (--{name}) was settled when it was stored")

    for name, value in (options._asdict() | {"format": format}).items():
        if value is not None and name not in ("encoding", "bipartite"):
            raise settled(name)
    graph, from_edges = open_graph(path)
    if options.bipartite is not None and options.bipartite == (graph.node_types is None):
        raise settled("bipartite")
    return graph, from_edges
