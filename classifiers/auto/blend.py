"""Weighs several models' logits by their loss on held-out nodes."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from classifiers.problem import Held, Problem
from graphzoom.runtime import run_blas

_PENALTY = 5.0  # on the squared distance from the prior weights, beside the loss summed over nodes


def blend_weights(logits: np.ndarray, problem: Problem, places: np.ndarray) -> np.ndarray:
    """The non-negative weights (models,) whose sum of `logits` (models, places, c) has the least loss.

    Few nodes cannot settle many weights, so these are drawn towards the models that do best alone.
    """
    alone = np.array([problem.loss(Held(places, each)) for each in logits])
    dispersion, flat = (
        problem.objective.dispersion(alone.min()),
        logits.reshape(len(logits), -1).astype(float),
    )
    y, weights = problem.y[places], problem.weights[places] / dispersion
    prior = softmax(-np.sqrt(len(places)) * alone / dispersion)

    def objective(shares: np.ndarray) -> tuple[float, np.ndarray]:
        losses, gradients = problem.objective.loss((shares @ flat).reshape(y.shape), y)
        loss = losses @ weights + _PENALTY * np.sum((shares - prior) ** 2)
        gradient = flat @ (gradients * weights[:, None]).ravel() + 2 * _PENALTY * (shares - prior)
        return loss / len(y), gradient / len(y)

    def solve(start: np.ndarray) -> np.ndarray:
        return minimize(objective, start, jac=True, bounds=[(0, None)] * len(start), tol=1e-6).x

    return run_blas(solve, [prior])[0].astype(np.float32)


def blended(shares: np.ndarray, logits: np.ndarray) -> np.ndarray:
    return np.einsum("m,mij->ij", shares, logits)


def cross_validated_blend(logits: np.ndarray, problem: Problem, places: np.ndarray) -> np.ndarray:
    """The blended logits, each third of them under weights that were fitted to the rest."""
    result, thirds = np.empty_like(logits[0]), np.arange(len(places)) % 3
    for third in np.unique(thirds):
        own = thirds == third
        rest = ~own if len(places) > 1 else own
        result[own] = blended(blend_weights(logits[:, rest], problem, places[rest]), logits[:, own])
    return result
