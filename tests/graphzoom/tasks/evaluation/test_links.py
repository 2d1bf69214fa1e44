import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import average_precision_score, roc_auc_score

import graphzoom as gz
from graphzoom.cli import main
from graphzoom.tasks.evaluation.held_out import split_edges


def pairs_of(matrix):
    return set(zip(*sp.triu(matrix).nonzero(), strict=True))


def check_split(graph, split):
    kept, held, absent = (
        pairs_of(split.train.adjacency),
        *(set(map(tuple, part)) for part in (split.edges, split.non_edges)),
    )
    assert kept | held == pairs_of(graph.adjacency) and not kept & held and len(held) == len(split.edges)
    assert (
        len(absent) == len(split.non_edges) and not absent & (kept | held) and all(u < v for u, v in absent)
    )
    assert np.array_equal(split.train.nodes, graph.nodes)
    assert (split.train.adjacency != graph.adjacency * (split.train.adjacency > 0)).nnz == 0
    assert connected_components(split.train.adjacency)[0] == connected_components(graph.adjacency)[0]


@pytest.mark.parametrize(
    "settings", [{}, {"embedder": "prone", "refiner": "lowpass", "levels": 1, "fusion": True}]
)
def test_held_out_edges_are_really_held_out(barbell, settings):
    features = np.random.default_rng(0).normal(size=(12, 4))
    model = gz.GraphZoom(8, **settings)
    report = gz.evaluate_links(barbell.with_features(features), model, hold_out=6)
    check_split(barbell, report.split)
    assert (report.split.train.n_edges, len(report.split.edges), len(report.split.non_edges)) == (25, 6, 6)
    assert not hasattr(model, "embedding_")
    separate = model.fit_transform(gz.Graph(report.split.train.adjacency, features, barbell.nodes))
    assert separate.tobytes() == report.embedding.vectors.tobytes()


@given(st.integers(4, 30), st.floats(0.2, 0.9), st.floats(0.01, 0.99), st.integers(0, 99))
def test_a_link_split_of_any_graph_keeps_its_invariants(random_graph, n, density, share, seed):
    graph = random_graph(n, density, seed)
    free = graph.n_linked * (graph.n_linked - 1) // 2 - graph.n_edges
    assume(graph.n_edges >= n and free)
    split = split_edges(graph, share, np.random.default_rng(seed))
    check_split(graph, split)
    assert len(split.non_edges) == min(len(split.edges), free)


def test_relations_lose_the_held_out_edges_too(barbell):
    graph = gz.Graph(barbell.adjacency, relations={"knows": barbell.adjacency})
    train = split_edges(graph, 6, np.random.default_rng(0)).train
    assert pairs_of(train.relations["knows"]) == pairs_of(train.adjacency)


def test_the_model_keeps_the_feature_encoding(barbell):
    graph = gz.as_graph(barbell, pd.DataFrame({"town": ["Bern"] * 6 + ["Oslo"] * 6}, barbell.nodes))
    assert gz.evaluate_links(graph).model.graph_.feature_encoding.feature_names == ["town=Bern", "town=Oslo"]


def test_scores_match_networkx_and_sklearn():
    network = nx.powerlaw_cluster_graph(300, 4, 0.7, seed=0)
    report = gz.evaluate_links(network, gz.GraphZoom(16), hold_out=0.2)
    train, pairs = (
        nx.Graph(report.split.train.adjacency),
        np.r_[report.split.edges, report.split.non_edges].tolist(),
    )
    units = report.embedding.vectors / np.linalg.norm(report.embedding.vectors, axis=1, keepdims=True)
    truth = np.arange(len(pairs)) < len(pairs) / 2
    for name, score in {
        "vectors": lambda u, v: units[u] @ units[v],
        "degree": lambda u, v: train.degree[u] * train.degree[v],
        "common_neighbors": lambda u, v: len(nx.common_neighbors(train, u, v)),
    }.items():
        ranking = [score(*pair) for pair in pairs]
        expected = {
            "auc": roc_auc_score(truth, ranking),
            "average_precision": average_precision_score(truth, ranking),
        }
        assert report.scores[name] == pytest.approx(expected, abs=1e-4)
    assert report["auc"] > 0.7 and f"{report['auc']:.1%}" in str(report)


