"""The one way in which kernels are compiled, and the random numbers that they draw.

numba's disk cache does not notice a change in a callee from another file. After editing this file or
`linalg/lanes.py`, run `make clean`.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

# Kernels are serial and release the GIL: `graphzoom.parallel` runs them side by side.
kernel: Callable[..., Any] = numba.njit(nogil=True, cache=True, error_model="numpy")

# For sums that may be reordered to fill vector registers. NaN and infinity keep their meaning.
vector_kernel: Callable[..., Any] = numba.njit(
    nogil=True, cache=True, error_model="numpy", fastmath={"reassoc", "contract"}
)

inline: Callable[..., Any] = numba.njit(inline="always", error_model="numpy")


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
