"""Gradient-boosted trees, grown by LightGBM for any objective and stopped by the held-out loss."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from classifiers.auto.forest import Forest
from classifiers.problem import Held, Problem
from graphzoom.errors import InputError
from graphzoom.runtime import allocate, even_blocks, progress

_WORK = 1e10  # rounds × outputs × rows × columns of one member, which takes about 10 s of one core
_TREE_WORK = 150_000  # what a tree costs in that unit, however few its rows are
_NODE_WORK = 6  # and what it costs to send one node down it
_FEWEST_ROUNDS, _MOST_ROUNDS, _BLIND_ROUNDS = 40, 1000, 100
_PATIENCE, _LEAST_GAIN = (
    20,
    1e-3,
)  # stop once so many rounds have gained less than this share of the first loss
_DEPTH = 12
_LARGEST_STEP = 20  # of a leaf, before the learning rate. Newton's steps overshoot on a rare class.
_MANY_ROWS, MOST_ROWS = 20_000, 120_000
_USUAL_COLUMNS = 150


class Kind(NamedTuple):
    """A way to grow trees. Blending several gains more than tuning one."""

    randomized: bool  # thresholds are drawn at random (Geurts et al., 2006), which suits smooth trends
    leaf_rows: int  # the fewest in a leaf
    penalty: float  # on the squared values of the leaves


KINDS = {
    "trees": Kind(False, 20, 0.03),
    "randomised trees": Kind(True, 5, 1),
    "damped trees": Kind(False, 10, 3),
}


class Plan(NamedTuple):
    """How long to boost. Where few rounds are affordable, each takes a larger step."""

    rounds: int
    kinds: list[str]

    @classmethod
    def of(cls, problem: Problem, n_columns: int, n_nodes: int) -> Self:
        rounds = _affordable_rounds(problem, n_columns, n_nodes)
        most = np.clip(len(problem.train), _BLIND_ROUNDS, _MOST_ROUNDS if problem.folds else _BLIND_ROUNDS)
        kinds = list(KINDS)[: None if rounds > _MOST_ROUNDS and len(problem.folds) == 1 else 2]
        return cls(int(np.clip(rounds, _FEWEST_ROUNDS, most)), kinds)

    @property
    def learning_rate(self) -> float:
        return max(15 / self.rounds, 0.05)


def are_affordable(problem: Problem, n_nodes: int) -> bool:
    """Whether enough rounds to learn something fit the budget, on a profile of the usual size."""
    return _affordable_rounds(problem, _USUAL_COLUMNS + 3 * problem.y.shape[1], n_nodes) >= _FEWEST_ROUNDS


def _affordable_rounds(problem: Problem, n_columns: int, n_nodes: int) -> float:
    cells = sum(min(len(train), MOST_ROWS) * n_columns + _TREE_WORK for train in problem.training_sets)
    return _WORK / (len(_outputs(problem)) * (cells + _NODE_WORK * n_nodes))


def boost(
    table: np.ndarray, columns: np.ndarray, problem: Problem, plan: Plan, kind: Kind, seed: int
) -> tuple[np.ndarray, Forest, Held | None]:
    """Return the intercept and the trees of the final model, on some `columns`, and the held-out logits.

    The models of all `training_sets` grow together, and stop at the round with the least held-out loss.
    """
    settings = _settings(len(problem.train), plan, kind, seed)
    helds = [*(fold.held for fold in problem.folds), None]
    growers = [
        _Grower(table, columns, problem, train, held, settings)
        for train, held in zip(problem.training_sets, helds, strict=False)
    ]
    losses, best_round, best = list[float](), plan.rounds, None
    with progress.task("growing trees", plan.rounds) as advance:
        for done in range(plan.rounds + 1):
            for grower in growers if done else ():
                grower.grow()
            advance(1)
            if not problem.folds:
                continue
            held = Held(
                problem.held, np.vstack([each.held_logits() for each in growers[: len(problem.folds)]])
            )
            losses.append(problem.loss(held))
            if losses[-1] < min(losses[:-1], default=np.inf):
                best_round, best = done, held
            if min(losses[:-_PATIENCE], default=np.inf) - min(losses) < _LEAST_GAIN * losses[0]:
                break
    return growers[-1].intercept, growers[-1].forest(best_round), best


def _settings(n_rows: int, plan: Plan, kind: Kind, seed: int) -> dict[str, Any]:
    large = n_rows > _MANY_ROWS
    return {
        "objective": "custom",
        "metric": "none",
        "learning_rate": plan.learning_rate,
        "num_leaves": 63 if large else 31,
        "max_depth": _DEPTH,
        "min_data_in_leaf": max(int(np.clip(n_rows // 15, 1, kind.leaf_rows)), n_rows // 1500),
        "bagging_fraction": 0.5 if large else 1,
        "bagging_freq": 1,
        "max_delta_step": _LARGEST_STEP,
        "lambda_l2": kind.penalty,
        "feature_fraction": 0.6 if kind.randomized and not large else 0.3,
        "extra_trees": kind.randomized,
        "max_bin": 63,
        "min_data_in_bin": 1,
        "bin_construct_sample_cnt": _MANY_ROWS,
        "feature_pre_filter": False,
        "use_missing": False,
        "seed": seed,
        # Members run side by side instead. OpenMP's own threads stall on a busy machine, and hang after fork.
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
    }


def _outputs(problem: Problem) -> np.ndarray:
    """The logits that get trees. Of two that compete, one is enough."""
    c = problem.y.shape[1]
    return np.arange(c == 2 and problem.objective.exclusive, c)


class _Grower:
    """One LightGBM model, which is told the gradients of our objective."""

    def __init__(
        self,
        table: np.ndarray,
        columns: np.ndarray,
        problem: Problem,
        train: np.ndarray,
        held: np.ndarray | None,
        settings: dict[str, Any],
    ) -> None:
        self.objective, self.outputs = problem.objective, _outputs(problem)
        self.y, self.weights = np.asfortranarray(problem.y[train]), problem.weights[train, None]
        self.intercept = self.objective.logits(self.objective.prior(self.y, self.weights[:, 0])).astype(
            np.float32
        )
        self.n_held, self.columns, self.booster = 0 if held is None else len(held), columns, None
        x = _cells(table, problem.rows[train], columns)
        if np.ptp(x[:_MANY_ROWS], axis=0).any():  # LightGBM refuses a table without any difference
            lightgbm, settings = load_lightgbm(), settings | {"num_class": len(self.outputs)}
            data = lightgbm.Dataset(x, params=settings)
            self.booster = lightgbm.Booster(settings, data)
            if held is not None:
                self.booster.add_valid(
                    data.create_valid(_cells(table, problem.rows[held], columns), params=settings), "held"
                )

    def grow(self) -> None:
        """Add a tree for each output."""

        def derivatives(sums: np.ndarray, _: object) -> tuple[np.ndarray, ...]:
            expected = self.objective.expected(self._logits(sums))
            both = expected - self.y, self.objective.curvature(expected)
            return tuple((each[:, self.outputs] * self.weights).ravel("F") for each in both)

        if self.booster is not None:
            self.booster.update(fobj=derivatives)

    def held_logits(self) -> np.ndarray:
        found = [np.zeros((self.n_held, len(self.outputs)))]
        if self.booster is not None:  # only a metric is shown the running sums
            self.booster.eval_valid(lambda sums, _: (found.append(sums), [])[1])  # type: ignore[func-returns-value]
        return self._logits(found[-1])

    def forest(self, rounds: int) -> Forest:
        """The trees of the first `rounds`."""
        text = self.booster.model_to_string(rounds) if self.booster is not None and rounds else ""
        trees = [
            (np.float32(1), _tree(fields, self.columns, self.outputs[at % len(self.outputs)]))
            for at, fields in enumerate(_tree_fields(text))
        ]
        return Forest.weighted_sum(trees or [(np.float32(0), _tree({"leaf_value": "0"}, self.columns, 0))])

    def _logits(self, sums: np.ndarray) -> np.ndarray:
        logits = np.empty((len(sums), len(self.intercept)), np.float32, order="F")
        logits[:] = self.intercept
        logits[:, self.outputs[0] :] += sums.reshape(len(sums), -1)
        return logits


def _cells(table: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    cells = allocate((len(rows), len(columns)), streamed=True)
    for part in even_blocks(len(rows), 1024):
        cells[part] = table[rows[part]][:, columns]
    return cells


def _tree_fields(text: str) -> Iterator[dict[str, str]]:
    """The lines "name=values" of each tree in LightGBM's text format."""
    for part in text.partition("end of trees")[0].split("\nTree=")[1:]:
        yield dict(line.split("=", 1) for line in part.splitlines() if "=" in line)


