"""The default heads for classes and for numbers, and their trees as a head of their own."""

from collections import Counter
from dataclasses import replace
from typing import Any, cast

import numpy as np

from classifiers.auto import stages
from classifiers.auto.blend import cross_validated_blend
from classifiers.auto.boosting import MOST_ROWS, are_affordable
from classifiers.auto.members import Member, Model, weighted_sum
from classifiers.auto.nearby import HOPS, Nearby
from classifiers.auto.paths import NEIGHBORS, Steps
from classifiers.auto.profile import Profile, Standard
from classifiers.auto.table import LABELS, Table
from classifiers.base import Head
from classifiers.inputs import fit_scaler
from classifiers.learner import Explainer, Learner, Predictor, estimator
from classifiers.neural import check_device
from classifiers.node_values import NodeValues
from classifiers.problem import Held, Problem, subsample
from classifiers.regressor import Regressor
from graphzoom.data import Graph
from graphzoom.errors import check_choice, check_integer, require_extra
from graphzoom.linalg import TF_IDF, empty_block, fill_rows
from graphzoom.runtime import progress

_POOL = 3000  # unlabelled nodes that self-training draws on. With more labels than this, it is left out.
_DENSE_LABELS = 0.01  # the share of nodes from which the neighbours' labels are worth a view
_MOST_CELLS = 80_000_000  # of the table that the members learn from
# Trees need this many labels: in all, per class on a table of columns, and per class on words or vectors.
_FEWEST_FOR_TREES, _PER_CLASS_ON_TABLES, _PER_CLASS = 60, 40, 200
_MANY_FEATURES = 100
_MOSTLY_LABELLED = 0.25  # from this share of the nodes on, the number per class does not matter


