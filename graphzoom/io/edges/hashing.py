"""Gives names dense numbers without a dictionary of strings. Arrow's takes six times as long.

Each name becomes a 64-bit key: its value if it is a whole number, else a hash. Keys are made side by side,
and looked up without touching the text again. Two names with one key are all but unheard of, but would merge
two nodes. So every cell is also hashed with another salt, and these checks must add up to what they would if
each cell held the name that its number stands for.
"""

import numpy as np
import pyarrow as pa

from graphzoom.data.tables.arrow import to_numpy
from graphzoom.linalg.lanes import prefetch
from graphzoom.runtime import even_blocks, inline, kernel, run, scramble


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


@kernel
def total_of(checks: np.ndarray, numbers: np.ndarray) -> np.uint64:
    """Return the total that `fill_keys` gives for the names with these numbers."""
    total = np.uint64(0)
    for number in numbers:
        total += checks[np.uint32(number)]
    return total


def empty_table() -> np.ndarray:
    """A hash table with linear probing. Each slot holds a key and its number from 1, or 0 if it is free."""
    return np.zeros((1 << 10, 2), np.int64)


def number_keys(keys: np.ndarray, table: np.ndarray, total: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Number (2, rows) keys, row by row, going on from a table of `total` keys.

    Return the numbers, the flat places at which new keys first occur, and the grown table.
    """
    numbers, firsts = np.empty(keys.shape, np.int32), []
    # Most keys have been seen in an earlier round, and those can be looked up side by side.
    for block in even_blocks(keys.shape[1], max(min(total, 1 << 19), 1 << 16)):
        run(
            lambda side: _look_up(*side),
            [(keys[side, block], table, numbers[side, block]) for side in (0, 1)],
        )
        rows, sides = np.divmod(np.flatnonzero(np.stack(list(numbers[:, block] < 0), axis=1)), 2)
        if (needed := 2 * (total + len(rows))) > len(table):
            table = _grown(table, np.zeros((1 << needed.bit_length(), 2), np.int64))
        places = sides * keys.shape[1] + rows + block.start
        firsts.append(places[: _insert(keys.ravel(), places, table, total, numbers.ravel())])
        total += len(firsts[-1])
    return numbers, np.concatenate(firsts), table


@kernel
def _look_up(keys: np.ndarray, table: np.ndarray, numbers: np.ndarray) -> None:
    for at in range(len(keys)):
        prefetch(table, 2 * _home(table, keys[min(at + 24, len(keys) - 1)]))
        numbers[at] = table[_slot(table, keys[at]), 1] - 1


@kernel
def _insert(keys: np.ndarray, places: np.ndarray, table: np.ndarray, total: int, numbers: np.ndarray) -> int:
    """Number the keys at `places`. Move the places of the new ones to the front, and return their count."""
    added = 0
    for step in range(len(places)):
        prefetch(table, 2 * _home(table, keys[places[min(step + 24, len(places) - 1)]]))
        at = places[step]
        slot = _slot(table, keys[at])
        if not table[slot, 1]:
            places[added], added = at, added + 1
            table[slot, 0], table[slot, 1] = keys[at], total + added
        numbers[at] = table[slot, 1] - 1
    return added


@kernel
def _grown(old: np.ndarray, table: np.ndarray) -> np.ndarray:
    for at in range(len(old)):
        if old[at, 1]:
            slot = _slot(table, old[at, 0])
            table[slot, 0], table[slot, 1] = old[at, 0], old[at, 1]
    return table


@inline
def _home(table: np.ndarray, key: int) -> np.int64:
    return np.int64(scramble(np.uint64(key))) & (len(table) - 1)


@inline
def _slot(table: np.ndarray, key: int) -> np.int64:
    slot = _home(table, key)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot
