"""Guards for what all threads of a process share, made so that a forked child never waits for them.

A child gets none of its parent's other threads, so a lock that one of those held would stay shut for ever.
"""

import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

at_fork = getattr(os, "register_at_fork", lambda **hooks: None)  # Windows does not fork

blas_lock = threading.RLock()
_awaited: list[Any] = []


def _await_libraries() -> None:
    """BLAS and numba's compiler cannot be taken over in mid-call. Kernels take the locks in this order."""
    blas_lock.acquire()
    _awaited.append(blas_lock)
    if compiler := getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None):
        compiler.acquire()
        _awaited.append(compiler)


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
