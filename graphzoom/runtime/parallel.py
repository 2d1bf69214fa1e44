"""One thread pool for all kernels.

Work is cut into blocks that depend on the data alone, and results are joined in block order. That is why
the thread count never changes a bit of the result. Ctrl-C is answered between blocks.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from graphzoom.errors import InputError, check_integer
from graphzoom.runtime.locks import at_fork, blas_lock

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 1024
_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_has_blas: ContextVar[bool] = ContextVar("has_blas", default=False)


@cache
def _cores() -> int:
    import joblib

    return joblib.cpu_count()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MOST_THREADS, "graphzoom")  # threads start only when they are needed


at_fork(after_in_child=_pool.cache_clear)  # a child has none of the pool's threads


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, and only loaded ones are found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def thread_count() -> int:
    """The number of threads in force: by default, every core that the process may use."""
    return _threads.get() or _cores()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Run on `n_jobs` threads. None keeps the count in force; -1 is all cores, -2 all but one, and so on."""
    count = _threads.get()
    if n_jobs is not None:
        count = check_integer("n_jobs", n_jobs, -_MOST_THREADS, _MOST_THREADS)
        if count == 0:
            raise InputError("n_jobs must not be 0: give a number of threads, or -1 for all cores")
        count = count if count > 0 else max(1, _cores() + 1 + count)
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def run(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    setup: Callable[[], AbstractContextManager] = nullcontext,
) -> list[Result]:
    """Return `[task(item) for item in items]`, computed side by side.

    Each thread works within `setup()`, and under the caller's `threads` and `resources`.
    """
    results: list[Any] = [None] * len(items)
    todo = deque(enumerate(items))

    def work() -> None:
        try:
            with setup():
                while True:
                    try:
                        index, item = todo.popleft()
                    except IndexError:
                        return
                    results[index] = task(item)
        finally:
            todo.clear()  # after an error or Ctrl-C, the other threads stop too

    count = min(thread_count(), len(items)) if len(items) > 1 else 1
    futures = [_pool().submit(copy_context().run, work) for _ in range(count - 1)]
    try:
        work()
    finally:
        for future in futures:
            if not future.cancel():
                future.result()
    return results


def ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield the items, none of them None, while another thread makes the next."""
    if thread_count() == 1:
        yield from items
        return
    fetch, item = partial(copy_context().run, next, items, None), next(items, None)
    while item is not None:
        future = _pool().submit(fetch)
        try:
            yield item
        finally:
            wait([future])  # nothing goes on in the background once the caller has stopped
        item = future.result()


def run_blas(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`run`, with BLAS held to one thread, since its rounding depends on the thread count.

    Some builds keep that limit per thread, so each of ours sets it. Others keep one for the process, so
    concurrent callers hold a lock.
    """
    limit, nested = partial(_blas().limit, limits=1), _has_blas.get()
    token = _has_blas.set(True)
    try:
        with nullcontext() if nested else blas_lock, limit():  # a nested call has its caller's lock
            return run(task, items, limit if len(items) > 1 else nullcontext)
    finally:
        _has_blas.reset(token)


def even_blocks(count: int, size: int) -> list[slice]:
    """Cut `count` rows into blocks of nearly equal length, at most `size`."""
    parts = -(-count // max(size, 1))
    return [slice(count * part // parts, count * (part + 1) // parts) for part in range(parts)]


def edge_blocks(indptr: np.ndarray, size: int = 1 << 16) -> list[slice]:
    """Cut the rows of a CSR matrix into blocks of about `size` entries."""
    marks = np.arange(size, indptr[-1], size, dtype=indptr.dtype)
    cuts = sorted({0, *np.searchsorted(indptr, marks).tolist(), len(indptr) - 1})
    return [slice(*pair) for pair in pairwise(cuts)]


def run_kernel(kernel: Callable[..., Result], blocks: Sequence[slice], *arguments: Any) -> list[Result]:
    """Call `kernel(start, stop, *arguments)` for each block."""
    return run(lambda block: kernel(block.start, block.stop, *arguments), blocks)
