"""What the heads on torch share. Torch is imported only when one of them runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from classifiers.base import Head, estimator
from classifiers.problem import Fold, Problem, subsample
from graphzoom.errors import InputError, check_integer, check_number, require_extra

if TYPE_CHECKING:
    import torch

    from classifiers.networks.layers import DeviceContext
    from classifiers.networks.training import Schedule

_FEWEST_TO_HOLD_OUT = 20  # below this, a held-out label is worth more in training
_MOST_STOPPING_NODES = 2000
_FEW_LABELS = 300


@estimator
class NeuralHead(Head):
    """A head that Adam trains, and that stops early on held-out nodes.

    Parameters
    ----------
    hidden, layers : the width of the hidden layers, and the number of weight matrices
    dropout : the share of inputs dropped before each layer
    learning_rate, weight_decay : of Adam. "auto" is the head's usual decay for up to 300 training nodes, and
        falls in proportion beyond, as a fixed prior does.
    epochs : the most passes over the training nodes
    patience : stop after this many epochs with neither a better score nor a lower loss; None never stops
    device : "auto", "cpu", "cuda" or any other torch device

    Attributes
    ----------
    weights_ : the arrays of the network, from the epoch with the best score
    best_epoch_, n_epochs_ : that epoch, and how many ran
    """

    hidden: int = 64
    layers: int = 2
    dropout: float = 0.5
    learning_rate: float = 0.01
    weight_decay: float | str = "auto"
    epochs: int = 10_000
    patience: int | None = 100
    device: str = "auto"

    _decay = 5e-3

    def check(self) -> None:
        check_integer("hidden", self.hidden, 1, 1 << 14)
        check_integer("layers", self.layers, 1, 100)
        check_integer("epochs", self.epochs, 0)
        check_rate("dropout", self.dropout)
        check_number("learning_rate", self.learning_rate, 0, strict=True)
        if self.weight_decay != "auto":
            check_number('weight_decay, if not "auto",', self.weight_decay, 0)
        if self.patience is not None:
            check_integer("patience", self.patience, 1)
        super().check()
        check_device(self.device, type(self).__name__)

    def _fold(
        self, problem: Problem, rng: np.random.Generator, most: int = _MOST_STOPPING_NODES
    ) -> tuple[Fold, bool]:
        """The nodes to train and to stop on, and whether the latter are held out."""
        if not problem.folds or (problem.refits and len(problem.train) < _FEWEST_TO_HOLD_OUT):
            return Fold(problem.train, subsample(problem.train, most, rng)), False
        return Fold(problem.folds[0].train, subsample(problem.folds[0].held, most, rng)), True

    def _schedule(self, fold: Fold) -> "Schedule":
        from classifiers.networks.training import Schedule

        decay = self.weight_decay
        if isinstance(decay, str):
            decay = self._decay * min(1, _FEW_LABELS / len(fold.train))
        return Schedule(type(self).__name__, self.learning_rate, decay, self.epochs, self.patience)

    def _network(self, features: int, context: "DeviceContext") -> Any:
        from classifiers.networks.layers import Perceptron

        return Perceptron(
            [features, *[self.hidden] * (self.layers - 1), self.n_classes_], self.dropout, context
        )

    def _keep(self, network: "torch.nn.Module", best_epoch: int, n_epochs: int) -> None:
        """Keep arrays and not the network, so that a fitted head is tied to no device."""
        self.weights_ = {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}
        self.best_epoch_, self.n_epochs_ = best_epoch, n_epochs
        self.choices_["epochs"] = best_epoch

    def _restored(self, network: "torch.nn.Module") -> Any:
        import torch

        try:
            network.load_state_dict({name: torch.from_numpy(value) for name, value in self.weights_.items()})
        except RuntimeError as error:
            raise InputError(f"the network is not the one that was fitted; fit again. {error}") from None
        return network.eval().requires_grad_(False)


@contextmanager
def device_context(device: str, rng: np.random.Generator | None = None) -> Iterator["DeviceContext"]:
    """Run torch on our threads, with the device and the random numbers that the networks take."""
    from classifiers.networks.layers import DeviceContext
    from graphzoom.runtime.neural import pick_device, torch_threads

    with torch_threads():
        yield DeviceContext(rng or np.random.default_rng(0), pick_device(device))


def check_device(device: str, user: str) -> None:
    """Refuse a missing torch, or a device that it lacks."""
    require_extra("torch", user)
    from graphzoom.runtime.neural import pick_device

    pick_device(device)


def check_rate(name: str, value: object) -> None:
    """Refuse a dropout rate outside 0 to 0.99."""
    check_number(name, value, 0, 0.99)
