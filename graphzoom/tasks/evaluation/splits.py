"""Random training sets. Each function returns a mask over the labelled nodes; the rest are tested."""

import numpy as np


def by_fraction(y: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """Draw a share of each class, or of all nodes if they have several labels."""
    groups = y if y.ndim == 1 else np.zeros(len(y), np.int64)
    sizes = np.bincount(groups)
    # Where a class has two nodes, it is both trained and tested.
    return _draw(groups, np.maximum(np.minimum(np.rint(fraction * sizes), sizes - 1), 1), rng)


def by_class(y: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw `count` nodes of each class, or half of a class that would have none left to test."""
    sizes = np.bincount(y)
    return _draw(y, np.where(sizes > count, count, (sizes + 1) // 2), rng)


def _draw(groups: np.ndarray, quotas: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Take each group's quota from one shuffle, so that the numbering of the groups is irrelevant."""
    shuffled = np.empty(len(groups), np.int64)
    shuffled[rng.permutation(len(groups))] = np.arange(len(groups))
    # NumPy sorts narrow integers by radix.
    order = shuffled[np.argsort(groups[shuffled].astype(np.min_scalar_type(len(quotas))), kind="stable")]
    ordered = groups[order]
    chosen = np.empty(len(groups), bool)
    chosen[order] = np.arange(len(groups)) - np.searchsorted(ordered, ordered) < quotas[ordered]
    return chosen
