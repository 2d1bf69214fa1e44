"""Tables of the lists, arrays and Series that users hold in memory."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from graphzoom.data.tables.table import Table
from graphzoom.errors import InputError


def memory_table(origin: str, header: Sequence[object] | None, columns: Sequence[Any]) -> Table:
    """Return a table of lists, arrays, Series or Arrow columns. Column names 0, 1, … count as none."""
    try:
        arrays = list(map(_memory_column, columns))
    except TypeError:
        raise InputError(f"{origin}: each column must be a sequence of values") from None
    if len(lengths := sorted(set(map(len, arrays)))) > 1:
        raise InputError(f"{origin}: the columns have different lengths, {lengths[0]:,} and {lengths[-1]:,}")
    unnamed = header is None or list(map(str, header)) == list(map(str, range(len(columns))))
    categorical = frozenset(
        at
        for at, array in enumerate(arrays)
        if pa.types.is_dictionary(array.type) or str(getattr(columns[at], "dtype", "")) == "category"
    )
    names = None if unnamed else list(map(str, header or ()))
    return Table(origin, names, list(map(_plain, arrays)), categorical=categorical)


def _memory_column(values: Any) -> pa.ChunkedArray:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        try:
            array = pa.array(values, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError):
            array = None
        if array is None or not _is_plain(array.type):
            # Mixed types, tuples and huge integers are names as they print.
            array = pa.array([_printed(item) for item in values])
        values = array
    elif not _is_plain(values.type):
        return _memory_column(values.to_pylist())
    return values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])


def _printed(item: object) -> str | None:
    if isinstance(item, bytes):
        return item.decode(errors="backslashreplace")
    return (
        None
        if item is None or (not isinstance(item, str) and str(item) in ("nan", "<NA>", "NaT"))
        else str(item)
    )


def _is_plain(kind: pa.DataType) -> bool:
    """Whether values of this type can always be cast to text."""
    if pa.types.is_dictionary(kind):
        return _is_plain(kind.value_type)
    return (
        pa.types.is_primitive(kind)
        or pa.types.is_decimal(kind)
        or str(kind) in ("null", "string", "large_string", "string_view")
    )


def _plain(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return the column without a dictionary, and its text in the one type that files give."""
    if pa.types.is_dictionary(values.type):
        chunks = [_plain(pa.chunked_array([part.dictionary])).take(part.indices) for part in values.chunks]
        return pa.chunked_array(
            [piece for part in chunks for piece in part.chunks], chunks[0].type if chunks else pa.string()
        )
    other_text = pa.types.is_large_string(values.type) or pa.types.is_string_view(values.type)
    return values.cast(pa.string()) if other_text else values
