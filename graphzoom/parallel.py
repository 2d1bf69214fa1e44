"""One thread pool for all kernels.

Work is cut into blocks that depend on the data alone, and results are joined in block order. That is why
the thread count never changes a bit of the result. Ctrl-C is answered between blocks.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from itertools import pairwise
from typing import Any, TypeVar

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from graphzoom.errors import InputError, check_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_THREADS = 1024
_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_cores = cache(joblib.cpu_count)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_MOST_THREADS, "graphzoom")  # threads start only when they are needed


_libraries = cache(ThreadpoolController)
_blas_lock = threading.RLock()


def _after_fork() -> None:
    """A child has none of its parent's threads, so nothing there would serve the pool or free the lock."""
    global _blas_lock
    _pool.cache_clear()
    _blas_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def thread_count() -> int:
    """The number of threads in force: by default, every core that the process may use."""
    return _threads.get() or _cores()


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Run on `n_jobs` threads. None keeps the count in force; -1 is all cores, -2 all but one, and so on."""
    count = (
        thread_count() if n_jobs is None else check_integer("n_jobs", n_jobs, -_MOST_THREADS, _MOST_THREADS)
    )
    if count == 0:
        raise InputError("n_jobs must not be 0: give a number of threads, or -1 for all cores")
    token = _threads.set(count if count > 0 else max(1, _cores() + 1 + count))
    try:
        yield
    finally:
        _threads.reset(token)


def run(
    task: Callable[[Item], Result],
    items: Sequence[Item],
    setup: Callable[[], AbstractContextManager] = nullcontext,
) -> list[Result]:
    """Return `[task(item) for item in items]`, computed side by side. Each thread works within `setup()`."""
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

    helpers = [_pool().submit(work) for _ in range(min(thread_count(), len(items)) - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def run_blas(task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`run`, with BLAS held to one thread, since its rounding depends on the thread count.

    Some builds keep that limit per thread, so each of ours sets it. Others keep one for the process, so
    concurrent callers take turns.
    """
    limit = partial(_libraries().limit, limits=1, user_api="blas")
    with _blas_lock, limit():
        return run(task, items, limit)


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
