"""The bytes and text of an input: a file, which may be compressed, or standard input."""

import codecs
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from graphzoom.errors import InputError
from graphzoom.io.atomic import FilePath

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_MOST_UNLISTED_NODES = 10_000_000


class _StandardInput(os.PathLike):
    def __fspath__(self) -> str:
        return "standard input"

    __str__ = __fspath__


STANDARD_INPUT = _StandardInput()


def as_source(path: FilePath) -> FilePath:
    """Return the path, or `STANDARD_INPUT` for "-"."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the path of a file, not a {type(path).__name__}; see graphzoom.as_graph")
    return STANDARD_INPUT if path == "-" else path


def read_bytes(path: FilePath) -> bytes:
    data = sys.stdin.buffer.read() if path is STANDARD_INPUT else Path(path).read_bytes()
    if codec := COMPRESSIONS.get(Path(path).suffix.lower()):
        with parsing(path, f"a {codec} file"):
            return pa.input_stream(pa.py_buffer(data), compression=codec).read()
    return data


def read_utf8(path: FilePath, encoding: str) -> bytes:
    """Return text as UTF-8 without a byte-order mark, in lines that end in LF or CRLF."""
    data = read_bytes(path)
    try:
        # ASCII is UTF-8 already, and large files are spared two copies.
        if codecs.lookup(encoding).name != "utf-8" or not data.isascii():
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} is not {encoding} text ({error}); name its encoding with --encoding"
        ) from None
    if b"\0" in data:
        raise InputError(f"{path} is not {encoding} text; if it is text at all, name its --encoding")
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def read_lines(path: FilePath, encoding: str) -> list[str]:
    """Return the lines without the white space around them."""
    return [line.strip() for line in read_utf8(path, encoding).decode().removesuffix("\n").split("\n")]


@contextmanager
def parsing(path: FilePath, what: str) -> Iterator[None]:
    """Name the file in errors of a block that calls another library's parser, which may raise anything."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or "it ends too early"
        raise InputError(f"{path} is damaged or not {what}: {cause:.300}") from None


def check_declared(count: int, size: int) -> None:
    """Refuse a number of rows or columns that `size` bytes declare, but are far too few to describe."""
    if count > max(size, _MOST_UNLISTED_NODES):
        raise InputError(
            f"it declares {count:,} nodes or columns in {size:,} bytes, and the limit is "
            f"{_MOST_UNLISTED_NODES:,} or one per byte"
        )
