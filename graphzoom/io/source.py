"""The bytes and text of an input: a file, which may be compressed, or standard input."""

import codecs
import glob
import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from graphzoom.errors import InputError
from graphzoom.runtime import FilePath, check_memory, current

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
SEPARATORS = {"\t": "tab", ";": "semicolon", ",": "comma", "|": "pipe", " ": "space"}
LONGEST_LINE = 1 << 26  # bytes; a line must fit in one of pyarrow's blocks
_MOST_UNLISTED_NODES = 10_000_000
_LONGEST_FIELD = 1 << 17  # bytes
_STEP = 1 << 18  # bytes, which pass through the decoder without leaving the cache
# What spreadsheets, R and databases write, in order of preference.
# With each comes the most mess that charset-normalizer may find; other alphabets and binary files give more.
_ENCODINGS = {"utf_16": 100, "utf_8": 100, "utf_16_le": 0.1, "cp1252": 0.9}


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


def expanded(paths: Any) -> list[FilePath]:
    """Return the files that a path, a pattern such as "part-*.csv", or a list of those stands for.

    A folder stands for its files, unless it is a stored graph or holds Parquet.
    """
    files: list[FilePath] = []
    for path in map(as_source, paths if isinstance(paths, list | tuple) else [paths]):
        found: list[Any] = [path]
        if path is not STANDARD_INPUT and not Path(path).exists() and glob.has_magic(str(path)):
            found = sorted(glob.glob(str(path), recursive=True)) or found  # noqa: PTH207  (it may be absolute)
        elif Path(path).is_dir() and not is_parquet_folder(path):
            found = sorted(Path(path).glob("part-*")) or found
        files += found
    if not files:
        raise InputError("the list of files is empty")
    if len({Path(each).resolve() for each in files}) < len(files):
        raise InputError(f"a file is given twice among {', '.join(map(str, files)):.200}")
    return files


def is_parquet_folder(path: FilePath) -> bool:
    """Whether this is a data set as Spark writes one, partitioned or not."""
    return (
        Path(path).is_dir()
        and any(each.is_file() for each in Path(path).rglob("*.parquet"))
        and not Path(path, "graph.npz").exists()
    )


def check_whole(path: FilePath, size: float) -> None:
    """Refuse to read a file whole if the `size` bytes that this takes are not to be had."""
    check_memory(size, f"reading {path} whole", "allow more; only edge lists are read in pieces")


def check_separator(sep: str) -> str:
    """Return the character that a user's `sep` stands for."""
    spellings = {name: mark for mark, name in SEPARATORS.items()} | {r"\t": "\t", r"\s+": " "}
    mark = spellings.get(sep, sep)
    if not isinstance(mark, str) or not mark or not mark.isascii() or any(each in mark for each in '"\r\n\0'):
        raise InputError(f"sep (--sep) must be ASCII text without quotes, 'tab' or 'space', not {sep!r}")
    return mark


def read_bytes(path: FilePath) -> bytes:
    """Return the content, decompressed if the suffix says so."""
    check_whole(path, 1.5 * _size(path))
    with _opened(path) as (stream, _):
        return stream.read()


def read_utf8(path: FilePath, encoding: str | None) -> bytes:
    """Return text as UTF-8 without a byte-order mark, in lines that end in LF."""
    check_whole(path, 1.5 * _size(path))
    return b"".join(data for data, _ in _pieces(path, encoding, sys.maxsize))


def read_lines(path: FilePath, encoding: str | None) -> list[str]:
    """Return the lines without the white space around them."""
    return list(map(str.strip, read_utf8(path, encoding).decode().removesuffix("\n").split("\n")))


def utf8_pieces(path: FilePath, encoding: str | None, size: int) -> Iterator[tuple[bytes, float]]:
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


def _pieces(path: FilePath, encoding: str | None, size: int) -> Iterator[tuple[bytes, IO[bytes]]]:
    """Cut the text at the ends of rows.

    A quoted field may hold line ends, but a lone quote may be part of a name.
    """
    with _opened(path) as (stream, file):
        data = bytearray()
        for part in _utf8(path, stream, encoding, min(size, _STEP)):
            data += part
            if len(data) < size:
                continue
            cut = data.rfind(b"\n") + 1
            if not cut and len(data) > LONGEST_LINE:
                break  # the parser refuses the line
            if not cut or (
                b'"' in data and data.count(b'"', 0, cut) % 2 and len(data) < size + _LONGEST_FIELD
            ):
                continue
            yield bytes(memoryview(data)[:cut]), file
            data = data[cut:]
        if data:
            yield bytes(data), file


def _utf8(path: FilePath, stream: IO[bytes], encoding: str | None, step: int) -> Iterator[bytes]:
    """Yield the text as UTF-8 with LF. The first bytes beyond ASCII settle an encoding that was not named."""
    name, lines = encoding, io.IncrementalNewlineDecoder(None, translate=True)
    try:
        decoder, start = codecs.getincrementaldecoder(name)() if name else None, True
        while data := stream.read(step):
            if start and data.startswith(b"SQLite format 3"):
                raise InputError(f"{path} is a SQLite database; export its tables as CSV or Parquet")
            if decoder is None and (not data.isascii() or (start and data.find(0) == 1)):  # as in UTF-16
                data += stream.read(_STEP)
                decoder = codecs.getincrementaldecoder(name := _encoding_of(data))()
            if decoder or b"\r" in data or lines.getstate()[1]:
                text = lines.decode(decoder.decode(data) if decoder else data.decode())
                data = (text.removeprefix("\ufeff") if start else text).encode()
            if b"\0" in data:
                raise UnicodeError("it holds the character NUL")
            yield data
            start = False
        yield lines.decode(decoder.decode(b"", True) if decoder else "", True).encode()
    except (UnicodeError, LookupError) as error:
        cause = str(error)
        if isinstance(error, UnicodeDecodeError):  # its position counts from the start of a step
            cause = f"{error.reason} in {error.object[max(error.start - 20, 0) : error.end + 20]!r}"
        name = (name or "UTF-8, UTF-16 or Windows-1252").replace("_", "-")
        raise InputError(f"{path} is not {name} text ({cause}); name its encoding with --encoding") from None


def _encoding_of(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # The sample must not end within a character.
    if b"\0" in data:
        sample = data[: len(data) // 4 * 4]
    else:
        lines = data.splitlines()[: -1 if len(data) > _STEP else None]
        sample = b"\n".join(line for line in lines if not line.isascii())
    found = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=100, preemptive_behaviour=False)
    names = [
        name
        for each in found
        for name in each.could_be_from_charset
        if each.chaos < _ENCODINGS[name] and (b"\0" in data) == name.startswith("utf_16")
    ]
    if not names:
        raise UnicodeError(f"it has bytes such as {sample[:20]!r}")
    return min(names, key=list(_ENCODINGS).index)


@contextmanager
def parsing(path: FilePath, what: str) -> Iterator[None]:
    """Name the file in errors of a block that calls another library's parser, which may raise anything."""
    try:
        yield
    except InputError as error:
        error.args = (f"{path}: {error}",)  # a question stays one
        raise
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
