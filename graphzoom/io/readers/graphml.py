"""GraphML. Nodes are named by their ids."""

import io
import re

import networkx as nx

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.memory.networks import from_networkx
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import parsing, read_bytes
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    data = read_bytes(path)
    with parsing(path, "GraphML"):
        parsed = nx.read_graphml(io.BytesIO(data), force_multigraph=True)
        network, defaults = from_networkx(parsed), parsed.graph["edge_default"]
        edges = [defaults | edge for edge in network.edge_attributes]
        # networkx reads the first graph of a file, and skips nested ones.
        if (listed := len(re.findall(rb"<edge\s", re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", data)))) > len(edges):
            raise InputError(
                f"only {len(edges):,} of its {listed:,} edges are distinct and in its first graph"
            )
        return network_graph(network._replace(edge_attributes=edges), options, "GraphML")
