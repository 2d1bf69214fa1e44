"""The default head's inputs and trees, for graphs with direction, amounts and node types."""

import lightgbm
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import graphzoom as gz
from classifiers import AutoClassifier, AutoRegressor, BoostedTrees
from classifiers.auto import boosting
from classifiers.auto.edge_columns import edge_columns, positions_of
from classifiers.auto.forest import Forest
from classifiers.auto.nearby import Nearby
from classifiers.auto.paths import Steps
from classifiers.problem import Problem
from graphzoom.data import Labels, Numbers, Split, as_targets


def random_arcs(n, count, rng):
    ends = rng.integers(n, size=(2, count))
    return sp.csr_array((rng.lognormal(size=count), tuple(ends)), shape=(n, n))


@pytest.fixture(scope="module")
def flows():
    """A graph whose class 1 receives more than it sends. Only direction tells the classes apart."""
    rng = np.random.default_rng(0)
    arcs = random_arcs(500, 3000, rng)
    return gz.Graph(arcs, rng.normal(size=(500, 2))), (arcs.sum(axis=0) > arcs.sum(axis=1)).astype(int)


@pytest.fixture(scope="module")
def fitted(flows, first):
    graph, y = flows
    return AutoClassifier(network=False).fit(graph, first(y, 300))


def test_the_default_head_reads_direction_and_amounts(flows, fitted, first):
    graph, y = flows
    blind = AutoClassifier(network=False).fit_predict(graph.with_direction(False), first(y, 300))
    assert np.mean(fitted.predict(graph)[300:] == y[300:]) > 0.95 and np.mean(blind[300:] == y[300:]) < 0.65


def test_an_amount_means_the_same_after_a_huge_edge_arrives_elsewhere(flows, fitted):
    graph, _ = flows
    whale = sp.csr_array([[0, 1e7], [0, 0]])
    grown = gz.Graph(sp.block_diag([graph.arcs, whale]), np.vstack([graph.features, np.zeros((2, 2))]))
    assert np.mean(fitted.predict(grown)[:500] == fitted.predict(graph)) > 0.98


def test_a_head_warns_of_a_graph_that_has_lost_its_direction_or_its_weights(flows, fitted):
    with pytest.warns(gz.GraphZoomWarning, match="weights.*that this graph lacks"):
        fitted.predict(gz.Graph(flows[0].arcs.sign(), flows[0].features))
    with pytest.warns(gz.GraphZoomWarning, match="--directed"):
        fitted.predict(flows[0].with_direction(False))


def test_an_explanation_names_the_column_and_the_edge_that_decide(flows, fitted):
    graph, y = flows
    received, sent = graph.arcs.sum(axis=0), graph.arcs.sum(axis=1)
    largest = graph.arcs.max(axis=0).toarray()
    node = 300 + int(np.argmax(np.minimum(received - sent, sent - (received - largest))[300:]))
    found = fitted.explain(graph, node)
    assert all(part in found.columns[0]["column"] for part in ("weight out", "weight in"))
    assert found.edges[0]["neighbour"] == graph.arcs[:, [node]].argmax() and found.edges[0]["support"] > 0
    assert found.edges[0]["in"] == pytest.approx(largest[node]) and found.prediction == y[node] == 1


def test_an_explanation_names_a_column_of_the_node_table_with_its_value(first):
    pd, rng = pytest.importorskip("pandas"), np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": rng.integers(18, 80, 300),
            "tenure": rng.random(300),
            "town": rng.choice(["Bern", "Chur"], 300),
        }
    ).rename_axis("node")
    graph, y = gz.as_graph(gz.Graph(random_arcs(300, 900, rng)), table), (table.age > 50).to_numpy(int)
    node = int(table.age[200:].idxmax())
    best = AutoClassifier(network=False).fit(graph, first(y, 200)).explain(graph, node).columns[0]
    assert best["column"] == "age" and best["value"] == pytest.approx(table.age[node], abs=1)
    assert best["typical"] == pytest.approx(table.age.median(), abs=4) and best["support"] > 1


