"""Finds, runs and loads classifier heads, built in or anybody's."""

from collections.abc import Iterator
from contextlib import contextmanager
from inspect import signature
from typing import Any

import numpy as np

from graphzoom.data import Graph, Labels, Numbers, Targets, as_targets
from graphzoom.errors import InputError
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.model.embedding import Embedding
from graphzoom.plugins import checked_part, head_state, instantiate, part_errors, restored_part, title_of
from graphzoom.runtime import FilePath, progress
from graphzoom.tasks.classification.predictions import Predictions
from graphzoom.tasks.classification.vectors import joined_vectors, with_vectors


def resolve_head(head: Any) -> Any:
    """Return an unfitted head for a name, a class or an instance, once its own `check()` has passed."""
    found = instantiate("head", head)
    if not all(callable(getattr(found, method, None)) for method in ("fit", "predict_proba")):
        raise InputError(f"a head must be a name, or something with fit() and predict_proba(), not {head!r}")
    return checked_part("head", found)


def classify(head: Any, graph: Graph, labels: Any, vectors: Embedding | None = None) -> Predictions:
    """Fit any head, and predict for the same graph, which must have no column that repeats the labels.

    The head is handed the training and validation labels alone, by node name. One that takes no `vectors`
    finds them among the features.
    """
    targets, takes = as_targets(graph, labels), signature(head.fit).parameters
    y, validation = (_by_name(graph, targets, part) for part in (~targets.validates, targets.validates))
    extras = {"validation": validation or None, "vectors": vectors, "check_columns": False}
    if vectors is not None and "vectors" not in takes:
        graph = with_vectors(graph, joined_vectors(graph, vectors))
    extras, multilabel = (
        {k: v for k, v in extras.items() if v is not None and k in takes},
        targets.form != "single",
    )
    with part_errors("head", head):
        if hasattr(head, "fit_predict_proba"):
            probabilities = head.fit_predict_proba(graph, y, **extras)
            return Predictions.of(head, graph, probabilities, multilabel)
        head.fit(graph, y, **extras)
    return predict(head, graph, multilabel)


def predict(head: Any, graph: Graph, multilabel: bool) -> Predictions:
    """Apply any fitted head."""
    with progress.task("predicting"):
        probabilities = checked_probabilities(head, graph, graph.n_nodes)
    return Predictions.of(head, graph, probabilities, multilabel)


def _by_name(graph: Graph, targets: Targets, chosen: np.ndarray) -> dict[Any, Any]:
    y, classes = targets.y[chosen], targets.classes
    if targets.form == "single":
        values = classes[y.argmax(axis=1)].tolist()
    else:
        values = [set(classes[row > 0].tolist()) for row in y]
    return dict(zip(graph.nodes[targets.rows[chosen]].tolist(), values, strict=True))


def without_label_columns(graph: Graph, targets: Targets) -> Graph:
    """The graph without the columns of its node table that repeat the labels."""
    if graph.feature_encoding is None:
        return graph
    from graphzoom.io.nodes.features import with_rules_applied
    from graphzoom.io.options import Rules

    nodes = graph.nodes[targets.rows]
    if targets.form == "number":
        return with_rules_applied(graph, Rules(labels=Numbers(nodes, targets.y)))
    y = targets.y.argmax(axis=1) if targets.form == "single" else targets.y
    return with_rules_applied(graph, Rules(labels=Labels(nodes, y, map(str, targets.classes))))


def checked_probabilities(head: Any, inputs: Any, n_nodes: int) -> np.ndarray:
    """Call `predict_proba`. Return its (n, classes) result, or refuse that in the head's name."""
    with part_errors("head", head):
        probabilities = np.asarray(head.predict_proba(inputs), np.float32)
        shape = (n_nodes, len(head.classes_))
    if probabilities.shape != shape or not 0 <= probabilities.min() <= probabilities.max() <= 1.001:
        raise InputError(
            f"{title_of('head', head)} must return probabilities of the shape {shape}; "
            f"it returned the shape {probabilities.shape}, or values outside 0 to 1"
        )
    return probabilities


def save_head(head: Any, path: FilePath, kind: str = "head") -> None:
    """Write a fitted, registered head, regressor or recommender as a whole file or none."""
    write_state(path, "head", head_state(head, kind))


def load_head(path: FilePath, **settings: Any) -> Any:
    """Read a saved head. `settings` replace the stored ones; your own `network` must be given again."""
    with read_state(path, "head") as state:
        kind = next((each for each in ("recommender", "regressor") if f"__{each}__" in state), "head")
        head = restored_part(kind, state[f"__{kind}__"], settings)
        head.check_loaded()
    head._file = path
    if unknown := set(settings) - {key.rpartition("__")[2] for key in head.get_params()}:
        raise InputError(f"{type(head).__name__} has no setting {min(unknown)!r}")
    with head_errors(head):
        head.check()
    return head


@contextmanager
def head_errors(head: Any) -> Iterator[None]:
    """Name the file that a head came from, if it fails in a way that no check at loading foresaw."""
    try:
        yield
    except (InputError, MemoryError, Warning):
        raise
    except Exception as error:
        if head._file is None:
            raise
        raise InputError(f"{head._file} may be damaged, since using it raised {error!r:.300}") from error
