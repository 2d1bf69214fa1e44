"""The network of the default head: one hidden layer, which then runs without torch."""

from collections.abc import Iterator

import numpy as np
import torch

from classifiers.networks.layers import DeviceContext
from classifiers.networks.training import Batch, Schedule, train
from classifiers.problem import Fold, Held, Problem
from graphzoom.runtime import even_blocks
from graphzoom.runtime.neural import constant, glorot

_HIDDEN, _BATCH = 128, 256
_PRIOR = 0.3  # the weight decay, times the number of training nodes
_MOST_ROWS = 600_000  # in all epochs together
_INPUT_DROPOUT, _DROPOUT = 0.5, 0.5


def fit_shallow(
    x: np.ndarray, problem: Problem, fold: Fold, context: DeviceContext, patience: int
) -> tuple[list[np.ndarray], Held]:
    """Train ReLU(xW₀ + b₀)W₁ + b₁ on `x`, which the problem's rows index. Return W₀, b₀, W₁ and b₁."""
    rng, classes = context.rng, problem.y.shape[1]
    layers = [
        glorot(x.shape[1], _HIDDEN, rng),
        constant(_HIDDEN),
        glorot(_HIDDEN, classes, rng),
        constant(classes),
    ]
    network = torch.nn.ParameterList(layers).to(context.device)
    first, bias, second, offset = network
    # With few columns, dropping any loses too much.
    input_dropout = _INPUT_DROPOUT * min(1, x.shape[1] / 512)

    def forward(rows: torch.Tensor) -> torch.Tensor:
        hidden = torch.addmm(bias, context.drop(rows, input_dropout * network.training), first).relu_()
        return torch.addmm(offset, context.drop(hidden, _DROPOUT * network.training), second)

    def batches() -> Iterator[Batch]:
        order = rng.permutation(fold.train)
        for at in (order[part] for part in even_blocks(len(order), _BATCH)):
            yield Batch(forward(context.put(x[problem.rows[at]])), problem.y[at], problem.weights[at])

    held_out_inputs, epochs = (
        context.put(x[problem.rows[fold.held]]),
        min(10 * patience, _MOST_ROWS // len(fold.train)),
    )
    schedule = Schedule("a network", 0.01, _PRIOR / len(fold.train), epochs, patience, by_score=False)
    held, *_ = train(network, batches, lambda: forward(held_out_inputs), problem, fold.held, schedule)
    return [weights.detach().cpu().numpy() for weights in network], held