def test_an_explanation_gives_the_share_of_the_class_among_the_neighbours(planted, first):
    graph, y = planted()
    graph = graph.with_features(np.random.default_rng(0).normal(size=(300, 2)))
    found = AutoClassifier(network=False).fit(graph, first(y, 200)).explain(graph, 250, top=100)
    (reason,) = (each for each in found.columns if each["column"].endswith("among its neighbours"))
    labelled = graph.adjacency[[250]].indices[graph.adjacency[[250]].indices < 200]
    assert reason["value"] == pytest.approx(np.mean(y[labelled] == found.prediction), abs=1e-3)
    assert all(
        each["label"] == (str(y[each["neighbour"]]) if each["neighbour"] < 200 else None)
        for each in found.edges
    )


def test_labels_travel_from_author_to_author_through_papers_and_venues(first):
    rng, n = np.random.default_rng(0), 400
    venue = rng.integers(8, size=n)  # of each author's only paper
    wrote = sp.csr_array((np.ones(n), (np.arange(n), n + np.arange(n))), shape=(2 * n + 8,) * 2)
    appeared = sp.csr_array((np.ones(n), (n + np.arange(n), 2 * n + venue)), shape=wrote.shape)
    types = ["author"] * n + ["paper"] * n + ["venue"] * 8
    y = np.r_[venue % 2, np.full(n + 8, -1)]
    for relations in ({"wrote": wrote, "appeared": appeared}, None):
        edges = wrote + appeared
        graph = gz.Graph(edges + edges.T, rng.normal(size=(2 * n + 8, 2)), None, types, relations)
        predicted = AutoClassifier(network=False).fit_predict(graph, first(y, 200))
        assert np.mean(predicted[200:n] == y[200:n]) > 0.97


def test_a_neighbours_feature_can_decide_what_the_labels_around_it_mean(first):
    """Each hub has four leaves of which exactly as many have class 1 as its feature says."""
    rng, hubs = np.random.default_rng(0), 300
    y = rng.integers(2, size=(hubs, 4))
    edges = sp.csr_array(
        (np.ones(4 * hubs), (np.arange(4 * hubs), 4 * hubs + np.arange(4 * hubs) // 4)), (5 * hubs,) * 2
    )
    graph = gz.Graph(edges + edges.T, np.r_[np.zeros(4 * hubs), y.sum(axis=1) + 1])
    test, y = np.arange(0, 4 * hubs, 8), np.r_[y.ravel(), np.full(hubs, -1)]
    known = np.where(np.isin(np.arange(len(y)), test), -1, y)
    assert (
        roc_auc_score(y[test], AutoClassifier(network=False).fit_predict_proba(graph, known)[test, 1]) > 0.95
    )


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(0, 39))
def test_no_bit_of_a_nodes_inputs_depends_on_its_own_label(seed, node):
    rng = np.random.default_rng(seed)
    steps, sources, y = (
        Steps(gz.Graph(random_arcs(50, 400, rng))),
        np.arange(40),
        rng.random((40, 1), np.float32),
    )
    nearby = Nearby(steps.paths(sources, sources, 3), residuals=True)
    profile, gates, changed = rng.random((50, 5), np.float32), rng.random((50, 2), np.float32), y.copy()
    changed[node] += 100
    before, after = (nearby.columns(steps, sources, each, 0.8, None, profile, gates) for each in (y, changed))
    assert np.array_equal(before[node], after[node]) and not np.array_equal(before, after)


@pytest.mark.parametrize("kind", [AutoClassifier, BoostedTrees, AutoRegressor])
def test_test_targets_and_the_thread_count_change_no_bit_with_many_labels(flows, kind):
    graph, y = flows
    split, runs = Split(np.arange(300), np.arange(300, 400), np.arange(400, 500)), set()
    for jobs, tested in ((1, y[400:]), (2, 1 - y[400:])):
        values, options = np.r_[y[:400], tested], {} if kind is BoostedTrees else {"network": True}
        head = kind(n_jobs=jobs, **options)
        if kind is AutoRegressor:
            runs.add(head.fit_predict(graph, Numbers(graph.nodes, values, [split])).tobytes())
        else:
            runs.add(head.fit_predict_proba(graph, Labels(graph.nodes, values, splits=[split])).tobytes())
    assert len(runs) == 1


def test_the_expected_score_of_shuffled_labels_is_chance_on_a_directed_graph(flows, first):
    graph, _ = flows
    shuffled = (np.random.default_rng(seed).permutation(np.arange(500) % 2) for seed in range(3))
    assert np.mean([BoostedTrees().fit(graph, first(each, 400)).score_ for each in shuffled]) < 0.56


def test_the_order_of_the_nodes_changes_no_bit(flows):
    graph, y = flows
    named = gz.Graph(graph.arcs, graph.features, [f"account {row}" for row in range(500)])
    order, labels = np.random.default_rng(0).permutation(500), dict(zip(named.nodes[:150], y, strict=False))
    one, other = (
        AutoClassifier(network=False).fit_predict_proba(each, labels)
        for each in (named, named.subgraph(order))
    )
    assert np.array_equal(one[order], other)


def test_peers_are_the_nodes_with_the_same_targets():
    rng = np.random.default_rng(0)
    arcs = np.zeros((240, 240))
    arcs[:40, 40:] = np.tile(rng.random((20, 200)) < 0.05, (2, 1))  # the nodes u and u + 20 are twins
    steps = Steps(gz.Graph(arcs))
    ((_, weights),) = steps.walk(steps.to_peers[:1], np.eye(240, dtype=np.float32))
    assert (weights[np.arange(20), np.arange(20, 40)] > 0.4).all() and not weights[40:].any()


def test_edge_columns_match_a_count_by_hand():
    graph = gz.Graph(np.array([[0, 1, 4, 0], [0, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]]) / 2)
    columns = edge_columns(graph, positions_of(graph), {"age": np.float32([10, 20, 30, 40])})
    assert columns["largest log weight out"][0] == pytest.approx(np.log(2))
    assert columns["spread of log weights out"][0] == pytest.approx(np.log(2))
    assert [columns[f"{each}: age"][0] for each in ("largest of targets", "smallest of targets")] == [30, 20]
    assert columns["largest of sources: age"].tolist() == [40, 10, 10, 0]


@pytest.mark.parametrize("extra", [False, True])
def test_our_arrays_predict_what_lightgbm_does(extra):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(500, 6)).astype(np.float32).round(1), rng.integers(3, size=500)
    options = {"objective": "multiclass", "num_class": 3, "max_depth": 10, "extra_trees": extra}
    booster = lightgbm.train(options | {"verbosity": -1, "num_threads": 1}, lightgbm.Dataset(x, y), 5)
    fields = boosting._tree_fields(booster.model_to_string())
    forest = Forest.weighted_sum(
        [(np.float32(1), boosting._tree(each, np.arange(6), at % 3)) for at, each in enumerate(fields)]
    )
    forest.add_to(logits := np.zeros((500, 3), np.float32), x)
    assert np.allclose(logits, booster.predict(x, raw_score=True, num_threads=1), atol=1e-5)
    forest.check(6, 3)
    for damaged in (
        forest._replace(children=forest.children + 9),
        forest._replace(columns=forest.columns + 1),
    ):
        with pytest.raises(ValueError, match="do not fit"):
            damaged.check(6, 3)


