"""The settings, inputs and training stages of GAMLP."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from classifiers.base import estimator
from classifiers.explanation import Reason
from classifiers.gamlp import feature_hops
from classifiers.inputs import features_of, fit_scaler
from classifiers.label_hops import label_shares
from classifiers.neural import NeuralHead, check_rate, device_context
from classifiers.node_values import NodeValues
from classifiers.problem import Fold, Held, Problem
from graphzoom.data import Graph
from graphzoom.errors import MOST_HOPS, InputError, check_choice, check_integer, check_number
from graphzoom.linalg import TF_IDF, dense
from graphzoom.propagation import NORMALIZATIONS, hop_stack, transition
from graphzoom.runtime import even_blocks, progress

if TYPE_CHECKING:
    from classifiers.networks.layers import DeviceContext

_ROWS_AT_ONCE = 4096


class Inputs(NamedTuple):
    """What the network takes, on the host or its disk. Nodes run along the last axis but one."""

    features: np.ndarray  # (subsets, hops + 1, nodes, width)
    labels: np.ndarray | None  # (label hops, nodes, classes + 1)
    limit: np.ndarray | None  # (nodes, width)

    def batch(self, at: np.ndarray | slice, context: "DeviceContext") -> list[Any]:
        """Move some nodes to the device."""
        return [
            None if part is None else context.put(np.ascontiguousarray(part[..., at, :])) for part in self
        ]


@estimator
class GAMLP(NeuralHead):
    """Graph attention multi-layer perceptron (Zhang et al., KDD 2022). Needs torch.

    Each node weighs the hops N^k·X of its features, and those of the training labels without its own.
    Labels are found again by name in a grown graph; an unrelated graph is classified without them.

    Parameters
    ----------
    hops, label_hops : how far features and labels are propagated; `label_hops=0` leaves labels out
    attention : "recursive", "jk" or "smoothing"
    normalization, self_loops : N is "row", "sym" or "col", of the adjacency with or without loops
    relations : lists of relation names, over each of which the features are propagated. "auto" takes all of
        a graph's relations together, and each alone; None merges them. Labels use all edges.
    max_features : more columns than this are reduced to their principal components
    input_dropout : the share of the combined features dropped
    batch_size : nodes per step
    stages : each after the first trains anew, with the labels that the one before found reliable
    threshold, temperature : a node is reliable if a probability, of logits / temperature, is above threshold
    reliable_weight : γ, the weight of the reliable nodes in the loss
    """

    hops: int = 5
    label_hops: int = 9
    attention: str = "recursive"
    normalization: str = "row"
    self_loops: bool = False
    relations: Any = "auto"
    max_features: int = 256
    input_dropout: float = 0.2
    batch_size: int = 512
    stages: int = 1
    threshold: float = 0.85
    temperature: float = 1.0
    reliable_weight: float = 0.1
    hidden: int = 128
    learning_rate: float = 3e-3
    epochs: int = 300
    patience: int | None = 20

    _decay = 0.03

    def check(self) -> None:
        for name in ("hops", "label_hops"):
            check_integer(name, getattr(self, name), 0, MOST_HOPS)
        for name, low in (("max_features", 1), ("batch_size", 4), ("stages", 1)):
            check_integer(name, getattr(self, name), low)
        check_choice("attention", self.attention, ("recursive", "jk", "smoothing"))
        check_choice("normalization", self.normalization, NORMALIZATIONS)
        check_choice("self_loops", self.self_loops, (False, True))
        check_rate("input_dropout", self.input_dropout)
        check_number("threshold", self.threshold, 0, 1)
        check_number("temperature", self.temperature, 0, strict=True)
        check_number("reliable_weight", self.reliable_weight, 0)
        if self.relations not in ("auto", None) and not (
            isinstance(self.relations, list | tuple)
            and all(isinstance(subset, list | tuple) and subset for subset in self.relations)
        ):
            raise InputError(f'relations must be "auto", None or lists of names, not {self.relations!r}')
        super().check()

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        self.scaler_ = fit_scaler(graph, TF_IDF, self.max_features, rng)
        subsets = feature_hops.relation_subsets(graph) if self.relations == "auto" else self.relations or []
        self.subsets_ = [list(map(str, subset)) for subset in subsets]
        fold, held_out = self._fold(problem, rng)
        rows, y, weights = problem.rows[fold.train], problem.y[fold.train], problem.weights[fold.train]
        held = self._stage(graph, problem, fold, rows, y, weights, rng)
        for _ in range(1, self.stages):
            probabilities = problem.objective.expected(self._logits(graph) / np.float32(self.temperature))
            confidence = (
                probabilities.max(axis=1)
                if problem.objective.exclusive
                else np.maximum(probabilities, 1 - probabilities).min(axis=1)
            )
            reliable = np.setdiff1d(np.flatnonzero(confidence > self.threshold), rows)
            node_weights = np.r_[weights, np.float32(self.reliable_weight) * confidence[reliable]]
            held = self._stage(
                graph,
                problem,
                fold,
                np.r_[rows, reliable],
                np.r_[y, probabilities[reliable]],
                node_weights,
                rng,
            )
            self.choices_["reliable nodes"] = len(reliable)
        if self.stages == 1 and held_out and problem.refits:
            # The labels that decided when to stop are free again, and can be spread like the others.
            self.labels_ = NodeValues.of(graph, problem.rows[problem.train], problem.y[problem.train])
        return held if held_out else None

    def _stage(
        self,
        graph: Graph,
        problem: Problem,
        fold: Fold,
        rows: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> Held:
        """Train a new network on `rows`, whose labels `y` are also the ones that are spread."""
        from classifiers.networks.training import Batch, train

        self.labels_, self.density_ = NodeValues.of(graph, rows, y), len(rows) / graph.n_nodes
        needed, places = np.unique(np.r_[rows, problem.rows[fold.held]], return_inverse=True)
        inputs = self._inputs(graph, needed)
        with device_context(self.device, rng) as context:
            network = self._network(inputs.features.shape[-1], context)

            def batches() -> Iterator[Batch]:
                order = rng.permutation(len(rows))
                for at in (order[part] for part in even_blocks(len(rows), self.batch_size)):
                    yield Batch(network(*inputs.batch(places[at], context)), y[at], weights[at])

            held_out_inputs, schedule = inputs.batch(places[len(rows) :], context), self._schedule(fold)
            held, *epochs = train(
                network, batches, lambda: network(*held_out_inputs), problem, fold.held, schedule
            )
        self._keep(network, *epochs)
        return held

    def _inputs(self, graph: Graph, rows: np.ndarray | None) -> Inputs:
        form = self.normalization, float(self.self_loops)
        with progress.task("propagating features and labels"):
            x = feature_hops.filled(graph, dense(self.scaler_(features_of(graph))))
            x *= np.float32(np.sqrt(x.shape[1]) / 2)  # from rows of length 1 to entries of about 1
            stack = hop_stack(feature_hops.operators(graph, self.subsets_, *form), x, self.hops, rows)
            limit = feature_hops.limit(graph, x, *form, rows) if self.attention == "smoothing" else None
            if not self.label_hops:
                return Inputs(stack, None, limit)
            sources, y = self.labels_.find(graph)
            labels = label_shares(transition(graph, *form), sources, y, self.label_hops, self.density_, rows)
            return Inputs(stack, labels, limit)

    def _network(self, features: int, context: "DeviceContext") -> Any:
        from classifiers.networks.gamlp import Gamlp, Shape

        shape = Shape(max(len(self.subsets_), 1), self.hops + 1, features, self.label_hops, self.n_classes_)
        widths = [self.hidden] * (self.layers - 1)
        return Gamlp(shape, self.attention, widths, self.dropout, self.input_dropout, context)

    def _logits(self, graph: Graph) -> np.ndarray:
        inputs = self._inputs(graph, None)
        with device_context(self.device) as context:
            network = self._restored(self._network(inputs.features.shape[-1], context))
            blocks = even_blocks(graph.n_nodes, _ROWS_AT_ONCE)
            return np.vstack([network(*inputs.batch(at, context)).cpu().numpy() for at in blocks])

    def _reasons(
        self, graph: Graph, rows: np.ndarray, columns: np.ndarray, top: int
    ) -> Iterator[list[Reason]]:
        rows, places = np.unique(rows, return_inverse=True)
        inputs = self._inputs(graph, rows)
        with device_context(self.device) as context:
            network = self._restored(self._network(inputs.features.shape[-1], context))
            stack, labels, limit = inputs.batch(slice(None), context)
            found = {"features": network.attention(network.mixed(stack), limit)}
            if labels is not None:
                found["labels"] = network.label_attention(labels)
        for place in places:
            yield [
                {"hop": hop, "of": kind, "weight": weight}
                for kind, weights in found.items()
                for hop, weight in enumerate(weights[:, place].tolist(), int(kind == "labels"))
            ]
