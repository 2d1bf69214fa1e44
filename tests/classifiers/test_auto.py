import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.special import log_softmax

import graphzoom as gz
from classifiers import AutoClassifier
from classifiers.auto import views
from classifiers.auto.self_training import class_shift
from graphzoom.tasks.classification.heads import classify


def test_auto_weights_the_input_that_carries_the_classes(first, planted):
    graph, y = planted()
    noise = np.random.default_rng(0).normal(size=(300, 6))
    unrelated = gz.Graph(planted(seed=1)[0].adjacency, np.eye(3, 6)[y] + 0.3 * noise)
    for case, best in ((unrelated, "own features"), (graph.with_features(noise), "labels nearby")):
        head = AutoClassifier(network=False).fit(case, first(y, 150))
        assert next(iter(head.choices_)).startswith(best)
        assert head.explain(case, 200).reasons[0]["input"] == best
        assert np.mean(head.predict(case)[150:] == y[150:]) > 0.9


def test_the_expected_score_of_random_labels_is_chance(first, planted):
    """Self-training and the labels nearby could each carry a held-out label back to its node."""
    graph, _ = planted(n=600)
    scores = [
        AutoClassifier(network=True)
        .fit(graph, first(np.random.default_rng(seed).integers(2, size=600), 200))
        .score_
        for seed in range(1, 7)
    ]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.06)


def test_torch_adds_what_no_linear_model_can_learn(first):
    x = np.random.default_rng(0).normal(size=(900, 2))
    graph, y = gz.Graph(sp.csr_array((900, 900)), x), (x[:, 0] * x[:, 1] > 0).astype(int)
    without, with_ = (
        AutoClassifier(network=on, trees=False).fit(graph, first(y, 500)).predict(graph)
        for on in (False, "auto")
    )
    assert np.mean(without[500:] == y[500:]) < 0.7 and np.mean(with_[500:] == y[500:]) > 0.85


def test_the_thread_count_changes_no_bit_of_the_heads_without_torch(first, planted):
    graph, y = planted(n=1500, words=True)
    heads = [
        AutoClassifier(network=False, max_features=32, n_jobs=jobs).fit(graph, first(y, 90))
        for jobs in (1, 2)
    ]
    assert np.array_equal(*(head.predict_proba(graph) for head in heads))


def test_the_class_shift_recovers_the_true_shares():
    rng = np.random.default_rng(0)
    x = np.where(rng.random(20_000) < 0.8, -1, 1) + rng.normal(size=20_000)
    shift = class_shift(log_softmax(np.c_[-x, x], axis=1), np.array([0.5, 0.5]))
    assert np.exp(shift) / 2 == pytest.approx([0.8, 0.2], abs=0.02)


def test_without_torch_the_cheap_heads_work_and_the_others_say_what_to_install(first, planted, tmp_path):
    graph, y = planted()
    AutoClassifier(network=True).fit(graph, first(y, 100)).save(tmp_path / "head.npz")
    np.savez(tmp_path / "data.npz", adjacency=graph.adjacency.toarray(), features=graph.features, y=y)
    script = """
import sys
sys.path_importer_cache.clear()
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = staticmethod(lambda name, *rest: None if name == "torch" else find(name, *rest))
import numpy as np, graphzoom as gz, classifiers as c
data = np.load("data.npz")
graph = gz.Graph(data["adjacency"], data["features"])
heads = [kind().fit(graph, data["y"]) for kind in (c.AutoClassifier, c.SGC, c.S2GC, c.CorrectAndSmooth)]
print(min(np.mean(head.predict(graph) == data["y"]) for head in [*heads, gz.load_head("head.npz")]))
for head in (c.APPNP(), c.AutoClassifier(network=True)):
    try:
        head.fit(graph, data["y"])
    except gz.InputError as error:
        print(error, file=sys.stderr)
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.stderr.count("pip install '.[torch]'") == 2
    assert float(result.stdout) > 0.85


def test_with_few_labels_torch_is_not_imported():
    script = """
import sys, numpy as np, graphzoom as gz, classifiers
rng = np.random.default_rng(0)
classifiers.AutoClassifier().fit(gz.Graph(np.zeros((399, 399)), rng.random((399, 2))), np.arange(399) % 2)
print("torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("with_vectors", [True, False])
def test_a_fit_and_its_prediction_propagate_once(first, planted, monkeypatch, features, with_vectors):
    graph, y = planted()
    graph, calls, real = graph if features else graph.with_features(None), [], views.sum_of_hops
    vectors = gz.GraphZoom(n_components=8).fit(graph).embedding_ if with_vectors else None
    monkeypatch.setattr(views, "sum_of_hops", lambda *given: calls.append(1) or real(*given))
    head = AutoClassifier()
    found = classify(head, graph, first(y, 60), vectors)
    assert len(calls) == 1
    assert np.array_equal(found.probabilities, head.predict_proba(graph)) and len(calls) == 2


def test_degrees_separate_classes_that_neighbour_means_cannot(first):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    chance = np.where(y, 0.3, 0.08)
    upper = np.triu(rng.random((600, 600)) < np.outer(chance, chance), 1)
    graph = gz.Graph(upper | upper.T, rng.normal(size=(600, 40)))
    assert np.mean(AutoClassifier().fit_predict(graph, first(y, 100))[100:] == y[100:]) > 0.9


def test_auto_reaches_its_accuracy_floor_on_cora(public):
    graph, labels = gz.read_graph(public / "data/cora.npz"), gz.read_labels(public / "data/cora.npz")
    test = labels.splits[0].test
    assert np.mean(AutoClassifier().fit(graph, labels).predict(graph)[test] == labels.y[test]) > 0.83


def test_the_expected_score_of_random_labels_is_chance_on_a_dense_graph(first):
    rng = np.random.default_rng(1)
    upper = np.triu(rng.random((600, 600)) < 0.2, 1)
    graph, scores = gz.Graph(upper | upper.T, rng.normal(size=(600, 4))), []
    for _ in range(3):
        scores.append(AutoClassifier(network=False).fit(graph, first(rng.integers(2, size=600), 200)).score_)
    assert np.mean(scores) < 0.58


def test_a_nodes_own_label_does_not_leak_back_through_hubs(first):
    rng = np.random.default_rng(1)
    y, edges = rng.integers(2, size=600), np.zeros((600, 600))
    edges[2:, :2] = edges[:2, 2:] = 1
    graph = gz.Graph(edges, y[:, None] + rng.normal(size=(600, 4)))
    head = AutoClassifier(network=True).fit(graph, first(y, 100))
    accuracy = np.mean(head.predict(graph)[100:] == y[100:])
    assert accuracy > 0.75 and head.score_ == pytest.approx(accuracy, abs=0.12)
