"""The stages of the default head."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import scipy.sparse as sp

from classifiers.auto.blend import blend_weights, cross_validated_blend
from classifiers.auto.members import Member, Model, linear_member, network_member, weighted_sum
from classifiers.auto.self_training import with_pseudo_labels
from classifiers.auto.views import FEATURE_VIEWS, columns_of, feature_views, inputs_of, side_by_side
from classifiers.base import Explainer, Head, Predictor, estimator
from classifiers.explanation import Reason
from classifiers.inputs import fit_scaler
from classifiers.label_hops import label_shares
from classifiers.neural import check_device, device_context
from classifiers.node_values import NodeValues
from classifiers.problem import Held, Problem, subsample
from graphzoom.data import Graph
from graphzoom.errors import check_choice, check_integer, require_extra
from graphzoom.linalg import TF_IDF, Block, Quantized, empty_block, fill_rows
from graphzoom.propagation import transition
from graphzoom.runtime import progress

_LABELS, _LABEL_HOPS = "labels nearby", 3
_POOL = 3000  # unlabelled nodes that self-training draws on. With more labels than this, it is left out.
_DENSE_LABELS = 0.01  # the share of nodes from which the neighbours' labels are worth a view
_FEWEST_FOR_NETWORK = 50  # held-out nodes
_LABELS_PER_CLASS = 200  # with fewer, the network adds nothing that is worth loading torch for


@estimator
class AutoClassifier(Head):
    """Tries cheap models on shared propagation, and blends those that held-out labels favour.

    1. Logistic regressions on a node's own features, its neighbours', SGC's and S²GC's hops, and the labels
       nearby.
    2. With few labels, the same again with the first stage's most confident predictions as labels.
    3. With torch and many labels, a small network on all of these inputs.

    The blend is chosen on the validation labels, which are never trained on. Without them it is chosen by
    cross-validation, and the final models use all labels. Prediction needs no torch.
    `choices_` has the weight of each model, and `score_` the score to expect.

    Parameters
    ----------
    max_features : more columns than this are reduced to their principal components
    network : whether to run the third stage. "auto" does if torch is installed, from 200 training labels
        per class, or 3,000 in all.
    device : for that stage: "auto", "cpu", "cuda" or any other torch device
    """

    max_features: int = 128
    network: bool | str = "auto"
    device: str = "auto"

    def check(self) -> None:
        check_integer("max_features", self.max_features, 1, 4096)
        check_choice("network", self.network, ("auto", True, False))
        if self.network and self.device != "auto":
            check_device(self.device, "AutoClassifier's network")
        super().check()

    def _learn_and_predict(
        self, graph: Graph, problem: Problem, rng: np.random.Generator
    ) -> tuple[Held | None, Predictor]:
        if self.network and self.network != "auto":  # not in `check`, since a loaded head needs no torch
            require_extra("torch", "AutoClassifier(network=True)")
        self.scaler_ = fit_scaler(graph, TF_IDF, self.max_features, rng)
        sources, y = problem.rows[problem.train], problem.y[problem.train]
        self.density_ = len(sources) / graph.n_nodes
        self.labels_ = (
            NodeValues.of(graph, sources, y) if problem.folds and self.density_ >= _DENSE_LABELS else None
        )
        self_trains = problem.folds and len(sources) < _POOL and not problem.multilabel
        pool = subsample(
            np.setdiff1d(np.arange(graph.n_nodes), sources, True), _POOL if self_trains else 0, rng
        )
        rows = np.union1d(problem.rows, pool)
        with progress.task("propagating"):
            views = feature_views(graph, self.scaler_)
            table, columns = self._table(graph, views, problem, rows)
        places = problem.held if problem.folds else problem.train
        # From here on, rows are those of the table.
        stride = len(rows) if len(table) > len(rows) else 0
        pools = [np.searchsorted(rows, pool) + copy * stride for copy in range(len(problem.training_sets))]
        problem = replace(problem, rows=np.searchsorted(rows, problem.rows)).with_copies(stride)
        members = self._members(table, columns, problem, pools, rng)
        shares = _shares(members, problem)
        self.model_: Model = weighted_sum(shares, [member.models[-1] for member in members])
        for at in np.argsort(-shares, kind="stable"):
            if share := round(float(shares[at] / (shares.sum() or 1)), 2):
                self.choices_[members[at].name] = share
        held = (
            Held(places, cross_validated_blend(_held(members), problem, problem.held))
            if problem.folds
            else None
        )
        return held, lambda: self._view_logits(self._with_labels(graph, views))

    def _table(
        self, graph: Graph, views: dict[str, Block], problem: Problem, rows: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The views of `rows` side by side, and their columns.

        With the labels nearby, each training set gets a copy that has seen none of its held-out labels.
        """
        table = side_by_side(views, rows)
        if self.labels_ is None:
            return table, columns_of(views)
        walk = transition(graph, "row")
        stacks = (self._nearby(walk, problem.rows[at], problem.y[at], rows) for at in problem.training_sets)
        nearby = np.vstack([np.hstack(list(stack)) for stack in stacks])
        return np.hstack([np.tile(table, (len(problem.training_sets), 1)), nearby]), columns_of(
            views | {_LABELS: nearby}
        )

    def _nearby(
        self, walk: sp.csr_array, sources: np.ndarray, y: np.ndarray, rows: np.ndarray | None
    ) -> np.ndarray:
        # Where hops mix well, all labels but a node's own would give that one away. Whole folds do not.
        return label_shares(walk, sources, y, _LABEL_HOPS, self.density_, rows, exact=False)

    def _members(
        self,
        table: np.ndarray,
        columns: dict[str, np.ndarray],
        problem: Problem,
        pools: list[np.ndarray],
        rng: np.random.Generator,
    ) -> list[Member]:
        """Run the three stages, each as far as it applies."""
        inputs = {name: inputs_of(name, columns) for name in FEATURE_VIEWS}
        with progress.task("fitting regressions"):
            members = [linear_member(name, table, inputs[name], problem) for name in inputs]
            if len(pools[0]):
                shares, fits = _shares(members, problem), zip(*(each.models for each in members), strict=True)
                logits = [weighted_sum(shares, fit)(table[at]) for fit, at in zip(fits, pools, strict=True)]
                extended = with_pseudo_labels(problem, pools, logits)
                members += [
                    linear_member(f"{name} self-trained", table, inputs[name], extended) for name in inputs
                ]
            if self.labels_ is not None:
                members.append(linear_member(_LABELS, table, columns[_LABELS], problem))
        if self._trains_network(problem):
            # It gets no pseudo-labels, with which it would only imitate the regressions.
            with device_context(self.device, rng) as context:
                members.append(network_member("network", table, problem, context))
        return members

    def _trains_network(self, problem: Problem) -> bool:
        many = len(problem.train) >= min(_LABELS_PER_CLASS * self.n_classes_, _POOL)
        can_stop = bool(problem.folds) and len(problem.held) >= _FEWEST_FOR_NETWORK
        return bool((many if self.network == "auto" else self.network) and can_stop and find_spec("torch"))

    def _with_labels(self, graph: Graph, views: dict[str, Block]) -> dict[str, Block]:
        if self.labels_ is None:
            return views
        stack = self._nearby(transition(graph, "row"), *self.labels_.find(graph), None)
        block = Quantized(graph.n_nodes, len(stack) * stack.shape[2])
        return views | {_LABELS: fill_rows(block, lambda rows: np.hstack(list(stack[:, rows])))}

    def _views(self, graph: Graph) -> dict[str, Block]:
        with progress.task("propagating"):
            return self._with_labels(graph, feature_views(graph, self.scaler_))

    def _logits(self, graph: Graph) -> np.ndarray:
        return self._view_logits(self._views(graph))

    def _view_logits(self, views: dict[str, Block]) -> np.ndarray:
        model, logits = self.model_, empty_block(len(views["degree"]), self.n_classes_)
        return fill_rows(logits, lambda rows: model.logits(side_by_side(views, rows)))

    def _explainer(self, graph: Graph, rows: np.ndarray, top: int) -> tuple[np.ndarray, Explainer]:
        views = self._views(graph)
        return self._view_logits(views)[rows], lambda columns: self._view_reasons(views, rows, columns, top)

    def _view_reasons(
        self, views: dict[str, Block], rows: np.ndarray, columns: np.ndarray, top: int
    ) -> Iterator[list[Reason]]:
        parts = columns_of(views)
        for row, column in zip(rows, columns, strict=True):
            copies = side_by_side(views, np.full(len(parts) + 1, row))
            for copy, part in zip(copies[1:], parts.values(), strict=True):
                copy[part] = 0
            centered = self._centered_logits(self.model_(copies))[:, column]
            supports = (centered[0] - centered[1:]).tolist()
            total = sum(map(abs, supports)) or 1
            ranked = sorted(zip(parts, supports, strict=True), key=lambda pair: -pair[1])[:top]
            yield [{"input": name, "weight": abs(each) / total, "support": each} for name, each in ranked]


def _shares(members: list[Member], problem: Problem) -> np.ndarray:
    if not problem.folds:
        return np.full(len(members), 1 / len(members), np.float32)
    return blend_weights(_held(members), problem, problem.held)


def _held(members: list[Member]) -> np.ndarray:
    return np.array([member.held for member in members])
