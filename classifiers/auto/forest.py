"""Decision trees as plain arrays, so that a saved head needs no library to run them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from graphzoom.plugins import record
from graphzoom.runtime import kernel

_ROWS = 32  # that go down a tree together, so that their loads overlap


@record
class Forest(NamedTuple):
    """t trees with v nodes in all. Each adds the value of one leaf to one output.

    A node's two children are side by side. A leaf is its own first child, under a threshold that none passes.
    """

    roots: np.ndarray  # (t,) uint32, like the next four
    depths: np.ndarray
    outputs: np.ndarray
    columns: np.ndarray  # (v,)
    children: np.ndarray  # (v,) the first child; the second takes values above the threshold
    thresholds: np.ndarray  # (v,) float32, like the values
    values: np.ndarray

    @classmethod
    def weighted_sum(cls, parts: Sequence[tuple[np.float32, "Forest"]]) -> Self:
        moved, start = [], np.uint32(0)
        for share, part in parts:
            moved.append(
                part._replace(
                    roots=part.roots + start, children=part.children + start, values=share * part.values
                )
            )
            start += np.uint32(len(part.values))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def add_to(self, logits: np.ndarray, x: np.ndarray) -> None:
        """Add the outputs for the rows of `x`."""
        _add_leaves(*self, np.ascontiguousarray(x, np.float32), logits)

    def check(self, n_columns: int, n_outputs: int) -> None:
        """Refuse indices that would lead the kernel out of its arrays."""
        count, splits = len(self.values), self.thresholds != np.inf
        kinds = [np.uint32] * 5 + [np.float32] * 2
        if not (
            [(part.shape, part.dtype) for part in self]
            == list(zip([self.roots.shape[:1]] * 3 + [(count,)] * 4, kinds, strict=True))
            and (self.roots < count).all()
            and (self.depths < 64).all()
            and (self.outputs < n_outputs).all()
            and (self.columns < n_columns).all()
            and (self.children.astype(np.int64) + splits < count).all()
        ):
            raise ValueError("its trees do not fit together")


@kernel
def _add_leaves(
    roots: np.ndarray,
    depths: np.ndarray,
    outputs: np.ndarray,
    columns: np.ndarray,
    children: np.ndarray,
    thresholds: np.ndarray,
    values: np.ndarray,
    x: np.ndarray,
    logits: np.ndarray,
) -> None:
    nodes = np.empty(_ROWS, np.uint32)
    for start in range(0, len(x), _ROWS):
        piece, sums = x[start : start + _ROWS], logits[start : start + _ROWS]
        for tree in range(len(roots)):
            nodes[:] = roots[tree]
            for _ in range(depths[tree]):
                for row in range(len(piece)):
                    node = nodes[row]
                    nodes[row] = children[node] + np.uint32(piece[row, columns[node]] > thresholds[node])
            for row in range(len(piece)):
                sums[row, outputs[tree]] += values[nodes[row]]
