"""Checks the tags in a MATLAB file of version 5 to 7. SciPy trusts them, and a wrong one ends the process.

After a header, a file is a row of elements: a type, a length and the content. An array's content is again
such a row: its flags, its shape, its name, and then numbers or further arrays.
"""

import math
import struct
import zlib
from collections.abc import Iterator

from graphzoom.io.source import check_declared

_HEADER = 128
_ARRAY, _COMPRESSED = 14, 15
_PLAIN = {*range(1, 8), 9, 12, 13, 16, 17, 18}  # the types of numbers and characters
_SPARSE, _OPAQUE, _COMPLEX = 5, 17, 1 << 11
_OF_NUMBERS = range(4, 16)  # the classes of arrays that hold no others


def checked(data: bytes) -> bytes:
    """Return the file with its variables decompressed, so that this is done only once."""
    order, parts = "<" if data[126:128] == b"IM" else ">", [data[:_HEADER]]
    for variable in _elements(memoryview(data)[_HEADER:], order, 1):
        kind, content = variable
        if kind == _COMPRESSED:
            kind, content = next(_elements(memoryview(zlib.decompressobj().decompress(content)), order, 1))
        _check_array(content, order)
        parts += [struct.pack(f"{order}II", kind, len(content)), content]  # type: ignore[list-item]
    return b"".join(parts)


def _elements(data: memoryview, order: str, padding: int = 8) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, at)
        if kind >> 16:  # up to four bytes share the room of their tag
            yield kind & 0xFFFF, data[at + 4 : at + 8][: kind >> 16]
            size = 0
        elif at + 8 + size > len(data):
            raise ValueError("it ends too early")
        else:
            yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + -size % padding


def _check_array(content: memoryview, order: str) -> None:
    if not content:
        return
    (_, flags), (_, shape), *rest = parts = list(_elements(content, order))
    bits = struct.unpack(f"{order}II", flags)[0]
    kind, sizes = bits & 0xFF, struct.unpack_from(f"{order}{len(shape) // 4}I", shape)
    if kind in _OF_NUMBERS:
        needed = 1 + (3 if kind == _SPARSE else 1) + bool(bits & _COMPLEX)
        if len(rest) < needed or not _PLAIN.issuperset(part for part, _ in parts):
            raise ValueError("an array lacks a part, or has one of an unknown type")
    if kind != _OPAQUE:
        check_declared(max(sizes) if kind == _SPARSE else max(*sizes, math.prod(sizes)), len(content))
    for part, inner in rest:
        if part == _ARRAY:
            _check_array(inner, order)
