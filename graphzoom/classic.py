"""The program of the original GraphZoom release: its settings, files and score, on this library's stages."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphzoom.coarsening import coarsen
from graphzoom.data import Graph
from graphzoom.errors import InputError, check_choice, warn
from graphzoom.fusion import fuse
from graphzoom.io.archive import open_arrays
from graphzoom.io.atomic import atomic_path, check_writable
from graphzoom.io.graphs import read_graph
from graphzoom.io.labels import read_labels
from graphzoom.model.estimator import GraphZoom
from graphzoom.plugins import instantiate, resolve
from graphzoom.refinement import refine
from graphzoom.refinement.lowpass import LowPassRefiner
from graphzoom.runtime import FilePath, threads
from graphzoom.tasks.evaluation.probe import evaluate
from graphzoom.tasks.evaluation.report import Report

_TEST_NODES = 1000
_FUSION_LEVELS = 5  # of the simple coarsener
_WALKERS = {"deepwalk": {"walk_length": 81, "epochs": 5}, "node2vec": {"epochs": 5}}


class Result(NamedTuple):
    vectors: np.ndarray  # float64, a row per id
    accuracy: float | None  # None without a class map
    seconds: dict[str, float]  # processor time of fusion, reduction, embedding and refinement


def run_classic(
    dataset: str = "cora",
    *,
    coarse: str = "simple",
    search_ratio: int = 12,
    reduce_ratio: int = 2,
    level: int = 1,
    num_neighs: int = 2,
    lda: float = 0.1,
    embed_path: FilePath = "embed_results/embeddings.npy",
    embed_method: str = "deepwalk",
    fusion: bool = True,
    power: bool = False,
    sage_model: str = "mean",
    sage_weighted: bool = True,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Result:
    """Embed and score the files of `dataset/NAME/`, and write the array. The settings are the original's."""
    check_choice("coarse", coarse, ("simple", "lamg"))
    check_choice("embed_method", embed_method, (*_WALKERS, "graphsage"))
    sage = embed_method == "graphsage"
    options: Any = {"aggregator": sage_model} if sage else _WALKERS[embed_method]
    embedder = resolve("embedder", instantiate("embedder", embed_method, options))
    refiner = resolve("refiner", LowPassRefiner(lda, every_level=power))
    search: Any = {"search_levels": _FUSION_LEVELS} if coarse == "simple" else {"search_ratio": search_ratio}
    depth: Any = {"levels": level} if coarse == "simple" else {"ratio": reduce_ratio}

    inputs = [
        Path("dataset", dataset, f"{dataset}-{end}") for end in ("G.json", "feats.npy", "class_map.json")
    ]
    # As with numpy.save, which the original calls.
    output = Path(f"{str(embed_path).removesuffix('.npy')}.npy")
    if any(output.resolve() == path.resolve() for path in inputs):
        raise InputError(f"the output {output} is also an input; choose another name")
    graph = _read_graph(inputs[0], inputs[1] if fusion or sage else None)
    score = _scorer(graph, inputs[0], inputs[2])
    output.parent.mkdir(parents=True, exist_ok=True)
    check_writable(output)

    seconds = {"fusion": 0.0}

    @contextmanager
    def timed(stage: str) -> Iterator[None]:
        began = time.process_time()
        yield
        seconds[stage] = time.process_time() - began

    with threads(n_jobs):
        if fusion:
            with timed("fusion"):
                graph = fuse(
                    graph, n_neighbors=num_neighs, coarsener=coarse, random_state=random_state, **search
                )
        with timed("reduction"):
            hierarchy = coarsen(graph, coarse, random_state=random_state, **depth)
        small = hierarchy.coarsest
        if sage and not sage_weighted:
            small = Graph(small.weights > 0, small.features)
        model = GraphZoom(
            256 if sage else 128, embedder=embedder, levels=0, fusion=False, random_state=random_state
        )
        with timed("embedding"):
            vectors = model.fit(small).embedding_.vectors
        with timed("refinement"):
            vectors = refine(hierarchy, vectors, refiner).astype(np.float64)
        with atomic_path(output) as draft:
            np.save(draft, vectors)
        return Result(vectors, score(vectors)["accuracy"] if score else None, seconds)


def _read_graph(path: Path, features: Path | None) -> Graph:
    """The graph with node i in row i, whatever the order of the file."""
    if not path.is_file():
        raise InputError(f"{path} does not exist; run this in the folder that holds dataset/")
    named = read_graph(path)
    rows = named.find(range(named.n_nodes))
    if (rows < 0).any():
        raise InputError(f"{path}: the ids must be 0 to {named.n_nodes - 1}, but {rows.argmin()} is missing")
    graph = Graph(named.adjacency[rows][:, rows])
    if features is None:
        return graph
    with open_arrays(features) as arrays:
        return graph.with_features(arrays[""])


def _scorer(graph: Graph, graph_path: Path, class_map: Path) -> Callable[[np.ndarray], Report] | None:
    """The original's probe: unflagged nodes train, and the first nodes flagged `test` test."""
    if not class_map.exists():
        warn(f"{class_map} does not exist, so there is no accuracy")
        return None
    nodes = json.loads(graph_path.read_bytes())["nodes"]
    train = [node.get("id") for node in nodes if not node.get("val") and not node.get("test")]
    test = [node.get("id") for node in nodes if node.get("test")][:_TEST_NODES]
    labels = read_labels(class_map)
    if labels.multilabel:
        raise InputError(f"{class_map}: accuracy needs one class per node; use graphzoom embed and evaluate")
    score = partial(evaluate, labels=labels, split=(train, test), C=1, scale=False, clustering=False)
    try:
        score(np.zeros((graph.n_nodes, 1)))  # a split that does not fit is refused before any training
    except InputError as error:
        raise InputError(f"{class_map} and the val and test flags of {graph_path}: {error}") from None
    return score
