"""Numbers the names in the two end columns of an edge table, in order of first appearance."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphzoom.data import MOST_NODES
from graphzoom.data.tables.arrow import from_numpy
from graphzoom.errors import InputError
from graphzoom.io.edges import hashing
from graphzoom.runtime import even_blocks, kernel, run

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


class Numberer:
    """Numbers the ends of edges, which come in pieces. Its memory grows with the distinct names alone.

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
        numbers, firsts, self.table = hashing.number_keys(keys.reshape(2, rows), self.table, self.total)
        self.total += len(firsts)
        if self.total > MOST_NODES:
            raise InputError(f"a graph can have {MOST_NODES:,} nodes, and this one has more")
        new = cells.take(from_numpy(firsts))
        self.parts.append(new if kind == pa.int64() else new.cast(pa.large_string()))
        if kind != pa.int64():
            self.checks += hashing.checks_of(new, self.salt).data
        if self.integers:
            return numbers
        checks, flat = np.frombuffer(self.checks, np.uint64), numbers.ravel()
        expected = sum(run(lambda block: int(checks.take(flat[block]).sum()), blocks))
        return None if (expected - sum(total for _, total in filled)) % 2**64 else numbers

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
