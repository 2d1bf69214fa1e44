"""The order of nodes and lines, and the unit of the weights, carry no information."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import pairwise_distances_argmin

import graphzoom as gz
from graphzoom.plugins.registry import registered

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")


def planted(n, mixing, seed=0):
    """Three classes, uneven degrees, and a hub. A third of the nodes are its leaves, or else know nobody.

    At a `mixing` of 1, neither edges nor features know of the classes. The features tie often.
    """
    rng = np.random.default_rng(seed)
    y, core = np.arange(n) % 3, 2 * n // 3
    first, second = (core * rng.random((2, 4 * n)) ** 1.5).astype(int)
    second = np.where(rng.random(4 * n) < mixing, second, second - second % 3 + first % 3)
    leaves = np.arange(core, n if mixing == 1 else core + n // 30)
    ends = np.r_[first, 0 * leaves], np.r_[second, leaves]
    weights = np.r_[rng.uniform(0.5, 2, 4 * n), np.ones(len(leaves))]
    matrix = sp.coo_array((weights, ends), (n, n)).tocsr()
    features = rng.random((n, 6)) < 0.2 + 0.5 * (1 - mixing) * (np.arange(6) % 3 == y[:, None])
    return reordered(gz.Graph(matrix + matrix.T, features), y, rng.permutation(n))


def reordered(graph, y, order):
    features = None if graph.features is None else graph.features[order]
    return gz.Graph(graph.adjacency[order][:, order], features, graph.nodes[order]), y[order]


def orders(graph, y):
    by_degree = np.argsort(graph.neighbor_counts, kind="stable")
    return {"by class": np.argsort(y, kind="stable"), "hub last": by_degree, "hub first": by_degree[::-1]}


def accuracy(stage, graph, y):
    """Train on the same named nodes in any order, and test on the others."""
    known = graph.nodes // 3 % 3 == 0
    rows = stage(graph, np.where(known, y, -1))
    if stage.kind != "head":
        rows = rows @ np.linalg.lstsq(rows[known].astype(float), np.eye(3)[y[known]])[0]
    return np.mean(rows.argmax(axis=1)[~known] == y[~known])


def test_no_order_of_the_nodes_changes_a_score(stage):
    graph, y = planted(1500, 0.25)
    usual = accuracy(stage, graph, y)
    assert usual > 0.5
    for name, order in orders(graph, y).items():
        assert accuracy(stage, *reordered(graph, y, order)) == pytest.approx(usual, abs=0.06), name


def test_an_order_that_follows_the_classes_does_not_give_them_away(stage):
    graph, y = planted(1500, 1)
    graph, y = reordered(graph, y, np.argsort(y, kind="stable"))
    known = graph.nodes % 2 == 0
    rows = stage(graph, np.where(known, y, -1))
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(known))  # or ties would follow the order
    nearest = shuffled[pairwise_distances_argmin(rows[~known], rows[shuffled])]
    assert np.mean(y[nearest] == y[~known]) < 1 / 3 + 0.06


def same_class_share(pairs, y):
    """The share of the pairs in a matrix whose two nodes have one class."""
    first, second = sp.triu(pairs, 1).nonzero()
    return np.mean(y[first] == y[second])


@pytest.mark.parametrize("coarsener", registered("coarsener"))
def test_clusters_do_not_follow_the_order_of_the_nodes(coarsener):
    graph, y = planted(6000, 1)
    graph, y = reordered(graph, y, np.argsort(y, kind="stable"))
    clusters = gz.coarsen(graph, coarsener, levels=1).clusters()
    members = sp.csr_array((np.bincount(clusters)[clusters] <= 10, (np.arange(6000), clusters)), dtype=float)
    assert same_class_share(members @ members.T, y) == pytest.approx(1 / 3, abs=0.04)


def test_fusion_links_do_not_follow_the_order_of_the_nodes():
    graph, y = planted(6000, 1)
    graph, y = reordered(graph, y, np.argsort(y, kind="stable"))
    assert same_class_share(gz.fuse(graph).weights - graph.weights, y) == pytest.approx(1 / 3, abs=0.04)


def test_pagerank_and_evaluation_do_not_depend_on_the_order_of_the_nodes():
    graph, y = planted(1500, 0.25)
    model, sources = gz.GraphZoom(16, n_jobs=1), np.arange(0, 1500, 50)
    embedding = model.fit(graph).embedding_

    def results(graph, y):
        ranks = gz.personalized_pagerank(graph, graph.find(sources), epsilon=1e-7, top_k=None)
        vectors = embedding.vectors[embedding.find(graph.nodes)]
        scores = gz.evaluate(vectors, y)["accuracy"], gz.evaluate_links(graph, model, hold_out=0.3)["auc"]
        return ranks.toarray()[:, np.argsort(graph.nodes)], scores

    ranks, scores = results(graph, y)
    for order in orders(graph, y).values():
        again = results(*reordered(graph, y, order))
        assert np.allclose(again[0], ranks, atol=1e-4)
        assert again[1] == (pytest.approx(scores[0], abs=0.05), scores[1])  # the probe draws by row


@given(seed=st.integers(0, 2**32))
def test_lines_in_any_order_and_direction_are_one_graph(tmp_path_factory, seed):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("lines") / "edges.csv"
    graph = planted(60, 0.25, seed)[0]
    upper = sp.triu(graph.adjacency)
    ends = rng.permuted(np.c_[upper.row, upper.col], axis=1).tolist()
    lines = [f"n{u},n{v},{weight!r}" for (u, v), weight in zip(ends, upper.data.tolist(), strict=True)]
    path.write_text("\n".join(["source,target,weight", *rng.permutation(lines)]))
    read, linked = gz.read_graph(path), np.flatnonzero(graph.neighbor_counts)
    rows = read.find(f"n{u}" for u in linked)
    assert np.array_equal(read.weights[rows][:, rows].toarray(), graph.weights[linked][:, linked].toarray())


def scaled(graph, power):
    return gz.Graph(graph.adjacency * 10.0**power, graph.features, graph.nodes)


@settings(max_examples=3)
@given(st.floats(-12, 12).filter(bool))
def test_the_unit_of_the_weights_changes_no_bit(stage, power):
    graph, y = planted(90, 0.25)
    expected = stage(graph, y)
    assert all(
        np.array_equal(stage(scaled(graph, each), y), expected) for each in (power, 12 if power < 0 else -12)
    )


@pytest.mark.parametrize("power", [-12, -0.3, 7.7, 12])
def test_the_unit_of_the_weights_changes_no_pagerank_or_link_score(power):
    graph, model = planted(300, 0.25)[0], gz.GraphZoom(8, n_jobs=1)
    ranks = [
        gz.personalized_pagerank(each, range(300), normalization="sym")
        for each in (graph, scaled(graph, power))
    ]
    assert not (ranks[0] != ranks[1]).nnz
    assert gz.evaluate_links(scaled(graph, power), model)["auc"] == gz.evaluate_links(graph, model)["auc"]
