"""Cuts work into tasks that fit a worker, and hands them to Dask."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from distributed import Client, Future, KilledWorker

from graphzoom.errors import InputError
from graphzoom.runtime.dask import worker
from graphzoom.runtime.dask.serialization import TaskPickler, place_of
from graphzoom.runtime.parallel import even_blocks
from graphzoom.runtime.workspace import Spool, Workspace, is_uniform

_TASK_SHARE = 1 / 8  # of a worker's memory for each of its threads
_WAIT = 30  # seconds to go on without any worker
_POLL = 1  # seconds between looks at the cluster, while tasks are running


@contextmanager
def connected(client: Any, space: Workspace) -> Iterator["Cluster"]:
    """Use a `Client`, or connect to an address for a while. Refuse workers that cannot see the folder."""
    if space.folder is None:
        raise InputError("a cluster needs a folder that all its workers share: give folder= (--work-dir)")
    with ExitStack() as stack:
        try:
            if not isinstance(client, Client):
                client = stack.enter_context(Client(client, set_as_default=False))
            client.wait_for_workers(1, _WAIT)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"the cluster (--scheduler, or client=) cannot be used: {error}") from None
        scratch = tempfile.TemporaryDirectory(prefix="cluster-", dir=space.folder, ignore_cleanup_errors=True)
        folder = Path(stack.enter_context(scratch))
        if cut_off := [name for name, sees in client.run(Path.is_dir, folder).items() if not sees]:
            raise InputError(f"the worker {cut_off[0]} cannot see the folder {space.folder}")
        workers = client.scheduler_info(n_workers=-1)["workers"].values()
        memory = min((each["memory_limit"] or space.budget) / each["nthreads"] for each in workers)
        yield Cluster(client, folder, min(memory, space.budget) * _TASK_SHARE)


class Cluster:
    """Arrays above `local_bytes` are shared files, and work on them runs as tasks. The rest stays here.

    Attributes
    ----------
    tasks, bytes_read, bytes_written : counts so far. The bytes are those of the shared files.
    """

    def __init__(self, client: Client, folder: Path, task_bytes: float) -> None:
        self.client, self.folder, self.task_bytes = client, folder, task_bytes
        self.local_bytes = task_bytes / 2
        self.tasks, self.bytes_read, self.bytes_written = 0, 0.0, 0

    def takes(self, *arrays: np.ndarray) -> bool:
        """Whether work on these arrays is for the workers."""
        return any(array.nbytes > self.local_bytes for array in arrays)

    def share(self, matrix: sp.csr_array) -> sp.csr_array:
        """A matrix that never changes, in shared files. One that is there already is not copied."""
        if place_of(matrix.indices):
            return matrix
        arrays = (matrix.data, matrix.indices, matrix.indptr)
        return sp.csr_array(
            tuple(each if is_uniform(each) else self._shared(each) for each in arrays), matrix.shape
        )

    def map(self, task: Callable[[Any], Any], items: Sequence[Any], group: int = 1) -> list[Any]:
        """Return `[task(item) for item in items]`, with `group` items to a Dask task."""
        pickler = TaskPickler(self._shared)
        payload = pickler.pack(task)
        _synchronize(pickler.paths)
        results = self._run(worker.call, [(payload, items[part]) for part in even_blocks(len(items), group)])
        return [result for part in results for result in part]

    def write(
        self,
        begin: Callable[[slice], Callable[..., Any]],
        blocks: Sequence[slice],
        outs: Sequence[np.ndarray],
        costs: np.ndarray | float = 0.0,
        update: bool = False,
    ) -> None:
        """`write_rows`, where `begin(span)` gives the task for some adjacent blocks.

        `costs` are the bytes that the blocks need in memory together, as a running sum.
        """
        pickler = TaskPickler(self._shared)
        payload = pickler.pack(begin)
        # Rows are written as they come, and take no memory. Counting them only spreads the work.
        written = np.array([block.stop for block in blocks], float) * sum(out[:1].nbytes for out in outs)
        totals = np.maximum(4 * written, costs)
        cuts = [0, *(np.flatnonzero(np.diff(totals // self.task_bytes)) + 1).tolist(), len(blocks)]
        groups = [blocks[start:stop] for start, stop in pairwise(cuts)]
        targets = [
            out if place_of(out) and out.flags.c_contiguous else self._shared(out, update) for out in outs
        ]
        places: list[Any] = list(map(place_of, targets))
        # A task that is repeated must find its input as it was. So what it reads is replaced only at the end.
        reread = update or any(place.path in pickler.paths for place in places)
        drafts = [self._shared(target, False) for target in targets] if reread else targets
        drafted = list(map(place_of, drafts))
        _synchronize(pickler.paths | {place.path for place in places})
        counts = self._run(worker.compute, [(payload, group, places, drafted, update) for group in groups])
        copied = 0
        if reread:
            copied = sum(self._run(worker.commit, [(group, drafted, places) for group in groups]))
        self.bytes_read += copied + sum(read for read, _ in counts)
        self.bytes_written += copied + sum(written for _, written in counts)
        _synchronize({place.path for place in places})
        for out, target in zip(outs, targets, strict=True):
            if target is not out:
                out[...] = target

    def _run(self, function: Callable[..., Any], calls: list[tuple]) -> list[Any]:
        self.tasks += len(calls)
        futures: list[Future] = []
        try:
            # The payload is the same in every call, so Dask sends it to the scheduler once.
            futures = self.client.map(function, *zip(*calls, strict=True), pure=False)
            self._wait(futures)
            return self.client.gather(futures)
        except KilledWorker:
            raise _lost("a task ended its worker several times, most likely for lack of memory") from None
        except Exception:
            if self.client.status != "running":
                raise _lost("its scheduler has closed, or cannot be reached") from None
            raise
        finally:
            if self.client.status == "running":
                self.client.cancel(futures)

    def _wait(self, futures: list[Future]) -> None:
        """Wait while there are workers. Dask itself would wait for new ones for ever."""
        seen = time.monotonic()
        for future in futures:
            while not future.done():
                try:
                    future.exception(_POLL)
                except TimeoutError:
                    seen = time.monotonic() if self.client.nthreads() else seen
                    if time.monotonic() - seen > _WAIT:
                        raise _lost(f"it has had no workers for {_WAIT} seconds") from None

    def _shared(self, array: np.ndarray, filled: bool = True) -> np.ndarray:
        """A copy in a shared file, or an unfilled array of its shape."""
        with Spool(array.dtype) as spool:
            for rows in even_blocks(len(array) * filled, (1 << 24) // max(array[:1].nbytes, 1)):
                spool.append(array[rows])
            self.bytes_written += array.nbytes * filled
            return spool.mapped(None if filled else array.nbytes).reshape(array.shape)


def _lost(reason: str) -> InputError:
    return InputError(
        f"the cluster cannot go on: {reason}. Start it again and repeat the call with the same work folder; "
        "a fit then resumes from its finished stages"
    )


def _synchronize(paths: set[str]) -> None:
    """A network file system sends a file's changes when it is closed, and looks for others' when opened."""
    for path in map(Path, paths):
        path.open("r+b" if path.parent.name.startswith("cluster-") else "rb").close()
