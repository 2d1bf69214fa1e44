"""Why a head gave a node its class."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from graphzoom.graph import Graph
from graphzoom.tabulate import tabulate

Reason = dict[str, Any]


@dataclass(frozen=True)
class Explanation:
    """A node's most probable class, and what it rests on.

    Each reason has a "weight", and one of the keys "node", "hop" and "input". A node's "support" is its
    weight times its own lean to the class, so the supports of all nodes add up to the class's logit. An
    input's support is what that logit loses without it.
    """

    node: Any
    prediction: Any
    confidence: float
    reasons: list[Reason]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        cells = [[f"{v:.3f}" if isinstance(v, float) else str(v) for v in r.values()] for r in self.reasons]
        table = tabulate([list(self.reasons[0]), *cells]) if cells else ""
        return f"{self.node} is {self.prediction} with confidence {self.confidence:.3f}\n{table}"


def node_reasons(graph: Graph, weights: np.ndarray, leans: np.ndarray, top: int) -> list[Reason]:
    """The nodes of most support, where a logit is `weights` (n,) times the nodes' own `leans` (n,)."""
    rows = np.flatnonzero(weights)
    support = weights[rows] * leans[rows]
    order = np.argsort(-support, kind="stable")[:top]
    columns = graph.nodes[rows[order]], weights[rows[order]], support[order]
    return [
        dict(zip(("node", "weight", "support"), cells, strict=True))
        for cells in zip(*(part.tolist() for part in columns), strict=True)
    ]
