"""Propagation that gradients flow through."""

from collections.abc import Sequence

import scipy.sparse as sp
import torch

from classifiers.networks.layers import DeviceContext, Perceptron, Rows
from graphzoom.runtime.neural import Sparse


def put_steps(steps: Sequence[sp.csr_array], context: DeviceContext) -> list[Sparse]:
    """The steps of a `ReceptiveField` on the device, where those of one shape are equal."""
    placed = {shape: context.put(step) for shape, step in {step.shape: step for step in steps}.items()}
    return [placed[step.shape] for step in steps]


def power_iteration(
    steps: Sequence[Sparse], logits: torch.Tensor, alpha: float, dropout: float, context: DeviceContext
) -> torch.Tensor:
    """Z ← (1 − α)NZ + αH from Z = H. Each step draws its own dropout from the original entries of N."""
    result = logits
    for step in steps:
        result = torch.lerp(context.drop(step, dropout) @ result, logits[: step.shape[0]], alpha)
    return result


def convolve(network: Perceptron, steps: Sequence[Sparse], rows: Rows) -> Rows:
    """N·ReLU(… ReLU(N·X·W₀) …)·W, with a step of N after each layer."""
    for depth, (step, weight) in enumerate(zip(steps, network.weights, strict=True)):
        rows = step @ network.layer(depth, rows, weight)
    return rows
