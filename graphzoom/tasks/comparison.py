"""Tries several embedders and depths on one graph."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.base import clone

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_integer, muted
from graphzoom.io.convert import as_graph
from graphzoom.model.embedding import Embedding
from graphzoom.model.estimator import GraphZoom
from graphzoom.plugins import class_name
from graphzoom.runtime import FilePath, progress, tabulate
from graphzoom.tasks.evaluation.probe import evaluate

_WARM_UP_NODES = 64
_FEATURES_NOTE = (
    "the auto refiner adds the features to each embedder's vectors, which can hide their differences; "
    "to compare the embedders themselves, use --refiner lowpass"
)


@dataclass
class Trial:
    """One embedder at one depth. Scores run from 0 to 1."""

    embedder: str
    levels: int
    nodes: int | None = None  # that the embedder saw
    score: float | None = None
    spread: float | None = None
    seconds: float | None = None  # all stages, the shared ones included
    speedup: float | None = None  # over the same embedder at the fewest levels tried
    error: str | None = None


@dataclass
class Comparison:
    """The trials of `compare`. Print it for a table."""

    metric: str
    split: str
    trials: list[Trial]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Return plain values for JSON."""
        return asdict(self)

    def plot(self, path: FilePath) -> None:
        """Draw score against seconds, with a line per embedder, to a .png or .svg file."""
        from graphzoom.tasks.plotting.trials import draw_trials

        draw_trials(self.trials, self.metric, self.split, path)

    def __repr__(self) -> str:
        rows = [("embedder", "levels", "nodes", self.metric, "±", "seconds", "speed-up")]
        for trial in self.trials:
            cells = ("", "failed", "", "", "")
            if trial.error is None:
                scores = f"{trial.score:.1%}", f"{trial.spread:.1%}"
                cells = (f"{trial.nodes:,}", *scores, f"{trial.seconds:.2f}", f"{trial.speedup:.1f}×")
            rows.append((trial.embedder, str(trial.levels), *cells))
        errors = dict.fromkeys(trial.error for trial in self.trials if trial.error)
        return "\n".join([tabulate(rows), f"split: {self.split}", *self.notes, *errors])


def compare(
    graph: Any,
    labels: Any,
    embedders: Any = ("auto", "prone", "deepwalk"),
    levels: int | Sequence[int] = (0, 1, 2, 3),
    model: GraphZoom | None = None,
    **evaluation: Any,
) -> Comparison:
    """Score and time each embedder at each depth. The graph is fused and coarsened once.

    Level 0 is the embedder alone, without fusion. An embedder that fails gets its error in the table, and
    the others go on.

    Parameters
    ----------
    graph, labels : what `as_graph` and `evaluate` take
    embedders : in any form that `GraphZoom` takes; one, a list, or a mapping that gives them titles
    model : a `GraphZoom` with the other settings
    evaluation : settings of `evaluate`
    """
    graph, model = as_graph(graph), clone(GraphZoom() if model is None else model)
    depths = sorted({check_integer("each of levels", level, 0) for level in np.ravel(levels).tolist()})
    if isinstance(embedders, Mapping):
        named = list(embedders.items())
    else:
        each = embedders if isinstance(embedders, list | tuple | set) else [embedders]
        named = [(part if isinstance(part, str) else class_name(part), part) for part in each]
    if not depths or not named:
        raise InputError("compare needs at least one embedder and one level count")
    evaluation = {"n_jobs": model.n_jobs, "clustering": False} | evaluation
    # Labels that do not fit are refused here, before any training.
    report = evaluate(Embedding(graph.nodes, np.zeros((graph.n_nodes, 1))), labels, **evaluation)
    result = Comparison(next(iter(report.scores)), report.split, [], [])

    model.set_params(levels=depths[-1], ratio=None)
    _warm_up(clone(model).set_params(embedder="auto", refiner="lowpass"), graph)
    hierarchy = clone(model).set_params(embedder="auto").coarsen(graph)
    depths = sorted({min(depth, hierarchy.n_levels) for depth in depths})
    with progress.task("comparing", len(named) * len(depths)) as advance:
        for title, embedder in named:
            _warm_up(clone(model).set_params(embedder=embedder), graph)
            baseline = None
            for depth in depths:
                trial, fitted = Trial(title, depth), clone(model).set_params(embedder=embedder, levels=depth)
                try:
                    fitted.fit(hierarchy if depth else Hierarchy([graph], [], [0]))
                except InputError as error:
                    trial.error = str(error)
                else:
                    report = evaluate(fitted.embedding_, labels, **evaluation)
                    trial.score, trial.spread = report[result.metric], report.spread(result.metric)
                    trial.nodes = fitted.hierarchy_.coarsest.n_nodes
                    trial.seconds = sum(fitted.timings_.values())
                    if "feature_weight" in fitted.choices_:
                        result.notes = [_FEATURES_NOTE]
                    baseline = baseline or trial.seconds
                    trial.speedup = baseline / trial.seconds
                result.trials.append(trial)
                advance(1)
    return result


def _warm_up(model: GraphZoom, graph: Graph) -> None:
    """Fit a short path, so that loading libraries and kernels is not charged to the first trial."""
    n = min(_WARM_UP_NODES, graph.n_nodes)
    path = sp.eye_array(n, k=1)
    features = None if graph.features is None else graph.features[:n]
    with muted(), suppress(InputError):  # the trial itself reports an error
        model.set_params(levels=1).fit(Graph(path + path.T, features))
