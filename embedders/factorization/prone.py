"""ProNE: a sparse factorisation, sharpened by a band-pass filter."""

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial
from scipy.special import iv
from sklearn.base import BaseEstimator

from embedders.factorization.log_matrix import log_subspace
from graphzoom.data import Graph
from graphzoom.errors import check_integer, check_number
from graphzoom.linalg import add_scaled, normalized, product, rescaled, root_axes, times, unit_rows


class ProNE(BaseEstimator):
    """Sparse log-matrix SVD, then spectral propagation (Zhang et al., IJCAI 2019).

    Z = unit rows of UΣ^½ of the log matrix. The result is the same of (A + I)(Z − exp(−θC)Z), with
    C = ½(L − μI)² − I and L the random-walk Laplacian of A + I. Weights are used, features are not. An
    isolated node gets a zero vector.

    Parameters
    ----------
    mu, theta : the centre μ and sharpness θ of the filter
    order : terms of its Chebyshev series, at most; those too small for 32 bits are left out
    rounds : subspace iterations of the randomised SVD
    """

    def __init__(self, mu: float = 0.2, theta: float = 0.5, order: int = 10, rounds: int = 5) -> None:
        self.mu = mu
        self.theta = theta
        self.order = order
        self.rounds = rounds

    def check(self) -> None:
        """Refuse invalid settings."""
        check_number("mu", self.mu, 0, 2)
        check_number("theta", self.theta, 0, 4, strict=True)  # beyond this the powers cancel in 32 bits
        check_integer("order", self.order, 2, 1000)
        check_integer("rounds", self.rounds, 0)

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        """Return (n, n_components) unit rows."""
        vectors = log_subspace(graph, n_components, self.rounds, rng)
        vectors = unit_rows(times(vectors, root_axes(vectors, n_components)))
        vectors = self.propagate(graph, vectors)
        return unit_rows(times(vectors, root_axes(vectors, n_components), out=vectors))

    def propagate(self, graph: Graph, vectors: np.ndarray) -> np.ndarray:
        """Return (A + I)(Z − exp(−θC)Z) for any vectors Z (n, e)."""
        orders = np.arange(self.order)
        series = Chebyshev(np.where(orders, 2, 1) * (-1.0) ** orders * iv(orders, self.theta)).trim(1e-6)
        # As a polynomial in B² = (L − μI)², Horner's rule needs one addition for every two products.
        *lower, top = (1 - series)(Polynomial([-1, 0.5])).coef.astype(float)
        loops = graph.inner_weights + 1
        total = graph.degrees + loops
        band = rescaled(graph.weights, loops - (1 - self.mu) * total, -1 / total, np.ones_like(total))
        result, spare = vectors * np.float32(top), None
        for coefficient in reversed(lower):
            spare = product(band, result, spare)
            add_scaled(product(band, spare, result), vectors, coefficient)
        del band
        return product(normalized(graph.weights, graph.degrees, loops, left=0, right=0), result, spare)
