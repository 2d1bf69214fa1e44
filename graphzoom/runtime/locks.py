"""Locks for what all threads of a process share, made so that a forked child never waits for them.

A child gets none of its parent's other threads, so a lock that one of those held would never be released.
"""

# Thread pools and logging lock themselves for a fork. Loaded before this module, they do so after it has
# waited, and so cannot block the threads that it waits for.
import concurrent.futures.thread  # noqa: F401
import functools
import os
import sys
import threading
import time
from importlib import _bootstrap
from typing import TYPE_CHECKING, Any

from graphzoom.errors import PACKAGES

at_fork = getattr(os, "register_at_fork", lambda **hooks: None)  # Windows does not fork
blas_lock = threading.RLock()
# The packages that a running job may import. A plug-in's is added when it is loaded.
awaited_packages = {*PACKAGES, "numpy", "scipy", "numba", "sklearn", "pyarrow", "networkx", "torch", "rich"}
awaited_packages |= {"joblib", "psutil", "threadpoolctl", "pandas", "gensim", "skops", "matplotlib", "bokeh"}
awaited_packages |= {"lightgbm"}
_LONGEST_IMPORT = 60  # seconds; one that takes longer may be waiting for the thread that forks
_held: list[Any] = []


def _before_fork() -> None:
    """Wait for BLAS, numba's compiler and imports, which a child cannot take over half done."""
    deadline = time.monotonic() + _LONGEST_IMPORT
    while True:
        compiler = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
        for lock in filter(None, (blas_lock, compiler)):  # in the order in which kernels take them
            lock.acquire()
            _held.append(lock)
        if not _another_thread_imports() or time.monotonic() > deadline:
            return
        _after_fork()  # the import may need the locks
        time.sleep(0.01)


def _another_thread_imports() -> bool:
    """Whether another thread holds Python's lock on an awaited module. The child would wait for that lock."""
    entries = _bootstrap._module_locks.copy().items()  # type: ignore[attr-defined]
    locks = (reference() for name, reference in entries if name.partition(".")[0] in awaited_packages)
    return any(lock and lock.owner not in (None, threading.get_ident()) for lock in locks)


def _after_fork() -> None:
    for lock in [_held.pop() for _ in range(len(_held))]:
        lock.release()


at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)


class ForkSafeLock:
    """A module's reentrant lock, taken by `with lock():`. A forked child finds it free."""

    def __init__(self) -> None:
        self._renew()
        at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    def __call__(self) -> Any:
        return self._lock


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Without the lock that Python 3.11 shares among all instances. Racing threads get the same value."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
