"""Work on tall arrays, a block of rows at a time: on this machine's threads, or on a cluster's workers.

A task is the same function in both places, and gets the same blocks, so it gives the same bits.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphzoom.parallel import Result, run, run_blas
from graphzoom.shards import Shard
from graphzoom.workspace import current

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
        shared = cluster.lasting(matrix)
        costs = matrix.indptr[[block.stop for block in blocks]] * float(row_bytes + 32)
        cluster.write(lambda span: prepare(Shard.of(shared, span)), blocks, outs, costs)
    else:
        task = prepare(Shard(matrix))
        run(lambda rows: task(rows, *(out[rows] for out in outs)), blocks)


def read_rows(task: Callable[[slice], Result], blocks: Sequence[slice], array: np.ndarray) -> list[Result]:
    """Return the small result of `task(rows)`, which reads `array` and may call BLAS, for each block."""
    if (cluster := current().cluster) and cluster.takes(array):
        cluster.bytes_read += array.nbytes
        return cluster.map(task, blocks, group=int(cluster.task_bytes // max(array[blocks[0]].nbytes, 1)))
    return run_blas(task, blocks)
