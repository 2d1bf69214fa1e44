"""Numbers the names in the two end columns of an edge table."""

import numpy as np
import pyarrow as pa

from graphzoom.data import MOST_NODES
from graphzoom.data.tables.arrow import from_numpy
from graphzoom.errors import InputError
from graphzoom.io.edges import hashing
from graphzoom.io.edges.matrix import EdgeArrays
from graphzoom.runtime import even_blocks, run

_STEP = 1 << 17


class Numberer:
    """Numbers the ends of about `expected` edges, which come in pieces.

    Small whole numbers are their own numbers until the end. Other names are hashed, and numbered as they
    first appear. From the second `attempt` on, all names are hashed, each time with another salt, and from
    the third on they are taken as text.
    """

    def __init__(self, attempt: int, expected: float) -> None:
        self.salt, self.integers = attempt, True
        self.kind = pa.string() if attempt > 1 else None
        self.limit = 0 if attempt else min(int(4 * expected) + _STEP, MOST_NODES)
        self.present = np.zeros(0, bool)  # for each small whole number
        self.table, self.total = hashing.empty_table(), 0
        self.parts: list[pa.Array] = []
        self.checks = bytearray()

    def number(self, sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> np.ndarray | None:
        """Return the numbers (2, rows), or None if the kind of names has changed or two share a hash."""
        kind = sources.type if sources.type == targets.type and self.salt < 2 else pa.string()
        self.kind, rows = self.kind or kind, len(sources)
        if kind != self.kind:
            return None
        cells = pa.concat_arrays([*sources.cast(kind).chunks, *targets.cast(kind).chunks])
        keys, blocks = np.empty(2 * rows, np.int64), even_blocks(2 * rows, _STEP)
        filled = run(lambda block: hashing.fill_keys(cells[block], keys[block], self.salt), blocks)
        self.integers &= all(plain for plain, _ in filled)
        # As unsigned numbers, negative ones are huge.
        if self.integers and not self.total and (top := keys.view(np.uint64).max(initial=0)) < self.limit:
            self.present = np.pad(self.present, (0, max(int(top) + 1 - len(self.present), 0)))
            run(lambda block: self.present.put(keys[block], True), blocks)
            return keys.astype(np.int32).reshape(2, rows)
        if len(self.present):
            return None
        numbers = self._hashed(cells, keys)
        if self.integers:
            return numbers
        checks, flat = np.frombuffer(self.checks, np.uint64), numbers.ravel()
        expected = sum(run(lambda block: hashing.total_of(checks, flat[block]), blocks))
        return None if (expected - sum(total for _, total in filled)) % 2**64 else numbers

    def _hashed(self, cells: pa.Array, keys: np.ndarray) -> np.ndarray:
        numbers, firsts, self.table = hashing.number_keys(keys.reshape(2, -1), self.table, self.total)
        self.total += len(firsts)
        if self.total > MOST_NODES:
            raise InputError(f"a graph can have {MOST_NODES:,} nodes, and this one has more")
        new = cells.take(from_numpy(firsts))
        self.parts.append(new if self.kind == pa.int64() else new.cast(pa.large_string()))
        if self.kind != pa.int64():
            self.checks += hashing.checks_of(new, self.salt).data
        return numbers

    def finish(self, edges: EdgeArrays) -> pa.Array:
        """Return the names, and close any gaps in the numbers of all the edges, in place."""
        if self.total:
            return pa.concat_arrays(self.parts)
        if not self.present.all():
            edges.renumber([np.cumsum(self.present, dtype=np.int32) - np.int32(1)] * 2)
        ids = from_numpy(np.flatnonzero(self.present))
        return ids if self.kind == pa.int64() else ids.cast(pa.large_string())
