"""The one way in which kernels are compiled, and the random numbers that they draw."""

import hashlib
import inspect
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from numba.core import event

from graphzoom.errors import PACKAGES


def kernel(function: Any, **options: Any) -> Any:
    """Compile on first use. Kernels are serial and release the GIL, so that threads can run them together."""
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    name = function.__qualname__
    # numba names its cache files after the function, and would not notice a changed callee in another file.
    # It raises RuntimeError where no folder is writable; then each run compiles for itself.
    with suppress(RuntimeError, OSError):
        function.__qualname__ = f"{name}-{_digest(function.__module__)}"
        dispatcher.enable_caching()
    function.__qualname__ = name
    return dispatcher


# For sums that may be reordered to fill vector registers. NaN and infinity keep their meaning.
vector_kernel: Callable[..., Any] = partial(kernel, fastmath={"reassoc", "contract"})
inline: Callable[..., Any] = numba.njit(inline="always", error_model="numpy")


@cache
def _digest(name: str) -> str:
    """A hash of the source of a module, and of all the modules that it imports compiled functions from."""
    module = sys.modules[name]
    kernels = [each for each in vars(module).values() if type(each).__module__.startswith("numba.")]
    sources = {each.__wrapped__.__module__ for each in kernels if hasattr(each, "__wrapped__")} | {__name__}
    parts = [inspect.getsource(module), *map(_digest, sorted(sources - {name}))]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:8]


class _CompileNotice(event.Listener):
    """Explains the wait, once. numba sends no event for a kernel that it loads from its cache."""

    logged = False

    def on_start(self, started: Any) -> None:
        compiling = started.data["dispatcher"]
        if self.logged or compiling.py_func.__module__.partition(".")[0] not in PACKAGES:
            return
        self.logged = True
        logging.getLogger("graphzoom").warning(
            "Compiling the kernels that this job needs. %s",
            "Later runs reuse them."
            if compiling.stats.cache_path
            else "To keep them for later runs, set NUMBA_CACHE_DIR to a writable folder.",
        )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())


@kernel
def scramble(value: np.uint64) -> np.uint64:
    """Return 64 well-mixed bits: the output function of SplitMix64 (Steele, Lea, Flood 2014)."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def stream(seed: int, index: int) -> np.uint64:
    """Return the first state of the random stream `index` under `seed`."""
    return scramble(scramble(np.uint64(seed)) + np.uint64(index))


@kernel
def draw(state: np.uint64) -> tuple[np.uint64, np.uint64]:
    """Return the next state of a stream and 64 random bits."""
    state += np.uint64(0x9E3779B97F4A7C15)
    return state, scramble(state)


@kernel
def below(bits: np.uint64, count: int) -> np.int64:
    """Turn the high half of `bits` into an integer in [0, count)."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@kernel
def fraction(bits: np.uint64) -> float:
    """Turn the low half of `bits` into a number in [0, 1)."""
    return float(np.int64(bits & np.uint64(0xFFFFFFFF)) * 2.0**-32)


def kernel_seed(rng: np.random.Generator) -> int:
    """Draw a seed for `stream`."""
    return int(rng.integers(2**62))
