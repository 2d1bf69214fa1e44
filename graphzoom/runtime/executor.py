"""Work on tall arrays, a block of rows at a time: on this machine's threads, or on a cluster's workers.

A task is the same function in both places, and gets the same blocks, so it gives the same bits.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.runtime.parallel import Result, run, run_blas, thread_count
from graphzoom.runtime.shards import Shard
from graphzoom.runtime.workspace import current

Task = Callable[..., Any]  # takes a slice of rows, and those rows of each output


def write_rows(
    task: Task, blocks: Sequence[slice], *outs: np.ndarray, blas: bool = False, update: bool = False
) -> None:
    """Call `task(rows, *parts)` for each block. It fills the parts, which become those rows of `outs`.

    With `update`, the parts start as what `outs` hold. With `blas`, the task may call BLAS.
    """
    if (cluster := current().cluster) and cluster.takes(*outs):
        cluster.write(lambda span: task, blocks, outs, update=update)
    else:
        (run_blas if blas else run)(lambda rows: task(rows, *(out[rows] for out in outs)), blocks)


def write_edges(
    matrix: sp.csr_array,
    prepare: Callable[[Shard], Task],
    blocks: Sequence[slice],
    *outs: np.ndarray,
    row_bytes: int,
) -> None:
    """`write_rows` for a task that reads `row_bytes` at the far end of each entry of `matrix`.

    `prepare` returns the task for a shard: here the whole matrix, and on a worker just some of its rows.
    """
    if (cluster := current().cluster) and cluster.takes(matrix.indices, *outs):
        in_files = cluster.share(matrix)
        stops = np.array([block.stop for block in blocks])
        costs = (matrix.indptr[stops] + stops) * float(row_bytes + 20)  # with the shard's own arrays
        cluster.write(lambda span: prepare(Shard.of(in_files, span)), blocks, outs, costs)
    else:
        task = prepare(Shard(matrix))
        run(lambda rows: task(rows, *(out[rows] for out in outs)), blocks)


def read_rows(task: Callable[[slice], Result], blocks: Sequence[slice], array: np.ndarray) -> list[Result]:
    """Return the small result of `task(rows)`, which reads `array` and may call BLAS, for each block."""
    if (cluster := current().cluster) and cluster.takes(array):
        cluster.bytes_read += array.nbytes
        return cluster.map(task, blocks, group=int(cluster.task_bytes // max(array[blocks[0]].nbytes, 1)))
    return run_blas(task, blocks)


def map_tasks(
    task: Callable[[Any], Result], items: Sequence[Any], matrix: sp.csr_array, group: int = 1
) -> list[Result]:
    """Return `task(item)` for each item. The task reads `matrix`, which must be `shared`.

    On a cluster, `group` items make one Dask task.
    """
    if (cluster := current().cluster) and cluster.takes(matrix.indices):
        return cluster.map(task, items, group)
    return run(task, items)


def shared(matrix: sp.csr_array) -> sp.csr_array:
    """The matrix where tasks can read it: as it is, or in shared files if a cluster would take it."""
    cluster = current().cluster
    return cluster.share(matrix) if cluster and cluster.takes(matrix.indices) else matrix


def task_bytes() -> float:
    """The memory that one task may take."""
    space = current()
    return space.cluster.task_bytes if space.cluster else space.budget / 16 / thread_count()
