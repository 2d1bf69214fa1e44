"""Numbers the names in the two end columns of an edge table, in order of first appearance.

Each name becomes a 64-bit key: its value if it is a whole number, else a hash. Keys are made side by side and
looked up without touching the text again, which is several times faster than a dictionary of strings.
"""

from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphzoom.errors import InputError
from graphzoom.jit import inline, kernel, scramble
from graphzoom.linalg.lanes import prefetch
from graphzoom.parallel import even_blocks, run, run_kernel
from graphzoom.tables.arrow import from_numpy, to_numpy


class Numbering(NamedTuple):
    names: pa.Array  # text, or int64 if both columns were
    sources: np.ndarray
    targets: np.ndarray
    integers: bool  # whether every name is a plainly written whole number


def number_nodes(sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> Numbering:
    """Number two columns of text or int64, reading each row from left to right."""
    kind = sources.type if sources.type == targets.type else pa.string()
    chunks = [chunk for column in (sources, targets) for chunk in column.cast(kind).chunks if len(chunk)]
    # Two names with one hash are all but unheard of, and another salt parts them.
    return next(filter(None, (_try_numbering(chunks, salt) for salt in count())))


def _try_numbering(chunks: list[pa.Array], salt: int) -> Numbering | None:
    starts = np.cumsum([0, *map(len, chunks)])
    keys = np.empty(starts[-1], np.int64)
    parts = list(zip(chunks, np.split(keys, starts[1:-1]), strict=True))
    integers = all(run(lambda part: _fill_keys(*part, salt), parts))
    size = int(keys.max()) + 1
    if not integers or keys.min() < 0 or size > 4 * len(keys) + (1 << 20):
        size = _compress(keys, np.zeros((1 << 10, 2), np.int64), 0)[1]
    numbers = np.empty(len(keys), np.int32)
    firsts = _renumber(keys.reshape(2, -1), np.full(size, -1, np.int32), numbers.reshape(2, -1))
    # Taking from all chunks at once would first join them in a copy.
    ordered = np.sort(firsts)
    shares = zip(chunks, starts, np.split(ordered, np.searchsorted(ordered, starts[1:-1])), strict=False)
    names = pa.concat_arrays([chunk.take(from_numpy(rows - start)) for chunk, start, rows in shares])
    # Each column's names are in order already, so the sources' and the targets' need only be interleaved.
    is_target = firsts >= len(keys) // 2
    before = np.cumsum(is_target)
    names = names.take(
        from_numpy(
            np.where(is_target, len(firsts) - before[-1] + before - 1, np.arange(len(firsts)) - before)
        )
    )
    parts = list(zip(chunks, np.split(numbers, starts[1:-1]), strict=True))
    if integers or all(run(lambda part: names.take(from_numpy(part[1])).equals(part[0]), parts)):
        return Numbering(names, numbers[: len(keys) // 2], numbers[len(keys) // 2 :], integers)
    return None


class Numberer:
    """`number_nodes` for columns that come in pieces. Its memory grows with the distinct names alone.

    From the second `attempt` on, names are taken as text, and each attempt hashes them with another salt.
    """

    def __init__(self, attempt: int) -> None:
        self.salt, self.integers = attempt, True
        self.kind = pa.string() if attempt else None
        self.table, self.total = np.zeros((1 << 10, 2), np.int64), 0
        self.text, self.offsets = bytearray(), bytearray(8)

    def number(self, sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> np.ndarray | None:
        """Return the numbers (2, rows), or None if the names' type has changed or two share a hash."""
        kind = sources.type if sources.type == targets.type and not self.salt else pa.string()
        self.kind, rows = self.kind or kind, len(sources)
        if kind != self.kind:
            return None
        cells = pa.concat_arrays([*sources.cast(kind).chunks, *targets.cast(kind).chunks])
        keys = np.empty(2 * rows, np.int64)
        self.integers &= _fill_keys(cells, keys, self.salt)
        keys, known = keys.reshape(2, rows).T.ravel(), self.total
        self.table, self.total = _compress(keys, self.table, known)
        if self.total >= 2**31:
            raise InputError(f"a graph can have {2**31 - 1:,} nodes, and this one has more")
        # Numbers are given out in order, so a name is new where it passes all before it.
        firsts = np.searchsorted(np.maximum.accumulate(keys), np.arange(known, self.total))
        new = cells.take(from_numpy(firsts % 2 * rows + firsts // 2)).cast(pa.large_string())
        if len(new):
            cuts = np.frombuffer(new.buffers()[1], np.int64, len(new) + 1)
            self.offsets += (cuts[1:] + len(self.text)).tobytes()
            self.text += memoryview(new.buffers()[2])[: cuts[-1]]
        numbers = keys.reshape(rows, 2).T.astype(np.int32, order="C")
        if self.integers or self._texts().take(from_numpy(numbers.ravel())).equals(cells.cast(new.type)):
            return numbers
        return None

    def names(self) -> pa.Array:
        """All names so far. Call it after the last piece."""
        return self._texts().cast(pa.int64()) if self.kind == pa.int64() else self._texts()

    def _texts(self) -> pa.Array:
        buffers = [None, pa.py_buffer(self.offsets), pa.py_buffer(self.text)]
        return pa.Array.from_buffers(pa.large_string(), self.total, buffers)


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


def _fill_keys(names: pa.Array, keys: np.ndarray, salt: int) -> bool:
    """Return whether all the names are whole numbers."""
    if names.type == pa.int64():
        keys[:] = to_numpy(names)
        return True
    offsets = np.frombuffer(names.buffers()[1], np.int32, len(names) + 1, 4 * names.offset)
    text = np.frombuffer(names.buffers()[2], np.uint8)
    offsets.flags.writeable = text.flags.writeable = False  # one type of argument means one compilation
    if _parse_integers(offsets, text, keys):
        return True
    _hash_others(offsets, text, keys, salt)
    return False


@kernel
def _parse_integers(offsets: np.ndarray, text: np.ndarray, keys: np.ndarray) -> bool:
    """Fill in each name's value, or -1 if that would not print back the same, as for "007" and "+7"."""
    every = True
    for row in range(len(keys)):
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        value, plain = 0, stop - start == 1 or (stop - start <= 18 and text[start] != ord("0"))
        for at in range(start, stop):
            digit = np.int64(text[at]) - ord("0")
            if not 0 <= digit <= 9:
                plain = False
                break
            value = 10 * value + int(digit)
        keys[row] = value if plain else -1
        every &= bool(plain)
    return every


@kernel
def _hash_others(offsets: np.ndarray, text: np.ndarray, keys: np.ndarray, salt: int) -> None:
    for row in range(len(keys)):
        if keys[row] < 0:
            state = np.uint64(salt)
            for start in range(offsets[row], offsets[row + 1], 7):
                word = np.uint64(1)  # the leading bit marks the length
                for at in range(start, min(start + 7, offsets[row + 1])):
                    word = word << np.uint64(8) | np.uint64(text[np.uint64(at)])
                state = scramble(state ^ word)
            keys[row] = np.int64(state)


def _compress(keys: np.ndarray, table: np.ndarray, total: int) -> tuple[np.ndarray, int]:
    """Replace the keys by their numbers in a table of `total` keys, adding new ones. Return both, grown.

    The table is a hash table with linear probing. Each slot holds a key and its number from 1, or 0 if free.
    """
    # Most keys have been seen in an earlier round, and those can be looked up side by side.
    for block in even_blocks(len(keys), 1 << 19):
        part = keys[block]
        new = np.empty(len(part), bool)
        run_kernel(_look_up, even_blocks(len(part), 1 << 16), part, table, new)
        table, total = _insert(part, np.flatnonzero(new), table, total)
    return table, total


@kernel
def _look_up(start: int, stop: int, keys: np.ndarray, table: np.ndarray, new: np.ndarray) -> None:
    for at in range(start, stop):
        prefetch(table, 2 * _home(table, keys[min(at + 24, stop - 1)]))
        number = table[_slot(table, keys[at]), 1]
        new[at] = not number
        if number:
            keys[at] = number - 1


@kernel
def _insert(keys: np.ndarray, places: np.ndarray, table: np.ndarray, total: int) -> tuple[np.ndarray, int]:
    for step, at in enumerate(places):
        if 2 * total > len(table):
            old, table = table, np.zeros((4 * len(table), 2), np.int64)
            for key, number in old:
                if number:
                    slot = _slot(table, key)
                    table[slot, 0], table[slot, 1] = key, number
        prefetch(table, 2 * _home(table, keys[places[min(step + 24, len(places) - 1)]]))
        slot = _slot(table, keys[at])
        if not table[slot, 1]:
            total += 1
            table[slot, 0], table[slot, 1] = keys[at], total
        keys[at] = table[slot, 1] - 1
    return table, total


@inline
def _home(table: np.ndarray, key: int) -> np.int64:
    return np.int64(scramble(np.uint64(key))) & (len(table) - 1)


@inline
def _slot(table: np.ndarray, key: int) -> np.int64:
    slot = _home(table, key)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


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
