"""What runs on a worker. Any of it may run twice, since Dask repeats what a lost worker had."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from graphzoom.runtime.dask.serialization import Place, TaskUnpickler
from graphzoom.runtime.parallel import run_blas, threads

_MAPPED_ROWS = 1 << 13  # of a task's inputs, that are in memory at once


def call(payload: bytes, items: Sequence[Any]) -> list[Any]:
    """Apply a packed function to each item."""
    with threads(1):
        return run_blas(TaskUnpickler(payload).load(), items)


def compute(
    payload: bytes, blocks: Sequence[slice], outs: Sequence[Place], drafts: Sequence[Place], update: bool
) -> tuple[float, int]:
    """Fill some rows of `outs`, and write them to those rows of `drafts`. Return bytes read and written."""
    span, unpickler = slice(blocks[0].start, blocks[-1].stop), TaskUnpickler(payload)
    with threads(1), _writing(drafts) as write:
        task = unpickler.load()(span)

        def fill(rows: slice) -> int:
            parts = [
                np.array(unpickler.array(out)[rows])
                if update
                else np.empty((rows.stop - rows.start, *out.shape[1:]), out.dtype)
                for out in outs
            ]
            task(rows, *parts)
            if rows.start // _MAPPED_ROWS != rows.stop // _MAPPED_ROWS:
                unpickler.release()
            return write(rows, parts)

        written = sum(run_blas(fill, blocks))
    return unpickler.bytes_read((span.stop - span.start) / outs[0].shape[0]), written


def commit(blocks: Sequence[slice], drafts: Sequence[Place], outs: Sequence[Place]) -> int:
    """Copy some rows of `drafts` to `outs`, and return their bytes."""
    with _writing(outs) as write:
        return sum(write(rows, [TaskUnpickler(b"").array(each)[rows] for each in drafts]) for rows in blocks)


@contextmanager
def _writing(places: Sequence[Place]) -> Iterator[Callable[[slice, Sequence[np.ndarray]], int]]:
    """Yield a function that writes the same rows of each array, and returns their bytes.

    Not through a mapping: a network file system would write back whole pages, and so other workers' rows.
    """

    def write(rows: slice, parts: Sequence[np.ndarray]) -> int:
        for place, file, part in zip(places, files, parts, strict=True):
            file.seek(place.offset + rows.start * place.strides[0])
            file.write(part.data)
        return sum(part.nbytes for part in parts)

    with ExitStack() as stack:
        files = [stack.enter_context(Path(place.path).open("r+b")) for place in places]
        yield write
