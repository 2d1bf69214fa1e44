"""The known links that led to a suggestion."""

from collections import defaultdict
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from classifiers.recommender.candidates import Walks
from classifiers.recommender.index import Index
from classifiers.recommender.sources import TABLES
from graphzoom.runtime import tabulate
from graphzoom.tasks.recommendation import outgoing

_KNOWN = ("links", "out", "in", "heavy", "recent")  # the tables whose entries are links of the graph
_ALIKE = {"alike": "have similar links", "features": "have similar features"}


@dataclass(frozen=True)
class LinkExplanation:
    """Some suggestions for a node, and the known links behind each.

    A reason has the keys "match" and "score" for the suggestion, "source" and "target" for a known link,
    "because", and "share": the link's part in all the paths from the node to the match. A suggestion that no
    link leads to has one reason, with None for the link.
    """

    node: Any
    reasons: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """The fields, ready for JSON."""
        return asdict(self)

    def __str__(self) -> str:
        if not self.reasons:
            return f"There is nothing to suggest to {self.node}"
        rows = [("match", "score", "known link", "share", "because")]
        for each in self.reasons:
            link = (
                ("", "")
                if each["source"] is None
                else (f"{each['source']} – {each['target']}", f"{each['share']:.0%}")
            )
            rows.append((str(each["match"]), f"{each['score']:.3f}", *link, each["because"]))
        return f"Suggestions for {self.node}\n{tabulate(rows)}"


def link_reasons(
    index: Index, walks: Walks, u: int, v: int, shares: np.ndarray, top: int
) -> list[dict[str, Any]]:
    """The `top` links on the paths from u to v. `shares` (walks, sums) are v's sums over their largest.

    A walk's part in the score that made v a candidate is divided among its paths. The strongest of u's own
    links comes first.
    """
    names, known = index.graph.nodes, outgoing(index.graph)
    found: dict[tuple[int, int], dict[str, float]] = defaultdict(lambda: defaultdict(float))
    otherwise = (
        "it is similar to other good candidates" if walks.weights[-1] @ shares[-1] else "it is popular"
    )
    for (first, second), weights in zip(walks.steps, walks.weights * shares, strict=False):
        left, right = TABLES[first], TABLES[second]
        if not weights.any():
            continue
        if left not in _KNOWN and right not in _KNOWN:
            otherwise = (
                "it has similar features" if right == "features" else "it is popular among close nodes"
            )
            continue
        middles, sums = _paths(index, first, second, u, v)
        for w, part in zip(
            middles.tolist(), (weights @ (sums / sums.sum(axis=1, keepdims=True))).tolist(), strict=True
        ):
            if right in _ALIKE:
                link, because = (u, w), f"{names[w]} and {names[v]} {_ALIKE[right]}"
            elif left in _ALIKE:
                link, because = (w, v), f"{names[u]} and {names[w]} {_ALIKE[left]}"
            elif left == "self":
                link, because = (v, u), "it would return the link"
            else:
                link, because = (u, w), f"{names[w]} is also linked with {names[v]}"
            found[link if known[link] else link[::-1]][because] += part
    if not found:
        return [{"source": None, "target": None, "share": None, "because": otherwise}]
    totals = {link: sum(parts.values()) for link, parts in found.items()}
    links = sorted(totals, key=lambda link: -totals[link])
    own = [link for link in links if u in link][:1]  # "because you bought …" says more than a stranger's link
    return [
        dict(zip(("source", "target"), names[list(link)].tolist(), strict=True))
        | {
            "share": totals[link] / sum(totals.values()),
            "because": max(found[link], key=found[link].__getitem__),
        }
        for link in list(dict.fromkeys(own + links))[:top]
    ]


def _paths(index: Index, first: int, second: int, u: int, v: int) -> tuple[np.ndarray, np.ndarray]:
    """The middle nodes of the paths from u to v through two tables, and each one's (sums, paths) terms."""
    right, middles, products = index.tables[second], [], []
    for w, value in zip(*index.tables[first].row(u), strict=True):
        nodes, values = right.row(w)
        for onward in values[nodes == v]:
            middles.append(w)
            products.append(float(value) * float(onward))
    x = np.array(products)
    return np.array(middles), np.array([x, x * x, np.ones_like(x), x / right.totals[middles]])
