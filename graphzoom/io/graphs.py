"""Reads a graph and its features from files."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from graphzoom.convert.features import add_features, encoded_as, reconsidered
from graphzoom.convert.options import Column, Options, Rules
from graphzoom.errors import InputError, check_choice
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.disk_graph import DiskGraph
from graphzoom.io.features import read_features
from graphzoom.io.formats import find_reader
from graphzoom.io.source import STANDARD_INPUT, as_source

if TYPE_CHECKING:
    from graphzoom.labels import Labels
    from graphzoom.tables.encoding import FeatureEncoding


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
    return plan_reading(path, features, options, format, Rules(columns, feature_encoding, labels)).whole()[0]


class Reading(NamedTuple):
    """The checked arguments of `read_graph`. A stored graph has no reader."""

    path: FilePath
    features: Any
    options: Options
    rules: Rules
    reader: Any

    def whole(self) -> tuple[Graph, bool]:
        """Return the graph, and whether its nodes are in an order that the user did not choose."""
        path, features, options, rules, reader = self
        if reader is None:
            stored = DiskGraph(path)
            if options.bipartite is not None and options.bipartite == (stored.node_types is None):
                raise _settled(path, "bipartite")
            graph = stored if features is not None else reconsidered(stored, rules)
            return self.with_features(graph, stored.from_edges), stored.from_edges
        if hasattr(reader, "graph"):
            graph = reader.graph(path, options)
        else:
            from graphzoom.convert.edges import list_edges  # it loads pyarrow

            graph = list_edges(reader.table(path, "edges", options, None), options).graph()
        from_edges = not (hasattr(reader, "has_row_order") and reader.has_row_order(path))
        return self.with_features(graph, from_edges), from_edges

    def with_features(self, graph: Graph, from_edges: bool) -> Graph:
        """Return the graph with the features that were asked for, in the encoding that was asked for."""
        if isinstance(self.features, str | os.PathLike):
            graph = read_features(
                graph, as_source(self.features), self.options.encoding, from_edges, self.rules
            )
        elif self.features is not None:
            graph = add_features(graph, self.features, from_edges, self.rules)
        return encoded_as(graph, self.rules)


def _settled(path: FilePath, name: str) -> InputError:
    return InputError(f"{path} is a folder, so {name} (--{name}) was settled when it was stored")


def plan_reading(
    path: FilePath, features: Any, options: Options, format: str | None, rules: Rules
) -> Reading:
    """Refuse what can be refused before anything is read."""
    check_choice("header", options.header, (None, True, False))
    check_choice("bipartite", options.bipartite, (None, True, False))
    if isinstance(features, str) and path == features == "-":
        raise InputError("the graph and the features cannot both come from standard input")
    path = as_source(path)
    if isinstance(features, str | os.PathLike) and features != "-":
        find_reader(as_source(features), "features")
    if path is not STANDARD_INPUT and Path(path).is_dir():
        for name, value in (options._asdict() | {"format": format}).items():
            if value is not None and name not in ("encoding", "bipartite"):
                raise _settled(path, name)
        return Reading(path, features, options, rules, None)
    reader = find_reader(path, "graph", format)
    if not hasattr(reader, "graph"):
        options.allow("source", "target", "weight", "relation", "bipartite")
    return Reading(path, features, options, rules, reader)
