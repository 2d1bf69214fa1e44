"""Why a head gave a node its class."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from graphzoom.runtime import tabulate

Reason = dict[str, Any]


@dataclass(frozen=True)
class Explanation:
    """A node's most probable class, and what it rests on.

    Each reason has a "weight", and one of the keys "node", "hop" and "input". A node's "support" is its
    weight times its own centred logit of the class, so the supports of all nodes add up to the class's
    logit. An input's support is what that logit loses without it.
    """

    node: Any
    prediction: Any
    confidence: float
    reasons: list[Reason]

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        cells = [[f"{v:.3f}" if isinstance(v, float) else str(v) for v in r.values()] for r in self.reasons]
        table = tabulate([list(self.reasons[0]), *cells]) if cells else ""
        return f"{self.node} is {self.prediction} with confidence {self.confidence:.3f}\n{table}"


def node_reasons(nodes: np.ndarray, weights: np.ndarray, centered: np.ndarray, top: int) -> list[Reason]:
    """The `top` nodes by support, which is their `weights` times their own `centered` logits."""
    support = weights * centered
    best = (
        np.flatnonzero(support >= np.partition(support, -top)[-top])
        if top < len(nodes)
        else np.arange(len(nodes))
    )
    order = best[np.argsort(-support[best], kind="stable")[:top]]
    columns = nodes[order], weights[order], support[order]
    return [
        dict(zip(("node", "weight", "support"), cells, strict=True))
        for cells in zip(*(part.tolist() for part in columns), strict=True)
    ]
