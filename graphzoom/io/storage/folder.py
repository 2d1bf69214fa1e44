"""The container of a stored graph: files of raw little-endian arrays, and an index that describes them.

An array's entry in the index holds its type, its shape, and either its place and checksum or its one value.
"""

import math
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from graphzoom.errors import InputError
from graphzoom.io.atomic import unfinished_path
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.runtime import FilePath, check_disk, even_blocks, is_uniform, run

Entry: TypeAlias = dict[str, Any]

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
        with self.damage_errors():
            for name, size in self.state["files"].items():
                file = self.path / Path(name).name
                if not file.is_file():
                    raise ValueError(f"the file {name} is missing")
                if (found := file.stat().st_size) != size:
                    raise ValueError(f"{name} has {found:,} bytes, and should have {size:,}")
                self.files[name] = _mapped(file)

    @contextmanager
    def damage_errors(self) -> Iterator[None]:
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
    """A folder that is being written. Its files' names end in `suffix`."""

    def __init__(self, path: Path, suffix: str) -> None:
        self.path, self.suffix = path, suffix
        self.state: dict[str, Any] = {}

    def write(self, name: str, array: np.ndarray, dtype: Any = None, fold: bool = False) -> Entry:
        """Add an array to the file `name`. With `fold`, equal values take no room."""
        kind = np.dtype(dtype or array.dtype).newbyteorder("<")
        entry: Entry = {"dtype": kind.str, "shape": list(array.shape)}
        if fold and array.size and (is_uniform(array) or array.min() == array.max()):
            return entry | {"value": float(array[0])}
        check_disk(self.path.parents[1], array.size * kind.itemsize, f"storing the {name.partition('.')[0]}")
        with (path := self.path / f"{name}{self.suffix}").open("ab") as file:
            file.write(bytes(-file.tell() % 8))
            entry |= {"file": path.name, "offset": file.tell()}
            for block in even_blocks(len(array), _STEP // math.prod(array.shape[1:])):
                file.write(np.ascontiguousarray(array[block], kind).data)
        return entry | {"checksum": _checksum(_view(entry, _mapped(path)))}


@contextmanager
def drafted(path: FilePath) -> Iterator[Draft]:
    """Yield a draft beside `path`. It takes the place of `path` if the block ends normally."""
    check_replaceable(path)
    target = Path(path).resolve()
    place = unfinished_path(target)
    draft = Draft(place / "new", f".{uuid.uuid4().hex[:8]}.bin" if target.exists() else ".bin")
    place.mkdir(target.stat().st_mode & 0o777 if target.exists() else 0o777)
    draft.path.mkdir()
    try:
        yield draft
        check_replaceable(path)
        files = {file.name: file.stat().st_size for file in sorted(draft.path.glob("*.bin"))}
        stale = sorted({file.name for file in target.glob("*.bin")} - set(files))
        write_state(draft.path / INDEX, _KIND, draft.state | {"files": files, "stale": stale})
        if not target.exists():
            draft.path.rename(target)
            return
        # Windows cannot move or remove a file that an open graph has mapped. So the new files go beside the
        # old ones, and the index changes from one graph to the other in a single step.
        for name in (*files, INDEX):
            (draft.path / name).replace(target / name)
        for name in stale:
            with suppress(PermissionError):  # the next replacement tries again
                (target / name).unlink()
    finally:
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
    names = {file.name for file in target.iterdir() if not re.search(r"\.[0-9a-f]{8}\.bin$", file.name)}
    if INDEX in names:
        try:
            index = _read_index(path)
        except InputError as error:
            raise InputError(f"cannot replace {path}; choose another name, or remove it ({error})") from None
        names -= {INDEX, *index["files"], *index.get("stale", ())}
    if names:
        raise InputError(
            f"cannot write {path}: it holds {min(names)}, which is no part of a stored graph; "
            "choose another name"
        )


def _read_index(path: FilePath) -> dict[str, Any]:
    if not (index := Path(path) / INDEX).is_file():
        raise InputError(f"{path} is a folder but not a stored graph, since it has no {INDEX}")
    with read_state(index, _KIND) as state:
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
