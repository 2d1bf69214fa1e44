"""GEXF. Nodes are named by their ids."""

from collections.abc import Sequence
from typing import Any

from graphzoom.data import Graph
from graphzoom.io.memory.networks import Network
from graphzoom.io.options import Options
from graphzoom.io.readers._shared import network_graph, network_table
from graphzoom.io.readers._xml import read_xml, typed, xml_network
from graphzoom.io.source import parsing
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    with parsing(path, "GEXF"):
        return network_graph(_network(path, options), options, "GEXF")


def table(path: FilePath, content: str, options: Options, known: Any) -> Any:
    with parsing(path, "GEXF"):
        return network_table(path, _network(path, options), known)


def _network(path: FilePath, options: Options) -> Network:
    graph: Any = read_xml(path, "gexf").find("graph")
    declared = {
        kind: {
            each.attrib["id"]: each
            for group in graph.findall("attributes")
            if group.get("class") == kind
            for each in group.findall("attribute")
        }
        for kind in ("node", "edge")
    }

    def attributes(element: Any, own: Sequence[str]) -> dict[str, Any]:
        keys = declared[element.tag]
        texts = {
            name: key.findtext("default") for name, key in keys.items() if key.find("default") is not None
        }
        texts |= {
            each.get("for", each.get("id")): each.get("value")
            for each in element.findall("attvalues/attvalue")
        }
        found = {name: element.get(name) for name in own if name in element.attrib}
        for name, text in texts.items():
            key = keys.get(name, {})
            found[key.get("title", name)] = typed(text, key.get("type"))
        return found

    edges, usual = list(graph.iter("edge")), graph.get("defaultedgetype")
    return xml_network(
        {node.attrib["id"]: attributes(node, ["label"]) for node in graph.iter("node")},
        [(edge.attrib["source"], edge.attrib["target"]) for edge in edges],
        [
            attributes(edge, ["weight", "label"])
            | ({"relation": edge.get("kind")} if edge.get("kind") else {})
            for edge in edges
        ],
        [edge.get("type", usual) == "directed" for edge in edges],
    )
