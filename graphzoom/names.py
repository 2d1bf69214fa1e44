"""Node names: text or integers, where the integer 40 and the text "40" are the same name."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from graphzoom.errors import InputError


def as_names(values: Iterable[object]) -> np.ndarray:
    """Return a new array of distinct names: int64 if all are integers that fit, else `str` objects."""
    if isinstance(values, np.ndarray) and values.dtype.kind == "i" and (np.diff(values) > 0).all():
        return values.astype(np.int64)
    items: list[Any] = values.tolist() if isinstance(values, np.ndarray) else list(values)
    kinds = set(map(type, items))
    if type(None) in kinds:
        raise InputError(f"the node name in row {items.index(None)} is missing")
    if all(issubclass(kind, Integral) for kind in kinds) and all(abs(int(item)) < 2**63 for item in items):
        names = np.array(items, np.int64)
    else:
        items = items if kinds == {str} else list(map(str, items))
        names = np.array(items, object)
    if len(set(items)) < len(items):
        raise InputError(f"the node name {Counter(items).most_common(1)[0][0]!r} is repeated")
    return names


def lookalikes(names: Iterable[str]) -> tuple[str, str] | None:
    """Return two of these distinct names that differ only in letter case or in their Unicode form."""
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(unicodedata.normalize("NFKC", name).casefold(), name)) != name:
            return first, name
    return None


class Named:
    """Look-up by name for anything that has a row per node."""

    nodes: np.ndarray

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {str(name): row for row, name in enumerate(self.nodes.tolist())}

    def find(self, names: Iterable[object]) -> np.ndarray:
        """Return the row of each name, or -1 where there is no such node."""
        row_of = self._row_of
        return np.array([row_of.get(str(name), -1) for name in names], np.int64)

    def index(self, name: object) -> int:
        """Return the row of one name."""
        if name not in self:
            raise KeyError(f"there is no node named {str(name)!r}")
        return self._row_of[str(name)]

    def __contains__(self, name: object) -> bool:
        return str(name) in self._row_of

    def __len__(self) -> int:
        return len(self.nodes)
