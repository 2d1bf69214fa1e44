"""Where large arrays live: in memory, or in files of a scratch folder.

Stages ask `allocate` for every array that grows with the graph. Past the memory budget it is mapped from a
file instead, and the system keeps as much of it in memory as there is room for. No result changes.
"""

import io
import math
import mmap
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from graphzoom.errors import InputError
from graphzoom.runtime.limits import CERTAIN, MARGIN, allowed_memory, check_addresses, check_memory, headroom

FilePath: TypeAlias = str | os.PathLike[str]

_LINE = 64  # bytes in a cache line
_SMALL = 1 << 18  # bytes that are never worth a file
# Of the budget. The rest is for the interpreter, a number or two per node, and the blocks being worked on.
_ARRAY_SHARE = 0.4


@dataclass(frozen=True)
class Workspace:
    """What `resources` has set."""

    memory: int | None = None
    folder: Path | None = None
    device: Any = None
    cluster: Any = None  # a `graphzoom.runtime.dask.client.Cluster`

    @property
    def budget(self) -> int:
        """The bytes that this process may use."""
        return self.memory or allowed_memory()

    @property
    def scratch(self) -> Path:
        return self.folder or Path(tempfile.gettempdir())


_current: ContextVar[Workspace | None] = ContextVar("workspace", default=None)
_allocated: dict[object, int] = {}  # the sizes of the large arrays that are in memory now


def current() -> Workspace:
    return _current.get() or Workspace()


@contextmanager
def working_in(space: Workspace) -> Iterator[None]:
    token = _current.set(space)
    try:
        yield
    finally:
        _current.reset(token)


def fits(size: float, share: float = 1.0) -> bool:
    """Whether `size` more bytes of arrays would stay within a `share` of the memory for arrays."""
    if size <= _SMALL:
        return True
    space = current()
    if space.cluster and size > space.cluster.local_bytes:
        return False
    if size > headroom() - 2 * MARGIN:  # for the libraries, and for the blocks being worked on
        return False
    total = size + sum(_allocated.copy().values())
    return (total <= CERTAIN and not space.memory) or total <= share * _ARRAY_SHARE * space.budget


def allocate(shape: int | tuple[int, ...], dtype: Any = np.float32, streamed: bool = False) -> np.ndarray:
    """An unfilled array that starts on a cache line: in memory if it `fits`, and else mapped from a file.

    One that is `streamed`, and not read at random, loses least in a file, so it spills first.
    """
    itemsize = np.dtype(dtype).itemsize
    size = math.prod(map(int, shape if isinstance(shape, tuple) else [shape])) * itemsize
    if not fits(size, 2 / 3 if streamed else 1):
        with Spool(dtype) as spool:
            return spool.mapped(size).reshape(shape)
    # Not bytes: SciPy copies a view whose base has twice as many elements.
    raw = np.empty((size + _LINE) // itemsize, dtype)
    if size > _SMALL:
        _allocated[key := object()] = size
        weakref.finalize(raw, _allocated.pop, key)
    start = -raw.ctypes.data % _LINE // itemsize
    return raw[start : start + size // itemsize].reshape(shape)


class Spool:
    """A growing array in a scratch file, or `in_memory`. The file goes when the array does.

    Only on a cluster, whose workers must open it, does the file have a name.
    """

    def __init__(self, dtype: Any, in_memory: bool = False) -> None:
        space = current()
        self.dtype, self.shared = np.dtype(dtype), space.cluster is not None
        self.folder = space.cluster.folder if space.cluster else space.scratch
        create: Any = (
            partial(tempfile.NamedTemporaryFile, delete=False) if self.shared else tempfile.TemporaryFile
        )
        self.file = io.BytesIO() if in_memory else create(dir=self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        if not isinstance(self.file, io.BytesIO):  # the array is a view of that
            self.file.close()

    def append(self, values: np.ndarray) -> None:
        self.file.write(np.ascontiguousarray(values, self.dtype).data)

    def finish(self) -> np.ndarray:
        """Close the spool, and return what was appended."""
        with self:
            return self.mapped()

    def mapped(self, size: int | None = None) -> np.ndarray:
        """What was appended, or else `size` unfilled bytes of a file."""
        if isinstance(self.file, io.BytesIO):
            return np.frombuffer(self.file.getbuffer(), self.dtype)
        if size:
            # A mapped file that meets a full disk ends the process, so its space is reserved now.
            check_disk(self.folder, size, "an array")
            getattr(os, "posix_fallocate", lambda *given: None)(self.file.fileno(), 0, size)
        elif not (size := self.file.tell()):
            return np.empty(0, self.dtype)
        check_addresses(size, "an array")
        self.file.flush()
        array = np.memmap(self.file, self.dtype, "r+", shape=size // self.dtype.itemsize)
        if self.shared:
            weakref.finalize(array, Path(self.file.name).unlink, missing_ok=True)
        return np.asarray(array)


def mapping_of(array: Any) -> np.memmap | None:
    """The mapped file that `array` is a view of, if any."""
    while isinstance(array, np.ndarray):
        if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap):
            return array
        array = array.base
    return None


def check_capacity(size: float, purpose: str, resident: float = 0) -> None:
    """Refuse work whose arrays of `size` bytes fit nowhere, or whose `resident` bytes pass the memory."""
    check_memory(resident, purpose)
    check_addresses(0.8 * size, purpose)
    if not fits(size):
        check_disk(current().scratch, 0.8 * size, purpose)


def check_disk(folder: FilePath, size: float, purpose: str) -> None:
    """Refuse work that needs more bytes in `folder` than are free."""
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"{purpose} needs about {size / 1e9:,.2f} GB in {folder}, which has {free / 1e9:,.2f} GB free; "
            "make room, or choose another folder (--work-dir, or folder= of graphzoom.resources)"
        )


def is_uniform(values: np.ndarray) -> bool:
    """Whether the array is one number with a stride of 0, like the weights of an unweighted stored graph."""
    return values.size > 0 and values.strides == (0,)
