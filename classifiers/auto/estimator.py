"""The stages of the default head."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from importlib.util import find_spec
from itertools import pairwise
from operator import iadd

import numpy as np

from classifiers.auto.blend import blend_weights, fair_blend
from classifiers.auto.members import Member, Model, linear_member, network_member, weighted_sum
from classifiers.auto.teaching import with_guesses
from classifiers.auto.views import FEATURE_VIEWS, LABEL_HOPS, feature_views
from classifiers.base import Head, estimator
from classifiers.explanation import Reason
from classifiers.inputs import dense_inputs, learn_scaling
from classifiers.label_hops import label_shares
from classifiers.neural import check_device, noise_on
from classifiers.problem import Held, Problem, some
from classifiers.seen import Seen
from graphzoom import progress
from graphzoom.errors import check_choice, check_integer
from graphzoom.graph import Graph
from graphzoom.linalg import times
from graphzoom.propagation import transition

_LABELS = "labels nearby"
_POOL = 3000  # unlabelled nodes that self-training draws on. With more labels than this, it is left out.
_DENSE_LABELS = 0.01  # the share of nodes from which the neighbours' labels are worth a view
_FEWEST_FOR_NETWORK = 50  # held-out nodes


@estimator
class AutoClassifier(Head):
    """Tries cheap models on shared propagation, and blends those that held-out labels favour.

    1. Logistic regressions on a node's own features, its neighbours', SGC's and S²GC's hops, and the labels
       nearby.
    2. With few labels, the same again with the surest guesses of the first stage added as labels.
    3. With torch, a small network on all of these inputs.

    Validation labels only judge. Without them, cross-validation does, and the final models use all labels.
    Prediction needs no torch. `choices_` has the weight of each model, and `score_` the score to expect.

    Parameters
    ----------
    max_features : more columns than this are reduced to their principal components
    network : whether to run the third stage, if torch is installed
    device : for that stage: "auto", "cpu", "cuda" or any other torch device
    """

    max_features: int = 128
    network: bool = True
    device: str = "auto"

    def check(self) -> None:
        check_integer("max_features", self.max_features, 1, 4096)
        check_choice("network", self.network, (True, False))
        if self.network and self.device != "auto":
            check_device(self.device, "AutoClassifier's network")
        super().check()

    def _learn(self, graph: Graph, problem: Problem, rng: np.random.Generator) -> Held | None:
        self.scaling_ = learn_scaling(graph.features, "tf-idf", self.max_features, rng)
        sources, y = problem.rows[problem.train], problem.y[problem.train]
        self.density_ = len(sources) / graph.n_nodes
        self.labels_ = (
            Seen.of(graph, sources, y) if problem.folds and self.density_ >= _DENSE_LABELS else None
        )
        teaches = problem.folds and len(sources) < _POOL and not problem.multilabel
        pool = some(np.setdiff1d(np.arange(graph.n_nodes), sources, True), _POOL if teaches else 0, rng)
        rows = np.union1d(problem.rows, pool)
        with progress.task("propagating"):
            views = dict(self._views(graph, rows))
        bounds = np.cumsum([0, *(view.shape[1] for view in views.values())]).tolist()
        columns = {name: slice(*pair) for name, pair in zip(views, pairwise(bounds), strict=True)}
        table = np.hstack([views.pop(name) for name in columns])
        # From here on, rows are those of the table.
        problem = replace(problem, rows=np.searchsorted(rows, problem.rows))
        members = self._members(table, columns, problem, np.searchsorted(rows, pool), rng)
        shares = _shares(members, problem)
        self.model_: Model = weighted_sum(shares, [member.models[-1] for member in members])
        for at in np.argsort(-shares, kind="stable"):
            if share := round(float(shares[at] / (shares.sum() or 1)), 2):
                self.choices_[members[at].name] = share
        return fair_blend(_held(members), problem, problem.held) if problem.folds else None

    def _members(
        self,
        table: np.ndarray,
        columns: dict[str, slice],
        problem: Problem,
        pool: np.ndarray,
        rng: np.random.Generator,
    ) -> list[Member]:
        """Run the three stages, each as far as it applies."""
        taught = problem
        with progress.task("fitting regressions"):
            members = [linear_member(name, table, columns[name], problem) for name in FEATURE_VIEWS]
            if len(pool):
                # The labels nearby stay out of this: they include those that the folds hold out.
                shares, runs = _shares(members, problem), zip(*(each.models for each in members), strict=True)
                taught = with_guesses(problem, pool, [weighted_sum(shares, run)(table[pool]) for run in runs])
                for name in FEATURE_VIEWS:
                    members.append(linear_member(f"{name} self-trained", table, columns[name], taught))
            if self.labels_ is not None:
                members.append(linear_member(_LABELS, table, columns[_LABELS], problem))
        if self.network and problem.folds and len(problem.held) >= _FEWEST_FOR_NETWORK and find_spec("torch"):
            with noise_on(self.device, rng) as noise:
                members.append(network_member("network", table, taught, noise))
        return members

    def _views(self, graph: Graph, rows: np.ndarray | None = None) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each view of `rows`, or of all nodes, with its name."""
        x = dense_inputs(self.scaling_, graph.features)
        for name, view in zip((*FEATURE_VIEWS, "degree"), feature_views(graph, x), strict=True):
            yield name, view if rows is None else view[rows]
        if self.labels_ is not None:
            stack = label_shares(
                transition(graph, "row"), *self.labels_.find(graph), LABEL_HOPS, self.density_, rows
            )
            yield _LABELS, np.hstack(list(stack))

    def _projections(self, graph: Graph, rows: np.ndarray | None = None) -> Iterator[tuple[str, np.ndarray]]:
        """Each view's part of the model's first product. One view is held at a time."""
        weights, start = np.c_[self.model_.linear, self.model_.first], 0
        for name, view in self._views(graph, rows):
            yield name, times(view, weights[start : start + view.shape[1]])
            start += view.shape[1]

    def _logits(self, graph: Graph) -> np.ndarray:
        return self.model_.finish(reduce(iadd, (part for _, part in self._projections(graph))))

    def _reasons(self, graph: Graph, row: int, column: int, top: int) -> list[Reason]:
        parts = dict(self._projections(graph, np.array([row])))
        whole = np.sum(list(parts.values()), axis=0)
        logits = self.model_.finish(np.vstack([whole, *(whole - part for part in parts.values())]))
        leans = self._leans(logits)[:, column]
        supports = (leans[0] - leans[1:]).tolist()
        total = sum(map(abs, supports)) or 1
        ranked = sorted(zip(parts, supports, strict=True), key=lambda pair: -pair[1])
        return [
            {"input": name, "weight": abs(support) / total, "support": support} for name, support in ranked
        ]


def _shares(members: list[Member], problem: Problem) -> np.ndarray:
    if not problem.folds:
        return np.full(len(members), 1 / len(members), np.float32)
    return blend_weights(_held(members), problem, problem.held)


def _held(members: list[Member]) -> np.ndarray:
    return np.array([member.held for member in members])