def _tree(fields: dict[str, str], columns: np.ndarray, output: int) -> Forest:
    """LightGBM writes a leaf as ~number. Here, split s gets the children 2s + 1 and 2s + 2."""
    left, right, features, exact, leaves = (
        np.array(fields.get(name, "").split(), kind)
        for name, kind in (
            ("left_child", int),
            ("right_child", int),
            ("split_feature", int),
            ("threshold", float),
            ("leaf_value", np.float32),
        )
    )
    numbers = np.r_[0 if len(left) else ~0, np.c_[left, right].ravel()]
    splits, count = numbers >= 0, len(numbers)
    rounded = exact.astype(np.float32)
    rounded = np.where(rounded > exact, np.nextafter(rounded, np.float32(-np.inf)), rounded)
    tested, children = np.zeros(count, np.uint32), np.arange(count, dtype=np.uint32)
    thresholds, values = np.full(count, np.inf, np.float32), np.zeros(count, np.float32)
    tested[splits], children[splits] = columns[features[numbers[splits]]], 2 * numbers[splits] + 1
    thresholds[splits], values[~splits] = rounded[numbers[splits]], leaves[~numbers[~splits]]
    root, depth, output_column = np.array([[0], [min(len(left), _DEPTH)], [output]], np.uint32)
    return Forest(root, depth, output_column, tested, children, thresholds, values)


def load_lightgbm() -> Any:
    """The library. It takes a second to load, which prediction and fits with few labels are spared."""
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            "LightGBM needs the OpenMP library: run 'brew install libomp' on macOS, or install libgomp1 on "
            f"Linux. To do without trees, use --set trees=false (trees=False). {error}"
        ) from None
    return lightgbm
