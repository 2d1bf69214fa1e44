"""Ranks embedders, at several depths, on one graph."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from statistics import mean, median, pstdev
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, clone

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_integer, muted
from graphzoom.io.convert import as_graph
from graphzoom.model.embedding import Embedding
from graphzoom.model.estimator import GraphZoom
from graphzoom.plugins import class_name, flag
from graphzoom.refinement import refine
from graphzoom.runtime import FilePath, progress, tabulate
from graphzoom.tasks.evaluation.probe import evaluate

_WARM_UP_NODES = 64
_CONTROL = "random"
_LEGEND = "±: standard deviation over {seeds} seeds; gain: points above random vectors at the same depth"
_IN_PIPELINE = (
    "in pipeline: what embed gives, where the auto refiner adds the default's own vectors and the features. "
    "The first score is of vectors that were only smoothed"
)


@dataclass
class Trial:
    """One embedder at one depth. Scores run from 0 to 1, and are means over the seeds."""

    embedder: str
    levels: int
    nodes: int | None = None  # that the embedder saw
    score: float | None = None  # with `lowpass` in place of the auto refiner, which would add to it
    spread: float | None = None  # the standard deviation of that over the seeds
    seconds: float | None = None  # all stages, the shared ones included
    speedup: float | None = None  # over the same embedder at the fewest levels tried
    error: str | None = None
    gain: float | None = None  # `score`, less that of the control at this depth
    pipeline_score: float | None = None  # of what `fit` gives
    control: bool = False  # whether the embedder is the random one that `compare` adds


@dataclass
class Comparison:
    """The trials of `compare`. Print it for a table, with the best embedder first."""

    metric: str
    split: str
    trials: list[Trial]
    notes: list[str]

    @property
    def ranking(self) -> list[str]:
        """The embedders by their best score, falling. Those that failed come last."""
        trials = sorted(self.trials, key=lambda trial: np.inf if trial.score is None else -trial.score)
        return list(dict.fromkeys(trial.embedder for trial in trials))

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON."""
        return asdict(self) | {"ranking": self.ranking}

    def plot(self, path: FilePath) -> None:
        """Draw score against seconds, with a line per embedder, to a .png or .svg file."""
        from graphzoom.tasks.plotting.trials import draw_trials

        draw_trials(self.trials, self.metric, self.split, path)

    def __repr__(self) -> str:
        formats = {"nodes": "{:,}", "score": "{:.1%}", "spread": "{:.1%}", "gain": "{:+.1%}"}
        formats |= {"pipeline_score": "{:.1%}"} if _IN_PIPELINE in self.notes else {}
        formats |= {"seconds": "{:.2f}", "speedup": "{:.1f}×"}
        titles = {"score": self.metric, "spread": "±", "pipeline_score": "in pipeline", "speedup": "speed-up"}
        rows = [("embedder", "levels", *(titles.get(field, field) for field in formats))]
        for trial in sorted(self.trials, key=lambda trial: self.ranking.index(trial.embedder)):
            values = {field: getattr(trial, field) for field in formats}
            cells = {field: "" if it is None else formats[field].format(it) for field, it in values.items()}
            cells |= {"score": "failed"} if trial.error else {}
            rows.append((trial.embedder, str(trial.levels), *cells.values()))
        errors = dict.fromkeys(trial.error for trial in self.trials if trial.error)
        return "\n".join([tabulate(rows), f"split: {self.split}", *self.notes, *errors])


