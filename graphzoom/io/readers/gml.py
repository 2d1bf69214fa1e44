"""GML. Nodes are named by their labels if each has its own, and otherwise by their ids."""

import re
from typing import Any

import networkx as nx

from graphzoom.data import Graph
from graphzoom.io.memory.networks import Network, from_networkx
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph, network_table
from graphzoom.io.source import parsing, read_utf8
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    with parsing(path, "GML"):
        network, naming = _network(path, options)
        return network_graph(network, options, f"GML; nodes are named by {naming}")


def table(path: FilePath, content: str, options: Options, known: Any) -> Any:
    with parsing(path, "GML"):
        return network_table(path, _network(path, options)[0], known)


def _network(path: FilePath, options: Options) -> tuple[Network, str]:
    text = read_utf8(path, options.encoding).decode()
    # Other programs repeat edges without the declaration that networkx wants, and write 2e-05 for its
    # 2.0e-05.
    text = re.sub(r"\bgraph\s*\[", r"\g<0> multigraph 1 ", text, count=1)
    text = re.sub(
        r'"[^"]*"|(?<![\w.])(\d+)(?=[eE][-+]?\d)', lambda found: found[0] + ".0" * bool(found[1]), text
    )
    network = from_networkx(nx.parse_gml(text, label=None))
    labels = [node.get("label") for node in network.node_attributes]
    if None in labels or len(set(map(str, labels))) < len(labels):
        return network, "id"
    attributes = [
        {name: value for name, value in node.items() if name != "label"} for node in network.node_attributes
    ]
    return network._replace(nodes=labels, node_attributes=attributes), "label"
