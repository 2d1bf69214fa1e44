"""The bytes and text of an input: a file, which may be compressed, or standard input."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphzoom.errors import InputError
from graphzoom.io.atomic import FilePath
from graphzoom.limits import check_memory

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_MOST_UNLISTED_NODES = 10_000_000
_LONGEST_FIELD = 1000  # lines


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


def check_whole(path: FilePath, size: float) -> None:
    """Refuse to read a file whole if the `size` bytes that this takes are not to be had."""
    check_memory(size, f"reading {path} whole", "allow more, or store an edge list first (graphzoom store)")


def read_bytes(path: FilePath) -> bytes:
    check_whole(path, 0 if path is STANDARD_INPUT else 1.5 * Path(path).stat().st_size)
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
        raise _not_text(path, encoding, error) from None
    if b"\0" in data:
        raise _not_text(path, encoding)
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def utf8_pieces(path: FilePath, encoding: str, size: int) -> Iterator[tuple[bytes, float]]:
    """Yield `read_utf8` in whole lines of about `size` characters, each with the share of the file read."""
    codec, total = COMPRESSIONS.get(Path(path).suffix.lower()), Path(path).stat().st_size
    with Path(path).open("rb") as file:
        try:
            source: Any = pa.CompressedInputStream(file, codec) if codec else file
            stream = io.TextIOWrapper(source, encoding, newline="")
            text = _whole_lines(stream, size).removeprefix("\ufeff")
            old_ends = "\n" not in text
            while text:
                if "\0" in text:
                    raise _not_text(path, encoding)
                yield (text.replace("\r", "\n") if old_ends else text).encode(), file.tell() / total
                text = _whole_lines(stream, size)
        except (UnicodeError, LookupError) as error:
            raise _not_text(path, encoding, error) from None
        except (OSError, pa.ArrowInvalid):
            if not codec:
                raise
            with parsing(path, f"a {codec} file"):
                raise


def _whole_lines(stream: io.TextIOWrapper, size: int) -> str:
    """Read on to the end of a line, and from there to the end of a quoted field that is open."""
    parts = [stream.read(size), stream.readline()]
    if quotes := sum(part.count('"') for part in parts if '"' in part) % 2:
        # A lone quote may also be part of a name, as in 5" disk.
        for line in islice(iter(stream.readline, ""), _LONGEST_FIELD):
            parts.append(line)
            if not (quotes := (quotes + line.count('"')) % 2):
                break
    return "".join(parts)


def _not_text(path: FilePath, encoding: str, error: Exception | None = None) -> InputError:
    if error is None:
        return InputError(f"{path} is not {encoding} text; if it is text at all, name its --encoding")
    return InputError(f"{path} is not {encoding} text ({error}); name its encoding with --encoding")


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
