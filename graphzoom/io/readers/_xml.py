"""What the readers of GraphML and GEXF have in common.

networkx's readers are not used: they refuse mixed directions and undeclared attributes, and lose defaults.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any
from xml.etree import ElementTree

import numpy as np

from graphzoom.errors import InputError
from graphzoom.io.memory.networks import Network, numbered
from graphzoom.io.source import read_bytes
from graphzoom.runtime import FilePath

_KINDS: dict[str, Callable[[str], Any]] = dict.fromkeys(("int", "integer", "long"), int) | dict.fromkeys(
    ("float", "double"), float
)
_KINDS["boolean"] = lambda text: text.strip().lower() in ("true", "1")


def read_xml(path: FilePath, root: str) -> ElementTree.Element:
    """Return a file's root element, which must have this name, without namespaces on the tags."""
    element = ElementTree.fromstring(read_bytes(path))
    for each in element.iter():
        each.tag = each.tag.rpartition("}")[2]
    if element.tag != root:
        raise ValueError(f"it starts with <{element.tag}>")
    if len(element.findall("graph")) != 1:
        raise InputError(f"it must hold one graph, but holds {len(element.findall('graph'))}")
    return element


def typed(text: str | None, kind: str | None) -> Any:
    """An attribute's value in its declared type. An empty number is None."""
    return text if kind not in _KINDS else _KINDS[kind](text) if text and text.strip() else None


def xml_network(
    nodes: dict[str, dict[str, Any]],
    ends: list[tuple[str, str]],
    attributes: list[dict[str, Any]],
    directed: list[bool],
) -> Network:
    """Edges may name nodes that were not declared."""
    names, places = numbered([*nodes, *chain.from_iterable(ends)])
    places, edges = (
        places[len(nodes) :],
        [{key: value for key, value in each.items() if value is not None} for each in attributes],
    )
    direction = np.array(directed) if len(set(directed)) > 1 else any(directed)
    return Network(
        names, (places[::2], places[1::2]), edges, direction, [nodes.get(name, {}) for name in names]
    )
