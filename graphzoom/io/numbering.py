"""Numbers the names in the two end columns of an edge table, in order of first appearance."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphzoom.io.arrow import from_numpy, to_numpy
from graphzoom.jit import kernel
from graphzoom.parallel import run


class Numbering(NamedTuple):
    names: pa.Array  # text, or int64 if both columns were
    sources: np.ndarray
    targets: np.ndarray
    integers: bool  # whether every name is a plainly written whole number


def number_nodes(sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> Numbering:
    """Number two columns of text or int64, reading each row from left to right."""
    kind = sources.type if sources.type == targets.type else pa.string()
    chunks = [chunk for column in (sources, targets) for chunk in column.cast(kind).chunks if len(chunk)]
    # Most ids are small whole numbers. Indexing a table with them is several times faster than hashing text.
    integers = run(_as_integers, chunks)
    whole = all(part is not None for part in integers)
    values = pa.chunked_array(integers if whole else chunks)
    keys, distinct = (to_numpy(values) if whole else None), None
    if keys is None or keys.min() < 0 or keys.max() > 8 * len(keys) + (1 << 20):
        encoded = values.dictionary_encode().combine_chunks()
        keys, distinct = to_numpy(encoded.indices).astype(np.int64), encoded.dictionary
    keys.flags.writeable = False  # one type of argument means one compilation
    numbers = np.empty((2, len(sources)), np.int32)
    seen = from_numpy(_renumber(keys.reshape(2, -1), np.full(keys.max() + 1, -1, np.int32), numbers))
    names = seen if distinct is None else distinct.take(seen)
    return Numbering(names.cast(kind), numbers[0], numbers[1], whole)


def _as_integers(names: pa.Array) -> pa.Array | None:
    """Return the names as int64 if they would print back the same, which "007" and "+7" would not."""
    if names.type == pa.int64():
        return names
    offsets = np.frombuffer(names.buffers()[1], np.int32, len(names) + 1, 4 * names.offset)
    initials = np.frombuffer(names.buffers()[2], np.uint8).take(offsets[:-1])
    if initials.min() < ord("0") or initials.max() > ord("9"):
        return None
    zeros = np.flatnonzero(initials == ord("0"))
    if (offsets[zeros + 1] - offsets[zeros] > 1).any():
        return None
    try:
        return names.cast(pa.int64())
    except pa.ArrowInvalid:
        return None


@kernel
def _renumber(keys: np.ndarray, number_of: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Fill `numbers`, and return the key of each number. `number_of` holds -1 for every key."""
    seen, count = np.empty(min(len(number_of), keys.size), np.int64), 0
    for row in range(keys.shape[1]):
        for end in range(2):
            key = keys[end, row]
            if number_of[key] < 0:
                number_of[key], seen[count] = count, key
                count += 1
            numbers[end, row] = number_of[key]
    return seen[:count]
