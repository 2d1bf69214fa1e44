"""The small network that ranks candidates: a linear part plus one hidden layer.

It is in NumPy, since scikit-learn's takes neither soft labels nor a starting point, and boosted trees need
far longer for the hundreds of millions of candidates of a large graph.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from classifiers.recommender.settings import RecommenderSettings
from graphzoom.plugins import record

_DECAYS = 0.9, 0.99  # of Adam's two moments


class Examples(NamedTuple):
    """The candidates of some queries."""

    inputs: np.ndarray  # (q, inputs, candidates) float32
    labels: np.ndarray  # (q, candidates) from 0 to 1
    weights: np.ndarray  # (q, candidates) 0 where there is no candidate

    def take(self, rows: slice | np.ndarray) -> "Examples":
        return Examples(*(part[rows] for part in self))


@record
class Ranker(NamedTuple):
    """logit = h₀ + output · relu(h₁ …), where h = weights · inputs + biases."""

    weights: np.ndarray  # (1 + hidden, inputs) float32
    biases: np.ndarray  # (1 + hidden, 1)
    output: np.ndarray  # (1 + hidden,) whose first entry is 1

    def hidden(self, inputs: np.ndarray) -> np.ndarray:
        """One product per query, so that a query's result does not depend on the others."""
        hidden = self.weights @ inputs
        hidden += self.biases
        np.maximum(hidden[:, 1:], 0, out=hidden[:, 1:])
        return hidden

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """(q, inputs, candidates) give (q, candidates) logits."""
        return self.output @ self.hidden(inputs)

    def gradients(self, examples: Examples) -> list[np.ndarray]:
        """Of the weighted sum of cross-entropies, for each field."""
        inputs, labels, weights = examples
        hidden = self.hidden(inputs)
        errors = (expit(self.output @ hidden) - labels) * weights
        output = (hidden @ errors[..., None]).sum(axis=0)[:, 0]
        output[0], hidden[:, 0] = 0, 1
        back = np.multiply(hidden > 0, errors[:, None], out=hidden)
        scale = self.output[:, None]
        return [scale * (back @ inputs.mT).sum(axis=0), scale * back.sum(axis=0).sum(axis=1)[:, None], output]


def linear(weights: np.ndarray, bias: float) -> Ranker:
    return Ranker(weights[None].astype(np.float32), np.full((1, 1), bias, np.float32), np.ones(1, np.float32))


def trained(
    start: Ranker,
    examples: Examples,
    rows: np.ndarray,
    settings: RecommenderSettings,
    rng: np.random.Generator,
) -> Ranker:
    """Add hidden units to a linear ranker, and fit it to these rows by Adam (Kingma and Ba 2015).

    The steps are taken as if the inputs were standardised.
    """
    n_steps = min(settings.n_steps, settings.most_epochs * len(rows) // settings.batch_size)
    if not n_steps:
        return start
    sample = examples.inputs[rows[:256]]
    mean = sample.mean(axis=(0, 2))[:, None]
    spread = sample.std(axis=(0, 2)) + np.float32(0.05)
    size, width = settings.n_hidden, len(spread)
    fields = [
        np.r_[start.weights * spread, rng.uniform(-1, 1, (size, width)) / np.sqrt(width)].astype(np.float32),
        np.r_[start.biases + start.weights @ mean, np.zeros((size, 1))].astype(np.float32),
        np.r_[1, rng.uniform(-1, 1, size) * 0.1].astype(np.float32),
    ]

    def ranker() -> Ranker:
        weights = fields[0] / spread
        return Ranker(weights, fields[1] - weights @ mean, fields[2])

    order = np.concatenate([rng.permutation(rows) for _ in range(settings.most_epochs)])
    moments = [np.zeros((2, *each.shape), np.float32) for each in fields]
    for step in range(n_steps):
        batch = order[step * settings.batch_size : (step + 1) * settings.batch_size]
        slopes = ranker().gradients(examples.take(batch))
        slopes[0] = (slopes[0] - slopes[1] * mean.T) / spread
        rate = settings.learning_rate * (1 - step / n_steps)
        rate *= (1 - _DECAYS[1] ** (step + 1)) ** 0.5 / (1 - _DECAYS[0] ** (step + 1))
        for field, slope, (first, second) in zip(fields, slopes, moments, strict=True):
            first += (1 - _DECAYS[0]) * (slope - first)
            second += (1 - _DECAYS[1]) * (slope * slope - second)
            field -= rate * first / (np.sqrt(second) + 1e-6)
    return ranker()
