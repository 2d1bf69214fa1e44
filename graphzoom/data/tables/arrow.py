"""Conversions between NumPy and Arrow. pyarrow's own import pandas, which takes longer than most files."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphzoom.data.names import as_objects, pack
from graphzoom.runtime import run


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
    data, offsets = pack(list(map(str, values.tolist())))
    return pa.Array.from_buffers(
        pa.large_string(), len(values), [None, pa.py_buffer(offsets), pa.py_buffer(data)]
    )


def as_text(values: np.ndarray) -> pa.Array:
    """Return names, be they text or integers, in the type that the cells of a file have."""
    return from_numpy(values).cast(pa.string())


_EMPTY = as_text(np.array([""]))[0]


def as_cells(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return any column as text without spaces around it, with "" for missing cells."""
    text = values.cast(pa.string())
    if pa.types.is_decimal(values.type):  # warehouses store whole numbers so, with zeros after the point
        text = pc.replace_substring_regex(text, r"\.0+$|^(0)E-\d+$", r"\1")
    return pc.utf8_trim_whitespace(text).fill_null(_EMPTY)


def to_names(values: pa.Array) -> np.ndarray:
    """Return distinct names, text or int64, in the form that `as_names` gives."""
    return to_numpy(values).copy() if values.type == pa.int64() else as_objects(values.to_pylist())


def to_floats(values: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray | None:
    """Return a column as floats of this kind, or None unless all its cells are plainly written numbers."""
    try:
        values[:16].cast(kind, safe=False)  # a cast takes long over each cell that fails
        return pa.chunked_array(run(lambda part: part.cast(kind, safe=False), values.chunks), kind)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None


def distinct_cells(values: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """Return the distinct values of a column without nulls, as they first appear, and each row's place."""
    cells = values.dictionary_encode().combine_chunks()
    return cells.dictionary, to_numpy(cells.indices)


def first_true(mask: pa.Array | pa.ChunkedArray) -> int:
    """Return the position of the first true value of a mask that has one."""
    return int(to_numpy(mask).argmax())


def count_known(known: pa.Array | None, names: pa.Array | pa.ChunkedArray) -> int:
    """How many of the `known` nodes are among these names. Both are text."""
    return 0 if known is None else int(pc.sum(pc.is_in(known, names.unique()), min_count=0).as_py())
