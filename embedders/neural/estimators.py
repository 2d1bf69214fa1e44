"""The settings of DGI and GraphSAGE, and what the two have in common."""

from typing import TYPE_CHECKING

import numpy as np
from sklearn.base import BaseEstimator

from embedders.factorization import AutoEmbedder
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, check_integer, check_number, require_extra
from graphzoom.linalg import UNIT_LENGTH, FeatureScaler, moments, mostly_zero

if TYPE_CHECKING:
    from embedders.neural.dgi import Infomax
    from embedders.neural.sage import Sage

AGGREGATORS = ("mean", "gcn", "lstm", "maxpool", "meanpool")
_SUBSTITUTE_WIDTH = 128


class _Encoder(BaseEstimator):
    """Trains a network on one graph's features, and then encodes any graph with it.

    What is learned is held as plain arrays, in `scaler_`, `shift_` and `weights_`, so a saved model opens
    without torch. Their keys are part of the format of saved models.
    """

    device: str
    learning_rate: float
    _centred = True  # whether counts lose their mean

    def check(self) -> None:
        """Refuse invalid settings, and a missing torch."""
        check_number("learning_rate", self.learning_rate, 0, strict=True)
        require_extra("torch", type(self).__name__)
        from graphzoom.runtime.neural import pick_device

        pick_device(self.device)

    def _network(self, columns: int, width: int, rng: np.random.Generator) -> "Infomax | Sage":
        raise NotImplementedError

    def embed(self, graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
        """Train, and return (n, n_components) vectors."""
        self.check()
        from embedders.neural.inputs import Inputs
        from graphzoom.runtime.neural import pick_device, torch_threads

        self.inductive_ = graph.features is not None
        features = graph.features
        if features is None:
            features = AutoEmbedder().embed(graph, _SUBSTITUTE_WIDTH, rng)
        # Averaging fills in zeros, so it is the original features that tell.
        original = graph.finest.features
        counts = self.inductive_ and original is not None and mostly_zero(original)
        self.scaler_, self.n_features_in_ = (
            FeatureScaler.fit(features, UNIT_LENGTH, counts),
            features.shape[1],
        )
        scaled = self.scaler_(features)
        self.shift_ = moments(scaled)[0].astype(np.float32) if counts and self._centred else None
        inputs = Inputs(scaled, self.shift_)
        device = pick_device(self.device)
        with torch_threads():
            network = self._network(features.shape[1], n_components, rng).to(device)
            self.losses_ = network.learn(graph, inputs, device, rng)
            vectors = network.encode(graph, inputs, device)
        self.weights_ = {name: value.cpu().numpy() for name, value in network.state_dict().items()}
        self.choices_ = {
            "device": str(device),
            "inputs": "features" if self.inductive_ else "spectral vectors",
        }
        return vectors

    def encode(self, graph: Graph) -> np.ndarray:
        """Return the vectors of any graph with the same feature columns. Nothing is learned from it."""
        if not getattr(self, "inductive_", False):
            raise InputError(f"{type(self).__name__} must first be trained on a graph that has features")
        self.check()
        from embedders.neural.inputs import Inputs
        from graphzoom.runtime.neural import pick_device, torch_threads

        if graph.features is None or graph.n_features != self.n_features_in_:
            found = "none" if graph.features is None else f"{graph.n_features:,}"
            raise InputError(
                f"the encoder was trained on {self.n_features_in_:,} features, but this graph has {found}"
            )
        device, inputs = pick_device(self.device), Inputs(self.scaler_(graph.features), self.shift_)
        with torch_threads():
            return self._trained().to(device).encode(graph, inputs, device)

    def _trained(self) -> "Infomax | Sage":
        """The network that has `weights_`. Its sizes are theirs."""
        import torch

        network = self._network(1, 2, np.random.default_rng(0))
        for name, tensor in network.state_dict(keep_vars=True).items():
            tensor.data = torch.from_numpy(self.weights_[name])
        return network


class DGI(_Encoder):
    """Deep Graph Infomax (Veličković et al., ICLR 2019). Inductive; needs torch.

    H = PReLU(ÂXW + b) learns to tell its rows from those of shuffled features, given g = σ(mean row).
    Rows of counts get length 1, where the paper has the sum 1, and PReLU has a slope per column.
    Without features, the vectors of the `auto` embedder stand in for them, and the result is not inductive.

    Parameters
    ----------
    epochs : the most steps. In mini-batches, each is one batch. "auto" is 300. On a coarse level of a graph
        with over 10,000 nodes it is 100, at three times the rate and with "auto" batches of 1,024.
    patience : stop after this many steps without a lower loss, and keep the best weights; None goes on
    learning_rate : of Adam
    batch_size : nodes per step. "auto" takes all up to 32,768 nodes, and else 4,096, with sampled neighbours.
    device : "auto", "cpu", "cuda" or any other torch device
    """

    _centred = False

    def __init__(
        self,
        *,
        epochs: int | str = "auto",
        patience: int | None = 20,
        learning_rate: float = 1e-3,
        batch_size: int | str = "auto",
        device: str = "auto",
    ) -> None:
        self.epochs = epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.batch_size = batch_size
        self.device = device

    def check(self) -> None:
        if self.epochs != "auto":
            check_integer("epochs, if not 'auto',", self.epochs, 0)
        if self.patience is not None:
            check_integer("patience", self.patience, 1)
        if self.batch_size != "auto":
            check_integer("batch_size, if not 'auto',", self.batch_size, 2)
        super().check()

    def _network(self, columns: int, width: int, rng: np.random.Generator) -> "Infomax":
        from embedders.neural.dgi import Infomax

        return Infomax(columns, width, self.epochs, self.patience, self.learning_rate, self.batch_size, rng)


class GraphSAGE(_Encoder):
    """Unsupervised GraphSAGE (Hamilton, Ying, Leskovec, NeurIPS 2017). Inductive; needs torch.

    Two layers over neighbours sampled by weight learn to bring nodes of one short walk together. Rows have
    length 1. Without features, the vectors of the `auto` embedder stand in for them, and the result is not
    inductive.

    Parameters
    ----------
    aggregator : "mean", "gcn", "lstm", "maxpool" or "meanpool"
    steps : mini-batches to train on; 0 leaves the encoder untrained
    batch_size : pairs per step
    fanouts : neighbours drawn for a target, and for each of those
    negatives : nodes drawn ∝ degree^0.75 and shared by a batch
    negative_weight : what they weigh together, against 1 for the pair. The paper has 1 for each, which on
        unit rows drowns out the pair and costs several points.
    walk_length : a walk's start is paired with one of its other nodes; 2 pairs the ends of edges
    learning_rate : of Adam
    device : "auto", "cpu", "cuda" or any other torch device
    """

    def __init__(
        self,
        aggregator: str = "mean",
        *,
        steps: int = 100,
        batch_size: int = 512,
        fanouts: tuple[int, int] = (10, 25),
        negatives: int = 20,
        negative_weight: float = 1.0,
        walk_length: int = 5,
        learning_rate: float = 2e-3,
        device: str = "auto",
    ) -> None:
        self.aggregator = aggregator
        self.steps = steps
        self.batch_size = batch_size
        self.fanouts = fanouts
        self.negatives = negatives
        self.negative_weight = negative_weight
        self.walk_length = walk_length
        self.learning_rate = learning_rate
        self.device = device

    def check(self) -> None:
        check_choice("aggregator", self.aggregator, AGGREGATORS)
        check_number("negative_weight", self.negative_weight, 0, strict=True)
        for name, low in (("steps", 0), ("batch_size", 1), ("negatives", 1), ("walk_length", 2)):
            check_integer(name, getattr(self, name), low)
        if not isinstance(self.fanouts, tuple | list) or len(self.fanouts) != 2:
            raise InputError(f"fanouts must be two numbers, such as (10, 25), not {self.fanouts!r}")
        for fanout in self.fanouts:
            check_integer("each of fanouts", fanout, 1, 1000)
        super().check()

    def _network(self, columns: int, width: int, rng: np.random.Generator) -> "Sage":
        from embedders.neural.sage import Sage, Schedule

        schedule = Schedule(
            self.steps,
            self.batch_size,
            self.negatives,
            self.negative_weight,
            self.walk_length,
            self.learning_rate,
        )
        return Sage(columns, width, self.aggregator, self.fanouts, schedule, rng)
