"""What every registered head must do."""

import pickle
import random

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import graphzoom as gz
from classifiers import Head, Logistic
from graphzoom.data.labels import Labels, Split


def global_states():
    return random.getstate(), str(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002


@pytest.mark.parametrize("words", [False, True])
def test_the_graph_helps_where_features_are_weak(first, make, planted, words):
    graph, y = planted(words=words)
    head = make().fit(graph, first(y, 60))
    accuracy = np.mean(head.predict(graph)[60:] == y[60:])
    assert 0.42 < accuracy < 0.75 if type(head) is Logistic else accuracy > 0.82
    assert np.allclose(head.predict_proba(graph).sum(axis=1), 1, atol=1e-5)


def test_without_features_a_head_embeds_the_graph_and_places_new_nodes(first, make, planted):
    graph, y = planted()
    graph = graph.with_features(None)
    head = make().fit(graph.subgraph(np.arange(270)), first(y, 60)[:270])
    right = head.predict(graph) == y
    assert right[60:270].mean() > 0.8 and right[270:].mean() > 0.8
    with pytest.raises(gz.InputError, match="unrelated"):
        head.predict(planted(seed=1)[0].with_features(None))


def test_an_unrelated_graph_gets_none_of_the_training_labels(first, make, planted):
    (graph, y), (other, truth) = planted(), planted(seed=1)
    head = make().fit(graph, first(y, 150))
    renamed = gz.Graph(other.adjacency, other.features, [f"x{row}" for row in range(300)])
    # Names set the order of sums, and the random numbers behind the distances of edges.
    assert np.abs(head.predict_proba(other) - head.predict_proba(renamed)).mean() < 0.02
    assert np.mean(head.predict(other) == truth) > (0.5 if type(head) is Logistic else 0.7)
    with pytest.raises(gz.InputError, match="6 features, but this graph has 2"):
        head.predict(other.with_features(other.features[:, :2]))


def test_isolated_nodes_get_probabilities(make, build):
    graph = build("a-b b-c", "p a b q c r", np.random.default_rng(0).random((6, 3)))
    probabilities = make().fit(graph, {"a": "x", "c": "y"}).predict_proba(graph)
    assert probabilities.shape == (6, 2) and np.allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    "features", [None, np.zeros((2, 3)), sp.csr_array((2, 40)), np.eye(2), np.array([1e30, -1e30])]
)
def test_graphs_of_two_nodes_give_probabilities_that_sum_to_one(make, build, features):
    for graph in (build("a-b", features=features), gz.Graph(np.zeros((2, 2)), features)):
        assert np.allclose(make().fit(graph, [0, 1]).predict_proba(graph).sum(axis=1), 1)


def test_labels_are_joined_by_name_in_any_order(make, build):
    graph = build("n10-n2 n2-n1", features=[[0, 1], [1, 1], [1, 0]])
    one, other = (
        make().fit(graph, dict(pairs))
        for pairs in ([("n2", "oak"), ("n1", "elm")], [("n1", "elm"), ("n2", "oak")])
    )
    assert one.classes_.tolist() == ["elm", "oak"] and set(one.predict(graph)) <= {"elm", "oak"}
    assert np.array_equal(one.predict_proba(graph), other.predict_proba(graph))


def test_labels_of_test_nodes_do_not_change_the_predictions(make, barbell):
    graph = barbell.with_features(np.random.default_rng(0).random((12, 4)))
    sides = np.array([name[0] == "r" for name in graph.nodes], int)
    train, held = graph.find(["l1", "l2", "r1", "r2"]), graph.find(["l3", "r3"])
    tested = ~np.isin(np.arange(12), np.r_[train, held])
    runs = []
    for y in (
        sides,
        np.where(tested, 1 - sides, sides),
        np.where(tested, -1, sides),
        np.where(tested, 2, sides),
    ):
        head = make().fit(graph, Labels(graph.nodes, y, splits=[Split(train, held, np.flatnonzero(tested))]))
        runs.append((head.predict_proba(graph).tobytes(), getattr(head, "n_epochs_", None), head.score_))
    assert len(set(runs)) == 1


