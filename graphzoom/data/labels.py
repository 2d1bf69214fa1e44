"""The classes of named nodes, and the ways in which users state them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphzoom.data.names import Named, as_names, as_objects, check_same_start, integer_ids, respelled
from graphzoom.data.tables.keys import type_named
from graphzoom.errors import InputError, Question

SEVERAL = (set, frozenset, list, tuple)  # a value of these types holds several classes


class Split(NamedTuple):
    """Row numbers of the three parts of a split."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray


class Labels(Named):
    """The classes of named nodes, and any splits that came with them.

    Parameters
    ----------
    nodes : n distinct names
    y : (n,) integers that index `classes`, negative for none; or an (n, classes) indicator matrix
    classes : the name of each class; by default the values of `y`, or its column numbers
    splits : each with row numbers into `nodes`
    notes : remarks on where the labels came from
    by_row : the file had no names, so that row i belongs to the i-th node in order of id

    Attributes
    ----------
    y : (n,) int64 with -1 for none, or (n, classes) bool
    name_columns : for labels from a table, its column of names and any others that could be it, by heading.
        `for_nodes` takes the one that matches. A heading may be a node type, and the names its plain ids.
    """

    def __init__(
        self,
        nodes: Iterable[object],
        y: Any,
        classes: Iterable[object] | None = None,
        splits: Iterable[Split] = (),
        notes: Iterable[str] = (),
        by_row: bool = False,
    ) -> None:
        self.nodes, self.by_row = as_names(nodes), by_row
        self.y = _checked(y.toarray() if sp.issparse(y) else np.asarray(y))
        if len(self.y) != len(self.nodes):
            raise InputError(f"the labels have {len(self.y):,} rows, but there are {len(self.nodes):,} nodes")
        if classes is None and self.multilabel:
            classes = range(self.y.shape[1])
        elif classes is None:
            classes, self.y[self.labelled] = np.unique(self.y[self.labelled], return_inverse=True)
        self.classes = as_names(classes)
        if (self.y.shape[1] if self.multilabel else self.y.max(initial=-1) + 1) > len(self.classes):
            raise InputError(f"the labels have more classes than the {len(self.classes):,} that are named")
        self.splits = tuple(map(self._checked_split, splits))
        self.notes = tuple(notes)
        self.name_columns: dict[str, np.ndarray] = {}

    @property
    def multilabel(self) -> bool:
        """Whether a node may have several classes."""
        return self.y.ndim == 2

    @property
    def labelled(self) -> np.ndarray:
        """(n,) whether each node has a class."""
        return np.asarray(self.y.any(axis=1) if self.multilabel else self.y >= 0)

    def for_nodes(self, nodes: np.ndarray) -> "Labels":
        """These labels under the names that the nodes of a graph or an embedding have."""
        names = self._by_row(nodes) if self.by_row else self._by_name(nodes)
        return self if names is self.nodes else Labels(names, self.y, self.classes, self.splits, self.notes)

    def _by_row(self, nodes: np.ndarray) -> np.ndarray:
        if (ids := integer_ids(nodes)) is None:
            raise InputError(
                f"the labels have no node names, and names such as {str(nodes[0])!r} have no order; give"
                " a node and a class per row"
            )
        first, n = int(ids.min()), len(self)
        if len(ids) == n:
            return np.sort(ids)
        if first in (0, 1) and ids.max() - first + 1 == n:
            return np.arange(first, first + n)
        raise InputError(f"the labels have no node names and {n:,} rows, but there are {len(ids):,} nodes")

    def _by_name(self, nodes: np.ndarray) -> np.ndarray:
        """The column of names that matches the nodes. Ask if several do."""
        columns = {heading: _as_nodes(heading, names, nodes) for heading, names in self.name_columns.items()}
        names = next(iter(columns.values())) if columns else _as_nodes(None, self.nodes, nodes)
        if len(columns) > 1:
            known = set(map(str, nodes.tolist()))
            counts = {heading: len(known.intersection(each.tolist())) for heading, each in columns.items()}
            good = [heading for heading, count in counts.items() if 2 * count > max(counts.values())]
            if len({tuple(columns[heading].tolist()) for heading in good}) > 1:
                readings = [{"label_node_column": heading} for heading in good]
                raise Question(
                    "several columns of the labels match the nodes", {"the one that names them": readings}
                )
            names = columns[good[0]] if good else names
        if columns:
            check_same_start(names, nodes, "the labels")
        return names

    def take(self, rows: np.ndarray) -> "Labels":
        """The labels of these rows, which ascend, with their parts of each split."""
        return Labels(self.nodes[rows], self.y[rows], self.classes, self._splits_of(rows))

    def _splits_of(self, rows: np.ndarray) -> list[Split]:
        return [Split(*(np.flatnonzero(np.isin(rows, part)) for part in split)) for split in self.splits]

    def _checked_split(self, split: Split) -> Split:
        split = Split(*(np.unique(np.asarray(rows, np.int64)) for rows in split))
        rows, counts = np.unique(np.concatenate(split), return_counts=True)
        if len(rows) and not 0 <= rows[0] <= rows[-1] < len(self):
            raise InputError(f"a split has row numbers outside 0 to {len(self) - 1}")
        if (counts > 1).any():
            row = rows[counts.argmax()]
            parts = [name for name, members in split._asdict().items() if row in members]
            raise InputError(
                f"the node {str(self.nodes[row])!r} is in both the {parts[0]} and the {parts[1]} set"
            )
        return split

    def __repr__(self) -> str:
        kind = ", multi-label" if self.multilabel else ""
        return f"Labels({self.labelled.sum():,} labelled nodes, {len(self.classes):,} classes{kind})"