def test_thinning_keeps_a_rare_class_whole_and_its_share_by_weight():
    n, rng = 20_000, np.random.default_rng(0)
    y, graph = (np.arange(n) % 200 == 0).astype(int), gz.Graph(sp.csr_array((n, n)))
    split = Split(np.arange(n - 1000), np.arange(n - 1000, n), np.empty(0, int))
    thinned = Problem.of(as_targets(graph, Labels(graph.nodes, y, splits=[split])), False, rng).thinned(
        2000, rng
    )
    kept, weights = thinned.y[thinned.train, 1], thinned.weights[thinned.train]
    assert (
        kept.sum() == 95
        and len(kept) < 2300
        and np.average(kept, weights=weights) == pytest.approx(0.005, rel=0.1)
    )
    assert thinned.rows[thinned.held].tolist() == split.validation.tolist()


@pytest.mark.parametrize("width", [31, 32, 400])
def test_amounts_in_mostly_empty_columns_keep_their_sizes(width, first):
    rng, n = np.random.default_rng(0), 2000
    x = (rng.random((n, width)) < 0.2) * rng.random((n, width)) * 1000 ** rng.random((n, 1))
    y, ring = (
        (x.sum(axis=1) > np.median(x.sum(axis=1))).astype(int),
        sp.eye_array(n, k=1) + sp.eye_array(n, k=1 - n),
    )
    predicted = AutoClassifier(network=False, trees=width < 100).fit_predict(
        gz.Graph(ring + ring.T, x), first(y, 400)
    )
    assert np.mean(predicted[400:] == y[400:]) > 0.9
