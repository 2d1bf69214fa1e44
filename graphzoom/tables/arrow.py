"""Conversions between NumPy and Arrow. pyarrow's own import pandas, which takes longer than most files."""

import numpy as np
import pyarrow as pa


def to_numpy(values: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Return numbers or truth values, none of them null, as an array that may be read-only."""
    if pa.types.is_boolean(values.type):
        return to_numpy(values.cast(pa.uint8())).view(bool)
    return np.from_dlpack(values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values)


def from_numpy(values: np.ndarray) -> pa.Array:
    """Return a one-dimensional array as numbers if it holds numbers, and otherwise as text."""
    if values.dtype.kind in "iuf":
        data = pa.py_buffer(np.ascontiguousarray(values))
        return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])
    texts = [str(value).encode() for value in values.tolist()]
    offsets = np.cumsum([0, *map(len, texts)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def first_true(mask: pa.Array | pa.ChunkedArray) -> int:
    """Return the position of the first true value of a mask that has one."""
    return int(to_numpy(mask).argmax())
