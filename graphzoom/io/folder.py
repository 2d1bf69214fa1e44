"""The container of a stored graph: files of raw little-endian arrays, and an index that describes them.

An array's entry in the index holds its type, its shape, and either its place and checksum or its one value.
"""

import math
import os
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from graphzoom.errors import InputError
from graphzoom.io.atomic import FilePath
from graphzoom.io.stored import read_state, write_state
from graphzoom.parallel import even_blocks, run

Entry: TypeAlias = dict[str, Any]

VERSION = 1
INDEX = "graph.npz"
_KIND = "stored graph"
_TYPES = ("|u1", "<i4", "<i8", "<f4", "<f8")
_CHECKED_BYTES = 1 << 20  # under one partial checksum; part of the format
_STEP = 1 << 18  # values


class Folder:
    """An open folder. All files are mapped now, so a graph stays whole if its folder is replaced."""

    def __init__(self, path: FilePath) -> None:
        self.path, self.state = Path(path).resolve(), _read_index(path)
        self.files: dict[str, np.ndarray] = {}
        self.checked: set[str] = set()  # copies of a graph share its folder
        with self.blamed():
            for name, size in self.state["files"].items():
                file = self.path / Path(name).name
                if not file.is_file():
                    raise ValueError(f"the file {name} is missing")
                if (found := file.stat().st_size) != size:
                    raise ValueError(f"{name} has {found:,} bytes, and should have {size:,}")
                self.files[name] = _mapped(file)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Take an error in the block for damage."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
            cause = f"its index lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(f"{self.path} is damaged: {cause}; store the graph again") from None

    def array(self, entry: Entry, below: int | None = None) -> np.ndarray:
        """Return an array, after one pass that checks it. Its values must be from 0 to under `below`."""
        array = _view(entry, self.files.get(entry.get("file", "")))
        if "value" in entry:
            intact = below is None or 0 <= entry["value"] < below
        else:
            intact = f"{entry} {below}" in self.checked or _checksum(array, below) == entry["checksum"]
        if not intact:
            raise ValueError(f"{entry.get('file', INDEX)} has changed since it was written")
        self.checked.add(f"{entry} {below}")
        return array


