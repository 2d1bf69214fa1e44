"""The kernels of `skipgram`."""

import numpy as np

from embedders.alias import sample
from graphzoom.linalg.lanes import LINE, load, multiply_add, prefetch, splat, store, total
from graphzoom.runtime import below, draw, fraction, kernel, stream

PANEL = 32  # rows are padded to a multiple of this
_AHEAD = 2  # pairs between asking for their rows and using them
_RING = 4  # a power of 2 above _AHEAD

# The logistic function on [−8, 8], at the middles of 2,048 steps.
_LIMIT, _STEPS = 8, 2048
_LOGISTIC = (1 / (1 + np.exp(_LIMIT - (np.arange(_STEPS) + 0.5) * 2 * _LIMIT / _STEPS))).astype(np.float32)


@kernel
def sort_pairs(
    walks: np.ndarray,
    window: int,
    keep: np.ndarray,
    row_of: np.ndarray,
    part_of: np.ndarray,
    parts: int,
    seed: int,
    pairs: np.ndarray,
    offsets: np.ndarray,
) -> None:
    """Write the (node, context) pairs of `walks` as rows. Bucket b is `pairs[offsets[b] : offsets[b + 1]]`.

    A token stays with probability `keep[node]`, and draws its radius uniformly from 1 … window.
    """
    length = walks.shape[1]
    tokens, radii, homes = np.empty(length, np.int32), np.empty(length, np.int64), np.empty(length, np.int64)
    for filling in range(2):  # the same draws twice: to count, then to fill
        state = stream(seed, 0)
        for walk in range(len(walks)):
            kept = 0
            for step in range(length):
                node = walks[walk, step]
                if node < 0:  # a dead end
                    break
                state, bits = draw(state)
                tokens[kept], radii[kept], homes[kept] = row_of[node], 1 + below(bits, window), part_of[node]
                kept += fraction(bits) < keep[node]
            for i in range(kept):
                for j in range(max(0, i - radii[i]), min(kept, i + radii[i] + 1)):
                    if j != i:
                        bucket = np.uint64(homes[np.uint64(j)] * parts + homes[i] + 1)
                        if filling:
                            place = np.uint64(offsets[bucket])
                            pairs[place, 0], pairs[place, 1] = tokens[np.uint64(j)], tokens[i]
                        offsets[bucket] += 1
        if not filling:
            begin = 0
            for b in range(1, len(offsets)):
                offsets[b], begin = begin, begin + offsets[b]


@kernel
def descend(
    pairs: np.ndarray,
    offsets: np.ndarray,
    bucket: int,
    slots: np.ndarray,
    negatives: int,
    seed: int,
    rate: float,
    vectors: np.ndarray,
    contexts: np.ndarray,
) -> None:
    """Take one SGD step for each pair of a bucket, with negatives from the alias table `slots`."""
    width, state, step = vectors.shape[1], stream(seed, bucket), np.float32(rate)
    # For each waiting pair: where its context row, its negatives' rows and last its own row begin.
    ring, gains = np.empty((_RING, negatives + 2), np.int64), np.empty(negatives + 1, np.float32)
    for chunk in range(len(pairs)):
        first, last = offsets[chunk, bucket], offsets[chunk, bucket + 1]
        for pair in range(first, last + _AHEAD):
            if pair < last:
                coming = pair & (_RING - 1)
                ring[coming, 0] = pairs[chunk, pair, 1] * width
                for k in range(negatives):
                    state, bits = draw(state)
                    ring[coming, k + 1] = sample(slots, 0, len(slots), bits) * width
                ring[coming, negatives + 1] = pairs[chunk, pair, 0] * width
                for line in range(0, width, LINE):
                    prefetch(vectors, ring[coming, negatives + 1] + line)
                    for k in range(negatives + 1):
                        prefetch(contexts, ring[coming, k] + line)
            if pair < first + _AHEAD:
                continue
            now = (pair - _AHEAD) & (_RING - 1)
            own = ring[now, negatives + 1]
            for k in range(negatives + 1):
                sums, other = splat(0.0, PANEL), ring[now, k]
                for column in range(0, width, PANEL):
                    sums = multiply_add(
                        load(vectors, own + column, PANEL), load(contexts, other + column, PANEL), sums
                    )
                cell = int(total(sums) * np.float32(_STEPS / 2 / _LIMIT) + np.float32(_STEPS / 2))
                error = np.float32(k == 0) - _LOGISTIC[np.uint64(min(max(cell, 0), _STEPS - 1))]
                # A negative that is the context itself is passed over.
                gains[k] = error * step * np.float32((k == 0) | (other != ring[now, 0]))
            for column in range(0, width, PANEL):
                old = new = load(vectors, own + column, PANEL)
                for k in range(negatives + 1):
                    gain, at = splat(gains[k], PANEL), ring[now, k] + column
                    context = load(contexts, at, PANEL)
                    new = multiply_add(gain, context, new)
                    store(contexts, at, multiply_add(gain, old, context))
                store(vectors, own + column, new)
