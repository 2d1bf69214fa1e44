"""Why a head gave a node its class or its number."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphzoom.runtime import tabulate

Reason = dict[str, Any]


class Grounds(NamedTuple):
    """The three lists of an `Explanation`."""

    reasons: list[Reason]
    columns: list[Reason]
    edges: list[Reason]


@dataclass(frozen=True)
class Explanation:
    """A node's prediction, and what it rests on.

    A "support" is what the logit of the class, or the predicted number, loses without something.

    Attributes
    ----------
    confidence : the probability of the class, or the interval around the number
    reasons : each has a "weight", and one of the keys "node", "hop" and "input". A node's support is its
        weight times its own centred logit of the class, so the supports of all nodes add up to the logit.
    columns : from the default head, the named columns whose replacement by a typical value changes most
    edges : from the default head, the node's edges whose removal changes most
    """

    node: Any
    prediction: Any
    confidence: float | tuple[float, float]
    reasons: list[Reason]
    columns: list[Reason] = field(default_factory=list)
    edges: list[Reason] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        if isinstance(self.confidence, tuple):
            title = "{} is about {:,.4g} (likely {:,.4g} to {:,.4g})".format(
                self.node, self.prediction, *self.confidence
            )
        else:
            title = f"{self.node} is {self.prediction} with confidence {self.confidence:.3f}"
        tables = [
            tabulate([list(part[0]), *([_cell(value) for value in reason.values()] for reason in part)])
            for part in (self.columns, self.edges, self.reasons)
            if part
        ]
        return title + "\n" + "\n\n".join(tables)


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3f}"
    return "" if value is None else str(value)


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
