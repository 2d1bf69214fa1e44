"""Numbers the names in the two end columns of an edge table, in order of first appearance."""

import numpy as np
import pyarrow as pa

from graphzoom.data import MOST_NODES
from graphzoom.data.tables.arrow import from_numpy
from graphzoom.errors import InputError
from graphzoom.io.edges import hashing
from graphzoom.runtime import even_blocks, run

_STEP = 1 << 16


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
