"""The one training loop of the heads on torch."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch

from classifiers.objectives import Objective
from classifiers.problem import Held, Problem
from graphzoom.errors import InputError
from graphzoom.runtime import progress
from graphzoom.runtime.neural import Adam

_MANY_STOPPING_NODES = 100


class Schedule(NamedTuple):
    title: str
    learning_rate: float
    weight_decay: float
    epochs: int
    patience: int | None
    by_score: bool = True  # else the loss alone chooses the epoch, which flatters the held-out score less


class Batch(NamedTuple):
    """Logits with their targets, which may be soft, and a weight per row."""

    logits: torch.Tensor
    y: np.ndarray
    weights: np.ndarray


class Stopping:
    """The rule of Gasteiger et al. (ICLR 2019): wait for a score or a loss that matches or beats its best.

    The epoch to keep has the best score, and of those the lowest loss. Ties in the score are ignored when the
    validation set is tiny or already perfect, since training would then never stop.
    """

    def __init__(self, patience: int | None, count: int) -> None:
        self.patience, self.ties = patience or math.inf, count >= _MANY_STOPPING_NODES
        self.best, self.lowest, self.waited = (-math.inf, -math.inf), math.inf, 0

    def keeps(self, score: float, loss: float) -> bool:
        """Take an epoch's score and loss, and say whether it is the best so far."""
        matched = self.ties and score == self.best[0] < 1
        self.waited = 0 if score > self.best[0] or matched or loss < self.lowest else self.waited + 1
        self.lowest, before = min(self.lowest, loss), self.best
        self.best = max(before, (score, -loss))
        return self.best != before

    @property
    def over(self) -> bool:
        return self.waited >= self.patience


def train(
    network: torch.nn.Module,
    batches: Callable[[], Iterable[Batch]],
    held_logits: Callable[[], torch.Tensor],
    problem: Problem,
    places: np.ndarray,
    schedule: Schedule,
    decayed: torch.Tensor | None = None,
) -> tuple[Held, int, int]:
    """Train, and leave the network at its best epoch. Return that epoch's logits, its number, and the last.

    `batches()` yields one epoch. `held_logits()` gives the logits of the `places` to stop on. Weight decay
    acts on `decayed`, or on all weights.
    """
    optimizer = Adam(network, schedule.learning_rate, schedule.weight_decay, decayed)
    stopping = Stopping(schedule.patience, len(places))
    state = network.state_dict()  # it shares the network's memory
    with progress.task(f"training {schedule.title}", schedule.epochs) as advance:
        for epoch in range(schedule.epochs + 1):
            network.train()
            for batch in batches() if epoch else ():
                optimizer.step(_loss(batch, problem.objective))
            network.eval()
            with torch.no_grad():
                logits = held_logits().cpu().numpy()
            if not np.isfinite(logits).all():
                raise InputError(f"{schedule.title} diverged in epoch {epoch}; lower its learning_rate")
            held = Held(places, logits)
            loss = problem.loss(held)
            if stopping.keeps(problem.score(held) if schedule.by_score else -loss, loss):
                best = logits, epoch, {name: value.clone() for name, value in state.items()}
            advance(1)
            if stopping.over:
                break
    network.load_state_dict(best[2])
    return Held(places, best[0]), best[1], epoch


def _loss(batch: Batch, objective: Objective) -> torch.Tensor:
    y, weights = (torch.from_numpy(part).to(batch.logits.device) for part in batch[1:])
    losses = getattr(torch.nn.functional, objective.torch_loss)(batch.logits, y, reduction="none")
    return (losses.reshape(len(y), -1).sum(dim=1) * weights).mean()
