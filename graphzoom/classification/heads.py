"""Finds, fits and loads classifier heads, built in or anybody's."""

from inspect import signature
from typing import Any

import numpy as np

from graphzoom import registry
from graphzoom.classification.targets import Targets, as_targets
from graphzoom.embedding import Embedding
from graphzoom.errors import InputError, warn
from graphzoom.graph import Graph
from graphzoom.io.atomic import FilePath
from graphzoom.io.stored import read_state
from graphzoom.labels import Labels
from graphzoom.linalg.dense import all_finite
from graphzoom.parts import blamed, instantiate, title_of
from graphzoom.placement import Placer
from graphzoom.subgraphs import subgraph

HEAD_VERSION = 1


def resolve_head(head: Any) -> Any:
    """Return an unfitted head for a name, a class or an instance, once its own `check()` has passed."""
    found = instantiate("classifier", head)
    if not all(callable(getattr(found, method, None)) for method in ("fit", "predict_proba")):
        raise InputError(f"a head must be a name, or something with fit() and predict_proba(), not {head!r}")
    with blamed("classifier", found):
        getattr(found, "check", lambda: None)()
    return found


def fit_head(head: Any, graph: Graph, labels: Any, vectors: Embedding | None = None) -> tuple[Graph, bool]:
    """Fit any head, and hand it the training and validation labels alone, by node name.

    Return the graph to predict on, and whether nodes have several labels. A head that takes no `vectors`
    finds them among the features.
    """
    targets, takes = as_targets(graph, labels), signature(head.fit).parameters
    parts: list[dict[Any, Any]] = [{}, {}]
    for name, row, held in zip(graph.nodes[targets.rows].tolist(), targets.y, targets.validates, strict=True):
        classes = targets.classes[row > 0].tolist()
        parts[int(held)][name] = classes[0] if targets.form == "single" else set(classes)
    extras = {"validation": parts[1] or None, "vectors": vectors}
    if vectors is not None and "vectors" not in takes:
        graph = with_vectors(graph, joined_vectors(graph, vectors))
    with blamed("classifier", head):
        head.fit(graph, parts[0], **{k: v for k, v in extras.items() if v is not None and k in takes})
    return graph, targets.form != "single"


def without_answers(graph: Graph, targets: Targets) -> Graph:
    """The graph without the columns of its node table that repeat the labels."""
    if graph.feature_encoding is None:
        return graph
    from graphzoom.io.features import Rules, reconsidered

    y = targets.y.argmax(axis=1) if targets.form == "single" else targets.y
    return reconsidered(graph, Rules(labels=Labels(graph.nodes[targets.rows], y, map(str, targets.classes))))


def with_vectors(graph: Graph, vectors: np.ndarray, append: bool = True) -> Graph:
    """`graph.with_features`, which for checked vectors alone can spare the copy."""
    if append and graph.features is not None:
        return graph.with_features(vectors, append=True)
    graph = graph.with_features(None)
    graph.features = vectors
    return graph


def joined_vectors(graph: Graph, vectors: Embedding) -> np.ndarray:
    """A vector for each node of the graph, by name."""
    if not isinstance(vectors, Embedding):
        raise InputError("vectors must be an Embedding; for a bare matrix, use graph.with_features")
    places = vectors.find(graph.nodes.tolist())
    rows = np.flatnonzero(places >= 0)
    if not len(rows):
        raise InputError(f"no node has a vector: the graph has names such as {str(graph.nodes[0])!r}")
    if not all_finite(vectors.vectors):
        raise InputError("the vectors have values that are NaN or infinite")
    if missing := graph.n_nodes - len(rows):
        example = str(graph.nodes[places.argmin()])
        warn(f"nodes without a vector are placed beside their neighbours: {missing:,}, such as {example!r}")
    return completed_vectors(graph, rows, vectors.vectors[places[rows]])


def completed_vectors(graph: Graph, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(n, e) vectors that are `known` on `rows`. The others are placed by their edges, or stay zero."""
    if len(rows) == graph.n_nodes and (np.diff(rows) > 0).all():
        return known
    vectors = np.zeros((graph.n_nodes, known.shape[1]), np.float32)
    vectors[rows] = known
    if len(rows) < graph.n_nodes:
        new = np.setdiff1d(np.arange(graph.n_nodes), rows)
        edges, placer = graph.weights[new], Placer(subgraph(graph.with_features(None), rows), known)
        vectors[new] = placer.place(edges[:, rows], edges[:, new], None)
    return vectors


def checked_chances(head: Any, inputs: Any, n_nodes: int) -> np.ndarray:
    """Call `predict_proba`. Return its (n, classes) result, or refuse that in the head's name."""
    with blamed("classifier", head):
        chances = np.asarray(head.predict_proba(inputs), np.float32)
        shape = (n_nodes, len(head.classes_))
    if chances.shape != shape or not np.all((chances >= 0) & (chances <= 1.001)):
        raise InputError(
            f"{title_of('classifier', head)} must return probabilities of the shape {shape}; "
            f"it returned the shape {chances.shape}, or values outside 0 to 1"
        )
    return chances


def load_head(path: FilePath, **settings: Any) -> Any:
    """Read a saved head. `settings` replace the stored ones; your own `network` must be given again."""
    with read_state(path, "head", HEAD_VERSION) as state:
        if not isinstance(state, tuple):
            raise ValueError("there is no head in it")
        head = stored_class(state[1]).from_state(state, settings)
    if unknown := set(settings) - {key.rpartition("__")[2] for key in head.get_params()}:
        raise InputError(f"{type(head).__name__} has no setting {min(unknown)!r}")
    head.check()
    return head


def stored_class(name: object) -> Any:
    """The class of a head that a file names. Only a registered name will do, never a module's."""
    if name not in registry.registered("classifier"):
        raise InputError(f"it holds a head named {name!r}, and none such is installed")
    return registry.load("classifier", str(name))
