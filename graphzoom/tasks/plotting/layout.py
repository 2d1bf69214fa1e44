"""Places vectors in the plane, so that those of high cosine lie close together.

A sample is laid out as in UMAP (McInnes, Healy and Melville 2018) with the kernel 1 / (1 + d²): nearest
neighbours attract each other, and random pairs repel. The other rows then settle among their nearest
sampled ones, which stay still. So the time is linear in the number of rows.
"""

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg import gram, principal_axes, times
from graphzoom.linalg.nearest.direct import Search
from graphzoom.linalg.nearest.inverted_file import nearest
from graphzoom.runtime import (
    below,
    draw,
    even_blocks,
    fraction,
    kernel,
    kernel_seed,
    progress,
    run_kernel,
    stream,
)

_SAMPLE = 15_000
_NEIGHBORS, _ANCHORS = 15, 5  # of a sampled row, and of any other
_RECALL = 0.9  # of those neighbours, where finding all would be slow
_EPOCHS, _SETTLING_EPOCHS = 400, 20
_REPULSIONS = 5  # per attraction
_FINAL_REPULSION = 5.0
_LONGEST_STEP = 4.0


def lay_out(
    vectors: np.ndarray, scales: np.ndarray, rng: np.random.Generator, sample_size: int | None = None
) -> np.ndarray:
    """Return (n, 2) float32 positions, and NaN for zero rows. `scales` are the rows' `inverse_lengths`."""
    positions = np.full((len(vectors), 2), np.nan, np.float32)
    sample, rest = map(np.sort, np.split(rng.permutation(np.flatnonzero(scales)), [sample_size or _SAMPLE]))
    links = _links(vectors, scales, sample, sample, _NEIGHBORS)
    links = links.maximum(links.T).tocsr()
    placed = _start((vectors[sample] * scales[sample, None]).astype(np.float32), rng)
    with progress.task("laying out", _EPOCHS) as advance:
        for rate in np.linspace(1, 0, _EPOCHS, endpoint=False):
            _epoch(links, placed.copy(), placed, rate, rng)
            advance(1)
    positions[sample] = placed
    if len(rest):
        links = _links(vectors, scales, rest, sample, _ANCHORS)
        settled = placed[links.indices[::_ANCHORS]]
        with progress.task("placing the other nodes"):
            for rate in np.linspace(0.25, 0, _SETTLING_EPOCHS, endpoint=False):
                _epoch(links, placed, settled, rate, rng)
        positions[rest] = settled
    return positions


def _links(
    vectors: np.ndarray, scales: np.ndarray, rows: np.ndarray, sample: np.ndarray, k: int
) -> sp.csr_array:
    """(rows, sample) each row's nearest sampled rows, the nearest first, with the weight 1 / rank."""
    matches = nearest(Search(vectors, scales, rows, sample, k), _RECALL)[0]
    found = matches >= 0
    weights = 1 / (1 + np.nonzero(found)[1])
    indptr = np.r_[0, np.cumsum(found.sum(axis=1))]
    return sp.csr_array((weights, np.searchsorted(sample, matches[found]), indptr), (len(rows), len(sample)))


def _start(units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The first two principal components, which settle where the large groups lie, and a little noise."""
    units -= units.mean(axis=0)
    components = times(units, principal_axes(gram(units))[1][:, :2])
    spread = 5 * components / (components[:, 0].std() or 1)
    return (spread + rng.normal(0, 0.01, (len(units), 2))).astype(np.float32)


def _epoch(
    links: sp.csr_array, fixed: np.ndarray, moving: np.ndarray, rate: float, rng: np.random.Generator
) -> None:
    csr = links.indptr, links.indices, links.data
    run_kernel(_move, even_blocks(len(moving), 1 << 11), *csr, fixed, moving, rate, kernel_seed(rng))


@kernel
def _move(
    start: int,
    stop: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    fixed: np.ndarray,
    moving: np.ndarray,
    rate: float,
    seed: int,
) -> None:
    """Move each point towards a draw of its links, and away from random points, all taken from `fixed`."""
    # Weak repulsion lets the groups form. Strong repulsion then spreads them over the page.
    repulsion = _FINAL_REPULSION * (1 - rate) ** 2
    for u in range(start, stop):
        state, x, y = stream(seed, u), np.float64(moving[u, 0]), np.float64(moving[u, 1])
        for edge in range(indptr[u], indptr[u + 1]):
            state, bits = draw(state)
            if fraction(bits) >= weights[edge]:
                continue
            dx, dy = x - fixed[indices[edge], 0], y - fixed[indices[edge], 1]
            pull = 2 * rate / (1 + dx * dx + dy * dy)
            x, y = x - pull * dx, y - pull * dy
            # All pushes act on the same spot, so that the processor can overlap their divisions.
            push_x = push_y = 0.0
            for _ in range(_REPULSIONS):
                state, bits = draw(state)
                other = np.uint64(below(bits, len(fixed)))
                dx, dy = x - fixed[other, 0], y - fixed[other, 1]
                squared = dx * dx + dy * dy
                push = 2 * repulsion / ((1e-3 + squared) * (1 + squared))
                if push * push * squared > _LONGEST_STEP**2:
                    push = _LONGEST_STEP / np.sqrt(squared)
                push_x, push_y = push_x + push * dx, push_y + push * dy
            x, y = x + rate * push_x, y + rate * push_y
        moving[u, 0], moving[u, 1] = x, y
