"""Sorts nodes into groups of one colour, by their labels or by any numbering."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from graphzoom.data import as_labels
from graphzoom.errors import warn
from graphzoom.model.embedding import Embedding
from graphzoom.tasks.labelled import labelled_rows

# Tableau's strong colours and then its light ones, without the greys.
_STRONG = "#1f77b4 #ff7f0e #2ca02c #d62728 #9467bd #8c564b #e377c2 #bcbd22 #17becf"
_LIGHT = "#aec7e8 #ffbb78 #98df8a #ff9896 #c5b0d5 #c49c94 #f7b6d2 #dbdb8d #9edae5"
PALETTE = _STRONG.split() + _LIGHT.split()
_OTHER, _NONE = "#7f7f7f", "#d0d0d0"
_LONGEST_TITLE = 40


class Coloring(NamedTuple):
    """The group of each node. The colourful groups come first, the largest leading."""

    groups: np.ndarray  # (n,) places in `colors`
    colors: list[str]
    titles: list[str]  # of each colour; empty for a picture without a legend
    texts: np.ndarray  # (n,) what to say of each node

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


def by_numbers(clusters: np.ndarray) -> Coloring:
    """Colours, which repeat, for (n,) cluster numbers with -1 for none."""
    names = np.array([*(f"cluster {at}" for at in range(clusters.max() + 1)), ""], object)
    groups = np.where(clusters >= 0, _by_size(clusters)[0] % len(PALETTE), len(PALETTE))
    return Coloring(groups, [*PALETTE, _NONE], [], names[clusters])


def _by_size(classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rank by size of each node's class (arbitrary for -1), and the classes in that order."""
    sizes = np.bincount(classes[classes >= 0])
    order = np.argsort(-sizes, kind="stable")
    return np.argsort(order)[classes], order[: np.count_nonzero(sizes)]
