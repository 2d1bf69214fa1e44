"""Which members the default head fits, and in what order."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from classifiers.auto.blend import blend_weights
from classifiers.auto.boosting import KINDS, Plan, load_lightgbm
from classifiers.auto.members import Member, linear_member, network_member, tree_member, weighted_sum
from classifiers.auto.self_training import with_pseudo_labels
from classifiers.auto.table import LABELS, PROFILE
from classifiers.auto.views import FEATURE_VIEWS, inputs_of
from classifiers.problem import Problem
from graphzoom.runtime import progress, run_blas

MANY_CLASSES = 100  # from here on, each member costs more than all the propagation
_JOINED_WIDTH = 160
_REGRESSION_ROWS, _ROWS_PER_CLASS = 20_000, 500  # more would not move a linear model
_FEWEST_FOR_NETWORK = 50  # held-out nodes
_LABELS_PER_CLASS, _LABELS_IN_ALL = 200, 3000  # with fewer, the network is not worth loading torch for


_TITLES = {
    **dict.fromkeys(FEATURE_VIEWS[1:], "regression on the features of nearby nodes"),
    FEATURE_VIEWS[0]: "regression on each node's own features",
    LABELS: "regression on the labels of nearby nodes",
    **dict.fromkeys((PROFILE, "all inputs"), "regression on all inputs"),
    **dict.fromkeys(KINDS, "boosted trees"),
    "network": "neural network",
}


def title_of(name: str) -> str:
    """What a member is, in plain words; "" if `name` is no member's."""
    return _TITLES.get(name.removesuffix(" self-trained"), "")


class Training(NamedTuple):
    """The rows of the table that members learn from."""

    table: np.ndarray
    columns: dict[str, np.ndarray]  # of each view
    problem: Problem  # whose rows are those of the table
    pools: list[np.ndarray]  # for each training set, the rows that self-training draws on

    @property
    def tabular(self) -> np.ndarray:
        """The columns that trees read."""
        return np.concatenate([self.columns[name] for name in (LABELS, PROFILE) if name in self.columns])


def regressions(training: Training, linked: bool, rng: np.random.Generator) -> list[Member]:
    """A regression on each view, and with few labels another on the first ones' surest predictions."""
    table, columns, problem, pools = training
    problem = problem.thinned(max(_REGRESSION_ROWS, _ROWS_PER_CLASS * problem.y.shape[1]), rng)
    inputs = {name: inputs_of(name, columns) for name in FEATURE_VIEWS[: None if linked else 1]}
    with progress.task("fitting regressions"):
        if problem.y.shape[1] > MANY_CLASSES:
            joined = np.concatenate(
                [*inputs.values(), *(columns.get(name, []) for name in (LABELS, PROFILE))]
            )
            return [linear_member("all inputs", table, np.unique(joined).astype(int), problem, _JOINED_WIDTH)]
        members = [linear_member(name, table, inputs[name], problem) for name in inputs]
        if len(pools[0]):
            shares, fits = shares_of(members, problem), zip(*(each.models for each in members), strict=True)
            logits = [weighted_sum(shares, fit)(table[at]) for fit, at in zip(fits, pools, strict=True)]
            extended = with_pseudo_labels(problem, pools, logits)
            members += [
                linear_member(f"{name} self-trained", table, inputs[name], extended) for name in inputs
            ]
        if LABELS in columns:
            members.append(linear_member(LABELS, table, columns[LABELS], problem))
        if PROFILE in columns and len(training.tabular):
            members.append(linear_member(PROFILE, table, training.tabular, problem))
    return members


def tree_jobs(training: Training, n_nodes: int, rng: np.random.Generator) -> list[Callable[[], Member]]:
    """Each kind of boosted trees that there is time for."""
    load_lightgbm()  # before the threads start, since imports that run side by side can fail
    plan = Plan.of(training.problem, len(training.tabular), n_nodes)
    arguments = training.table, training.tabular, training.problem, plan
    return [partial(tree_member, kind, *arguments, int(rng.integers(2**31))) for kind in plan.kinds]


def network_jobs(
    training: Training, wanted: bool | str, device: str, rng: np.random.Generator
) -> list[Callable[[], Member]]:
    """The network, if it is wanted and can be stopped. Pseudo-labels would make it imitate the others."""
    problem, c = training.problem, training.problem.y.shape[1]
    if wanted == "auto":
        wanted = (
            len(problem.train) >= min(_LABELS_PER_CLASS * max(c, 2), _LABELS_IN_ALL) and c <= MANY_CLASSES
        )
    if not (wanted and problem.folds and len(problem.held) >= _FEWEST_FOR_NETWORK and find_spec("torch")):
        return []
    return [partial(network_member, "network", training.table, problem, device, rng.spawn(1)[0])]


def side_by_side(jobs: list[Callable[[], Member]]) -> list[Member]:
    """Run the jobs, each on one thread, so that the number of threads changes no bit."""
    return run_blas(lambda job: job(), jobs)


def shares_of(members: list[Member], problem: Problem) -> np.ndarray:
    """The weight of each member in the blend."""
    if not problem.folds:
        return np.full(len(members), 1 / len(members), np.float32)
    return blend_weights(np.array([member.held for member in members]), problem, problem.held)
