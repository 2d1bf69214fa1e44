"""Tasks on their way to a worker. Large arrays stay in shared files, and travel as references."""

import io
import pickle
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
from numba.core.dispatcher import Dispatcher

from graphzoom.runtime.shards import WorkerMapping
from graphzoom.runtime.workspace import is_uniform, mapping_of

_LARGEST_ENCLOSED = 1 << 18  # bytes


class Place(NamedTuple):
    """Where in a file an array lies."""

    path: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str


def place_of(array: np.ndarray) -> Place | None:
    """The array's place, if it is mapped from a file that has a name."""
    file = mapping_of(array)
    if file is None or not file.filename or not Path(file.filename).is_file():
        return None
    offset = file.offset + array.ctypes.data - file.ctypes.data
    return Place(str(file.filename), offset, array.shape, array.strides, array.dtype.str)


class TaskPickler(cloudpickle.Pickler):
    """Pickles a task. `share` copies an array to a shared file, which lasts as long as this object."""

    def __init__(self, share: Callable[[np.ndarray], np.ndarray]) -> None:
        self.stream = io.BytesIO()
        super().__init__(self.stream)
        self.share, self.paths = share, set[str]()
        self.copies: list[tuple[np.ndarray, np.ndarray]] = []

    def pack(self, task: Any) -> bytes:
        self.dump(task)
        return self.stream.getvalue()

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, Dispatcher):  # by value, a kernel would lose its compiled code on disk
            return "kernel", value.py_func.__module__, value.py_func.__name__
        if not isinstance(value, np.ndarray) or value.nbytes <= _LARGEST_ENCLOSED:
            return None
        if is_uniform(value):
            return "constant", value[0], len(value)
        if not place_of(value):
            # As in any pickle, an array that occurs twice stays one. BLAS rounds BᵀB otherwise than BᵀC.
            if not any(value is original for original, _ in self.copies):
                self.copies.append((value, self.share(value)))
            value = next(copy for original, copy in self.copies if original is value)
        place: Any = place_of(value)
        self.paths.add(place.path)
        return "array", *place


class TaskUnpickler(pickle.Unpickler):
    """Opens a task from its own client. Files are mapped anew, so that what other machines wrote is seen."""

    def __init__(self, payload: bytes) -> None:
        super().__init__(io.BytesIO(payload))
        self.files: dict[str, WorkerMapping] = {}

    def persistent_load(self, reference: Any) -> Any:
        kind, *details = reference
        if kind == "kernel":
            return getattr(import_module(details[0]), details[1])
        return np.broadcast_to(*details) if kind == "constant" else self.array(Place(*details))

    def array(self, place: Place) -> np.ndarray:
        if place.path not in self.files:
            self.files[place.path] = WorkerMapping(place.path, mode="r")
        return np.ndarray(place.shape, place.dtype, self.files[place.path], place.offset, place.strides)

    def release(self) -> None:
        for file in self.files.values():
            file.release()

    def bytes_read(self, share: float) -> float:
        """What was gathered, and of the other files the `share` that a task's own rows have."""
        return sum(
            share * file.size if file.gathered is None else file.gathered for file in self.files.values()
        )
