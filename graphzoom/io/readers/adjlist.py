"""Adjacency lists: a node and its neighbours on each line."""

import re

import networkx as nx

from graphzoom.errors import InputError
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.delimited.layout import check_separator
from graphzoom.io.formats import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import parsing, read_lines


def graph(path: FilePath, options: Options) -> Graph:
    lines = [line for line in read_lines(path, options.encoding) if line and not line.startswith("#")]
    with parsing(path, "an adjacency list"):
        sep = check_separator(options.sep or " ")
        if sep != " ":
            lines = [sep.join(filter(None, map(str.strip, line.split(sep)))) for line in lines]
        # No text holds NUL, so a name may hold a #.
        network = nx.parse_adjlist(filter(None, lines), comments="\0", delimiter=sep.strip(" ") or None)
        if not network.size() or (
            options.sep is None and all(re.search("[,;:]( |$)", line) for line in lines)
        ):
            raise InputError("each line must hold a node and its neighbours; is the separator (--sep) right?")
        return network_graph(network, options._replace(sep=None), "adjacency list")
