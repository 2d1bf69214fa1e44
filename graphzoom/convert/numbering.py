"""Numbers the names in the two end columns of an edge table, in order of first appearance."""

from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.convert import hashing
from graphzoom.errors import InputError
from graphzoom.graph import MOST_NODES
from graphzoom.jit import kernel
from graphzoom.parallel import even_blocks, run
from graphzoom.tables.arrow import distinct_cells, from_numpy

_FEW_ROWS = 50_000  # which Arrow numbers in less time than the kernels take to load
_STEP = 1 << 16


class Numbering(NamedTuple):
    """The distinct names, and for each row the places of its two ends among them."""

    names: pa.Array  # text, or int64 if both columns were
    sources: np.ndarray
    targets: np.ndarray
    integers: bool  # whether every name is a plainly written whole number

    def sides(self) -> np.ndarray:
        """(2, n) whether each name occurs as a source, and as a target."""
        occurs = np.zeros((2, len(self.names)), bool)
        for block in even_blocks(len(self.sources), 1 << 20):
            occurs[0, self.sources[block]] = occurs[1, self.targets[block]] = True
        return occurs


def number_nodes(sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> Numbering:
    """Number two columns of text or int64, reading each row from left to right."""
    kind = sources.type if sources.type == targets.type else pa.string()
    cells = pa.chunked_array([*sources.cast(kind).chunks, *targets.cast(kind).chunks], kind)
    if len(sources) > _FEW_ROWS:
        parts = [chunk[block] for chunk in cells.chunks for block in even_blocks(len(chunk), _STEP)]
        return next(filter(None, (_by_keys(parts, salt) for salt in count())))
    names, codes = distinct_cells(cells.take(from_numpy(np.arange(len(cells)).reshape(2, -1).T.ravel())))
    plain = kind == pa.int64() or pc.all(pc.match_substring_regex(names, r"^(0|[1-9]\d{0,17})$")).as_py()
    return Numbering(names, codes[::2].copy(), codes[1::2].copy(), plain)


def _by_keys(parts: list[pa.Array], salt: int) -> Numbering | None:
    """`parts` are the sources and then the targets. None means that two names share a key under this salt."""
    starts = np.cumsum([0, *map(len, parts)])
    keys = np.empty(starts[-1], np.int64)
    filled = run(
        lambda at: hashing.fill_keys(parts[at], keys[starts[at] : starts[at + 1]], salt), range(len(parts))
    )
    integers, size = all(plain for plain, _ in filled), int(keys.max()) + 1
    if not integers or keys.min() < 0 or size > 4 * len(keys) + (1 << 20):
        size = hashing.compress(keys, hashing.empty_table(), 0)[1]
    numbers = np.empty(len(keys), np.int32)
    names = _take(
        parts, starts, _renumber(keys.reshape(2, -1), np.full(size, -1, np.int32), numbers.reshape(2, -1))
    )
    if integers or _adds_up(hashing.checks_of(names, salt), numbers, sum(total for _, total in filled)):
        return Numbering(names, numbers[: len(keys) // 2], numbers[len(keys) // 2 :], integers)
    return None


def _take(parts: list[pa.Array], starts: np.ndarray, places: np.ndarray) -> pa.Array:
    """The cells at these places. Taking from all parts at once would first join them in a copy."""
    order, ranks = np.argsort(places), np.empty(len(places), np.int64)
    ranks[order], ordered = np.arange(len(places)), places[order]
    shares = zip(parts, starts, np.split(ordered, np.searchsorted(ordered, starts[1:-1])), strict=False)
    cells = pa.concat_arrays([part.take(from_numpy(rows - start)) for part, start, rows in shares])
    return cells.take(from_numpy(ranks))


def _adds_up(checks: np.ndarray, numbers: np.ndarray, total: int) -> bool:
    """Whether the cells with this `total` of checks hold the names that their `numbers` stand for."""
    sums = run(lambda block: int(checks.take(numbers[block]).sum()), even_blocks(len(numbers), _STEP))
    return (sum(sums) - total) % 2**64 == 0


class Numberer:
    """`number_nodes` for columns that come in pieces. Its memory grows with the distinct names alone.

    From the second `attempt` on, names are taken as text, and each attempt hashes them with another salt.
    """

    def __init__(self, attempt: int) -> None:
        self.salt, self.integers = attempt, True
        self.kind = pa.string() if attempt else None
        self.table, self.total = hashing.empty_table(), 0
        self.parts: list[pa.Array] = []
        self.checks = bytearray()

    def number(self, sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> np.ndarray | None:
        """Return the numbers (2, rows), or None if the names' type has changed or two share a hash."""
        kind = sources.type if sources.type == targets.type and not self.salt else pa.string()
        self.kind, rows = self.kind or kind, len(sources)
        if kind != self.kind:
            return None
        cells = pa.concat_arrays([*sources.cast(kind).chunks, *targets.cast(kind).chunks])
        keys, blocks = np.empty(2 * rows, np.int64), even_blocks(2 * rows, _STEP)
        filled = run(lambda block: hashing.fill_keys(cells[block], keys[block], self.salt), blocks)
        self.integers &= all(plain for plain, _ in filled)
        keys, known = np.stack([keys[:rows], keys[rows:]], axis=1).ravel(), self.total
        self.table, self.total = hashing.compress(keys, self.table, known)
        if self.total > MOST_NODES:
            raise InputError(f"a graph can have {MOST_NODES:,} nodes, and this one has more")
        # Numbers are given out in order, so a name is new where it passes all before it.
        firsts = np.searchsorted(np.maximum.accumulate(keys), np.arange(known, self.total))
        new = cells.take(from_numpy(firsts % 2 * rows + firsts // 2))
        self.parts.append(new if kind == pa.int64() else new.cast(pa.large_string()))
        if kind != pa.int64():
            self.checks += hashing.checks_of(new, self.salt).data
        if self.integers or _adds_up(
            np.frombuffer(self.checks, np.uint64), keys, sum(total for _, total in filled)
        ):
            return keys.reshape(rows, 2).T.astype(np.int32, order="C")
        return None

    def names(self) -> pa.Array:
        """All names so far."""
        return pa.concat_arrays(self.parts)


@kernel
def number_sides(sources: np.ndarray, targets: np.ndarray, n: int) -> np.ndarray:
    """Renumber in place, so that the columns share no node. Return each node's 2 · old number + side."""
    number_of, keys, total = np.full(2 * n, -1, np.int32), np.empty(2 * n, np.int64), 0
    for row in range(len(sources)):
        for side, ends in enumerate((sources, targets)):
            key = 2 * np.int64(ends[row]) + side
            if number_of[key] < 0:
                number_of[key], keys[total] = total, key
                total += 1
            ends[row] = number_of[key]
    return keys[:total]


@kernel
def _renumber(keys: np.ndarray, number_of: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Fill `numbers`, and return where in the flat `keys` each first occurs. `number_of` starts as all -1."""
    firsts, total = np.empty(min(len(number_of), keys.size), np.int64), 0
    for row in range(keys.shape[1]):
        for end in range(2):
            key = keys[end, row]
            if number_of[key] < 0:
                number_of[key], firsts[total] = total, end * keys.shape[1] + row
                total += 1
            numbers[end, row] = number_of[key]
    return firsts[:total]
