"""Finds the columns of a node table that repeat the labels, and so would inflate the score."""

from collections.abc import Mapping

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph, Labels, Numbers, as_labels
from graphzoom.data.tables.arrow import distinct_cells
from graphzoom.data.tables.encoding import BAD_NUMBER
from graphzoom.data.tables.numbers import MISSING
from graphzoom.data.tables.table import Table

_COMPARED_ROWS = 20_000
_ODDS = 1e6  # against a column that repeats the labels by chance
# Goodman and Kruskal's λ: the share of wrong guesses that the other column spares.
_NEAR_COPY, _CLOSE = 0.97, 0.6
_NEARLY_ALL = 0.9
_FEWEST_OTHERS = 5
_RANGES = 20


def repeating_labels(table: Table, kinds: Mapping[int, str], labels: Labels, graph: Graph) -> list[int]:
    """Return the columns that spell the classes in any code, or flag one class. Test labels are not read.

    A column that merely follows the classes closely counts too, if the nodes to be predicted lack it.
    """
    labels = as_labels(labels, graph.nodes)
    usable, places = labels.labelled.copy(), labels.find(table.names(table.node_column).to_pylist())
    if labels.splits:
        usable[labels.splits[0].test] = False
    rows = np.flatnonzero((places >= 0) & usable[places])
    if len(rows) < 2:
        return []
    unlabelled = (places < 0) | ~labels.labelled[places]
    n_others = unlabelled.sum() + _unlabelled_without_row(graph, table, labels)
    rows = rows[np.argsort(places[rows])][:: len(rows) // _COMPARED_ROWS + 1]
    y, classes, found = labels.y[places[rows]], set(map(str, labels.classes.tolist())), []
    for column, kind in kinds.items():
        values, codes, filled = _coded(table, column, kind)
        filled &= codes != _placeholder(codes[unlabelled], codes[rows])
        own = filled[rows]
        spelt = kind != "number" and classes.issuperset(values[np.unique(codes[rows][own])])
        lacking = n_others >= _FEWEST_OTHERS and filled[unlabelled].sum() / n_others < own.mean() / 2
        codes = codes[rows][own]
        if isinstance(labels, Numbers):
            repeats = kind == "number" and _follows(codes, labels.values[places[rows]][own], lacking)
        else:
            if lacking and kind == "number" and len(np.unique(codes)) > max(len(classes), len(codes) / 4):
                codes = np.searchsorted(np.sort(codes), codes) * _RANGES // len(codes)  # a score has ranges
            repeats = _repeats(codes, y[own], 0 if spelt else np.log(_ODDS * len(kinds)), lacking)
        if repeats:
            found.append(column)
    return found


def _coded(table: Table, column: int, kind: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a column's distinct texts, a number for each cell, and whether each is filled.

    A number is its own code, and a text has its place among the distinct ones.
    """
    if kind == "number":
        numbers = table.numbers([column], np.float64, lambda row: BAD_NUMBER)[:, 0]
        return np.empty(0), numbers, ~np.isnan(numbers)
    cells, codes = distinct_cells(table.texts(column))
    texts = np.array(cells.to_pylist(), object)
    return texts, codes, ~np.isin(texts, MISSING)[codes]


def _placeholder(unlabelled: np.ndarray, labelled: np.ndarray) -> float:
    """The code of a value like "unknown" or 0, which nearly all unlabelled and few labelled nodes have."""
    if len(unlabelled) < _FEWEST_OTHERS:
        return np.nan
    middle = np.median(unlabelled)  # a value that most have is their median
    common = np.mean(unlabelled == middle) >= _NEARLY_ALL and np.mean(labelled == middle) <= 1 - _NEARLY_ALL
    return float(middle) if common else np.nan


def _unlabelled_without_row(graph: Graph, table: Table, labels: Labels) -> int:
    """How many nodes of the labelled types have neither a label nor a row in the table."""
    others, known = np.ones(graph.n_nodes + 1, bool), graph.find(labels.nodes[labels.labelled])
    if graph.node_types is not None:
        others[:-1] = np.isin(graph.node_types, graph.node_types[known[known >= 0]])
    others[known] = others[graph.find(table.names(table.node_column).to_pylist())] = False
    return int(others[:-1].sum())


def _follows(cells: np.ndarray, numbers: np.ndarray, lacking: bool) -> bool:
    """Whether the cells are the numbers to predict, in any unit or on any scale that keeps their order."""
    from scipy.stats import spearmanr

    if len(cells) < 3 or not (np.ptp(cells) and np.ptp(numbers)):
        return False
    if np.mean(np.isclose(cells, numbers, 1e-6, 0)[numbers != np.median(numbers)]) >= _NEAR_COPY:
        return True
    return len(cells) >= 12 and abs(spearmanr(cells, numbers).statistic) >= (0.9 if lacking else 0.9999)


def _repeats(codes: np.ndarray, y: np.ndarray, surprise: float, lacking: bool) -> bool:
    """Whether `codes` part the rows as all classes or as one does, and could do so in e^`surprise` ways."""
    from scipy.special import gammaln

    _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
    if len(counts) < 2 or gammaln(len(codes) + 1) - gammaln(counts + 1).sum() <= surprise:
        return False
    if y.ndim == 2:
        return len(counts) == 2 and any(
            _association(codes, each.astype(int))[0] >= _NEAR_COPY for each in y.T
        )
    if len(counts) > max(len(np.unique(y)), len(y) / 4):
        return False  # so many values would fit any classes
    tells_class, follows_class = _association(codes, y)
    if lacking:
        return max(tells_class, follows_class) >= _CLOSE
    if len(counts) == 2:
        return any(min(_association(codes, (y == each).astype(int))) >= _NEAR_COPY for each in np.unique(y))
    return min(tells_class, follows_class) >= _NEAR_COPY


def _association(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """λ of the second codes given the first, and of the first given the second."""
    table, n = sp.csr_array((np.ones(len(first)), (first, second))), len(first)
    shares = []
    for axis in (1, 0):
        blind = table.sum(axis=1 - axis).max()
        shares.append(float((table.max(axis=axis).sum() - blind) / (n - blind)) if blind < n else 0.0)
    return shares[0], shares[1]
