"""Where large arrays live and where work on them runs: memory, a folder, a device, a cluster.

Stages ask `allocate` for every array that grows with the graph. Past the memory budget it is mapped from a
file instead, and the system keeps as much of it in memory as there is room for. No result changes.
"""

import math
import mmap
import os
import re
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from graphzoom.errors import InputError, check_number, require_extra

if TYPE_CHECKING:
    from graphzoom.cluster import Cluster
    from graphzoom.io.atomic import FilePath

_LINE = 64  # bytes in a cache line
_SMALL = 1 << 18  # bytes that are never worth a file
# Of the budget. The rest is for the interpreter, a number or two per node, and the pieces in hand.
_ARRAY_SHARE = 0.4
_UNITS = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}


@dataclass(frozen=True)
class Workspace:
    """What `resources` has set."""

    memory: int | None = None
    folder: Path | None = None
    device: Any = None
    cluster: "Cluster | None" = None

    @property
    def budget(self) -> int:
        """The bytes that this process may use."""
        return self.memory or machine_memory()

    @property
    def scratch(self) -> Path:
        return self.folder or Path(tempfile.gettempdir())


_current: ContextVar[Workspace | None] = ContextVar("workspace", default=None)
_held: dict[int, int] = {}  # the sizes of the large arrays that are in memory now


def current() -> Workspace:
    return _current.get() or Workspace()


@contextmanager
def resources(
    memory: float | str | None = None,
    *,
    folder: "FilePath | None" = None,
    device: str | None = None,
    client: Any = None,
) -> Iterator[None]:
    """Set, for the calls in this block, what they may use. Only `device` can change a bit of a result.

    Parameters
    ----------
    memory : the budget, in bytes or as "8GB"; by default what the machine or container allows
    folder : takes the arrays that pass the budget, in place of the system's temporary folder. A fit also
        keeps its finished stages there until it ends, and resumes from them if it was killed.
    device : a torch device such as "cuda", for the sparse product and the models whose own is "auto"
    client : a Dask `Client`, or its scheduler's address. All workers must see `folder` under the same path.
    """
    space = current()
    if memory is not None:
        space = replace(space, memory=_as_bytes(memory))
    if folder is not None:
        Path(folder).mkdir(exist_ok=True)
        space = replace(space, folder=Path(folder).resolve())
    if device is not None:
        require_extra("torch", "device")
        from graphzoom.neural import pick_device

        space = replace(space, device=pick_device(device))
    with ExitStack() as stack:
        if client is not None:
            require_extra("distributed", "a cluster", "dask")
            from graphzoom.cluster import connected

            space = replace(space, cluster=stack.enter_context(connected(client, space)))
        token = _current.set(space)
        stack.callback(_current.reset, token)
        yield


@cache
def machine_memory() -> int:
    """The least of the machine's memory and the limits of this process's control groups."""
    import psutil

    limits = [psutil.virtual_memory().total]
    with suppress(OSError):  # there are control groups on Linux only
        limits += group_limits(Path("/proc/self/cgroup").read_text("utf-8"), Path("/sys/fs/cgroup"))
    return min(limits)


def group_limits(memberships: str, root: Path) -> list[int]:
    """The memory limits of the listed control groups and of all above them, in versions 1 and 2."""
    texts = []
    for _, controllers, path in (line.split(":", 2) for line in memberships.splitlines()):
        if not controllers or "memory" in controllers.split(","):
            top, name = (root / "memory", "memory.limit_in_bytes") if controllers else (root, "memory.max")
            group = Path(path.lstrip("/"))
            files = (top / folder / name for folder in (group, *group.parents))
            texts += [file.read_text("utf-8").strip() for file in files if file.exists()]
    return [int(text) for text in texts if text.isdecimal()]


def fits(size: float, share: float = 1.0) -> bool:
    """Whether `size` more bytes of arrays would stay within a `share` of the memory for arrays."""
    if size <= _SMALL:
        return True
    space = current()
    if space.cluster and size > space.cluster.local_bytes:
        return False
    return size + sum(_held.copy().values()) <= share * _ARRAY_SHARE * space.budget


def allocate(shape: int | tuple[int, ...], dtype: Any = np.float32, streamed: bool = False) -> np.ndarray:
    """An unfilled array that starts on a cache line: in memory if it `fits`, and else mapped from a file.

    One that is `streamed`, and not read at random, loses least in a file, so it gives way first.
    """
    itemsize = np.dtype(dtype).itemsize
    size = math.prod(map(int, shape if isinstance(shape, tuple) else [shape])) * itemsize
    if not fits(size, 2 / 3 if streamed else 1):
        with Spool(dtype) as spool:
            return spool.mapped(size).reshape(shape)
    # Not bytes: SciPy copies a view whose base has twice as many elements.
    raw = np.empty((size + _LINE) // itemsize, dtype)
    if size > _SMALL:
        _held[id(raw)] = size
        weakref.finalize(raw, _held.pop, id(raw))
    start = -raw.ctypes.data % _LINE // itemsize
    return raw[start : start + size // itemsize].reshape(shape)


class Spool:
    """A scratch file that becomes an array. It goes when the array does, and mostly also with a killed run.

    Only on a cluster, whose workers must open it, does it have a name.
    """

    def __init__(self, dtype: Any) -> None:
        space = current()
        self.dtype, self.shared = np.dtype(dtype), space.cluster is not None
        self.folder = space.cluster.folder if space.cluster else space.scratch
        self.file: Any = (
            tempfile.NamedTemporaryFile(dir=self.folder, delete=False)  # noqa: SIM115
            if self.shared
            else tempfile.TemporaryFile(dir=self.folder)  # noqa: SIM115
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.file.close()

    def append(self, values: np.ndarray) -> None:
        self.file.write(np.ascontiguousarray(values, self.dtype).data)

    def mapped(self, size: int | None = None) -> np.ndarray:
        """What was appended, or else `size` unfilled bytes."""
        if size:
            # A mapped file that meets a full disk ends the process, so its room is taken now.
            check_disk(self.folder, size, "an array")
            getattr(os, "posix_fallocate", lambda *given: None)(self.file.fileno(), 0, size)
        elif not (size := self.file.tell()):
            return np.empty(0, self.dtype)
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


def check_room(size: float, purpose: str) -> None:
    """Refuse, before it starts, work whose arrays of `size` bytes fit neither in memory nor on disk."""
    if not fits(size):
        check_disk(current().scratch, 0.8 * size, purpose)


def check_disk(folder: "FilePath", size: float, purpose: str) -> None:
    """Refuse work that needs more bytes in `folder` than are free."""
    if size > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"{purpose} needs about {size / 1e9:,.2f} GB in {folder}, which has {free / 1e9:,.2f} GB free; "
            "make room, or choose another folder (--work-dir, or folder= of graphzoom.resources)"
        )


def _as_bytes(memory: float | str) -> int:
    if isinstance(memory, str):
        found = re.fullmatch(r"\s*(\d+\.?\d*)\s*([kmgt]?)(i?)b?\s*", memory.lower())
        if not found:
            raise InputError(f"memory must be a size such as '8GB' or '500MB', not {memory!r}")
        unit = _UNITS[found[2]]
        memory = float(found[1]) * (1.024 ** math.log(unit, 1e3) * unit if found[3] else unit)
    return round(check_number("memory, in bytes,", memory, 1e6))
