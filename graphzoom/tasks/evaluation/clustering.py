"""Scores vectors by how well k-means finds the classes without seeing them."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from threadpoolctl import threadpool_limits

from graphzoom.runtime import even_blocks, run_blas

_SAMPLE = 10_000  # rows that the centres are fitted on
_STARTS = 4


def clustering_scores(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> dict[str, float]:
    """Return the NMI and the adjusted Rand index between the classes `y` (n,) and k-means on `x` (n, e).

    k is the number of classes. Of several starts, the one with the tightest clusters counts.
    """
    k = len(np.unique(y))
    sample = x[rng.permutation(len(x))[: max(_SAMPLE, 2 * k)]]

    def cluster(seed: int) -> KMeans:
        with threadpool_limits(1, "openmp"):  # its sums depend on the thread count
            return KMeans(k, n_init=1, max_iter=100, random_state=seed).fit(sample)

    models = run_blas(cluster, rng.integers(2**31, size=_STARTS).tolist())
    centres = min(models, key=lambda model: model.inertia_).cluster_centers_
    halves = np.square(centres).sum(axis=1) / 2
    clusters = np.concatenate(
        run_blas(lambda block: (x[block] @ centres.T - halves).argmax(axis=1), even_blocks(len(x), 1 << 12))
    )
    return {
        "nmi": float(normalized_mutual_info_score(y, clusters)),
        "ari": float(adjusted_rand_score(y, clusters)),
    }
