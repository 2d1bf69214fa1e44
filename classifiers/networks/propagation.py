"""Propagation that gradients flow through."""

from collections.abc import Sequence

import scipy.sparse as sp
import torch

from classifiers.networks.layers import Noise, Perceptron, Rows
from graphzoom.neural import Sparse


def put_steps(steps: Sequence[sp.csr_array], noise: Noise) -> list[Sparse]:
    """The steps of a `Field` on the device, each distinct one once."""
    distinct = {id(step): step for step in steps}
    placed = {key: noise.put(step) for key, step in distinct.items()}
    return [placed[id(step)] for step in steps]


def power_iteration(
    steps: Sequence[Sparse], logits: torch.Tensor, alpha: float, dropout: float, noise: Noise
) -> torch.Tensor:
    """Z ← (1 − α)NZ + αH from Z = H. Each step draws its own dropout from the original entries of N."""
    result = logits
    for step in steps:
        result = torch.lerp(noise.drop(step, dropout) @ result, logits[: step.shape[0]], alpha)
    return result


def convolve(network: Perceptron, steps: Sequence[Sparse], rows: Rows) -> Rows:
    """N·ReLU(… ReLU(N·X·W₀) …)·W, with a step of N after each layer."""
    for depth, (step, weight) in enumerate(zip(steps, network.weights, strict=True)):
        rows = step @ network.layer(depth, rows, weight)
    return rows
