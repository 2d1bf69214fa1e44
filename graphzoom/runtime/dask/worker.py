"""What runs on a worker. Any of it may run twice, since Dask repeats what a lost worker had."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graphzoom.runtime.dask.serialization import Place, TaskUnpickler
from graphzoom.runtime.parallel import run_blas, threads


def call(payload: bytes, items: Sequence[Any]) -> list[Any]:
    """Apply a packed function to each item."""
    with threads(1):
        return run_blas(TaskUnpickler(payload).load(), items)


def compute(
    payload: bytes, blocks: Sequence[slice], outs: Sequence[Place], drafts: Sequence[Place], update: bool
) -> tuple[float, int]:
    """Fill some rows of `outs`, and write them to those rows of `drafts`. Return bytes read and written."""
    span, unpickler = slice(blocks[0].start, blocks[-1].stop), TaskUnpickler(payload)
    count = span.stop - span.start
    parts = [
        np.array(unpickler.array(out)[span]) if update else np.empty((count, *out.shape[1:]), out.dtype)
        for out in outs
    ]
    with threads(1):
        task = unpickler.load()(span)
        run_blas(
            lambda rows: task(
                rows, *(part[rows.start - span.start : rows.stop - span.start] for part in parts)
            ),
            blocks,
        )
    for draft, part in zip(drafts, parts, strict=True):
        _write(draft, span, part)
    return unpickler.bytes_read(count / outs[0].shape[0]), sum(part.nbytes for part in parts)


def commit(span: slice, drafts: Sequence[Place], outs: Sequence[Place]) -> int:
    """Copy some rows of `drafts` to `outs`, and return their bytes."""
    parts = [TaskUnpickler(b"").array(draft)[span] for draft in drafts]
    for out, part in zip(outs, parts, strict=True):
        _write(out, span, part)
    return sum(part.nbytes for part in parts)


def _write(place: Place, span: slice, part: np.ndarray) -> None:
    # Not through a mapping: a network file system would write back whole pages, and so other workers' rows.
    with Path(place.path).open("r+b") as file:
        file.seek(place.offset + span.start * place.strides[0])
        file.write(part.data)
