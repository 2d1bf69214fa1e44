import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz
from classifiers import label_hops as module
from classifiers.gamlp import feature_hops
from classifiers.label_hops import label_hops
from classifiers.networks.gamlp import Attention
from classifiers.networks.layers import DeviceContext
from graphzoom.propagation import transition

KINDS = ["recursive", "jk", "smoothing"]


def attention(kind):
    return (
        Attention(kind, 4, 5, 6, 0.5, DeviceContext(np.random.default_rng(0), torch.device("cpu")))
        .eval()
        .requires_grad_(False)
    )


@pytest.mark.parametrize("kind", KINDS)
def test_attention_follows_its_formula(kind):
    layer, rng = attention(kind), np.random.default_rng(1)
    stack, limit = (
        torch.from_numpy(rng.normal(size=(4, 7, 5)).astype("f")),
        torch.from_numpy(rng.random((7, 5), "f")),
    )
    assert np.allclose(layer(stack, limit), 1 / 4)
    for weights in (layer.own, layer.reference, layer.offset):
        weights.copy_(torch.from_numpy(rng.normal(size=weights.shape)))
    scores = []
    for k in range(4):
        if kind == "recursive":
            reference = (torch.stack(scores).softmax(0)[..., None] * stack[:k]).sum(0) if k else stack[0]
        else:
            reference = limit if kind == "smoothing" else layer.summary(torch.cat(list(stack), 1))
        joined = torch.cat([stack[k], reference], 1) @ torch.cat([layer.own, layer.reference]) + layer.offset
        scores.append(torch.where(joined > 0, joined, 0.2 * joined))
    assert np.allclose(layer(stack, limit), torch.stack(scores).softmax(0), atol=1e-5)


@pytest.mark.parametrize("normalization", ["row", "sym", "col"])
def test_feature_hops_converge_to_the_stationary_limit(build, normalization):
    graph, x = build("a-b b-c:2 u-v", "a b c p u v"), np.random.default_rng(0).random((6, 3), "f")
    power = np.linalg.matrix_power(transition(graph, normalization, 1).toarray().astype(float), 60)
    assert np.allclose(feature_hops.limit(graph, x, normalization, 1, None), power @ x, atol=1e-4)


@given(st.integers(0, 1000), st.sampled_from(["row", "sym"]))
def test_label_hops_lack_exactly_the_diagonal(random_graph, seed, normalization):
    operator = transition(random_graph(25, 0.2, seed), normalization, 1)
    sources, y = np.arange(0, 25, 2), np.random.default_rng(seed).random((13, 3), "f")
    powers = [np.linalg.matrix_power(operator.toarray(), k) for k in (1, 2, 3)]
    expected = np.array([(power - np.diag(power.diagonal()))[:, sources] @ y for power in powers])
    assert np.allclose(label_hops(operator, sources, y, 3), expected, atol=1e-5)
    assert np.allclose(label_hops(operator, sources, y, 3, np.array([4, 1])), expected[:, [4, 1]], atol=1e-5)


@pytest.mark.parametrize("work", [1 << 29, 0], ids=["exact", "folds"])
def test_no_bit_of_a_row_depends_on_its_own_label(planted, monkeypatch, work):
    graph, y = planted()
    operator, sources, labels = transition(graph, "row"), np.arange(200), np.eye(3, dtype="f")[y[:200]]
    exact = label_hops(operator, sources, labels, 4)
    monkeypatch.setattr(module, "_EXACT_WORK", work)
    before = label_hops(operator, sources, labels, 4)
    assert np.array_equal(before, exact) == bool(work) and np.abs(before - exact).mean() < 0.02
    for row in (0, 57, 199):
        changed = labels.copy()
        changed[row] = np.roll(changed[row], 1)
        after = label_hops(operator, sources, changed, 4)
        assert np.array_equal(after[:, row], before[:, row]) and not np.array_equal(after, before)


@pytest.mark.parametrize("kind", KINDS)
def test_gamlp_learns_from_labels_alone_and_predicts_the_same_in_batches(
    first, planted, head, kind, monkeypatch
):
    graph, y = planted()
    graph = graph.with_features(np.ones((300, 1)))
    fitted = head("gamlp", attention=kind, layers=4, epochs=25).fit(graph, first(y, 150))
    probabilities = fitted.predict_proba(graph)
    assert np.mean(probabilities[150:].argmax(axis=1) == y[150:]) > 0.85
    monkeypatch.setattr("classifiers.gamlp.estimator._ROWS_AT_ONCE", 7)
    assert np.allclose(fitted.predict_proba(graph), probabilities, atol=1e-4)
    reasons = fitted.explain(graph, 200).reasons
    assert [reason["hop"] for reason in reasons] == [*range(6), *range(1, 10)]
    assert sum(reason["weight"] for reason in reasons) == pytest.approx(2)


def test_validation_labels_reach_no_input(first, planted, head):
    graph, y = planted()
    fits = [
        head("gamlp", epochs=0).fit(graph, first(y, 60), np.where(np.arange(300) >= 200, labels, -1))
        for labels in (y, (y + 1) % 3)
    ]
    assert np.array_equal(*(each._inputs(graph, None).labels for each in fits))


@pytest.mark.parametrize(("threshold", "some"), [(0.85, True), (1, False)])
def test_later_stages_spread_the_reliable_labels(first, planted, head, threshold, some):
    graph, y = planted()
    fitted = head("gamlp", stages=2, threshold=threshold).fit(graph, first(y, 60))
    assert (fitted.choices_["reliable nodes"] > 50) == some
    assert len(fitted.labels_.nodes) == 48 + fitted.choices_["reliable nodes"]
    assert np.mean(fitted.predict(graph) == y) > 0.85


def test_relations_separate_classes_that_merged_edges_cannot(first, head):
    """Friends share a class and foes do not, so together they say nothing."""
    rng = np.random.default_rng(0)
    y, upper = np.arange(400) % 2, np.triu(rng.random((400, 400)) < 0.04, 1)
    edges, same = upper | upper.T, y[:, None] == y
    features = y[:, None] + rng.normal(scale=1.5, size=(400, 2))
    graph = gz.Graph(edges, features, relations={"friend": edges & same, "foe": edges & ~same})
    apart, merged = (
        head("gamlp", relations=kind, label_hops=0, hops=1).fit(graph, first(y, 200))
        for kind in ("auto", None)
    )
    assert (
        np.mean(apart.predict(graph)[200:] == y[200:]) > np.mean(merged.predict(graph)[200:] == y[200:]) + 0.1
    )
    with pytest.raises(gz.InputError, match="no relation 'foe'"):
        apart.predict(gz.Graph(edges, features))


def test_one_relation_is_the_homogeneous_model(planted, head):
    graph, y = planted(n=90)
    typed = gz.Graph(graph.adjacency, graph.features, relations={"all": graph.adjacency})
    one, other = head("gamlp", relations=[["all"]]).fit(typed, y), head("gamlp").fit(graph, y)
    assert np.allclose(one.predict_proba(typed), other.predict_proba(graph), atol=1e-5)


def test_a_type_without_features_takes_its_neighbours_mean(build):
    edges = build("p1-a p2-a:3 a-place").adjacency
    graph = gz.Graph(
        edges, sp.csr_array([[4.0], [0], [8], [0]]), node_types=["paper", "author", "paper", "place"]
    )
    assert feature_hops.filled(graph, graph.features.toarray())[:, 0] == pytest.approx([4, 7, 8, 7])
