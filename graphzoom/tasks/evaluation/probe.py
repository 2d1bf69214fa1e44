"""Scores vectors by how well a regression predicts labels or numbers from them."""

import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn import config_context
from sklearn.linear_model import LogisticRegression

from graphzoom.data import Labels, Numbers, Split, are_numbers, as_labels, as_numbers
from graphzoom.errors import InputError, check_choice, check_integer, check_number
from graphzoom.model.embedding import Embedding, as_embedding
from graphzoom.model.matches import directions
from graphzoom.runtime import blas_lock, even_blocks, run, run_blas, threads
from graphzoom.tasks.evaluation import splits
from graphzoom.tasks.evaluation.clustering import clustering_scores
from graphzoom.tasks.evaluation.report import Report
from graphzoom.tasks.evaluation.ridge import ridge_scores
from graphzoom.tasks.evaluation.scores import RULES, f1_scores, predict_labels
from graphzoom.tasks.labelled import labelled_rows

_ITERATIONS = 1000


def evaluate(
    vectors: Any,
    labels: Any,
    *,
    split: Any = "auto",
    train_fraction: float | None = None,
    per_class: int | None = None,
    repeats: int = 5,
    C: float | None = None,
    scale: bool = True,
    rule: str = "top-k",
    clustering: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Report:
    """Train a logistic regression on some labelled nodes and score it on the others.

    Parameters
    ----------
    vectors : an `Embedding`, or a matrix whose rows are named 0 … n − 1
    labels : `Labels`; integers in row order with -1 for none; an indicator matrix; or a mapping or Series
        from node name to a class or a set of classes. `Numbers` and fractions are scored as numbers.
    split : "given" (the labels' own), "per-class", "fraction", or names as `(train, test)` or
        `{"train": ..., "test": ...}`. "auto" follows the two settings below, then prefers a given split.
    train_fraction : by default 0.1, or 0.5 for multi-label data and for fewer than 1,000 labelled nodes
    per_class : training nodes per class; 20 by default
    repeats : how many random splits to draw. Given splits are each used once.
    C : inverse strength of the L2 penalty; by default 10 for a fraction of scaled vectors, else 1.
        For numbers it is chosen on the training nodes.
    scale : whether to scale each vector to unit length. False is the GraphZoom paper's probe.
    rule : for multi-label data, "top-k" (reads each test node's number of labels) or "threshold"
    clustering : whether to add how well k-means finds the classes. It needs one label per node.
    """
    check_choice("rule", rule, RULES)
    repeats = check_integer("repeats", repeats, 1)
    seed = None if random_state is None else check_integer("random_state", random_state, 0)
    if isinstance(vectors, str | os.PathLike) or isinstance(labels, str | os.PathLike):
        raise InputError("evaluate takes data, not paths; call read_embedding and read_labels first")
    embedding = as_embedding(vectors)
    labels = (as_numbers if are_numbers(labels) else as_labels)(labels, embedding.nodes)
    if not isinstance(split, str):
        labels, split = _with_split(labels, split), "given"
    split = _split_kind(split, labels, train_fraction, per_class)
    C = None if C is None else check_number("C", C, 0, strict=True)
    usual_C = 10.0 if split == "fraction" and scale else 1.0

    rows, used = labelled_rows(embedding, labels)
    with threads(n_jobs):
        x, y = _inputs(embedding, rows, scale), labels.y[used]
    if labels.multilabel:
        y = y[:, y.any(axis=0)]  # a class without nodes would count as 0 in macro-F1
    n_classes = y.shape[1] if labels.multilabel else len(_present(y))
    notes = []
    if lost := int(labels.labelled.sum()) - len(used):
        example = labels.nodes[np.setdiff1d(np.flatnonzero(labels.labelled), used)[0]]
        notes.append(f"labelled nodes without a vector, left out: {lost:,}, such as {str(example)!r}")
    if not labels.multilabel and n_classes > max(len(y) / 2, 20):
        raise InputError(f"{len(y):,} nodes have {n_classes:,} different classes; are these labels classes?")

    if split == "given":
        masks = [(np.isin(used, given.train), np.isin(used, given.test)) for given in labels.splits]
    else:
        rngs = np.random.default_rng(seed).spawn(repeats)
        split, chosen = _random_splits(split, y, train_fraction, per_class, rngs, notes)
        masks = [(train, ~train) for train in chosen]
    for pair in masks:
        for name, mask in zip(("training", "test"), pair, strict=True):
            if not mask.any():
                raise InputError(f"the split ({split}) has no {name} node with both a label and a vector")
    setup: dict[str, Any] = {"split": split, "n_without_vector": lost, "scale": bool(scale), "notes": notes}
    setup |= {"n_train": int(masks[0][0].sum()), "n_test": int(masks[0][1].sum())}
    if isinstance(labels, Numbers):
        values = labels.values[used]
        with threads(n_jobs):
            r2, errors = zip(*run_blas(lambda pair: ridge_scores(x, values, *pair, C), masks), strict=True)
        guess = np.mean([np.abs(values[test] - values[train].mean()).mean() for train, test in masks])
        scores, setup["split"] = (
            {"r2": list(r2), "mae": list(errors)},
            split.replace("each class", "the nodes"),
        )
        return Report(scores=scores, guess={"mae": float(guess)}, n_classes=0, rule=None, C=C, **setup)
    C, guesses = C or usual_C, {}
    if not labels.multilabel:
        hits = [np.mean(y[test] == np.bincount(y[train]).argmax()) for train, test in masks]
        guesses["accuracy"] = float(np.mean(hits))
        if any(not np.ptp(y[train]) for train, _ in masks):
            notes.append("the training nodes have only one class, which is predicted for every node")
        if unseen := max(len(_present(y[test]) - _present(y[train])) for train, test in masks):
            notes.append(f"classes with test nodes but no training node: {unseen:,}")

    # The filters belong to the process, so only the thread that holds the BLAS lock changes them.
    with threads(n_jobs), blas_lock, warnings.catch_warnings():
        # The report has its own notes on convergence and on the number of classes.
        warnings.simplefilter("ignore", UserWarning)
        micro, macro, converged = zip(
            *run_blas(lambda pair: _score(x, y, *pair, C, rule), masks), strict=True
        )
        clustered = clustering and not labels.multilabel and n_classes > 1
        agreement = clustering_scores(x, y, np.random.default_rng(seed)) if clustered else {}
    if not all(converged):
        notes.append(f"the regression had not converged after {_ITERATIONS:,} iterations")
    return Report(
        scores={"micro_f1" if labels.multilabel else "accuracy": list(micro), "macro_f1": list(macro)},
        guess=guesses,
        n_classes=n_classes,
        rule=rule if labels.multilabel else None,
        C=C,
        clustering=agreement,
        **setup,
    )


def _present(y: np.ndarray) -> set[int]:
    return set(np.flatnonzero(np.bincount(y)).tolist())


def _with_split(labels: Labels, split: Any) -> Labels:
    """Return the labels with a split that is given as node names."""
    if isinstance(split, tuple | list) and len(split) in (2, 3):
        split = dict(zip(Split._fields if len(split) == 3 else ("train", "test"), split, strict=True))
    if not isinstance(split, Mapping) or not {"train", "test"} <= set(split) <= set(Split._fields):
        raise InputError("split must be a name, (train, test) or {'train': names, 'test': names}")
    parts = [list(split.get(part, ())) for part in Split._fields]
    for name in (name for part in parts for name in part if name not in labels):
        raise InputError(f"split: the labels have no node named {str(name)!r}")
    given = [Split(*map(labels.find, parts))]
    if isinstance(labels, Numbers):
        return Numbers(labels.nodes, labels.values, given)
    return Labels(labels.nodes, labels.y, labels.classes, given)


def _split_kind(split: str, labels: Labels, train_fraction: float | None, per_class: int | None) -> str:
    check_choice("split", split, ("auto", "given", "per-class", "fraction"))
    settings = {"fraction": train_fraction, "per-class": per_class}
    asked = {kind for kind, value in settings.items() if value is not None} | {split} - {"auto"}
    if len(asked) > 1:
        raise InputError("split, train_fraction and per_class ask for different splits; give one of them")
    kind = asked.pop() if asked else "given" if labels.splits else "fraction"
    if kind == "given" and not labels.splits:
        raise InputError("split is 'given', but the labels have no split column")
    if kind == "per-class" and (labels.multilabel or isinstance(labels, Numbers)):
        raise InputError(
            "per_class needs one label per node; use train_fraction for multi-label data or numbers"
        )
    return kind


def _inputs(embedding: Embedding, rows: np.ndarray, scale: bool) -> np.ndarray:
    x = embedding.vectors[rows]
    if not x.shape[1]:
        raise InputError("the vectors have no columns")
    scales = directions(embedding.nodes[rows], x)[:, None]
    if scale:
        run(lambda at: np.multiply(x[at], scales[at], out=x[at]), even_blocks(len(x), 1 << 12))
    return x


def _random_splits(
    kind: str,
    y: np.ndarray,
    fraction: float | None,
    per_class: int | None,
    rngs: list[np.random.Generator],
    notes: list[str],
) -> tuple[str, list[np.ndarray]]:
    """Return a description, and a training mask per generator."""
    if kind == "per-class":
        count = 20 if per_class is None else check_integer("per_class", per_class, 1)
        if small := np.count_nonzero(np.unique(y, return_counts=True)[1] <= count):
            notes.append(f"classes of at most {count:,} nodes, which train on half of them: {small:,}")
        return f"random, {count:,} per class", [splits.by_class(y, count, rng) for rng in rngs]
    if fraction is None:
        fraction = 0.1 if y.ndim == 1 and len(y) >= 1000 else 0.5
    if check_number("train_fraction", fraction, 0, strict=True) >= 1:
        raise InputError(f"train_fraction must be below 1, not {fraction!r}")
    description = f"random, {100 * fraction:g}% of {'each class' if y.ndim == 1 else 'the labelled nodes'}"
    return description, [splits.by_fraction(y, fraction, rng) for rng in rngs]


def _score(
    x: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, C: float, rule: str
) -> tuple[float, float, bool]:
    """Return micro-F1 (accuracy, for one label per node), macro-F1, and whether every fit converged."""
    x_train, iterations = x[train], [0]

    def fit(target: np.ndarray) -> LogisticRegression:
        model = LogisticRegression(C=C, max_iter=_ITERATIONS, random_state=0).fit(x_train, target)
        iterations.append(model.n_iter_.max())
        return model

    # A regression needs two classes. With one, that class is the answer. Predicting all rows saves a copy.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        if y.ndim == 1:
            predicted = (
                fit(y[train]).predict(x)[test] if np.ptp(y[train]) else np.full(test.sum(), y[train][0])
            )
        else:
            weights, offsets = np.zeros((y.shape[1], x.shape[1]), x.dtype), np.empty(y.shape[1])
            for at, target in enumerate(y[train].T):
                if target.any() and not target.all():
                    model = fit(target)
                    weights[at], offsets[at] = model.coef_[0], model.intercept_[0]
                else:
                    offsets[at] = np.inf if target[0] else -np.inf
            probabilities = expit((x @ weights.T)[test] + offsets)
            predicted = predict_labels(probabilities, y[test].sum(axis=1) if rule == "top-k" else None)
    return *f1_scores(y[test], predicted), max(iterations) < _ITERATIONS