def _as_nodes(heading: str | None, names: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The names with the type and the spelling that the nodes have."""
    if heading and nodes.dtype == object and len(nodes) and ":" in nodes[0]:
        kind = type_named(heading, {name.partition(":")[0] for name in nodes.tolist()})
        if kind is not None:
            names = as_objects([f"{kind}:{str(name).removeprefix(f'{kind}:')}" for name in names.tolist()])
    if spellings := respelled(names.tolist(), nodes):
        names = as_objects([spellings.get(str(name), str(name)) for name in names.tolist()])
    return names


def _checked(y: np.ndarray) -> np.ndarray:
    y = y[:, 0] if y.shape[1:] == (1,) else y
    if y.ndim == 2 and y.dtype.kind in "biuf" and np.isin(y, (0, 1)).all():
        return y.astype(bool)
    if y.ndim == 1 and y.dtype.kind in "biuf" and np.isfinite(y).all() and (y == y.astype(np.int64)).all():
        return np.maximum(y.astype(np.int64), -1)
    raise InputError(
        "labels must be texts or whole numbers in row order with -1 for none, a matrix of zeros and ones, "
        f"or a mapping from node name to class; these have shape {y.shape} and type {y.dtype}"
    )


def from_pairs(
    names: Sequence[object],
    classes: Sequence[object],
    parts: Sequence[int] | None = None,
    notes: Iterable[str] = (),
) -> Labels:
    """Collect rows of a name, a class ("" for none) and a place in `Split` (-1 for none), in any order."""
    nodes, rows = _sorted_codes(names)
    known, codes = _sorted_codes(classes)
    if known[:1] == [""]:
        known, codes = known[1:], codes - 1
    given = codes >= 0
    y = np.full(len(nodes), -1)
    y[rows[given]] = codes[given]
    if (y[rows[given]] != codes[given]).any():
        y = np.zeros((len(nodes), len(known)), bool)
        y[rows[given], codes[given]] = True
    splits = [] if parts is None else [Split(*(rows[np.equal(parts, part)] for part in range(3)))]
    return Labels(nodes, y, known, splits, notes)


def _sorted_codes(values: Sequence[object]) -> tuple[list[str], np.ndarray]:
    texts = list(map(str, values))
    code_of = {text: code for code, text in enumerate(sorted(set(texts)))}
    return list(code_of), np.array([code_of[text] for text in texts], np.int64)


def as_labels(labels: Any, nodes: np.ndarray, any_class: bool = False) -> Labels:
    """Return whatever `evaluate` takes as `Labels`. Arrays are in the order of `nodes`.

    In a mapping, -1 means "none" as it does in arrays, unless `any_class`.
    """
    if isinstance(labels, Labels):
        return labels.for_nodes(nodes)
    if hasattr(labels, "iloc"):
        if labels.ndim == 2 and labels.shape[1] > 1:
            return Labels(labels.index, labels.to_numpy(), labels.columns)
        series = labels if labels.ndim == 1 else labels.iloc[:, 0]
        items = series.astype(object).where(series.notna(), None).items()
    elif isinstance(labels, Mapping) and not sp.issparse(labels):
        items = labels.items()
    elif _is_text_column(labels):
        if len(labels) != len(nodes):
            raise InputError(f"the labels have {len(labels):,} rows, but there are {len(nodes):,} nodes")
        items = zip(nodes.tolist(), labels, strict=True)
    else:
        return Labels(nodes, labels)
    names, classes = [], []
    for name, value in items:
        for one in (value if isinstance(value, SEVERAL) else [value]) or [None]:
            names.append(name)
            classes.append("" if one is None or one != one else one)  # NaN differs from itself
    return from_pairs(names, classes if any_class else ["" if one == -1 else one for one in classes])


def _is_text_column(labels: Any) -> bool:
    """Whether these are class names in row order, as `predict` returns them."""
    may_be = isinstance(labels, np.ndarray) and labels.ndim == 1 and labels.dtype.kind in "OUT"
    return (may_be or isinstance(labels, list)) and any(isinstance(each, str) for each in labels)
