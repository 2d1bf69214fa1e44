"""The ways in which the PPNP and PPRGo papers score a head, over many splits."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from graphzoom.data import Labels, Split, as_targets, components
from graphzoom.errors import InputError, check_choice, check_integer
from graphzoom.io.convert import as_graph
from graphzoom.tasks.classification import classify, resolve_head, without_label_columns
from graphzoom.tasks.evaluation.splits import by_class

_PER_CLASS, _STOPPING, _RESAMPLES = 20, 500, 1000


class HeadScores(NamedTuple):
    """Test accuracies, one per run, and the half-width of the 95% interval of their mean."""

    scores: list[float]
    mean: float
    interval: float

    def __str__(self) -> str:
        return f"accuracy {100 * self.mean:.2f} ± {100 * self.interval:.2f}% over {len(self.scores)} runs"


def evaluate_head(
    head: Any,
    graph: Any,
    y: Any,
    protocol: str = "ppnp",
    *,
    splits: int | None = None,
    repeats: int | None = None,
    visible: int = 1500,
    redraw: bool = True,
    random_state: int = 0,
) -> HeadScores:
    """Train and test a head on random splits of nodes with one label each.

    Parameters
    ----------
    protocol : "ppnp" takes the largest component without weights. From `visible` nodes it draws 20 per class
        to train and 500 to stop, and tests on all others. "pprgo" draws 20 · classes nodes uniformly to
        train, ten times as many to validate, and tests on the rest.
    splits, repeats : how many splits, and seeds of the head on each; by default 20 and 5, or 5 and 1
    redraw : whether each split has a visible set of its own. The paper keeps one.
    """
    check_choice("protocol", protocol, ("ppnp", "pprgo"))
    paper = (20, 5) if protocol == "ppnp" else (5, 1)
    splits = check_integer("splits", paper[0] if splits is None else splits, 1)
    repeats = check_integer("repeats", paper[1] if repeats is None else repeats, 1)
    head, graph = resolve_head(head), as_graph(graph)
    targets = as_targets(graph, y, whole=True)
    if targets.form != "single":
        raise InputError("these protocols need one label per node")
    graph, codes = without_label_columns(graph, targets), np.full(graph.n_nodes, -1)
    codes[targets.rows] = targets.y.argmax(axis=1)
    rng = np.random.default_rng(check_integer("random_state", random_state, 0))
    if protocol == "ppnp":
        numbers = components(graph)
        rows = np.flatnonzero(numbers == np.bincount(numbers).argmax())
        graph, codes = graph.subgraph(rows), codes[rows]
        graph = graph.replace(edges=graph.parts.edges.mapped(lambda matrix: (matrix > 0).astype(np.float32)))
        drawn = ppnp_splits(codes, check_integer("visible", visible, 1), redraw, rng)
    else:
        drawn = pprgo_splits(codes, rng)
    scores: list[float] = []
    for _, split in zip(range(splits), drawn, strict=False):
        for _ in range(repeats):
            fresh = clone(head, safe=False)
            if hasattr(fresh, "random_state"):
                fresh.random_state = random_state + len(scores)
            found = classify(fresh, graph, Labels(graph.nodes, codes, range(len(targets.classes)), [split]))
            predicted = found.classes[found.probabilities[split.test].argmax(axis=1)]
            scores.append(float(np.mean(predicted == codes[split.test])))
    return HeadScores(scores, float(np.mean(scores)), bootstrap_interval(scores))


def ppnp_splits(y: np.ndarray, visible: int, redraw: bool, rng: np.random.Generator) -> Iterator[Split]:
    """Yield splits of the labelled nodes without end (Gasteiger et al., ICLR 2019)."""
    order = rng.permutation(np.flatnonzero(y >= 0))
    _check_enough(len(order), visible, "visible")
    while True:
        seen = order[:visible]
        trains = by_class(y[seen], _PER_CLASS, rng)
        yield Split(seen[trains], rng.permutation(seen[~trains])[:_STOPPING], order[visible:])
        order = rng.permutation(order) if redraw else order


def pprgo_splits(y: np.ndarray, rng: np.random.Generator) -> Iterator[Split]:
    """Yield splits of the labelled nodes without end (Bojchevski et al., KDD 2020)."""
    labelled = np.flatnonzero(y >= 0)
    size = _PER_CLASS * len(np.unique(y[labelled]))
    _check_enough(len(labelled), 11 * size, "for training and validation")
    while True:
        yield Split(*np.split(rng.permutation(labelled), [size, 11 * size]))


def bootstrap_interval(scores: list[float]) -> float:
    """The larger distance from the mean to the 2.5th and 97.5th percentiles of 1,000 resampled means."""
    deviations = np.subtract(scores, scores[0])  # so that equal scores give exactly 0
    means = np.random.default_rng(0).choice(deviations, (_RESAMPLES, len(scores))).mean(axis=1)
    return float(np.abs(np.percentile(means, [2.5, 97.5]) - deviations.mean()).max())


def _check_enough(count: int, taken: int, purpose: str) -> None:
    if count <= taken:
        raise InputError(f"{count:,} nodes are labelled and {taken:,} are {purpose}, so none is left to test")