def compare(
    graph: Any,
    labels: Any,
    embedders: Any = ("auto", "prone", "deepwalk"),
    levels: int | Sequence[int] = (0, 1, 2, 3),
    model: GraphZoom | None = None,
    *,
    seeds: int = 3,
    **evaluation: Any,
) -> Comparison:
    """Score and time each embedder at each depth, beside random vectors as a control.

    The graph is fused and coarsened once. Level 0 is the embedder alone, without fusion. An embedder that
    fails gets its error in the table, and the others go on.

    Parameters
    ----------
    graph, labels : what `as_graph` and `evaluate` take
    embedders : in any form that `GraphZoom` takes; one, a list, or a mapping that gives them titles
    model : a `GraphZoom` with the other settings
    seeds : how often to run each embedder, with the model's seed and those that follow it
    evaluation : settings of `evaluate`
    """
    graph, model = as_graph(graph), clone(GraphZoom() if model is None else model)
    depths = sorted({check_integer("each of levels", level, 0) for level in np.ravel(levels).tolist()})
    named, seeds = _titled(embedders), check_integer("seeds", seeds, 1)
    if not depths or not named:
        raise InputError("compare needs at least one embedder and one level count")
    named[_unused(_CONTROL, named)] = _random_vectors
    evaluation = {"n_jobs": model.n_jobs, "clustering": False} | evaluation
    # Labels that do not fit are refused here, before any training.
    report = evaluate(Embedding(graph.nodes, np.zeros((graph.n_nodes, 1))), labels, **evaluation)
    result = Comparison(next(iter(report.scores)), report.split, [], [_LEGEND.format(seeds=seeds)])

    def score(vectors: np.ndarray) -> float:
        return evaluate(Embedding.unchecked(graph.nodes, vectors), labels, **evaluation)[result.metric]

    model.set_params(levels=depths[-1], ratio=None)
    _warm_up(clone(model).set_params(embedder="auto", refiner="lowpass"), graph)
    hierarchy = clone(model).set_params(embedder="auto").coarsen(graph)
    depths = sorted({min(depth, hierarchy.n_levels) for depth in depths})
    with progress.task("comparing", len(named) * len(depths)) as advance:
        for title, embedder in named.items():
            _warm_up(clone(model).set_params(embedder=embedder), graph)
            for depth in depths:
                result.trials.append(trial := Trial(title, depth, control=embedder is _random_vectors))
                settings = clone(model).set_params(embedder=embedder, levels=depth)
                try:
                    _run(trial, settings, hierarchy if depth else Hierarchy([graph], [], [0]), seeds, score)
                except InputError as error:
                    trial.error = str(error)
                advance(1)
    # A refiner may refuse the control, and that is no news to the user.
    result.trials = [trial for trial in result.trials if not (trial.control and trial.error)]
    _relate(result.trials)
    if any(trial.score != trial.pipeline_score for trial in result.trials):
        result.notes.append(_IN_PIPELINE)
    return result


def _run(
    trial: Trial, model: GraphZoom, hierarchy: Hierarchy, seeds: int, score: Callable[[np.ndarray], float]
) -> None:
    """Fill in what one trial measures by itself."""
    first, runs = model.random_state, []
    for step in range(seeds):
        coarse = model.set_params(
            random_state=first + step if isinstance(first, int | np.integer) else first
        )._fit(hierarchy)
        own = whole = score(model.embedding_.vectors)
        if flag(model.refiner_, "adds_structure"):
            own = score(refine(model.hierarchy_, coarse, "lowpass", n_jobs=model.n_jobs))
        runs.append((own, whole, sum(model.timings_.values())))
    scores, wholes, seconds = zip(*runs, strict=True)
    trial.score, trial.pipeline_score, trial.spread = mean(scores), mean(wholes), pstdev(scores)
    trial.nodes, trial.seconds = model.hierarchy_.coarsest.n_nodes, median(seconds)


def _relate(trials: Sequence[Trial]) -> None:
    """Fill in what compares trials with each other."""
    controls = {trial.levels: trial.score for trial in trials if trial.control}
    baselines: dict[str, float] = {}
    for trial in trials:
        if trial.score is not None and trial.seconds is not None:
            trial.speedup = baselines.setdefault(trial.embedder, trial.seconds) / trial.seconds
            if (control := controls.get(trial.levels)) is not None and not trial.control:
                trial.gain = trial.score - control


def _titled(embedders: Any) -> dict[str, Any]:
    """A title for each. Where a class comes twice, its settings tell the two apart, or else a number."""
    if isinstance(embedders, Mapping):
        return dict(embedders)
    parts = list(embedders) if isinstance(embedders, list | tuple | set) else [embedders]
    names = [part if isinstance(part, str) else class_name(part) for part in parts]
    titled: dict[str, Any] = {}
    for name, part in zip(names, parts, strict=True):
        if names.count(name) > 1 and isinstance(part, BaseEstimator):
            name = " ".join(repr(part).split())
        titled[_unused(name, titled)] = part
    return titled


def _unused(title: str, taken: Mapping[str, Any]) -> str:
    return next(
        each for each in (title, *(f"{title} #{at + 2}" for at in range(len(taken)))) if each not in taken
    )


def _random_vectors(graph: Graph, n_components: int, rng: np.random.Generator) -> np.ndarray:
    return rng.standard_normal((graph.n_nodes, n_components), np.float32)


def _warm_up(model: GraphZoom, graph: Graph) -> None:
    """Fit a short path, so that loading libraries and kernels is not charged to the first trial."""
    n = min(_WARM_UP_NODES, graph.n_nodes)
    path = sp.eye_array(n, k=1)
    features = None if graph.features is None else graph.features[:n]
    with muted(), suppress(InputError):  # the trial itself reports an error
        model.set_params(levels=1).fit(Graph(path + path.T, features))
