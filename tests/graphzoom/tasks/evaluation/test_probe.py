import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import normalize

from graphzoom.cli import main
from graphzoom.errors import InputError
from graphzoom.model.embedding import Embedding
from graphzoom.tasks.evaluation.probe import evaluate
from graphzoom.tasks.evaluation.scores import f1_scores, predict_labels

rng = np.random.default_rng(0)
Y = rng.integers(3, size=240)
X = ((np.eye(3)[Y] + rng.normal(size=(240, 3))) * rng.uniform(0.1, 3, (240, 1))).astype(np.float32)
HALVES = range(120), range(120, 240)


@pytest.mark.parametrize("scale", [True, False])
def test_single_label_scores_match_sklearn(scale):
    x = normalize(X) if scale else X
    predicted = LogisticRegression().fit(x[:120], Y[:120]).predict(x[120:])
    report = evaluate(X, Y, split=HALVES, scale=scale)
    assert report["accuracy"] == pytest.approx(np.mean(predicted == Y[120:]))
    assert report["macro_f1"] == pytest.approx(f1_score(Y[120:], predicted, average="macro"))


def test_several_labels_match_sklearn_and_state_their_rule():
    y = np.eye(3, dtype=bool)[Y] | (X > 2)
    predicted = OneVsRestClassifier(LogisticRegression()).fit(X[:120], y[:120]).predict(X[120:])
    report = evaluate(X, y, split=HALVES, scale=False, rule="threshold")
    for average in ("micro", "macro"):
        assert report[f"{average}_f1"] == pytest.approx(f1_score(y[120:], predicted, average=average))
    assert "threshold rule" in str(report)
    assert "reads the test label counts" in str(evaluate(X, y))


def test_the_threshold_and_top_k_rules_give_the_f1_worked_by_hand():
    truth = np.array([[1, 0, 0], [0, 1, 1]], bool)
    scores = np.array([[0.9, 0.6, 0.1], [0.2, 0.7, 0.4]])
    assert f1_scores(truth, predict_labels(scores)) == pytest.approx((2 / 3, 5 / 9))
    assert f1_scores(truth, predict_labels(scores, truth.sum(axis=1))) == (1, 1)


def test_every_form_of_labels_gives_the_same_report():
    named = {str(node): "xyz"[Y[node]] for node in reversed(range(240))}
    sets = {node: {value} for node, value in named.items()}
    reports = [evaluate(X, labels) for labels in (Y, 10 * Y, named, sets, pd.Series(named))]
    assert all(report == reports[0] for report in reports)


def test_scores_depend_on_the_seed_and_not_on_the_thread_count():
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    assert evaluate(X, Y, n_jobs=1) == evaluate(X, Y, n_jobs=2) != evaluate(X, Y, random_state=1)
    assert np.array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_a_report_states_its_split_sizes_and_converts_to_json():
    assert evaluate(X, Y, per_class=7).n_train == 21
    report = evaluate(X, np.r_[np.arange(200) % 2, [-1] * 40], train_fraction=0.25, repeats=3)
    plain = json.loads(json.dumps(report.to_dict()))
    assert (plain["n_train"], plain["n_test"], plain["runs"]) == (50, 150, 3)
    assert plain["accuracy_std"] == np.std(plain["scores"]["accuracy"])


def test_a_tiny_input_is_scored_though_a_node_has_no_vector(barbell):
    labels = {name: name[0] for name in [*barbell.nodes, "lost"]}
    report = evaluate(Embedding(barbell.nodes, np.eye(2).repeat(6, axis=0)), labels)
    assert (report["accuracy"], report.n_without_vector) == (1, 1)
    assert "'lost'" in str(report)


def test_flipped_test_labels_flip_the_score():
    y = Y % 2
    flipped = np.r_[y[:120], 1 - y[120:]]
    assert sum(evaluate(X, labels, split=HALVES)["accuracy"] for labels in (y, flipped)) == pytest.approx(1)


@given(st.lists(st.sets(st.integers(0, 3), max_size=2), max_size=8))
def test_rare_classes_give_scores(sets):
    report = evaluate(X, dict(enumerate([{0}, {0}, *sets])), repeats=1)
    assert 0 <= report["macro_f1"] <= 1


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (Y, {"split": ([0, 1], [1, 2])}, "'1' is in both"),
        (Y, {"split": ([0, 1], ["x"])}, "'x'"),
        (Y, {"split": ([0, 1], [])}, "no test node"),
        (Y, {"split": "given"}, "no split"),
        (Y, {"train_fraction": 1}, "train_fraction"),
        (Y, {"train_fraction": 0.5, "per_class": 2}, "one of them"),
        (Y, {"rule": "best"}, "rule"),
        (Y[:5], {}, "5 rows.*240"),
        (Y + 0.5, {}, "whole numbers"),
        (np.arange(240), {}, "240 different classes"),
        ({"a": 1}, {}, "no labelled node has a vector"),
    ],
)
def test_bad_evaluation_input_is_refused_with_the_cause(labels, settings, message):
    with pytest.raises(InputError, match=message):
        evaluate(X, labels, **settings)


def test_separate_clusters_score_an_nmi_and_ari_of_one():
    corners = np.eye(3)[Y] + np.random.default_rng(1).normal(0, 0.01, (240, 3))
    report = evaluate(corners, Y)
    assert (report["nmi"], report.to_dict()["ari"]) == pytest.approx((1, 1))
    assert "NMI 100.0%" in str(report)
    # Two clusters that each hold half of both classes share no information with them.
    assert evaluate(np.eye(2).repeat(4, axis=0), np.arange(8) % 2)["nmi"] == pytest.approx(0)
    assert 0.05 < evaluate(X, Y)["nmi"] < 0.5
    assert evaluate(X, Y, clustering=False).clustering == evaluate(X, X > 0).clustering == {}


@pytest.mark.parametrize(
    ("rule", "scores", "words"),
    [("threshold", (2 / 3, 5 / 9), "above 0.5"), ("top-k", (1, 1), "reads the test label counts")],
)
def test_the_command_line_offers_both_multi_label_rules(rule, scores, words, tmp_path, monkeypatch):
    """Ten training nodes on each of two axes, with classes as frequent as the probabilities to be learned."""
    monkeypatch.chdir(tmp_path)
    rows = ["node,class,split", "s,A,test", "t,B,test", "t,C,test"]
    rows += [f"s{at},A,train" for at in range(9)] + [f"s{at},B,train" for at in range(4, 10)] + ["s0,C,train"]
    rows += [
        f"t{at},{name},train"
        for name, ats in zip("ABC", (range(2), range(7), range(6, 10)), strict=True)
        for at in ats
    ]
    (tmp_path / "labels.csv").write_text("\n".join(rows))
    names = [f"{side}{at}" for side in "st" for at in ["", *range(10)]]
    Embedding(names, np.eye(2).repeat(11, axis=0)).save("v.npz")
    command = f"evaluate v.npz --labels labels.csv -C 1000 --rule {rule} --json"
    report = json.loads(CliRunner().invoke(main, command.split()).stdout)
    assert (report["micro_f1"], report["macro_f1"]) == pytest.approx(scores)
    assert report["rule"] == rule and words in report["rule_description"]