def test_several_labels_come_back_as_they_were_given(make, planted):
    graph, y = planted()
    sets = [[{"a"}, {"a", "b"}, {"c"}][k] for k in y]
    predicted = make().fit(graph, dict(enumerate(sets[:90]))).predict(graph)
    head = make()
    floor = 0.45 if type(head) is Logistic else 0.75
    assert np.mean([ours == theirs for ours, theirs in zip(predicted, sets, strict=True)]) > floor
    matrix = (
        np.array([[name in classes for name in "abc"] for classes in sets]) * (np.arange(300) < 90)[:, None]
    )
    chosen = head.fit(graph, matrix).predict(graph)
    assert [set(np.array(list("abc"))[row]) for row in chosen] == predicted.tolist()


def test_balanced_weights_find_more_of_a_rare_class(first, make):
    rng = np.random.default_rng(0)
    y = (rng.random(600) < 0.1).astype(int)
    graph = gz.Graph(sp.csr_array((600, 600)), y[:, None] * 0.7 + rng.normal(size=(600, 2)))
    plain, balanced = (
        make(class_weight=kind).fit(graph, first(y, 400)).predict(graph) for kind in (None, "balanced")
    )
    assert balanced[400:][y[400:] == 1].mean() > plain[400:][y[400:] == 1].mean() + 0.2


@pytest.mark.parametrize("features", [True, False])
def test_a_head_survives_saving_pickling_and_cloning(make, planted, tmp_path, features):
    graph, y = planted(n=120, words=True)
    graph, labels = (
        graph if features else graph.with_features(None),
        {row: "abc"[y[row]] for row in range(70)},
    )
    before = global_states()
    head = make().fit(graph, labels)
    assert global_states() == before
    head.save(tmp_path / "head.npz")
    for twin in (
        Head.load(tmp_path / "head.npz"),
        pickle.loads(pickle.dumps(head)),
        clone(head).fit(graph, labels),
    ):
        twin.set_params(n_jobs=1)  # torch's bits depend on it
        assert np.array_equal(twin.predict_proba(graph), head.predict_proba(graph))
        assert (twin.get_params(), twin.score_, list(twin.classes_)) == (
            head.get_params(),
            head.score_,
            list("abc"),
        )


def test_a_second_fit_forgets_the_first(first, make, planted):
    graph, y = planted(n=90)
    used = make().fit(graph.with_features(None), first(y, 50) % 2).fit(graph, first(y, 30))
    assert np.array_equal(used.predict_proba(graph), make().fit(graph, first(y, 30)).predict_proba(graph))


def test_refusals_name_their_cause(make, planted):
    graph, y = planted(n=30)
    with pytest.raises(NotFittedError):
        make().predict(graph)
    for name, value in make().get_params().items():
        if name != "verbose" and not isinstance(value, bool):
            with pytest.raises(gz.InputError, match="classifier|head" if name == "base" else name):
                make(**{name: "nonsense"}).fit(graph, y)


@pytest.mark.parametrize("more", [1, 3])
def test_more_labels_of_one_class_do_not_drown_the_classes_that_have_one(make, more):
    y = np.arange(120) % 6
    graph = gz.Graph(
        (y[:, None] == y) & ~np.eye(120, dtype=bool),
        np.eye(6)[y] + np.random.default_rng(0).normal(0, 0.2, (120, 6)),
    )
    head = make().fit(graph, {row: y[row] for row in [*range(6), *range(6, 6 + 6 * more, 6)]})
    assert np.mean(head.predict(graph) == y) > 0.8 and head.score_ is None


def test_a_column_that_repeats_the_labels_is_left_out_unless_it_was_chosen(first, planted):
    graph, y = planted(n=90)
    table = pd.DataFrame({"segment": np.array(list("abc"))[y], "x": graph.features[:, 0]}).rename_axis("node")
    given = gz.as_graph(graph, table)
    with pytest.warns(gz.GraphZoomWarning, match="left out as labels.*segment"):
        head = Logistic().fit(given, first(y, 60))
    assert head.feature_encoding_.columns == ["x"] and np.mean(head.predict(given) == y) < 0.8
    assert Logistic().fit(given, first(y, 60), check_columns=False).score_ == 1
    kept = gz.as_graph(graph, table, columns={"segment": "category"})
    assert Logistic().fit(kept, first(y, 60)).score_ == 1


@pytest.mark.parametrize("features", [True, False])
def test_fit_predict_is_fit_and_then_predict(first, make, planted, features):
    graph, y = planted(n=120)
    graph = graph if features else graph.with_features(None)
    assert np.array_equal(
        make().fit_predict(graph, first(y, 30)), make().fit(graph, first(y, 30)).predict(graph)
    )
