"""Gives names dense numbers without a dictionary of strings, which would be several times slower.

Each name becomes a 64-bit key: its value if it is a whole number, else a hash. Keys are made side by side,
and looked up without touching the text again. Two names with one key are all but unheard of, but would merge
two nodes. So every cell is also hashed with another salt, and these checks must add up to what they would if
each cell held the name that its number stands for.
"""

import numpy as np
import pyarrow as pa

from graphzoom.jit import inline, kernel, scramble
from graphzoom.linalg.lanes import prefetch
from graphzoom.parallel import even_blocks, run_kernel
from graphzoom.tables.arrow import to_numpy


def fill_keys(names: pa.Array, keys: np.ndarray, salt: int) -> tuple[bool, int]:
    """Return whether all the names, text or int64, are whole numbers, and the total of their checks."""
    if names.type == pa.int64():
        keys[:] = to_numpy(names)
        return True, 0  # the keys are exact, and need no check
    offsets = np.frombuffer(names.buffers()[1], np.int32, len(names) + 1, 4 * names.offset)
    text = np.frombuffer(names.buffers()[2] or b"", np.uint8)
    offsets.flags.writeable = text.flags.writeable = False  # one type of argument means one compilation
    return _make_keys(offsets, text, keys, salt)


def checks_of(names: pa.Array, salt: int) -> np.ndarray:
    """Return what `fill_keys` adds to its total for each name: the key under the next salt."""
    checks = np.empty(len(names), np.int64)
    fill_keys(names, checks, salt + 1)
    return checks.view(np.uint64)


@kernel
def _make_keys(offsets: np.ndarray, text: np.ndarray, keys: np.ndarray, salt: int) -> tuple[bool, np.uint64]:
    integers, total, eight = True, np.uint64(0), np.uint64(8)
    first, second = scramble(np.uint64(salt + 1)), scramble(np.uint64(salt + 2))
    for row in range(len(keys)):
        start, stop = np.uint64(offsets[row]), np.uint64(offsets[row + 1])
        key, size = np.uint64(0), stop - start
        # "007" and "+7" would not print back the same, so they are text.
        plain = size == 1 or (0 < size <= 18 and text[start] != ord("0"))
        for at in range(start, stop):
            digit = np.uint64(text[at]) - np.uint64(ord("0"))
            if digit > 9:
                plain = False
                break
            key = np.uint64(10) * key + digit
        check = key
        if not plain:
            integers, key, check = False, first * (size + eight), second * (size + eight)
            while start < stop:
                word = np.uint64(0)
                if size >= eight:  # the last word overlaps the one before, so that each is a single load
                    for step in range(8):
                        word |= np.uint64(text[min(start, stop - eight) + np.uint64(step)]) << np.uint64(
                            8 * step
                        )
                else:
                    for at in range(start, stop):
                        word = word << eight | np.uint64(text[at])
                key, check, start = scramble(key ^ word), scramble(check ^ word), start + eight
        keys[row] = np.int64(key)
        total += check
    return integers, total


def empty_table() -> np.ndarray:
    """A hash table with linear probing. Each slot holds a key and its number from 1, or 0 if it is free."""
    return np.zeros((1 << 10, 2), np.int64)


def compress(keys: np.ndarray, table: np.ndarray, total: int) -> tuple[np.ndarray, int]:
    """Replace the keys by their numbers in a table of `total` keys, adding new ones. Return both, grown."""
    # Most keys have been seen in an earlier round, and those can be looked up side by side.
    for block in even_blocks(len(keys), 1 << 17):
        part = keys[block]
        new = np.empty(len(part), bool)
        run_kernel(_look_up, even_blocks(len(part), 1 << 15), part, table, new)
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
