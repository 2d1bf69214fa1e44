"""Each method against its formula."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

import graphzoom as gz
from classifiers import APPNP, PPNP, S2GC, SGC, CorrectAndSmooth, Head, Logistic, PPRGo, linear
from classifiers.correct_and_smooth import spread
from classifiers.inputs import fit_scaler
from classifiers.networks.layers import DeviceContext, Perceptron
from classifiers.networks.propagation import convolve, power_iteration, put_steps
from classifiers.networks.training import Stopping
from classifiers.receptive_field import receptive_field, within
from graphzoom.linalg.scaler import UNIT_SUM
from graphzoom.propagation import transition
from graphzoom.runtime.neural import Adam


@pytest.fixture
def noise():
    return DeviceContext(np.random.default_rng(0), torch.device("cpu"))


@pytest.mark.parametrize("formed", [True, False])
@pytest.mark.parametrize("count", [40, 200])
def test_s2gc_is_scikit_learns_regression_on_the_formula(first, planted, monkeypatch, formed, count):
    monkeypatch.setattr(linear, "_SHORT_SIDE", 1024 * formed)
    graph, y = planted(words=True)
    x, operator = graph.features.toarray(), transition(graph, loops=1).toarray()
    x /= np.maximum(np.linalg.norm(x, axis=1, keepdims=True), 1)
    x = 0.1 * x + 0.3 * sum(np.linalg.matrix_power(operator, k) @ x for k in (1, 2, 3))
    peer = LogisticRegression(C=1e3 / count, tol=1e-8, max_iter=1000).fit(x[:count], y[:count])
    head = S2GC(hops=3, alpha=0.1, weight_decay=1e-3).fit(graph, first(y, count))
    head.temperature_ = 1
    assert np.abs(head.predict_proba(graph) - peer.predict_proba(x)).max() < (0.01 if formed else 0.04)


def test_s2gc_with_one_hop_and_no_restart_is_sgc(first, planted):
    graph, y = planted()
    one, other = (
        head.fit(graph, first(y, 60)).predict_proba(graph) for head in (S2GC(hops=1, alpha=0), SGC(hops=1))
    )
    assert np.array_equal(one, other)


def test_gcn_without_relu_is_sgc(planted, noise):
    graph, _ = planted(n=40)
    network, x = Perceptron([6, 4, 3], 0.5, noise).eval().requires_grad_(False), np.abs(graph.features)
    network.weights[0].abs_()  # nothing is negative, so ReLU does nothing
    operator = transition(graph, loops=1)
    expected = operator @ (operator @ x) @ (network.weights[0] @ network.weights[1]).numpy()
    assert np.allclose(convolve(network, put_steps([operator] * 2, noise), noise.put(x)), expected, atol=1e-5)


@given(st.integers(0, 1000), st.integers(0, 6))
def test_a_receptive_field_gives_the_same_rows_as_the_whole_graph(random_graph, seed, depth):
    operator, rows = transition(random_graph(40, 0.05, seed), "row", 1), np.array([7, 2, 30])
    block = np.random.default_rng(seed).random((40, 2))
    nodes, steps = receptive_field(operator, rows, depth)
    result = block[nodes]
    for step in steps:
        result = step @ result
    assert np.allclose(result, (np.linalg.matrix_power(operator.toarray(), depth) @ block)[rows], atol=1e-5)


@pytest.mark.parametrize("head", [PPNP(alpha=0.2), *(APPNP(alpha=0.2, hops=k) for k in (1, 2, 10))], ids=str)
def test_one_edge_propagates_to_the_closed_form(build, noise, head):
    graph, expected = build("a-b"), [[0.6, 0.4], [0.4, 0.6]]
    operator = head._operator(graph)
    assert np.allclose(head._propagate(operator, np.eye(2, dtype="f")), expected, atol=1e-6)
    steps = put_steps([operator] * getattr(head, "hops", 1), noise)
    assert np.allclose(power_iteration(steps, torch.eye(2), 0.2, 0, noise), expected, atol=1e-6)


def test_each_step_drops_edges_afresh(build, noise, monkeypatch):
    steps, seen, drop = put_steps([transition(build("a-b"), loops=1)] * 10, noise), [], noise.drop
    monkeypatch.setattr(noise, "drop", lambda *given: seen.append(drop(*given)) or seen[-1])
    for _ in range(2000):
        power_iteration(steps, torch.eye(2), 0.2, 0.5, noise)
    entries = np.array([matrix.data.numpy() for matrix in seen]).reshape(2000, 10, 4)
    assert np.allclose((entries > 0).mean(axis=(0, 2)), 0.5, atol=0.05)
    assert np.allclose(entries[entries > 0], 1) and (entries[:, 0] != entries[:, 9]).mean() > 0.4


def test_the_gradient_goes_through_the_transpose_of_the_dropped_matrix(random_graph, noise):
    operator = transition(random_graph(15, 0.3, 0), "row", 1)
    dropped, block = noise.drop(noise.put(operator), 0.5), torch.ones(15, 2, requires_grad=True)
    slope = torch.arange(30.0).view(15, 2)
    (dropped @ block).backward(slope)
    operator.data = dropped.data.numpy()
    assert np.allclose(block.grad, operator.T @ slope.numpy(), atol=1e-4)


def test_adam_takes_the_steps_of_torchs_own():
    ours, theirs = (torch.nn.ParameterList([torch.ones(3), torch.ones(2)]) for _ in range(2))
    optimizer = Adam(ours, 0.1, 0.5, ours[0])
    peer = torch.optim.Adam([{"params": [theirs[0]], "weight_decay": 0.5}, {"params": [theirs[1]]}], 0.1)
    for _ in range(20):
        optimizer.step(sum(((weights - 3) ** 2).sum() for weights in ours))
        peer.zero_grad()
        sum(((weights - 3) ** 2).sum() for weights in theirs).backward()
        peer.step()
    assert all(torch.allclose(*pair, atol=1e-5) for pair in zip(ours, theirs, strict=True))


def test_with_certain_restart_the_edges_do_not_matter(first, planted, head):
    graph, y = planted()
    fitted = head("appnp", alpha=1).fit(graph, first(y, 60))
    assert np.allclose(
        fitted.predict_proba(graph), fitted.predict_proba(gz.Graph(np.zeros((300, 300)), graph.features))
    )


def test_early_stopping_watches_score_and_loss_and_keeps_the_best_score():
    stopping, kept, waited = Stopping(2, 500), [], []
    for score, loss in [
        (0.5, 1),
        (0.7, 2),
        (0.6, 0.5),
        (0.6, 0.6),
        (0.7, 1.5),
        (0.7, 1.8),
        (0.6, 1),
        (0.6, 1),
    ]:
        kept.append(stopping.keeps(score, loss))
        waited.append(stopping.waited)
    assert kept == [True, True, False, False, True, False, False, False]
    assert waited == [0, 0, 0, 1, 0, 0, 1, 2] and stopping.over


@pytest.mark.parametrize("name", ["gcn", "appnp", "ppnp", "gamlp", "s2gc", "correct_and_smooth"])
def test_the_score_is_that_of_the_predictions_on_the_validation_nodes(first, planted, head, name):
    graph, y = planted(words=True)
    noisy = np.where(np.arange(300) % 4, y, (y + 1) % 3)
    fitted = head(name).fit(graph, first(y, 40), np.where(np.arange(300) >= 200, noisy, -1))
    assert fitted.score_ == pytest.approx(np.mean(fitted.predict(graph)[200:] == noisy[200:]))
    assert fitted.predict_proba(graph).max(axis=1).mean() == pytest.approx(fitted.score_, abs=0.15)


def test_propagation_accepts_a_users_own_network_and_matrix(first, planted, head, tmp_path):
    graph, y = planted(words=True)
    network = torch.nn.Sequential(
        torch.nn.Linear(90, 16), torch.nn.Dropout(), torch.nn.Tanh(), torch.nn.Linear(16, 3)
    )
    before, state = network[0].weight.clone(), torch.get_rng_state()
    fitted, again = (head("appnp", network=network).fit(graph, first(y, 60)) for _ in range(2))
    assert np.mean(fitted.predict(graph) == y) > 0.8
    assert np.array_equal(fitted.predict_proba(graph), again.predict_proba(graph))
    assert torch.equal(network[0].weight, before) and torch.equal(torch.get_rng_state(), state)
    fitted.save(tmp_path / "head.npz")
    with pytest.raises(gz.InputError, match="your own network"):
        Head.load(tmp_path / "head.npz")
    loaded = APPNP.load(tmp_path / "head.npz", network=network)
    assert np.array_equal(loaded.predict_proba(graph), fitted.predict_proba(graph))
    with pytest.raises(gz.InputError, match="3 logits"):
        head("appnp", network=torch.nn.Linear(90, 5)).fit(graph, y)

    forms = ("row", transition(graph, "row", 1), lambda graph: transition(graph, "row", 1))
    results = [
        head("ppnp", propagation=form, network=torch.nn.Linear).fit(graph, first(y, 60)) for form in forms
    ]
    assert all(
        np.allclose(each.predict_proba(graph), results[0].predict_proba(graph), atol=1e-3) for each in results
    )
    with pytest.raises(gz.InputError, match="each of the 300 nodes"):
        head("appnp", propagation=np.eye(4)).fit(graph, y)


def test_ppnp_refuses_a_graph_too_large_for_its_dense_matrix():
    n = 50_001
    spokes = sp.coo_array((np.ones(n - 1), (np.zeros(n - 1, int), np.arange(1, n))), shape=(n, n))
    graph = gz.Graph(spokes + spokes.T, np.random.default_rng(0).random((n, 8)))
    with pytest.raises(gz.InputError, match=r"GB.*APPNP"):
        PPNP().fit(graph, np.arange(n) % 2)


def test_pprgo_keeps_weights_only_for_the_columns_seen_in_training(first, planted, head):
    graph, y = planted(words=True)
    words = graph.features
    wide = sp.csr_array((words.data, words.indices * 30_000, words.indptr), shape=(300, 3_000_000))
    fitted = head("pprgo", batch_size=16).fit(graph.with_features(wide), first(y, 60))
    assert fitted.weights_["weights.0"].shape == (90, 16)
    assert np.mean(fitted.predict(graph.with_features(wide)) == y) > 0.85


@pytest.mark.parametrize("normalization", ["row", "sym", "col"])
def test_pprgos_power_iteration_tends_to_the_pagerank_that_it_trains_on(planted, normalization):
    graph, y = planted(n=60)
    head = PPRGo(normalization=normalization, epochs=3, hops=60).fit(graph, y)
    ranks = gz.personalized_pagerank(
        graph, np.arange(60), epsilon=1e-8, top_k=None, normalization=normalization
    )
    assert np.allclose(head._logits(graph), ranks @ head._start(graph), atol=1e-4)


def test_sparse_inference_gives_an_unreached_node_its_own_logits(first, planted, head):
    graph, y = planted()
    fitted, alone = head("pprgo").fit(graph, first(y, 60)), gz.Graph(np.zeros((300, 300)), graph.features)
    expected = fitted.predict(alone)
    fitted.set_params(inference_fraction=0.3)
    assert np.array_equal(fitted.predict(alone), expected) and len(set(expected)) == 3
    assert np.mean(fitted.predict(graph) == y) > 0.75


def test_spreading_tends_to_the_closed_form_and_no_error_corrects_nothing(random_graph):
    operator, start = transition(random_graph(20, 0.3, 0)), np.random.default_rng(0).random((20, 3), "f")
    expected = 0.4 * np.linalg.solve(np.eye(20) - 0.6 * operator.toarray(), start)
    assert np.allclose(spread(operator, start, 0.6, 50), expected, atol=1e-5)
    for scale in ("auto", 10):
        assert np.array_equal(
            CorrectAndSmooth(scale=scale).corrected(operator, start, np.arange(5), start[:5]), start
        )


def test_a_fixed_scale_interpolates_the_errors(build):
    operator, probabilities = transition(build("a-b b-c"), "row"), np.full((3, 2), 0.5, "f")
    y = np.array([[1, 0], [0.7, 0.3]], "f")
    corrected = CorrectAndSmooth(scale=2).corrected(operator, probabilities, np.array([0, 2]), y)
    assert corrected[1] == pytest.approx([0.5 + 2 * 0.35, 0.5 - 2 * 0.35])


class Uniform:
    def fit(self, graph, y):
        self.classes_ = np.unique(y[y >= 0])

    def predict_proba(self, graph):
        return np.full((graph.n_nodes, len(self.classes_)), 1 / len(self.classes_))


@pytest.mark.parametrize(
    "base", ["sgc", Logistic(weight_decay=0.01), RandomForestClassifier(20, random_state=0), Uniform], ids=str
)
def test_correct_and_smooth_improves_any_base_model(first, planted, base):
    graph, y = planted()
    assert np.mean(CorrectAndSmooth(base=base).fit(graph, first(y, 60)).predict(graph)[60:] == y[60:]) > 0.85


@pytest.mark.parametrize("name", ["appnp", "ppnp", "pprgo", "s2gc"])
def test_the_supports_of_an_explanation_add_up_to_the_logit(first, planted, head, name):
    graph, y = planted(n=90)
    fitted = head(name).fit(graph, first(y, 45))
    found, probabilities = fitted.explain(graph, 77, top=90), fitted.predict_proba(graph)[77].astype(float)
    supports = [reason["support"] for reason in found.reasons]
    assert (found.prediction, found.confidence) == (probabilities.argmax(), probabilities.max())
    assert sum(supports) == pytest.approx(
        np.log(probabilities).max() - np.log(probabilities).mean(), abs=1e-3
    )
    assert supports == sorted(supports, reverse=True) and len(fitted.explain(graph, 77, top=3).reasons) == 3
    with pytest.raises(gz.InputError, match="'zed'"):
        fitted.explain(graph, "zed")


def test_counts_sum_to_one_and_numbers_lose_their_scale():
    rng = np.random.default_rng(0)
    words, numbers = (rng.random((200, 50)) < 0.2) * 3.0, rng.normal(size=(200, 2))
    words[:, 0] = rng.random(200) < 0.8
    small, large = (np.c_[words, numbers * scale + scale].astype("f") for scale in ([1, 1], [1e6, 1e-3]))
    one, other = (
        fit_scaler(gz.Graph(sp.csr_array((features.shape[0],) * 2), features), UNIT_SUM)(features).toarray()
        for features in (small, sp.csr_array(large))
    )
    assert np.allclose(one, other, atol=1e-5) and np.allclose(one[:, :50].sum(axis=1), 1)
    assert np.sum(one[:, :50] ** 2) == pytest.approx(np.sum(one[:, 50:] ** 2), rel=0.01)


@pytest.mark.parametrize("name", ["auto", "s2gc", "appnp", "pprgo", "gamlp"])
def test_several_nodes_are_explained_as_each_alone(first, planted, head, name):
    graph, y = planted(n=90)
    fitted, nodes = head(name).fit(graph, first(y, 45)), [80, 3, 80, 50]
    for found, node in zip(fitted.explain_many(graph, nodes), nodes, strict=True):
        alone = fitted.explain(graph, node)
        assert (found.node, found.prediction) == (node, alone.prediction)
        assert found.reasons == [pytest.approx(reason, abs=1e-5) for reason in alone.reasons]
    assert fitted.explain_many(graph, []) == []


@pytest.mark.parametrize("name", ["gcn", "appnp", "ppnp"])
def test_long_documents_do_not_leave_the_network_untrained(first, head, name):
    """Rows of sum 1 with 300 words are so short that the weight decay would win."""
    rng, y = np.random.default_rng(0), np.arange(300) % 6
    words = sp.csr_array(rng.random((300, 1500)) < np.where(np.arange(1500) % 6 == y[:, None], 0.25, 0.19))
    upper = np.triu(rng.random((300, 300)) < np.where(y[:, None] == y, 0.15, 0.02), 1)
    graph = gz.Graph(upper | upper.T, words)
    fitted = head(name, epochs=100, learning_rate=0.01).fit(graph, first(y, 120))
    assert np.mean(fitted.predict(graph)[120:] == y[120:]) > 0.8
    assert fitted.predict_proba(graph).max(axis=1).mean() > 0.6


@pytest.mark.parametrize("formed", [True, False])
def test_fitting_near_the_labels_alone_changes_nothing(first, random_graph, monkeypatch, formed):
    monkeypatch.setattr(linear, "_SHORT_SIDE", 1024 * formed)
    rng = np.random.default_rng(0)
    graph, y = (
        random_graph(600, 0.003, 0).with_features(rng.random((600, 5))),
        first(rng.integers(2, size=600), 20),
    )
    assert 20 < len(within(graph.weights, np.arange(20), 3, 300)) < 300
    near = S2GC(hops=3).fit(graph, y).predict_proba(graph)
    monkeypatch.setattr(linear, "within", lambda *given: None)
    assert np.allclose(S2GC(hops=3).fit(graph, y).predict_proba(graph), near, atol=1e-4)


def test_projecting_costly_smoothed_features_barely_changes_the_probabilities(planted, first, monkeypatch):
    graph, y = planted(n=600, words=True)
    monkeypatch.setattr("classifiers.linear._SHORT_SIDE", 0)
    exact = S2GC(weight_decay=1e-4).fit_predict_proba(graph, first(y, 300))
    monkeypatch.setattr("classifiers.linear._COSTLY", 0)
    projected = S2GC(weight_decay=1e-4).fit_predict_proba(graph, first(y, 300))
    assert 0 < np.abs(exact - projected).mean() < 0.005
