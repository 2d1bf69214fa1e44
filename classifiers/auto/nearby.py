"""The labels near each node, along each of some paths. No node sees its own."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from classifiers.auto.paths import NEIGHBORS, Path, Steps
from classifiers.auto.profile import Standard
from classifiers.label_hops import hide_own_folds, places_of
from classifiers.problem import Problem
from graphzoom.linalg import Block, Quantized, empty_block, fill_rows, gram, product, random_rows, times
from graphzoom.plugins import record
from graphzoom.runtime import allocate, run_blas

HOPS: list[Path] = [(NEIGHBORS,) * count for count in (1, 2, 3)]
_MOST_COLUMNS, _FEWEST_PER_PATH = 192, 16  # more classes than fit are given random codes
_RIDGE_ROWS = 10_000


@record
class Nearby(NamedTuple):
    """For each path, the mean of the labels that arrive along it, and how many do.

    Beside a profile, a single output also sends its residual: what a ridge regression on the profile misses
    at each labelled node. And if the features are few, the labels two steps away are weighted by each feature
    of the node between, so that one kind of neighbour can count for more than another.
    """

    paths: list[Path]
    codes: np.ndarray | None = None  # (classes, width) what is sent for each class, if not its indicator
    center: np.ndarray | float = 0.0
    residuals: bool = False
    standard: Standard | None = None

    @classmethod
    def planned(cls, steps: Steps, problem: Problem, profiled: bool) -> Self:
        rows, y = problem.rows[problem.train], problem.y[problem.train]
        paths, c, codes = steps.paths(rows, rows, 3) if profiled else HOPS, y.shape[1], None
        if profiled and paths and c <= _FEWEST_PER_PATH:
            paths += steps.to_peers
        if c > (width := max(_MOST_COLUMNS // max(len(paths), 3), _FEWEST_PER_PATH)):
            codes = random_rows(np.arange(c), width, 0)
            codes /= np.linalg.norm(codes, axis=1, keepdims=True)
        if not profiled:
            return cls(paths, codes)
        if c == 2 and problem.objective.exclusive:
            codes = np.eye(2, 1, -1, dtype=np.float32)
        center = cls(paths, codes)._sent(y).mean(axis=0)
        return cls(paths, codes, center, len(center) == 1)

    def columns(
        self,
        steps: Steps,
        sources: np.ndarray,
        y: np.ndarray,
        density: float,
        rows: np.ndarray | None,
        profile: np.ndarray | None,
        gates: np.ndarray,
    ) -> np.ndarray:
        """The columns of `rows` or all nodes, path by path and then gate by gate, not yet standardised.

        The means fade where far fewer labels arrive than their `density` leads one to expect. `gates` (n, g)
        are the features that weigh the node between.
        """
        n, gates = steps.graph.n_nodes, gates[:, : None if self.residuals else 0]
        values = self._values(self._sent(y), profile, sources)

        def spread(block: np.ndarray, at: np.ndarray | None) -> np.ndarray:
            shape = n if at is None else len(at), len(self.paths) + gates.shape[1], block.shape[1]
            stack = allocate(shape).transpose(1, 0, 2)
            for place, result in steps.walk(self.paths, block, at):
                stack[place] = result
            if gates.shape[1]:
                step = steps[NEIGHBORS]
                between, last = product(step, block), step if at is None else step[at]
                for part, gate in zip(stack[len(self.paths) :], gates.T, strict=True):
                    part[:] = product(last, between * gate[:, None])
            return stack

        sent = values(np.ones(len(sources), bool))
        block = empty_block(n, sent.shape[1])
        block[:], block[sources] = 0, sent
        stack = spread(block, rows)
        del block, sent
        # Where paths mix well, all labels but a node's own would give that one away. Whole folds do not.
        hide_own_folds(stack, spread, values, sources, places_of(rows, n))
        for means in stack[: len(self.paths)]:
            means /= means[:, -1:] + np.float32(density / 4)
        return stack.transpose(1, 0, 2).reshape(stack.shape[1], -1)

    def mean_label(self, columns: np.ndarray) -> np.ndarray | None:
        """The mean (c,) of the labels behind one path's columns. None without any, or if they were coded."""
        if columns[-1] < 1e-3 or (self.codes is not None and len(self.codes) > 2):
            return None
        mean = columns[: -1 - self.residuals] / columns[-1] + self.center
        return mean if self.codes is None else np.r_[1 - mean, mean]

    def view(self, columns: np.ndarray) -> Block:
        """The columns as the members read them: standardised in place for trees, and else in 8 bits."""
        return Quantized.of(columns) if self.standard is None else self.standard.in_place(columns)

    def _sent(self, y: np.ndarray) -> np.ndarray:
        sent = y if self.codes is None else times(y, self.codes)
        return sent - np.float32(self.center) if np.any(self.center) else sent

    def _values(
        self, sent: np.ndarray, profile: np.ndarray | None, sources: np.ndarray
    ) -> Callable[[np.ndarray], np.ndarray]:
        """What the sources send if only some of them are seen. A last column of ones counts them."""
        ones = np.ones((len(sent), 1), np.float32)
        if not self.residuals or profile is None:
            values = np.hstack([sent, ones])
            return lambda seen: values

        def with_residuals(seen: np.ndarray) -> np.ndarray:
            sample = np.flatnonzero(seen)[:: len(seen) // _RIDGE_ROWS + 1]
            weights = _ridge(profile[sources[sample]], sent[sample])
            fitted = fill_rows(np.empty_like(sent), lambda rows: profile[sources[rows]] @ weights)
            return np.hstack([sent, sent - fitted, ones])

        return with_residuals


def _ridge(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The coefficients for centred columns, with a penalty that counts as much as one row for each column."""
    width = x.shape[1]
    if not x.size:
        return np.zeros((width, y.shape[1]), np.float32)
    moments = gram(np.hstack([x, y]))
    penalty = np.trace(moments[:width, :width]) / len(x) or 1
    system = moments[:width, :width] + penalty * np.eye(width), moments[:width, width:]
    return run_blas(lambda pair: np.linalg.solve(*pair), [system])[0].astype(np.float32)
