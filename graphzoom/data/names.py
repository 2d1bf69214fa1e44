"""Node names: text or integers, where the integer 40 and the text "40" are the same name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import count, pairwise, repeat
from numbers import Integral
from typing import Any

import numpy as np

from graphzoom.errors import InputError
from graphzoom.runtime import cached_property

_INTEGER = re.compile("0|-?[1-9][0-9]{0,18}")
# As a data frame writes 7 beside missing values, R writes 100000, and numpy.savetxt writes any number.
_FLOAT = re.compile(r"-?(\d{1,15}\.0+|\d(\.\d{1,3}|\.\d{18})?e\+(0\d|1[0-4]))")
_MANY_NODES = 10  # from which a pattern in the ids is no accident
_MOST_IN_DICTIONARY = 1_000_000  # integer names; a dictionary answers single look-ups faster


def as_names(values: Iterable[object]) -> np.ndarray:
    """Return a new array of distinct names: int64 if all are integers that fit, else `str` objects."""
    if isinstance(values, range):
        values = np.arange(values.start, values.stop, values.step)
    if isinstance(values, np.ndarray) and values.dtype.kind == "i" and _ascend(_sorted(values)):
        return values.astype(np.int64)
    items = _listed(values)
    kinds = set(map(type, items))
    if type(None) in kinds:
        raise InputError(f"the node name in row {items.index(None)} is missing")
    if (
        all(issubclass(kind, Integral) for kind in kinds)
        and max(map(abs, map(int, items)), default=0) < 2**63
    ):
        names = np.array(items, np.int64)
    else:
        items = items if kinds == {str} else list(map(str, items))
        names = as_objects(items)
    if len(set(items)) < len(items):
        raise InputError(f"the node name {Counter(items).most_common(1)[0][0]!r} is repeated")
    return names


def _listed(values: Iterable[object]) -> list[Any]:
    """Arrays and pandas objects list their items far faster than they iterate over them."""
    return values.tolist() if hasattr(values, "tolist") else list(values)


def as_objects(texts: list[str]) -> np.ndarray:
    """`np.array(texts, object)`, which would first look at each item for a further dimension."""
    return np.fromiter(texts, object, len(texts))


def integer_ids(nodes: np.ndarray) -> np.ndarray | None:
    """Return the names as integers if each of them is one, plainly written."""
    try:
        ids = nodes.astype(np.int64, copy=False)
    except (ValueError, OverflowError):
        return None
    return ids if nodes.dtype.kind in "iu" or list(map(str, ids.tolist())) == nodes.tolist() else None


def are_off_by_one(names: np.ndarray, nodes: np.ndarray) -> bool:
    """Whether one of the two numbers many nodes from 0, and the other as many from 1."""
    if len(names) != len(nodes) or len(nodes) < _MANY_NODES:
        return False
    ids = [integer_ids(each) for each in (names, nodes)]
    spans = {(each.min(), each.max()) for each in ids if each is not None}
    return spans == {(0, len(nodes) - 1), (1, len(nodes))}


def check_same_start(names: np.ndarray, nodes: np.ndarray, what: str) -> None:
    """Refuse names that `are_off_by_one`, since nearly all of them would join the wrong node."""
    if are_off_by_one(names, nodes):
        start = int(names.astype(np.int64).min())
        raise InputError(
            f"the ids in {what} count from {start}, and those of the graph from {1 - start}, so each row "
            "would join the wrong node; number both alike"
        )


def pack(texts: list[str]) -> tuple[bytes, np.ndarray]:
    """Return the texts joined in UTF-8, and the (n + 1,) offsets of their bytes."""
    data, offsets = "".join(texts).encode(errors="surrogatepass"), np.zeros(len(texts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=offsets[1:])
    further = _further_bytes(data)
    return data, offsets + np.searchsorted(further - np.arange(len(further)), offsets, "right")


def unpack(data: bytes, offsets: np.ndarray) -> np.ndarray:
    """Return the texts that `pack` joined, as an array of objects."""
    text, cuts = data.decode(errors="surrogatepass"), offsets - np.searchsorted(_further_bytes(data), offsets)
    return as_objects([text[start:stop] for start, stop in pairwise(cuts.tolist())])


def _further_bytes(data: bytes) -> np.ndarray:
    """The places of the bytes that start no character."""
    return np.flatnonzero(np.frombuffer(data, np.int8) < -64)


def _ascend(values: np.ndarray) -> bool:
    return bool((values[1:] > values[:-1]).all())


def _sorted(values: np.ndarray) -> np.ndarray:
    return values if _ascend(values) else np.sort(values)


def lookalikes(names: list[str]) -> tuple[str, str] | None:
    """Return two of these distinct names that differ only in letter case or in their Unicode form."""
    joined = "\0".join(names)
    if (folded := _folded(joined)) == joined or len(set(folded.split("\0"))) == len(names):
        return None
    seen: dict[str, str] = {}
    for name in names:
        if (first := seen.setdefault(_folded(name), name)) != name:
            return first, name
    return None


def spelling_key(name: str) -> str:
    """What the spellings of one word share. Letter case does tell short codes apart, such as AA and Aa."""
    return _folded(name) if len(name) > 2 else unicodedata.normalize("NFKC", name)


def as_whole_number(name: str) -> str:
    """Return "7" for "7.0", and "100000" for "1e+05". Other names stay as they are."""
    return str(int(float(name))) if _FLOAT.fullmatch(name) and float(name).is_integer() else name


def respelled(names: list[Any], nodes: np.ndarray) -> dict[str, str]:
    """For each name that is no node, the one unnamed node that it spells in another way.

    That is another letter case or Unicode form, or the same whole number: spreadsheets turn 007 into 7.
    """
    if nodes.dtype != object and integer_ids(as_objects(names)) is not None:
        return {}
    given, known = set(map(str, names)), set(map(str, nodes.tolist()))
    groups: dict[str, tuple[list[str], list[str]]] = {}

    def key(name: str) -> str:
        name = as_whole_number(name)
        return name.lstrip("0") if name.isdecimal() else spelling_key(name)

    for name in sorted(given - known):
        groups.setdefault(key(name), ([], []))[0].append(name)
    for node in known - given if groups else ():
        if group := groups.get(key(node)):
            group[1].append(node)
    return {wrong[0]: right[0] for wrong, right in groups.values() if len(wrong) == len(right) == 1}


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class _IntegerRows:
    """Look-up among integer names by bisection. A dictionary of their texts takes 120 bytes for each."""

    def __init__(self, nodes: np.ndarray) -> None:
        self.order = None if _ascend(nodes) else np.argsort(nodes)
        self.sorted = nodes if self.order is None else nodes[self.order]

    def find(self, names: Iterable[object]) -> np.ndarray:
        plain: Any = True
        if isinstance(names, np.ndarray) and names.dtype.kind == "i":
            keys = names
        else:
            values = list(map(_as_integer, names))
            plain = np.array([value is not None for value in values], bool)
            keys = np.array([value or 0 for value in values], np.int64)
        places = np.searchsorted(self.sorted, keys).clip(max=len(self.sorted) - 1)
        rows = places if self.order is None else self.order[places]
        return np.where(plain & (self.sorted[places] == keys), rows, -1)

    def get(self, name: str, default: int) -> int:
        return row if (row := int(self.find([name])[0])) >= 0 else default


def _as_integer(name: object) -> int | None:
    """The 64-bit integer that prints as this name, if there is one."""
    if type(name) is not int:
        if not _INTEGER.fullmatch(text := str(name)):
            return None
        name = int(text)
    return name if -(2**63) <= name < 2**63 else None


class Named:
    """Look-up by name for anything that has a row per node."""

    nodes: np.ndarray

    @cached_property
    def _row_of(self) -> dict[str, int] | _IntegerRows:
        if self.nodes.dtype.kind == "i" and len(self.nodes) > _MOST_IN_DICTIONARY:
            return _IntegerRows(self.nodes)
        return dict(zip(map(str, self.nodes.tolist()), count()))

    def find(self, names: Iterable[object]) -> np.ndarray:
        """Return the row of each name, or -1 where there is no such node."""
        numbers = isinstance(names, np.ndarray) and names.dtype.kind == self.nodes.dtype.kind == "i"
        # Bisection takes less time than making the dictionary.
        row_of = (
            _IntegerRows(self.nodes)
            if numbers and 0 < len(self.nodes) <= _MOST_IN_DICTIONARY
            else self._row_of
        )
        if isinstance(row_of, _IntegerRows):
            return row_of.find(names)
        return np.fromiter(map(row_of.get, map(str, _listed(names)), repeat(-1)), np.int64)

    def index(self, name: object) -> int:
        """Return the row of one name."""
        if (row := self._row_of.get(str(name), -1)) < 0:
            raise KeyError(f"there is no node named {str(name)!r}")
        return row

    def __contains__(self, name: object) -> bool:
        return self._row_of.get(str(name), -1) >= 0

    def __len__(self) -> int:
        return len(self.nodes)
