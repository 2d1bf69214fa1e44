"""The numbers that a regressor learns from, and the ways in which users state them."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data.labels import Labels, Split
from graphzoom.errors import InputError, warn

USE_REGRESS = "predict them with graphzoom regress (AutoRegressor)"
_MANY_VALUES = 20


class Numbers(Labels):
    """A number for some named nodes. As labels, they have one class, which says that the number is known.

    Parameters
    ----------
    nodes, splits, notes, by_row : as for `Labels`
    values : (n,) with NaN for unknown
    """

    def __init__(
        self,
        nodes: Iterable[object],
        values: Any,
        splits: Iterable[Split] = (),
        notes: Iterable[str] = (),
        by_row: bool = False,
    ) -> None:
        try:
            values = np.array(values, float)
        except (TypeError, ValueError) as error:
            raise InputError(f"the targets must be numbers, with NaN or None for unknown: {error}") from None
        self.values = values[:, 0] if values.shape[1:] == (1,) else values
        if self.values.ndim != 1:
            raise InputError(f"the targets must be one number per node; these have the shape {values.shape}")
        super().__init__(nodes, -np.isnan(self.values).astype(int), ["known"], splits, notes, by_row)
        if (huge := np.abs(self.values) > 1e100).any():
            node, value = str(self.nodes[huge.argmax()]), self.values[huge.argmax()]
            raise InputError(f"the target of node {node!r} is {value:g}; mark unknown targets with NaN")

    def for_nodes(self, nodes: np.ndarray) -> "Numbers":
        named = super().for_nodes(nodes)
        return self if named is self else Numbers(named.nodes, self.values, self.splits, self.notes)

    def take(self, rows: np.ndarray) -> "Numbers":
        return Numbers(self.nodes[rows], self.values[rows], self._splits_of(rows))

    def __repr__(self) -> str:
        return f"Numbers({self.labelled.sum():,} nodes with a number)"


def as_numbers(targets: Any, nodes: np.ndarray) -> Numbers:
    """Return an array in the order of `nodes`, a mapping, a Series or numeric labels as `Numbers`."""
    if isinstance(targets, Numbers):
        return targets.for_nodes(nodes)
    if isinstance(targets, Labels) and not targets.multilabel:
        labels = targets.for_nodes(nodes)
        return Numbers(labels.nodes, np.array([*labels.classes, None], object)[labels.y], labels.splits)
    if hasattr(targets, "iloc"):
        return Numbers(targets.index, targets.astype(object).where(targets.notna(), None))
    if isinstance(targets, Mapping):
        return Numbers(list(targets), list(targets.values()))
    return Numbers(nodes, targets)


def are_numbers(targets: Any) -> bool:
    """Whether targets can only be meant as numbers: `Numbers`, or many different values with fractions."""
    if isinstance(targets, Labels) or sp.issparse(targets):
        return isinstance(targets, Numbers)
    values = list(targets.values()) if isinstance(targets, Mapping) else targets
    if isinstance(values, list):
        values = [each for each in values if isinstance(each, float | np.floating)]
    values = np.asarray(values)
    if values.dtype.kind != "f" or values.shape[1:] not in ((), (1,)):
        return False
    distinct = np.unique(values[np.isfinite(values)])
    return len(distinct) > _MANY_VALUES and bool((distinct % 1).any())


def warn_of_amounts(classes: Collection[object], headed_as_amounts: bool = False) -> None:
    """Warn of classes that are many numbers. Those that count up from 0 or 1 may well be codes."""
    try:
        values = np.array(list(map(str, classes)), float)
    except ValueError:
        return
    if len(values) <= _MANY_VALUES:
        return
    if (
        headed_as_amounts
        or values.min() not in (0, 1)
        or (values % 1).any()
        or values.max() > 2 * len(values)
    ):
        warn(
            "the labels are many different numbers, and each is taken for a class of its own. "
            f"If they are amounts, such as ages, {USE_REGRESS}"
        )