@estimator
class Blend(Learner):
    """Models on one table of propagated features and labels, weighted by their held-out loss."""

    max_features: int = 128
    # Heads from release 0.3 have neither of these two.
    profile_ = cast(Profile | None, None)
    nearby_ = Nearby(HOPS)

    def check(self) -> None:
        check_integer("max_features", self.max_features, 1, 4096)
        super().check()

    def check_loaded(self) -> None:
        super().check_loaded()
        self.model_.check(self.n_classes_)

    def _wants_trees(self, graph: Graph, problem: Problem, structured: bool) -> bool:
        raise NotImplementedError

    def _members(
        self, training: stages.Training, graph: Graph, trees: bool, rng: np.random.Generator
    ) -> list[Member]:
        raise NotImplementedError

    def _learn_and_predict(
        self, graph: Graph, problem: Problem, rng: np.random.Generator
    ) -> tuple[Held | None, Predictor]:
        self.scaler_, steps = fit_scaler(graph, TF_IDF, self.max_features, rng), Steps(graph)
        structured = steps.names != [NEIGHBORS]  # by direction, relations or node types
        trees = self.tried_trees_ = self._wants_trees(graph, problem, structured)
        with progress.task("propagating"):
            table = self._fitted_table(steps, problem, trees or structured)
            thinned = problem.thinned(min(_MOST_CELLS // table.width, MOST_ROWS), rng)
            training = self._training(table, thinned, not trees, rng)
        members = self._members(training, graph, trees, rng)
        shares = stages.shares_of(members, training.problem)
        self.model_: Model = weighted_sum(shares, [member.models[-1] for member in members])
        for at in np.argsort(-shares, kind="stable"):
            if share := round(float(shares[at] / (shares.sum() or 1)), 2):
                self.choices_[members[at].name] = share
        held = None
        if problem.folds:
            logits = np.array([member.held for member in members])
            held = Held(problem.held, cross_validated_blend(logits, training.problem, training.problem.held))
        return held, lambda: self._table_logits(table)

    def _fitted_table(self, steps: Steps, problem: Problem, profiled: bool) -> Table:
        """The table of the training graph, with all training labels."""
        graph, sources, y = steps.graph, problem.rows[problem.train], problem.y[problem.train]
        table = Table(steps, graph, self.scaler_)
        self.profile_, self.labels_, self.density_ = None, None, len(sources) / graph.n_nodes
        if profiled:
            planned = Profile.planned(steps, self.scaler_, self.feature_names(), sources)
            self.profile_ = table.add_profile(planned, sources)
        if problem.folds and graph.n_edges and (profiled or self.density_ >= _DENSE_LABELS):
            self.nearby_ = Nearby.planned(steps, problem, profiled)
            if self.nearby_.paths:
                self.labels_ = NodeValues.of(graph, sources, y)
                view = table.labels(self.nearby_, sources, y, self.density_)
                self.nearby_ = self.nearby_._replace(
                    standard=Standard.fit(view, sources) if profiled else None
                )
                table.views[LABELS] = self.nearby_.view(view)
        return table

    def _training(
        self, table: Table, problem: Problem, self_trains: bool, rng: np.random.Generator
    ) -> stages.Training:
        """Each fold gets a copy of the rows, whose labels nearby include none of its held-out ones."""
        sources, columns = problem.rows[problem.train], table.columns
        self_trains &= bool(problem.folds) and len(sources) < _POOL and problem.objective.exclusive
        pool = subsample(np.setdiff1d(np.arange(len(table)), sources, True), _POOL * self_trains, rng)
        rows, sets = np.union1d(problem.rows, pool), problem.training_sets
        stride = len(rows) if LABELS in columns and len(sets) > 1 else 0
        values = empty_block(len(rows) + stride * (len(sets) - 1), table.width)
        read = table.reader
        fill_rows(values, lambda part: read(rows[np.arange(part.start, part.stop) % len(rows)]))
        for copy, at in enumerate(sets[:-1] if stride else ()):
            view = table.labels(self.nearby_, problem.rows[at], problem.y[at], self.density_, rows)
            values[copy * stride : (copy + 1) * stride, columns[LABELS]] = self.nearby_.view(view)[:]
        pools = [np.searchsorted(rows, pool) + copy * stride for copy in range(len(sets))]
        problem = replace(problem, rows=np.searchsorted(rows, problem.rows)).with_copies(stride)
        return stages.Training(values, columns, problem, pools)

    def _phrases(self, choices: dict[str, Any]) -> list[str]:
        shares = Counter[str]()
        for name in filter(stages.title_of, choices):
            shares[stages.title_of(name)] += choices[name]
        blend = ", ".join(f"{share:.0%} {title}" for title, share in shares.most_common())
        others = {name: value for name, value in choices.items() if not stages.title_of(name)}
        return [f"a blend of {blend}"] * bool(blend) + super()._phrases(others)

    def feature_names(self) -> list[str]:
        """A name for each feature that the user gave. Any node vectors come after those."""
        encoding, vectors = getattr(self, "feature_encoding_", None), getattr(self, "vectors_", None)
        count = self.n_features_in_ - (0 if vectors is None else vectors.values.shape[1])
        return encoding.feature_names if encoding else [f"feature {at}" for at in range(count)]

    def table_of(
        self, graph: Graph, sources: np.ndarray, y: np.ndarray, positions: np.ndarray | None = None
    ) -> Table:
        """The table of any graph, in which the rows `sources` have the labels `y`."""
        table = Table.of(graph, self.scaler_, self.profile_, positions)
        if self.labels_ is not None:
            table.views[LABELS] = self.nearby_.view(table.labels(self.nearby_, sources, y, self.density_))
        return table

    def _known_labels(self, graph: Graph) -> tuple[np.ndarray, np.ndarray]:
        if self.labels_ is None:
            return np.empty(0, np.int64), np.empty((0, self.n_classes_), np.float32)
        return self.labels_.find(graph)

    def _logits(self, graph: Graph) -> np.ndarray:
        with progress.task("propagating"):
            table = self.table_of(graph, *self._known_labels(graph))
        return self._table_logits(table)

    def _table_logits(self, table: Table) -> np.ndarray:
        model, read = self.model_, table.reader
        return fill_rows(empty_block(len(table), self.n_classes_), lambda rows: model.logits(read(rows)))

    def _explainer(self, graph: Graph, rows: np.ndarray, top: int) -> tuple[np.ndarray, Explainer]:
        from classifiers.auto.grounds import Occlusion

        occlusion = Occlusion(self, graph, *self._known_labels(graph))
        return self.model_(occlusion.table.reader(rows)), lambda columns: (
            occlusion.grounds(row, column, top) for row, column in zip(rows, columns, strict=True)
        )


@estimator
class Automatic(Blend):
    """The members of the default heads."""

    trees: bool | str = "auto"
    network: bool | str = "auto"
    device: str = "auto"

    def check(self) -> None:
        check_choice("trees", self.trees, ("auto", True, False))
        check_choice("network", self.network, ("auto", True, False))
        if self.network and self.device != "auto":
            check_device(self.device, f"{type(self).__name__}'s network")
        super().check()

    def _learn_and_predict(
        self, graph: Graph, problem: Problem, rng: np.random.Generator
    ) -> tuple[Held | None, Predictor]:
        if self.network and self.network != "auto":  # not in `check`, since a loaded head needs no torch
            require_extra("torch", f"{type(self).__name__}(network=True)")
        return super()._learn_and_predict(graph, problem, rng)

    def _wants_trees(self, graph: Graph, problem: Problem, structured: bool) -> bool:
        if self.trees != "auto":
            return bool(self.trees)
        m, c = len(problem.train), problem.y.shape[1]
        weighted = graph.weights.data.min(initial=1) < 0.999
        is_table = structured or weighted or c == 1 or self.n_features_in_ < _MANY_FEATURES
        per_class = _PER_CLASS_ON_TABLES if is_table else _PER_CLASS
        enough = m >= min(c * per_class, _MOSTLY_LABELLED * graph.n_nodes)
        enough = enough and m >= _FEWEST_FOR_TREES and c <= stages.MANY_CLASSES
        return bool(problem.folds and enough and are_affordable(problem, graph.n_nodes))

    def _members(
        self, training: stages.Training, graph: Graph, trees: bool, rng: np.random.Generator
    ) -> list[Member]:
        members = stages.regressions(training, graph.n_edges > 0, rng)
        jobs = stages.tree_jobs(training, graph.n_nodes, rng) if trees else []
        jobs += stages.network_jobs(training, self.network, self.device, rng)
        return members + stages.side_by_side(jobs)


@estimator
class AutoClassifier(Automatic, Head):
    """Tries several models on shared propagation, and blends those that held-out labels favour.

    1. Logistic regressions on a node's own features, its neighbours', SGC's and S²GC's hops, and the labels
       nearby. With few labels, the same again with their most confident predictions as labels.
    2. With many labels, boosted trees on each node's profile: its columns, its role, the amounts on its
       edges, and the features and labels along and against the arcs and in each relation.
    3. With many labels and torch, a small network on all of these inputs.

    The blend is chosen on the validation labels, which are never trained on. Without them it is chosen by
    cross-validation. Prediction needs no torch. `choices_` has the weight of each model, and `score_` the
    score to expect.

    Parameters
    ----------
    max_features : more columns than this are reduced to their principal components
    trees : whether to grow boosted trees. "auto" does with many labels, unless the classes are too many.
    network : whether to train a small network. "auto" does if torch is installed, from 200 training labels
        per class, or 3,000 in all.
    device : for the network: any torch device. "auto" is that of `resources` or --device, or else the CPU.
    """


@estimator
class AutoRegressor(Automatic, Regressor):
    """Predicts a number for every node, with an interval, from the inputs and models of `AutoClassifier`.

    Skewed targets, such as incomes or counts, are learned on a logarithmic scale. `choices_` has the weight
    of each model, and `score_` the R² to expect. The settings are those of `AutoClassifier`, and `coverage`:
    the share of true values that the intervals should hold.
    """


@estimator
class BoostedTrees(Blend, Head):
    """Gradient-boosted trees on each node's columns, role and amounts, and the features and labels around it.

    These are the trees of `AutoClassifier` alone. They suit tables, directed graphs and many labels.
    """

    def _wants_trees(self, graph: Graph, problem: Problem, structured: bool) -> bool:
        return True

    def _members(
        self, training: stages.Training, graph: Graph, trees: bool, rng: np.random.Generator
    ) -> list[Member]:
        return stages.side_by_side(stages.tree_jobs(training, graph.n_nodes, rng))
