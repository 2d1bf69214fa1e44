"""Sorts nodes into groups of one colour, by their labels, their clusters or a number."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from graphzoom.data import as_labels
from graphzoom.errors import InputError, warn
from graphzoom.model.embedding import Embedding
from graphzoom.tasks.labelled import labelled_rows
from graphzoom.tasks.plotting.marks import Marks

# Tableau's strong colours and then its light ones, without the greys.
_STRONG = "#1f77b4 #ff7f0e #2ca02c #d62728 #9467bd #8c564b #e377c2 #bcbd22 #17becf"
_LIGHT = "#aec7e8 #ffbb78 #98df8a #ff9896 #c5b0d5 #c49c94 #f7b6d2 #dbdb8d #9edae5"
PALETTE = _STRONG.split() + _LIGHT.split()
# Even steps along viridis, which also reads in grey and with colour blindness.
_SCALE = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
_OTHER, _NONE = "#7f7f7f", "#d0d0d0"
_LONGEST_TITLE = 40


class Coloring(NamedTuple):
    """The group of each node. The colourful groups come first, the largest leading."""

    groups: np.ndarray  # (n,) places in `colors`
    colors: list[str]
    titles: list[str]  # of each colour; empty for a picture without a legend
    texts: np.ndarray  # (n,) what to say of each node
    heading: str = ""  # of the legend

    @property
    def muted(self) -> np.ndarray:
        """Whether each colour is a grey, which is drawn beneath the others."""
        return np.isin(self.colors, (_OTHER, _NONE))


@dataclass(frozen=True, repr=False, eq=False)
class Scatter:
    """The points of a picture, as a figure or a page draws them."""

    nodes: np.ndarray
    positions: np.ndarray  # (n, 2), NaN for a node that is left out
    coloring: Coloring
    title: str
    marks: Marks
    tips: dict[str, np.ndarray] = field(default_factory=dict)  # (n,) text under each heading

    @property
    def drawn(self) -> np.ndarray:
        """The rows that have a position."""
        return np.flatnonzero(~np.isnan(self.positions[:, 0]))


def shown(text: object) -> str:
    """Return text for a legend: short, on one line, and without characters that SVG cannot hold."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(text))
    return text if len(text) <= _LONGEST_TITLE else f"{text[: _LONGEST_TITLE - 1]}…"


def plain(embedding: Embedding) -> Coloring:
    """One colour for all."""
    return Coloring(np.zeros(len(embedding), np.int64), PALETTE[:1], [], np.full(len(embedding), "", object))


def by_labels(embedding: Embedding, labels: Any) -> Coloring:
    """A colour for each of the largest classes. A node with several classes takes that of the largest."""
    labels = as_labels(labels, embedding.nodes)
    rows, used = labelled_rows(embedding, labels)
    if lost := int(labels.labelled.sum()) - len(used):
        warn(f"labelled nodes without a vector, left out: {lost:,}")
    names, y = np.array(list(map(str, labels.classes)), object), labels.y[used]
    classes, texts = np.full(len(embedding), -1), np.full(len(embedding), "", object)
    if labels.multilabel:
        classes[rows] = (y * y.sum(axis=0)).argmax(axis=1)
        texts[rows] = [", ".join(names[row]) for row in y]
    else:
        classes[rows], texts[rows] = y, names[y]

    ranks, largest = _by_size(classes)
    colors, titles = PALETTE[: len(largest)], [shown(name) for name in names[largest[: len(PALETTE)]]]
    if len(largest) > len(PALETTE):
        colors.append(_OTHER)
        titles.append(f"other classes: {len(largest) - len(PALETTE):,}")
    groups = np.where(classes >= 0, np.minimum(ranks, len(PALETTE)), len(colors))
    if len(rows) < len(embedding):
        colors.append(_NONE)
        titles.append("no label")
    return Coloring(groups, colors, titles, texts)


def by_clusters(clusters: np.ndarray) -> Coloring:
    """Colours for (n,) cluster numbers with -1 for none. Small clusters repeat the colours of large ones."""
    names = np.array([*(f"cluster {at}" for at in range(clusters.max() + 1)), ""], object)
    (ranks, largest), sizes = _by_size(clusters), np.bincount(clusters[clusters >= 0])
    colors, titles = PALETTE[: len(largest)], []
    for rank, cluster in enumerate(largest[: len(PALETTE)]):
        sharing = len(largest[rank :: len(PALETTE)]) - 1
        titles.append(
            f"{names[cluster]}: {sizes[cluster]:,} nodes" + (f", and {sharing:,} smaller" if sharing else "")
        )
    groups = np.where(clusters >= 0, ranks % len(PALETTE), len(colors))
    if (clusters < 0).any():
        colors, titles = [*colors, _NONE], [*titles, "no cluster"]
    return Coloring(groups, colors, titles, names[clusters])


def by_values(embedding: Embedding, heading: str, values: np.ndarray) -> Coloring:
    """Colours for (n,) texts, which are classes, or numbers with NaN for none.

    Numbers fall into bands that hold equally many nodes, so that a few huge ones do not flatten the rest.
    """
    if values.dtype == object:
        return by_labels(embedding, dict(zip(embedding.nodes, values, strict=True)))._replace(heading=heading)
    known = np.sort(values[np.isfinite(values)])
    if not len(known):
        raise InputError("color (--color) has no number for any node")
    starts = np.unique(known)
    if len(starts) > len(_SCALE):
        starts = np.unique(known[np.arange(len(_SCALE)) * len(known) // len(_SCALE)])
        starts = np.union1d(starts, known[known > known[0]][:1]) if len(starts) < len(_SCALE) // 2 else starts
    ends = known[np.append(np.searchsorted(known, starts[1:]), len(known)) - 1]
    titles = [
        _number(low) if low == high else f"{_number(low)} to {_number(high)}"
        for low, high in zip(starts, ends, strict=True)
    ]
    colors = [_SCALE[round(at)] for at in np.linspace(0, len(_SCALE) - 1, len(starts))]
    groups = np.where(np.isfinite(values), np.searchsorted(starts, values, "right") - 1, len(colors))
    if len(known) < len(values):
        colors, titles = [*colors, _NONE], [*titles, "no value"]
    texts = np.array([_number(value) if np.isfinite(value) else "" for value in values.tolist()], object)
    return Coloring(groups, colors, titles, texts, heading)


def _number(value: float) -> str:
    return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _by_size(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rank by size of each node's class (arbitrary for -1), and the classes in that order."""
    sizes = np.bincount(classes[classes >= 0])
    order = np.argsort(-sizes, kind="stable")
    return np.argsort(order)[classes], order[: np.count_nonzero(sizes)]
