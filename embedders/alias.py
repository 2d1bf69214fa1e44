"""Walker's alias method: a draw from a weighted list in constant time, with two numbers per entry."""

import numpy as np

from graphzoom.runtime import below, edge_blocks, fraction, inline, kernel, run_kernel

# Side by side, so that a draw touches one cache line.
SLOT = np.dtype([("chance", np.float32), ("first", np.int32), ("second", np.int32)])


def alias_tables(bounds: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the slots from which `sample` draws `values` in proportion to `weights`, list by list.

    List i is `bounds[i] : bounds[i + 1]`. The construction is Vose's (1991).
    """
    slots = np.empty(len(values), SLOT)
    run_kernel(_build, edge_blocks(bounds), bounds, values, weights, slots)
    return slots


@inline
def sample(slots: np.ndarray, first: int, count: int, bits: np.uint64) -> int:
    """Draw from the list of `count` slots that begins at `first`."""
    slot = slots[np.uint64(first + below(bits, count))]
    # Arithmetic and not a branch, since the outcome cannot be predicted.
    return slot.second + (fraction(bits) < slot.chance) * (slot.first - slot.second)


@kernel
def _build(
    start: int, stop: int, bounds: np.ndarray, values: np.ndarray, weights: np.ndarray, slots: np.ndarray
) -> None:
    longest = 0
    for row in range(start, stop):
        longest = max(longest, bounds[row + 1] - bounds[row])
    shares, waiting = np.empty(longest), np.empty(longest, np.int64)
    for row in range(start, stop):
        first, count, total = bounds[row], bounds[row + 1] - bounds[row], 0.0
        for i in range(count):
            total += weights[first + i]
        light, heavy = 0, count  # the two stacks grow from the ends of `waiting`
        for i in range(count):
            slot = slots[first + i]
            slot.chance, slot.first, slot.second = 1, values[first + i], values[first + i]
            shares[i] = weights[first + i] / total * count
            if shares[i] < 1:
                waiting[light], light = i, light + 1
            else:
                waiting[heavy - 1], heavy = i, heavy - 1
        while light > 0 and heavy < count:
            small, large = waiting[light - 1], waiting[heavy]
            slots[first + small].chance, slots[first + small].second = shares[small], values[first + large]
            shares[large] -= 1 - shares[small]
            if shares[large] < 1:
                waiting[light - 1], heavy = large, heavy + 1
            else:
                light -= 1