class Draft:
    """A folder that is being written."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.state: dict[str, Any] = {}

    def write(self, name: str, pieces: Iterable[np.ndarray], dtype: Any, fold: bool = False) -> Entry:
        """Add an array to the file `name`. With `fold`, equal values take no room."""
        column = Column(self.path / f"{name}.bin", dtype, fold)
        for piece in pieces:
            column.append(piece)
        return column.entry()

    def view(self, entry: Entry) -> np.ndarray:
        return _view(entry, _mapped(self.path / entry["file"]) if "file" in entry else None)


class Column:
    """An array that grows at the end of a file. While it is `folded`, its one value is only counted."""

    def __init__(self, path: Path, dtype: Any, folded: bool = False) -> None:
        self.path, self.dtype, self.folded = path, np.dtype(dtype).newbyteorder("<"), folded
        self.offset = -(-path.stat().st_size // 8) * 8 if path.exists() else 0
        self.count, self.value, self.row_shape = 0, 1.0, ()

    def append(self, values: np.ndarray) -> None:
        if self.folded and len(values):
            self.value = self.value if self.count else float(values[0])
            if values.min() == values.max() == self.value:
                self.count += len(values)
                return
            earlier, self.folded, self.count = np.broadcast_to(self.value, self.count), False, 0
            self.append(earlier)
        if not self.folded:
            self.row_shape = values.shape[1:]
            with self.path.open("ab") as file:
                file.write(bytes(max(self.offset - file.tell(), 0)))
                for block in even_blocks(len(values), _STEP // math.prod(self.row_shape)):
                    file.write(np.ascontiguousarray(values[block], self.dtype).data)
            self.count += len(values)

    def widen(self) -> None:
        """Turn 32-bit integers into 64-bit ones. From the end, no value is overwritten before it is read."""
        with self.path.open("r+b") as file:
            for block in reversed(even_blocks(self.count, _STEP)):
                file.seek(self.offset + 4 * block.start)
                values = np.frombuffer(file.read(4 * (block.stop - block.start)), self.dtype)
                file.seek(self.offset + 8 * block.start)
                file.write(values.astype("<i8").data)
        self.dtype = np.dtype("<i8")

    def entry(self) -> Entry:
        entry = {"dtype": self.dtype.str, "shape": [self.count, *self.row_shape]}
        if self.folded:
            return entry | {"value": self.value}
        self.path.touch()
        entry |= {"file": self.path.name, "offset": self.offset}
        return entry | {"checksum": _checksum(_view(entry, _mapped(self.path)))}


@contextmanager
def drafted(path: FilePath) -> Iterator[Draft]:
    """Yield a draft beside `path`. It takes the place of `path` if the block ends normally."""
    check_replaceable(path)
    target = Path(path).resolve()
    # The name is not hidden, since a killed run leaves the folder behind, and it may be large.
    place = target.with_name(f"{target.name[:100]}.unfinished-{uuid.uuid4().hex[:8]}")
    draft, old = Draft(place / "new"), place / "old"
    draft.path.mkdir(parents=True)
    try:
        yield draft
        files = {file.name: file.stat().st_size for file in sorted(draft.path.glob("*.bin"))}
        write_state(draft.path / INDEX, _KIND, VERSION, draft.state | {"files": files})
        check_replaceable(path)
        if target.exists():
            shutil.copymode(target, draft.path)
            target.rename(old)
        draft.path.rename(target)
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        shutil.rmtree(place, ignore_errors=True)


def check_replaceable(path: FilePath) -> None:
    """Refuse a path that holds anything but a stored graph, or at which no folder can be put."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    if not all(os.access(folder, os.W_OK) for folder in (target.parent, target) if folder.exists()):
        raise InputError(f"cannot write {path}: it or the folder above it is read-only")
    if not target.exists():
        return
    if not target.is_dir():
        raise InputError(f"cannot write {path}: it is a file, and a stored graph is a folder")
    if target == Path.cwd():
        raise InputError(f"cannot write {path}: it is the current folder; name a new one")
    names = {file.name for file in target.iterdir()}
    if INDEX in names:
        try:
            names -= {INDEX, *_read_index(path)["files"]}
        except InputError as error:
            raise InputError(f"cannot replace {path}; choose another name, or remove it ({error})") from None
    if names:
        raise InputError(
            f"cannot write {path}: it holds {min(names)}, which is no part of a stored graph; "
            "choose another name"
        )


def _read_index(path: FilePath) -> dict[str, Any]:
    if not (index := Path(path) / INDEX).is_file():
        raise InputError(f"{path} is a folder but not a stored graph, since it has no {INDEX}")
    with read_state(index, _KIND, VERSION) as state:
        return {**state, "files": dict(state["files"])}


def _mapped(file: Path) -> np.ndarray:
    return np.memmap(file, np.uint8, "r") if file.stat().st_size else np.empty(0, np.uint8)


def _view(entry: Entry, content: np.ndarray | None) -> np.ndarray:
    if entry["dtype"] not in _TYPES:
        raise ValueError(f"an array has the type {entry['dtype']}")
    dtype, shape = np.dtype(entry["dtype"]), tuple(entry["shape"])
    if "value" in entry or content is None:
        return np.broadcast_to(dtype.type(entry["value"]), shape)
    part = content[entry["offset"] :][: math.prod(shape) * dtype.itemsize]
    # SciPy copies a view of a much larger array. It sees no further back than this memmap of the right size.
    return np.asarray(part.view(dtype).reshape(shape))


def _checksum(array: np.ndarray, below: int | None = None) -> int | None:
    """The CRC-32 of the CRC-32s of each megabyte, or None if an integer is not from 0 to under `below`."""
    values, step = array.reshape(-1), _CHECKED_BYTES // array.itemsize

    def partial(start: int) -> int:
        part = values[start : start + step]
        return zlib.crc32(part.data) if below is None or (part.min() >= 0 and part.max() < below) else -1

    sums = run(partial, range(0, len(values), step))
    return None if -1 in sums else zlib.crc32(np.array(sums, "<u4").data)
