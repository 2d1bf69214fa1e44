"""Finds, runs and loads classifier heads, built in or anybody's."""

from inspect import signature
from typing import Any

import numpy as np

from graphzoom import progress, registry
from graphzoom.classification.predictions import Predictions
from graphzoom.classification.reuse import reusing
from graphzoom.classification.targets import Targets, as_targets
from graphzoom.classification.vectors import joined_vectors, with_vectors
from graphzoom.embedding import Embedding
from graphzoom.errors import InputError
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.stored import blamed_file, read_state
from graphzoom.labels import Labels
from graphzoom.parts import blamed, checked_part, instantiate, title_of

HEAD_VERSION = 1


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
    with reusing():
        with blamed("head", head):
            head.fit(graph, y, **{k: v for k, v in extras.items() if v is not None and k in takes})
        return predict(head, graph, targets.form != "single")


def predict(head: Any, graph: Graph, multilabel: bool) -> Predictions:
    """Apply any fitted head."""
    with progress.task("predicting"):
        chances = checked_chances(head, graph, graph.n_nodes)
    return Predictions(graph.nodes, np.asarray(head.classes_), chances, multilabel)


def _by_name(graph: Graph, targets: Targets, chosen: np.ndarray) -> dict[Any, Any]:
    y, classes = targets.y[chosen], targets.classes
    if targets.form == "single":
        values = classes[y.argmax(axis=1)].tolist()
    else:
        values = [set(classes[row > 0].tolist()) for row in y]
    return dict(zip(graph.nodes[targets.rows[chosen]].tolist(), values, strict=True))


def without_answers(graph: Graph, targets: Targets) -> Graph:
    """The graph without the columns of its node table that repeat the labels."""
    if graph.feature_encoding is None:
        return graph
    from graphzoom.convert.features import Rules, reconsidered

    y = targets.y.argmax(axis=1) if targets.form == "single" else targets.y
    return reconsidered(graph, Rules(labels=Labels(graph.nodes[targets.rows], y, map(str, targets.classes))))


def checked_chances(head: Any, inputs: Any, n_nodes: int) -> np.ndarray:
    """Call `predict_proba`. Return its (n, classes) result, or refuse that in the head's name."""
    with blamed("head", head):
        chances = np.asarray(head.predict_proba(inputs), np.float32)
        shape = (n_nodes, len(head.classes_))
    if chances.shape != shape or not 0 <= chances.min() <= chances.max() <= 1.001:
        raise InputError(
            f"{title_of('head', head)} must return probabilities of the shape {shape}; "
            f"it returned the shape {chances.shape}, or values outside 0 to 1"
        )
    return chances


def load_head(path: FilePath, **settings: Any) -> Any:
    """Read a saved head. `settings` replace the stored ones; your own `network` must be given again."""
    with read_state(path, "head", HEAD_VERSION) as state:
        if not isinstance(state, tuple):
            raise ValueError("there is no head in it")
        head = stored_class(state[1]).from_state(state, settings)
    head._file = path
    if unknown := set(settings) - {key.rpartition("__")[2] for key in head.get_params()}:
        raise InputError(f"{type(head).__name__} has no setting {min(unknown)!r}")
    with blamed_file(path):
        head.check()
    return head


def stored_class(name: object) -> Any:
    """The class of a head that a file names. Only a registered name will do, never a module's."""
    if name not in registry.registered("head"):
        raise InputError(f"it holds a head named {name!r}, and none such is installed")
    return registry.load("head", str(name))
