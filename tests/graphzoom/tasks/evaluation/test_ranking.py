import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

import graphzoom as gz
from classifiers import Recommender
from graphzoom.cli import main
from graphzoom.tasks.evaluation.latest import hold_out_latest
from graphzoom.tasks.evaluation.ranking import baseline_lists
from graphzoom.tasks.recommendation import top_k_scores


@pytest.fixture(scope="module")
def history():
    """The edges of a growing network, in the order in which their later ends joined."""
    frame = nx.to_pandas_edgelist(nx.powerlaw_cluster_graph(200, 4, 0.8, seed=0))
    return frame.assign(day=frame.max(axis=1) + np.random.default_rng(0).integers(60, size=len(frame)))


@given(st.integers(1, 12), st.integers(0, 99))
def test_recall_and_ndcg_agree_with_scikit_learn(k, seed):
    rng = np.random.default_rng(seed)
    scores, truth = rng.random((6, 10)), (rng.random((6, 10)) < 0.3) | np.eye(6, 10, dtype=bool)
    best = np.argsort(-scores)[:, :k]
    recall = np.mean([row[own].sum() / row.sum() for row, own in zip(truth, best, strict=True)])
    found = top_k_scores(np.c_[best, np.full((6, max(k - 10, 0)), -1)][:, :10], sp.csr_array(truth), k)
    assert found == pytest.approx({"recall": recall, "ndcg": ndcg_score(truth, scores, k=k)})


def test_a_gap_in_a_list_is_no_hit():
    assert top_k_scores(np.array([[0, -1]]), sp.csr_array([[False, False, True]]), 2) == {
        "recall": 0,
        "ndcg": 0,
    }


def test_the_baselines_rank_as_networkx_does():
    network, vectors = (
        nx.powerlaw_cluster_graph(80, 3, 0.5, seed=0),
        np.random.default_rng(0).normal(size=(80, 4)),
    )
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    measures = {
        "vectors": lambda u, v: units[u] @ units[v],
        "resource_allocation": lambda u, v: next(nx.resource_allocation_index(network, [(u, v)]))[2],
        "popularity": lambda u, v: network.degree[v],
    }
    lists = baseline_lists(gz.as_graph(network), np.arange(80), 5, list(measures), np.float32(vectors))
    for name, measure in measures.items():
        for u, found in enumerate(lists[name].tolist()):
            expected = sorted((measure(u, v) for v in nx.non_neighbors(network, u)), reverse=True)[:5]
            assert [measure(u, v) for v in found] == pytest.approx(expected, rel=1e-5)


def test_between_users_and_items_the_resource_takes_three_steps():
    graph = gz.as_graph(
        [("ann", "tea"), ("bob", "tea"), ("bob", "jam"), ("cy", "rye"), ("dee", "rye")], bipartite=True
    )
    lists = baseline_lists(graph, graph.find(["ann"]), 3, ["resource_allocation", "popularity"])
    assert lists["resource_allocation"].tolist() == [[graph.index("jam"), -1, -1]]
    assert lists["popularity"].tolist() == [[graph.index("rye"), graph.index("jam"), -1]]


@pytest.mark.parametrize("directed", [False, True])
def test_with_times_the_latest_edges_are_held_out_and_nothing_fitted_sees_them(history, directed):
    graph = gz.as_graph(history, time="day", directed=directed)
    report = gz.evaluate_links(graph, gz.GraphZoom(16), k=10)
    late = history.day >= history.day.sort_values().iloc[-(len(history) // 10)]
    pairs = history[late].to_numpy()[:, :2]
    assert sorted(report.split.edges.tolist()) == sorted((pairs if directed else np.sort(pairs)).tolist())
    # Edges of weight zero leave only their nodes.
    earlier = gz.as_graph(history.assign(weight=1 - late), time="day", directed=directed)
    assert gz.GraphZoom(16).fit_transform(earlier).tobytes() == report.embedding.vectors.tobytes()
    wanted = pairs if directed else np.r_[pairs, pairs[:, ::-1]]
    assert (
        report.ranking["recommender"]["recall"] == Recommender().fit(earlier).score(earlier, wanted, k=10) > 0
    )


@pytest.mark.parametrize("options", [{"directed": True, "weight": "day"}, {"time": "day"}])
def test_the_order_of_the_lines_changes_no_score_and_no_held_out_edge(history, options):
    named = history.astype({"source": str, "target": str}).replace({r"^(\d+)$": r"n\1"}, regex=True)
    graphs = [gz.as_graph(lines, **options) for lines in (named, named.sample(frac=1, random_state=0))]
    first, second = (gz.evaluate_links(graph, gz.GraphZoom(16)) for graph in graphs)
    assert first.to_dict() == second.to_dict()
    for graph, split in zip(graphs, (first.split, second.split), strict=True):
        assert np.array_equal(split.train.nodes, graph.nodes)
        assert (
            graph.adjacency[tuple(split.edges.T)].all()
            and not graph.adjacency[tuple(split.non_edges.T)].any()
        )
        assert (split.train.adjacency != graph.adjacency * (split.train.adjacency > 0)).nnz == 0


def contents(graph):
    matrices = {"adjacency": graph.adjacency, "arcs": graph.arcs, "times": graph.time_ranks}
    matrices |= graph.relations or {}
    return {name: each.toarray().tolist() for name, each in matrices.items() if each is not None}


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("ends", [["source", "target"], ["target", "source"]], ids=["repeated", "returned"])
def test_later_lines_of_an_early_pair_change_nothing_in_the_training_graph(history, directed, ends, tmp_path):
    history = history.assign(weight=1 + history.day % 3, relation=np.where(history.day % 2, "a", "b"))
    early, trains = history.nsmallest(40, "day"), []
    for at in (0, 20):
        again = early[at : at + 20].rename(columns=dict(zip(ends, history, strict=False)))
        lines = pd.concat([history, again.assign(day=999, weight=7 + at, relation="a")])
        graph = gz.store_graph(gz.as_graph(lines, time="day", directed=directed), tmp_path / str(at))
        train, _, notes = hold_out_latest(graph, 100)
        trains.append(contents(train))
        assert "relations" in notes[1]
    assert trains[0] == trains[1]
    train, _, notes = hold_out_latest(gz.as_graph(history, time="day", directed=directed), 100)
    assert len(notes) == 1 and train.adjacency.max() == 3 and list(train.relations) == ["a", "b"]


def test_edges_that_all_have_one_time_cannot_be_split(history):
    with pytest.raises(gz.InputError, match="no earlier one"):
        gz.evaluate_links(gz.as_graph(history.assign(day=5), time="day"))


def test_the_command_reports_the_lists_beside_the_auc(history, tmp_path):
    history.to_csv(path := tmp_path / "edges.csv", index=False)

    def run(options):
        return CliRunner().invoke(main, ["evaluate-links", str(path), "--dim", "16", *options.split()]).stdout

    ranking = json.loads(run("--no-weight -k 5 --json"))["ranking"]
    assert list(ranking["scores"]) == ["recommender", "vectors", "resource_allocation", "popularity"]
    assert (
        ranking["k"] == 5
        and ranking["scores"]["recommender"]["ndcg"] > ranking["scores"]["popularity"]["ndcg"]
    )
    assert all(words in run("--time day") for words in ("recall@20", "NDCG@20", "the latest edges"))
    assert "recall" not in (text := run("--time day -k 0")) and "AUC" in text
