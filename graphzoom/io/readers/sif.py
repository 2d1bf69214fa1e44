"""Cytoscape's simple interaction format: a node, a kind of edge, and its neighbors on each line."""

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.columns.headings import name_ends
from graphzoom.io.memory.networks import Network, numbered
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import parsing, read_lines
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    lines = read_lines(path, options.encoding)
    with parsing(path, "SIF"):
        options.allow()
        sep = "\t" if any("\t" in line for line in lines) else None  # with tabs, names may hold spaces
        nodes, ends, kinds = [], [], []
        if name_ends(lines[0].split(sep)[:3:2]):  # some exports have a header
            lines[0] = ""
        for number, line in enumerate(lines, 1):
            if len(cells := [cell.strip() for cell in line.split(sep) if cell.strip()]) == 2:
                raise InputError(f"line {number} has a node and a kind of edge, but no other node")
            nodes += cells[:1] + cells[2:]
            ends += [end for other in cells[2:] for end in (cells[0], other)]
            kinds += [{"relation": cells[1]} for _ in cells[2:]]
        names, places = numbered(nodes + ends)
        places = places[len(nodes) :]
        network = Network(names, (places[::2], places[1::2]), kinds, bool(options.directed), parallel=False)
        return network_graph(network, options, "SIF")
