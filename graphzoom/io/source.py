"""The bytes and text of an input: a file, which may be compressed, or standard input."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from graphzoom.errors import InputError
from graphzoom.runtime import FilePath, check_memory, current

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
LONGEST_LINE = 1 << 26  # bytes; a line must fit in one of pyarrow's blocks
_MOST_UNLISTED_NODES = 10_000_000
_LONGEST_FIELD = 1000  # lines
_STEP = 1 << 16  # characters, which pass through the decoder without leaving the cache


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


@dataclass
class _Copy(os.PathLike):
    """A file that messages call by another name."""

    path: Path
    name: str

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return self.name


@contextmanager
def rereadable(path: FilePath) -> Iterator[FilePath]:
    """Yield a file that can be read several times. A pipe is copied to the scratch folder for that."""
    if path is not STANDARD_INPUT and Path(path).is_file():
        yield path
        return
    with TemporaryDirectory(dir=current().scratch) as folder:
        copy = _Copy(Path(folder, f"input{Path(path).suffix}"), str(path))
        with (
            copy.path.open("wb") as file,
            nullcontext(sys.stdin.buffer) if path is STANDARD_INPUT else Path(path).open("rb") as pipe,
        ):
            shutil.copyfileobj(pipe, file)
        yield copy


def check_whole(path: FilePath, size: float) -> None:
    """Refuse to read a file whole if the `size` bytes that this takes are not to be had."""
    check_memory(size, f"reading {path} whole", "allow more; only edge lists are read in pieces")


def check_separator(sep: str) -> str:
    """Return the character that a user's `sep` stands for."""
    spellings = {name: mark for mark, name in SEPARATORS.items()} | {r"\t": "\t", r"\s+": " "}
    mark = spellings.get(sep, sep)
    if not isinstance(mark, str) or len(mark) != 1 or not mark.isascii() or mark in '"\r\n\0':
        raise InputError(f"sep (--sep) must be one character, 'tab' or 'space', not {sep!r}")
    return mark


def read_bytes(path: FilePath) -> bytes:
    """Return the content, decompressed if the suffix says so."""
    check_whole(path, 1.5 * _size(path))
    with _opened(path) as (stream, _):
        return stream.read()


def read_utf8(path: FilePath, encoding: str) -> bytes:
    """Return text as UTF-8 without a byte-order mark, in lines that end in LF."""
    check_whole(path, 1.5 * _size(path))
    return b"".join(data for data, _ in _pieces(path, encoding, sys.maxsize))


def read_lines(path: FilePath, encoding: str) -> list[str]:
    """Return the lines without the white space around them."""
    return list(map(str.strip, read_utf8(path, encoding).decode().removesuffix("\n").split("\n")))


def utf8_pieces(path: FilePath, encoding: str, size: int) -> Iterator[tuple[bytes, float]]:
    """Yield `read_utf8` in whole rows of about `size` bytes, each with the share of the file read."""
    return ((data, file.tell() / _size(path)) for data, file in _pieces(path, encoding, size))


def _size(path: FilePath) -> int:
    return 0 if path is STANDARD_INPUT else Path(path).stat().st_size


@contextmanager
def _opened(path: FilePath) -> Iterator[tuple[Any, IO[bytes]]]:
    """Yield the stream of the content, and the file beneath it."""
    with io.BytesIO(sys.stdin.buffer.read()) if path is STANDARD_INPUT else Path(path).open("rb") as file:
        if not (codec := COMPRESSIONS.get(Path(path).suffix.lower())):
            yield file, file
            return
        import pyarrow as pa  # most formats need it for nothing else

        try:
            yield pa.CompressedInputStream(file, codec), file
        except (OSError, pa.ArrowInvalid) as error:
            raise _damaged(path, f"a {codec} file", error) from None


def _pieces(path: FilePath, encoding: str, size: int) -> Iterator[tuple[bytes, IO[bytes]]]:
    with _opened(path) as (stream, file):
        try:
            text = io.TextIOWrapper(stream, encoding)
            start = text.read(1).removeprefix("\ufeff")
            while data := _whole_rows(start, text, size):
                if b"\0" in data:
                    raise UnicodeError("it holds the character NUL")
                yield data, file
                start = ""
        except (UnicodeError, LookupError) as error:
            cause = str(error)
            if isinstance(error, UnicodeDecodeError):  # its position counts from the start of a step
                cause = f"{error.reason} in {error.object[max(error.start - 20, 0) : error.end + 20]!r}"
            raise InputError(
                f"{path} is not {encoding} text ({cause}); name its encoding with --encoding"
            ) from None


def _whole_rows(start: str, text: IO[str], size: int) -> bytes:
    """Read `size` bytes, on to the end of a line, and from there to the end of an open quoted field."""
    data = io.BytesIO()
    data.write(start.encode())
    while data.tell() < size and (part := text.read(min(size, _STEP))):
        data.write(part.encode())
    if data.write(text.readline(LONGEST_LINE + 1).encode()) and b'"' in data.getvalue():
        quotes = data.getvalue().count(b'"')
        # A lone quote may also be part of a name, as in 5" disk.
        lines = islice(iter(partial(text.readline, LONGEST_LINE + 1), ""), _LONGEST_FIELD)
        while quotes % 2 and (line := next(lines, "")):
            data.write(line.encode())
            quotes += line.count('"')
    return data.getvalue()


@contextmanager
def parsing(path: FilePath, what: str) -> Iterator[None]:
    """Name the file in errors of a block that calls another library's parser, which may raise anything."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except MemoryError:  # parsers ask for what a header claims before they read it
        raise InputError(f"{path} is damaged, or does not fit in memory") from None
    except Exception as error:
        raise _damaged(path, what, error) from None


def _damaged(path: FilePath, what: str, error: Exception) -> InputError:
    cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or "it ends too early"
    return InputError(f"{path} is damaged or not {what}: {cause:.300}")


def checked_size(matrix: Any, path: FilePath) -> Any:
    """Return what a file holds, unless it is a sparse or empty matrix that `check_declared` refuses."""
    check_declared(max(getattr(matrix, "shape", ()), default=0), max(getattr(matrix, "size", 0), _size(path)))
    return matrix


def check_declared(count: int, size: int) -> None:
    """Refuse a number of rows or columns that `size` bytes declare, but are far too few to describe."""
    if count > max(size, _MOST_UNLISTED_NODES):
        raise InputError(
            f"it declares {count:,} nodes or columns in {size:,} bytes, and the limit is "
            f"{_MOST_UNLISTED_NODES:,} or one per byte"
        )
