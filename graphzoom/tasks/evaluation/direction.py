"""Scores how well vectors tell which way a held-out arc points."""

import numpy as np
import scipy.sparse as sp

from graphzoom.linalg import gram, position, times, unit_rows
from graphzoom.runtime import even_blocks, run_blas

_MOST_ARCS = 1 << 16  # that the rule is learned from
_RIDGE = 0.1


def direction_scores(
    arcs: sp.csr_array, vectors: np.ndarray, held: np.ndarray, rng: np.random.Generator
) -> dict[str, float]:
    """The share of the (m, 2) one-way arcs `held` that each method points the right way. Ties count a half.

    A cosine has no direction, so a rule for the vectors is learned from the training `arcs`. By degree, an
    arc leaves the end that has the higher ratio of arcs out to arcs in.
    """
    ratios = np.log1p(np.diff(arcs.indptr)) - np.log1p(np.bincount(arcs.indices, minlength=len(vectors)))
    margins = {
        "vectors": _learned_margins(arcs, vectors, held, rng),
        "degree": ratios[held[:, 0]] - ratios[held[:, 1]],
        "common_neighbors": np.zeros(len(held)),
    }
    return {name: float(np.sign(margin).mean() + 1) / 2 for name, margin in margins.items()}


def _learned_margins(
    arcs: sp.csr_array, vectors: np.ndarray, held: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Ridge regression on z_u − z_v, which finds a ranking, and on z_uᵀ(M − Mᵀ)z_v, which finds cycles.

    M sums z_u z_vᵀ over half of the one-way arcs, and the regression is fitted on the other half. Both
    inputs change sign with the arc, so the target is 1 and there is no intercept.
    """
    known = np.transpose(position(arcs, rng.choice(arcs.nnz, min(arcs.nnz, _MOST_ARCS), replace=False)))
    known = known[arcs[known[:, 1], known[:, 0]] == 0]
    if len(known) < 2:
        return np.zeros(len(held))

    def ends(pairs: np.ndarray) -> list[np.ndarray]:
        return [unit_rows(vectors[rows]) for rows in pairs.T]

    sums = gram(*ends(known[::2]))
    skew = sums - sums.T
    skew /= np.sqrt((skew**2).sum()) or 1

    def inputs(pairs: np.ndarray) -> np.ndarray:
        sources, targets = ends(pairs)
        return np.c_[sources - targets, np.einsum("ij,ij->i", times(sources, skew), targets)]

    examples = inputs(known[1::2])
    moments = gram(examples)
    moments += np.diag(_RIDGE * len(moments) / len(examples) * moments.diagonal() + 1e-12)
    (weights,) = run_blas(lambda right: np.linalg.solve(moments, right), [examples.sum(axis=0, dtype=float)])
    return np.concatenate(
        [(inputs(held[at]) * weights).sum(axis=1) for at in even_blocks(len(held), 1 << 14)]
    )
