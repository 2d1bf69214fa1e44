"""Pajek. Nodes are named by their labels if each has its own, and otherwise by their numbers."""

import re
from itertools import pairwise

import networkx as nx

from graphzoom.errors import InputError
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.formats import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import check_declared, parsing, read_lines

_VERTICES = re.compile(r"\*vertices\s+(\d{1,18})(\s+\d+)?", re.IGNORECASE)
_VERTEX = re.compile(r'(\d{1,18})(?:\s+(?:"([^"]*)"|(\S+)).*)?')
_EDGE = re.compile(r"(\d{1,18})\s+(\d{1,18})(\s+[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)?(\s+[a-z]+\s.*)?")


def graph(path: FilePath, options: Options) -> Graph:
    """networkx would merge equal labels and skip what it does not know, so it gets checked edges alone."""
    lines = read_lines(path, options.encoding)
    with parsing(path, "a Pajek file"):
        section, names, edges = "", dict[int, str](), []
        for number, line in enumerate(lines, 1):
            if not line or line.lower().startswith(("%", "*network")):
                continue
            if not section and (match := _VERTICES.fullmatch(line)):
                check_declared(int(match[1]), sum(map(len, lines)))
                section, names = "*vertices", {at: str(at) for at in range(1, int(match[1]) + 1)}
            elif section and line.split()[0].lower() in ("*edges", "*arcs"):
                section = "*edges"
            elif section == "*vertices" and (match := _VERTEX.fullmatch(line)) and int(match[1]) in names:
                names[int(match[1])] = match[2] or match[3] or match[1]
            elif (
                section == "*edges"
                and (match := _EDGE.fullmatch(line))
                and names.keys() >= {int(match[1]), int(match[2])}
            ):
                edges.append(f"{int(match[1])} {int(match[2])}{match[3] or ''}")
            else:
                raise InputError(
                    f"line {number}, {line[:40]!r}, is no vertex or edge of a network that has *Vertices, "
                    "and then *Edges or *Arcs"
                )
        directed = any(
            re.match(r"(?i)\*arcs.*\n\s*\d", "\n".join(pair)) for pair in pairwise(filter(None, lines))
        )
        vertices = [f"*vertices {len(names)}", *(f"{at} {at}" for at in names)]
        network = nx.parse_pajek([*vertices, "*arcs" if directed else "*edges", *edges])
        if len(set(names.values())) < len(names):
            return network_graph(network, options, "Pajek; nodes are named by number")
        return network_graph(network, options, "Pajek", list(names.values()))
