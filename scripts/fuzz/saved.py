"""Fuzzing targets: vector files, and saved models, hierarchies and heads. Each is loaded and used."""

import copy
import io
import json
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import scipy.sparse as sp
from damage import NUMBERS, damaged

import graphzoom as gz
from classifiers import SGC
from graphzoom.io.vectors import FORMATS

TESTS = Path(__file__).parents[2] / "tests"
VALUES = [*NUMBERS, None, True, 0.5, -1e300, float("nan"), "", "x", "\ud800", [], [[1]], ["x"], {"dict": {}}]


def places(tree):
    """Yield (container, key) for each entry, but for only the first few of a long list."""
    keys = tree if isinstance(tree, dict) else range(min(len(tree), 4)) if isinstance(tree, list) else ()
    for key in keys:
        yield tree, key
        yield from places(tree[key])


def damaged_state(data, rng):
    """A well-formed archive, with an entry of its JSON dropped or replaced, or an array cut or stretched."""
    if rng.random() < 0.35:
        return damaged(data, rng)
    arrays, file = dict(np.load(io.BytesIO(data))), io.BytesIO()
    index = json.loads(arrays.pop("graphzoom").tobytes())
    entries = list(places(index))
    (tree, key), (other, at) = rng.choice(entries), rng.choice(entries)
    match rng.randrange(6):
        case 0:
            del tree[key]
        case 1:
            tree[key] = copy.deepcopy(other[at])
        case 2 if (array := arrays[name := rng.choice(list(arrays))]).ndim:
            axis = rng.randrange(array.ndim)
            size = array.shape[axis]
            arrays[name] = array.take(
                range(rng.choice([1, size // 2, 1000 * size]) if size else 0), axis, mode="wrap"
            )
        case _:
            tree[key] = rng.choice(VALUES)
    np.savez(file, graphzoom=np.frombuffer(json.dumps(index).encode(), np.uint8), **arrays)
    return file.getvalue()


def use_vectors(path):
    embedding = gz.read_embedding(path)
    embedding.most_similar(embedding.nodes[0], 2)


def use_hierarchy(path):
    hierarchy = gz.Hierarchy.load(path)
    str(hierarchy), hierarchy.coarsest.features
    gz.GraphZoom(4).fit(hierarchy)


def use_model(folder, features, path):
    model = gz.GraphZoom.load(path)
    repr(model), str(model.hierarchy_), str(model.graph_)
    model.extend([("new", "r1"), ("new", "r2"), ("newer", "new")], features)
    model.save(folder / "again.npz")
    if hasattr(model.embedder_, "encode"):
        model.transform(model.graph_)


def use_head(graph, path):
    head = gz.load_head(path)
    repr(head), head.update(graph).recommend() if hasattr(head, "recommend") else head.predict(graph)
    with suppress(gz.InputError):  # not every head explains
        head.explain(graph, graph.nodes[0])


def targets(folder):
    rng, found = np.random.default_rng(0), {}
    for suffix in FORMATS.keys() - {".tsv", ".txt"}:
        gz.Embedding(["a", "Zürich", "007", "NA"], rng.normal(size=(4, 3))).save(
            path := folder / f"v{suffix}"
        )
        found[f"vectors {suffix}"] = path, use_vectors

    saved = TESTS / "graphzoom/model/samples"
    table = pd.DataFrame({"age": 8, "town": "Oslo"}, ["new"])
    found["hierarchy"] = saved / "hierarchy-1.npz", use_hierarchy, damaged_state
    for name in ("auto", "dgi", "graphsage"):
        found[f"model {name}"] = saved / f"{name}-1.npz", partial(use_model, folder, table), damaged_state
    barbell = gz.GraphZoom.load(saved / "auto-1.npz").graph_
    words = sp.random_array((12, 40), density=0.1, rng=0)
    gz.GraphZoom(4, levels=1, fusion=True).fit(barbell.with_features(words)).save(folder / "fused.npz")
    found["model fused"] = (
        folder / "fused.npz",
        partial(use_model, folder, {"new": np.eye(40)[0]}),
        damaged_state,
    )

    heads = TESTS / "classifiers/samples"
    graph = gz.read_graph(heads / "edges.csv", heads / "nodes.csv")
    for path in sorted(heads.glob("v*.npz")):
        found[f"head {path.stem}"] = path, partial(use_head, graph), damaged_state
    SGC().fit(bare := graph.with_features(None), np.arange(len(graph)) % 3).save(folder / "bare.npz")
    found["head with vectors"] = folder / "bare.npz", partial(use_head, bare), damaged_state
    return found
