"""Pajek. Nodes are named by their labels if each has its own, and otherwise by their numbers."""

import re

import numpy as np

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.memory.networks import Network
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph
from graphzoom.io.source import check_declared, parsing, read_lines
from graphzoom.runtime import FilePath

_VERTICES = re.compile(r"\*vertices\s+(\d{1,18})(\s+\d+)?", re.IGNORECASE)
_VERTEX = re.compile(r'(\d{1,18})(?:\s+(?:"([^"]*)"|(\S+)).*)?')
_EDGE = re.compile(
    r"(\d{1,18})\s+(\d{1,18})(\s+[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)?(\s+[a-z]+\s.*)?"
)
_LIST = re.compile(r"\d{1,18}(\s+\d{1,18})*")
_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist")


def graph(path: FilePath, options: Options) -> Graph:
    """networkx's parser is not used: it merges equal labels, and skips what it does not know."""
    lines = read_lines(path, options.encoding)
    with parsing(path, "a Pajek file"):
        section, names = "", list[str]()
        edges: list[tuple[int, int, str | None, bool]] = []
        for number, line in enumerate(lines, 1):
            if not line or line.lower().startswith(("%", "*network")):
                continue
            if not section and (match := _VERTICES.fullmatch(line)):
                check_declared(int(match[1]), sum(map(len, lines)))
                section, names = "*vertices", list(map(str, range(1, int(match[1]) + 1)))
            elif section and line[0] == "*" and line.split()[0].lower() in _SECTIONS:
                section = line.split()[0].lower()
            elif (
                section == "*vertices"
                and (match := _VERTEX.fullmatch(line))
                and 0 < int(match[1]) <= len(names)
            ):
                names[int(match[1]) - 1] = match[2] or match[3] or match[1]
            elif section in _SECTIONS and (listed := _edges(line, section, len(names))) is not None:
                edges += listed
            else:
                raise InputError(
                    f"line {number}, {line[:40]!r}, is no vertex or edge of a network that has *Vertices, "
                    "and then *Edges, *Arcs, *Edgeslist or *Arcslist"
                )
        if directed := any(one_way for *_, one_way in edges):
            edges += [(v, u, weight, True) for u, v, weight, one_way in edges if not one_way and u != v]
        ends = tuple(np.array([edge[end] for edge in edges], np.int32) - 1 for end in (0, 1))
        weights = [{"weight": weight} if weight else {} for _, _, weight, _ in edges]
        if len(set(names)) < len(names):
            network = Network(range(1, len(names) + 1), ends, weights, directed)
            return network_graph(network, options, "Pajek; nodes are named by number")
        return network_graph(Network(names, ends, weights, directed), options, "Pajek")


def _edges(line: str, section: str, n: int) -> list[tuple[int, int, str | None, bool]] | None:
    """The ends and weight of each edge on a line, and whether it is an arc. None if the line is not valid."""
    if section.endswith("list") and _LIST.fullmatch(line):
        ends, weight = list(map(int, line.split())), None
    elif not section.endswith("list") and (match := _EDGE.fullmatch(line)):
        ends, weight = [int(match[1]), int(match[2])], match[3] and match[3].strip()
    else:
        return None
    if not 0 < min(ends) <= max(ends) <= n:
        return None
    return [(ends[0], end, weight, section.startswith("*arcs")) for end in ends[1:]]
