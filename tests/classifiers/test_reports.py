"""Scores beside their baselines, and thresholds for a rare class."""

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.naive_bayes import GaussianNB

import graphzoom as gz
from classifiers import AutoClassifier, CorrectAndSmooth, Logistic
from graphzoom.data import Labels, Split


@pytest.fixture(scope="module")
def rare():
    """A class of 3% that one feature ranks well, though it is seldom the likelier one."""
    rng, n = np.random.default_rng(0), 6000
    y = (rng.random(n) < 0.03).astype(int)
    graph = gz.Graph(sp.csr_array((n, n)), 1.5 * y[:, None] * [1, 0] + rng.normal(size=(n, 2)))
    return graph, y, Labels(graph.nodes, y, splits=[Split(np.arange(4000), [], np.arange(4000, n))])


def test_a_rare_class_gets_a_threshold_that_finds_more_of_it(rare, tmp_path):
    graph, y, labels = rare
    head = Logistic().fit(graph, labels)
    tuned, plain = (
        each.predict(graph)[4000:] for each in (head, Logistic(decision_threshold=0.5).fit(graph, labels))
    )
    assert metrics.f1_score(y[4000:], tuned) > metrics.f1_score(y[4000:], plain)
    assert metrics.recall_score(y[4000:], tuned) > 2 * metrics.recall_score(y[4000:], plain)
    head.save(tmp_path / "head.npz")
    assert np.array_equal(gz.load_head(tmp_path / "head.npz").predict(graph)[4000:], tuned)


def test_an_alert_budget_flags_that_many_unlabelled_nodes(rare):
    graph, _, labels = rare
    head = Logistic(alerts=25).fit(graph, labels)
    flagged, probabilities = head.predict(graph)[4000:], head.predict_proba(graph)[4000:, 1]
    assert set(np.flatnonzero(flagged)) == set(np.argsort(-probabilities)[:25])
    with pytest.raises(gz.InputError, match="two classes"):
        Logistic(alerts=25).fit(graph, np.arange(6000) % 3)


def test_reported_scores_are_those_of_scikit_learn_and_lead_with_average_precision(rare):
    graph, y, labels = rare
    head = Logistic().fit(graph, labels)
    report, truth = head.report(graph, labels), y[4000:]
    probabilities, predicted = head.predict_proba(graph)[4000:, 1], head.predict(graph)[4000:]
    assert report.to_dict()["test"]["head"] == pytest.approx(
        {
            "accuracy": head.score(graph, labels),
            "balanced accuracy": metrics.balanced_accuracy_score(truth, predicted),
            "average precision": metrics.average_precision_score(truth, probabilities),
            "ROC AUC": metrics.roc_auc_score(truth, probabilities),
        }
    )
    assert head.score(graph, labels) == np.mean(predicted == truth)
    guess = {
        "accuracy": 1 - truth.mean(),
        "balanced accuracy": 0.5,
        "average precision": truth.mean(),
        "ROC AUC": 0.5,
    }
    assert report.to_dict()["test"]["guess"] == pytest.approx(guess)
    lines = str(report).splitlines()
    assert lines[0].startswith("Expected average precision") and "features alone" in lines[0]
    precision, recall = (score(truth, predicted) for score in (metrics.precision_score, metrics.recall_score))
    assert lines[-1].split() == ["1", str(truth.sum()), f"{precision:.1%}", f"{recall:.1%}"]


def test_a_head_that_has_learned_nothing_is_called_no_better_than_guessing():
    ring, y = sp.eye_array(500, k=1) + sp.eye_array(500, k=-499), (np.arange(500) % 50 == 0).astype(int)
    head = AutoClassifier(network=False).fit(graph := gz.Graph(ring + ring.T), y)
    assert "no better than always guessing 0" in str(head.report(graph, y)) and head.threshold_ is None


def test_the_report_shows_what_the_edges_add_to_the_features(planted, first):
    graph, y = planted()
    report = AutoClassifier().fit(graph, first(y, 50)).report(graph, first(y, 50))
    scores = {name: each["accuracy"] for name, each in report.to_dict()["held_out"].items()}
    assert scores["head"] > scores["features_alone"] + 0.1 > scores["guess"] + 0.15
    assert str(report).startswith("Expected accuracy") and "no better" not in str(report)


@pytest.mark.parametrize("base", [GaussianNB(), LinearDiscriminantAnalysis(), LogisticRegression()])
@pytest.mark.parametrize("several", [False, True])
def test_correct_and_smooth_takes_dense_only_classifiers_and_several_labels(planted, base, several, tmp_path):
    graph, y = planted(words=True)
    labels = [{"all", f"class {each}"} if several else each for each in y.tolist()]
    head = CorrectAndSmooth(base=base).fit(graph, dict(enumerate(labels[:150])))
    assert head.score(graph, dict(list(enumerate(labels))[150:])) > 0.8
    head.save(tmp_path / "head.npz")
    assert np.array_equal(gz.load_head(tmp_path / "head.npz").predict_proba(graph), head.predict_proba(graph))


@pytest.mark.parametrize("wrapper", [ClassifierChain, MultiOutputClassifier])
def test_correct_and_smooth_takes_a_base_that_is_made_for_several_labels(planted, wrapper):
    graph, y = planted()
    labels = [{"all", f"class {each}"} for each in y.tolist()]
    head = CorrectAndSmooth(base=wrapper(LogisticRegression())).fit(graph, dict(enumerate(labels[:150])))
    assert head.score(graph, dict(list(enumerate(labels))[150:])) > 0.9
