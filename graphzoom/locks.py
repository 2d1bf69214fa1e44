"""Guards for what all threads of a process share, made so that a forked child never waits for them.

A child gets none of its parent's other threads, so a lock that one of those held would stay shut for ever.
"""

# Thread pools and logging lock themselves for a fork. Loaded before this module, they do so after it has
# waited, and so cannot block the threads that it waits for.
import concurrent.futures.thread  # noqa: F401
import functools
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TYPE_CHECKING, Any

from graphzoom.errors import PACKAGES

at_fork = getattr(os, "register_at_fork", lambda **hooks: None)  # Windows does not fork

_LONGEST_IMPORT = 60  # seconds; one that takes longer may be waiting for the thread that forks
blas_lock = threading.RLock()
_awaited: list[Any] = []


def _await_libraries() -> None:
    """BLAS, numba's compiler and an import cannot be taken over half done. Kernels lock in this order."""
    deadline = time.monotonic() + _LONGEST_IMPORT
    while True:
        blas_lock.acquire()
        _awaited.append(blas_lock)
        if compiler := getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None):
            compiler.acquire()
            _awaited.append(compiler)
        others = (frame for thread, frame in sys._current_frames().items() if thread != threading.get_ident())
        if not any(map(_imports_for_us, others)) or time.monotonic() > deadline:
            return
        _release_libraries()  # the import may need them
        time.sleep(0.01)


def _imports_for_us(frame: FrameType | None) -> bool:
    """Whether a thread is within an import that our code asked for, as it does on the first use of a part."""
    importing = False
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if importing and package in (*PACKAGES, "lazy_loader"):
            return True
        importing, frame = importing or package == "importlib", frame.f_back
    return False


def _release_libraries() -> None:
    held = _awaited[::-1]
    _awaited.clear()
    for lock in held:
        lock.release()


at_fork(before=_await_libraries, after_in_parent=_release_libraries, after_in_child=_release_libraries)


class Turns:
    """A module's reentrant lock, taken by `with turns():`. A forked child finds it free."""

    def __init__(self) -> None:
        self._renew()
        at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            yield


if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        """Without the lock that Python 3.11 shares among all instances. Racing threads get the same value."""

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))
