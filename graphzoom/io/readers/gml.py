"""GML. Nodes are named by their labels if each has its own, and otherwise by their ids."""

import re

import networkx as nx

from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import parsing, read_utf8


def graph(path: FilePath, options: Options) -> Graph:
    text = read_utf8(path, options.encoding).decode()
    with parsing(path, "GML"):
        # Other programs repeat edges without the declaration that networkx wants.
        network = nx.parse_gml(re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1), label=None)
        labels = [label for _, label in network.nodes(data="label")]
        if None in labels or len(set(map(str, labels))) < len(labels):
            return network_graph(network, options, "GML; nodes are named by id")
        return network_graph(network, options, "GML; nodes are named by label", labels)
