"""A graph that is derived from another, or loaded, keeps its features together with their encoding."""

import numpy as np
import pandas as pd
import pytest

import graphzoom as gz
from classifiers import Logistic

N = 120
Y = np.arange(N) * 3 // N


@pytest.fixture(scope="module")
def graph():
    rng = np.random.default_rng(0)
    table = {
        "age": rng.integers(18, 80, N),
        "town": rng.choice(["Bern", "Oslo"], N),
        "team": np.array([*"xyz"])[Y],
    }
    table |= {"since": pd.date_range("2020-01-01", periods=N)[rng.permutation(N)]}
    table |= {"bio": [" ".join(rng.choice([*"abcdefgh"], 5)) + " person" for _ in range(N)]}
    edges = [(u, (u + step) % N) for u in range(N) for step in (1, 2, 3)]
    return gz.as_graph(edges, pd.DataFrame({"node": range(N)} | table))


def loaded(graph, folder):
    gz.GraphZoom(8).fit(graph).save(folder / "model.npz")
    return gz.GraphZoom.load(folder / "model.npz").graph_


DERIVED = {
    "loaded": loaded,
    "stored": lambda graph, folder: gz.store_graph(graph, folder / "stored"),
    "training graph": lambda graph, folder: gz.evaluate_links(graph, gz.GraphZoom(8)).split.train,
    "fused": lambda graph, folder: gz.fuse(graph),
    "subgraph": lambda graph, folder: graph.subgraph(np.arange(100)),
}


@pytest.mark.parametrize("kind", DERIVED)
def test_a_head_leaves_out_a_copy_of_the_labels_in_any_derived_graph(graph, kind, tmp_path):
    derived = DERIVED[kind](graph, tmp_path)
    with pytest.warns(gz.GraphZoomWarning, match="team"):
        head = Logistic().fit(derived, Y[: derived.n_nodes])
    assert head.feature_encoding_.columns == ["age", "town", "since", "bio"]
    probabilities = head.predict_proba(derived)
    assert len(probabilities) == derived.n_nodes
    assert np.allclose(probabilities, head.predict_proba(graph)[: derived.n_nodes], atol=0.02)


def test_a_graph_cannot_be_changed_from_outside(graph):
    for name in ("features", "adjacency", "nodes", "feature_encoding", "notes"):
        with pytest.raises(AttributeError):
            setattr(graph, name, None)
