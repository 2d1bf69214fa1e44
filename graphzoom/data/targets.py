"""The labels that a head may learn from, joined to a graph's rows."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data.graph import Graph
from graphzoom.data.labels import SEVERAL, Labels, as_labels
from graphzoom.data.numbers import USE_REGRESS, Numbers, are_numbers, as_numbers, warn_of_amounts
from graphzoom.errors import InputError, warn

Form = Literal["single", "sets", "matrix", "number"]


class Targets(NamedTuple):
    """m labelled nodes in row order, and the c classes that they have."""

    rows: np.ndarray  # (m,) rows of the graph
    y: np.ndarray  # (m, c) float32 indicators, or (m, 1) float64 numbers
    validates: np.ndarray  # (m,) whether a node is for validation only
    classes: np.ndarray  # (c,) as the user gave them, sorted
    form: Form  # how labels were given, and so how they are predicted

    def moved(self, places: np.ndarray) -> "Targets":
        """These targets for the same graph with row u moved to `places[u]`."""
        order = np.argsort(places[self.rows])
        return self._replace(rows=places[self.rows[order]], y=self.y[order], validates=self.validates[order])


def as_targets(graph: Graph, y: Any, validation: Any = None, whole: bool = False) -> Targets:
    """Check and join training and validation labels. The test part of a split is not read, unless `whole`."""
    if are_numbers(y) or isinstance(validation, Numbers):
        raise InputError(f"these targets are numbers, and not classes; {USE_REGRESS}")
    labels = as_labels(y, graph.nodes, any_class=True)
    others = None if validation is None else as_labels(validation, graph.nodes, any_class=True)
    training, judging = _parts(graph, labels, others, whole)
    (rows, names), (held_rows, held_names) = (
        _pairs(*training, y),
        _pairs(*judging, y if validation is None else validation),
    )
    known, places = np.unique(np.r_[rows, held_rows], return_inverse=True)
    form = _form(y, several=len(known) < len(places))
    classes = (
        labels.classes if form == "matrix" else _sorted({str(c): c for c in held_names + names}.values())
    )
    if form == "single":
        if names.count(-1) > len(names) / 2 and len(classes) > 2:
            warn("most labels are -1, which in a mapping is a class; mark unlabelled nodes with None")
        _check_classes(set(map(str, names)), len(rows))
    column_of = {str(name): column for column, name in enumerate(classes.tolist())}
    if unknown := set(map(str, held_names)) - set(column_of):
        raise InputError(f"the validation labels have the class {min(unknown)!r}, which y has no column for")
    indicators = np.zeros((len(known), len(classes)), np.float32)
    indicators[places, [column_of[str(name)] for name in names + held_names]] = 1
    return Targets(known, indicators, np.isin(known, held_rows), classes, form)


def as_number_targets(graph: Graph, y: Any, validation: Any = None) -> Targets:
    """`as_targets` for a number per node."""
    others = None if validation is None else as_numbers(validation, graph.nodes)
    parts = _parts(graph, as_numbers(y, graph.nodes), others)
    rows = np.concatenate([part.rows for part in parts])
    values = np.concatenate([part.labels.values[part.chosen] for part in parts])
    validates, order = np.arange(len(rows)) >= len(parts[0].rows), np.argsort(rows)
    if not np.ptp(values[~validates]):
        raise InputError(f"all training targets are {values[0]:g}; a regressor needs numbers that differ")
    return Targets(rows[order], values[order, None], validates[order], np.empty(0), "number")


class _Part(NamedTuple):
    """The `chosen` rows of some labels, and their `rows` in the graph."""

    labels: Any
    chosen: np.ndarray
    rows: np.ndarray


def _parts(graph: Graph, labels: Labels, others: Labels | None, whole: bool = False) -> tuple[_Part, _Part]:
    """The training labels, and the validation labels. Those are the `others`, or else a part of a split."""
    train, held = _usable(labels, whole)
    training = _found(graph, labels, train)
    judging = (
        _found(graph, labels, held)
        if others is None
        else _found(graph, others, np.flatnonzero(others.labelled))
    )
    if not len(training.rows):
        raise InputError("no training node has a label")
    if len(both := np.intersect1d(training.rows, judging.rows)):
        raise InputError(
            f"the node {str(graph.nodes[both[0]])!r} is in both the training and the validation labels"
        )
    return training, judging


def _usable(labels: Labels, whole: bool) -> tuple[np.ndarray, np.ndarray]:
    """The training and validation rows of the labels, by their first split if they have one."""
    labelled = np.flatnonzero(labels.labelled)
    if whole or not labels.splits:
        return labelled, labelled[:0]
    train, held, test = labels.splits[0]
    train = train if len(train) else np.setdiff1d(labelled, np.r_[held, test])
    return np.intersect1d(train, labelled), np.intersect1d(held, labelled)


def _found(graph: Graph, labels: Labels, chosen: np.ndarray) -> _Part:
    """Those of the `chosen` nodes that the graph has."""
    rows = chosen if np.array_equal(labels.nodes, graph.nodes) else graph.find(labels.nodes[chosen].tolist())
    if (lost := rows < 0).any():
        example = str(labels.nodes[chosen[lost.argmax()]])
        if lost.all():
            raise InputError(
                f"no labelled node is in the graph: the labels name {example!r}, "
                f"and the graph has names such as {str(graph.nodes[0])!r}"
            )
        warn(f"labelled nodes that are not in the graph are left out: {lost.sum():,}, such as {example!r}")
    return _Part(labels, chosen[~lost], rows[~lost])


def _pairs(labels: Labels, chosen: np.ndarray, rows: np.ndarray, given: Any) -> tuple[np.ndarray, list[Any]]:
    """A row of the graph and a class, for each label of the `chosen` nodes."""
    y = labels.y[chosen]
    places, codes = np.nonzero(y) if labels.multilabel else (np.arange(len(y)), y)
    originals = {str(one): one for value in _values(given) for one in _members(value)}
    classes = [originals.get(str(name), name) for name in labels.classes.tolist()]
    return rows[places], [classes[code] for code in codes.tolist()]


def _values(given: Any) -> Any:
    """The values of a mapping or Series, whose types `Labels` does not keep."""
    if hasattr(given, "iloc"):
        return given.to_numpy(object).ravel() if given.shape[1:] in ((), (1,)) else ()
    return given.values() if isinstance(given, Mapping) and not sp.issparse(given) else ()


def _members(value: Any) -> Any:
    return value if isinstance(value, SEVERAL) else [value]


def _form(given: Any, several: bool) -> Form:
    if not isinstance(given, Labels) and not len(_values(given)):
        return "matrix" if np.shape(given)[1:] not in ((), (1,)) else "single"
    return "sets" if several or any(isinstance(value, SEVERAL) for value in _values(given)) else "single"


def _sorted(classes: Any) -> np.ndarray:
    """An array in the classes' own order and type, or by their text if they are of mixed types."""
    values = [value.item() if isinstance(value, np.generic) else value for value in classes]
    kinds = set(map(type, values))
    if len(kinds) == 1 and kinds <= {int, float, bool}:
        return np.sort(np.array(values))
    return np.array(sorted(values, key=str), object)


def _check_classes(classes: set[str], count: int) -> None:
    if len(classes) < 2:
        raise InputError(
            f"all training labels are {min(classes)!r}; a classifier needs two classes or more "
            "(in an array, -1 means unlabelled)"
        )
    if len(classes) > max(count / 2, 1000):
        raise InputError(
            f"{count:,} nodes have {len(classes):,} different classes; are these labels classes? "
            f"If they are amounts, {USE_REGRESS}"
        )
    warn_of_amounts(classes)
