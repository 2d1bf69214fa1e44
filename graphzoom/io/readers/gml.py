"""GML. Nodes are named by their labels if each has its own, and otherwise by their ids."""

import re

import networkx as nx

from graphzoom.data import Graph
from graphzoom.io.memory.networks import from_networkx
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import parsing, read_utf8
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    text = read_utf8(path, options.encoding).decode()
    with parsing(path, "GML"):
        # Other programs repeat edges without the declaration that networkx wants.
        text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
        network = from_networkx(nx.parse_gml(text, label=None))
        labels = [node.get("label") for node in network.node_attributes]
        if None in labels or len(set(map(str, labels))) < len(labels):
            return network_graph(network, options, "GML; nodes are named by id")
        return network_graph(network._replace(nodes=labels), options, "GML; nodes are named by label")