def test_nothing_predicts_a_random_graph_even_with_hubs():
    network = nx.expected_degree_graph(4 + 5 * np.random.default_rng(0).pareto(2.5, 4000), 0, selfloops=False)
    report = gz.evaluate_links(network, gz.GraphZoom(16))
    assert [scores["auc"] for scores in report.scores.values()] == pytest.approx([0.5] * 3, abs=0.04)


def test_constant_vectors_score_an_auc_of_one_half(barbell):
    model = gz.GraphZoom(3, embedder=lambda graph, width, rng: np.ones((12, 3)), levels=0)
    assert gz.evaluate_links(barbell, model, hold_out=6)["auc"] == 0.5


def test_non_edges_join_the_same_types_as_edges():
    edges = list(nx.bipartite.random_graph(40, 60, 0.1, seed=0).edges)
    graph = gz.as_graph(edges, bipartite=True)
    split = gz.evaluate_links(graph).split
    assert (
        len(split.non_edges) == len(split.edges) and np.not_equal(*graph.node_types[split.non_edges.T]).all()
    )
    assert "--bipartite" in str(gz.evaluate_links(gz.as_graph(edges), hold_out=0.2))


@pytest.mark.parametrize(
    ("network", "settings", "message"),
    [
        (nx.path_graph(9), {}, "only 0 of the 8"),
        (nx.cycle_graph(9), {"hold_out": 2}, "only 1 of the 9"),
        (nx.complete_graph(6), {}, "complete"),
        (nx.cycle_graph(9), {"hold_out": 1.0}, "below 1"),
        (nx.cycle_graph(9), {"hold_out": 0}, "hold_out"),
        (nx.cycle_graph(9), {"model": gz.Embedding(range(9), np.eye(9))}, "have seen"),
    ],
)
def test_bad_link_evaluation_settings_are_refused_with_the_cause(network, settings, message):
    with pytest.raises(gz.InputError, match=message):
        gz.evaluate_links(network, **settings)


def test_evaluate_links_on_the_command_line_reports_its_split_and_scores(barbell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ends = barbell.nodes[np.transpose(barbell.adjacency.nonzero())]
    pd.DataFrame(ends, columns=["source", "target"]).to_csv("edges.csv", index=False)

    def run(options):
        return CliRunner().invoke(main, f"evaluate-links edges.csv {options}".split(), catch_exceptions=False)

    for options in (
        "--save-split edges.csv",
        "-o s.csv --save-split s.csv",
        "--hold-out half",
        "--hold-out 30 -o v.npz",
    ):
        assert run(options).exit_code and len(list(Path().iterdir())) == 1
    report = json.loads(
        run("--hold-out 6 --dim 8 --seed 3 --json -o v.npz --save-split s.csv --save-model m.npz").stdout
    )
    assert [report[f"n_{size}"] for size in ("nodes", "train_edges", "test_edges", "non_edges")] == [
        12,
        25,
        6,
        6,
    ]
    assert report["auc"] == 1 and set(report["baselines"]) == {"degree", "common_neighbors"}
    table, nodes = pd.read_csv("s.csv"), gz.read_graph("edges.csv").nodes
    assert len(set(map(frozenset, table.values[:, :2]))) == 37
    train = nx.empty_graph(nodes)
    train.add_edges_from(table[table.part == "train"].values[:, :2])
    separate = gz.GraphZoom(8, random_state=3).fit_transform(train)
    for embedding in (gz.read_embedding("v.npz"), gz.GraphZoom.load("m.npz").embedding_):
        assert embedding.vectors.tobytes() == separate.tobytes()
