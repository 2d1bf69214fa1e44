import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import r2_score

import graphzoom as gz
from classifiers import AutoClassifier, AutoRegressor
from classifiers.regressor import TargetScale

N = 1500


@pytest.fixture(scope="module")
def ring():
    """A ring, and a number that is one feature plus a slow wave that only the neighbours can tell."""
    rng, edges = np.random.default_rng(0), sum(sp.eye_array(N, k=k) for k in (1, 2, 3))
    x = rng.normal(size=(N, 3))
    z = x[:, 0] + 1.4 * np.sin(np.arange(N) / 20) + 0.3 * rng.normal(size=N)
    return gz.Graph(edges + edges.T, x), z, rng.random(N) < 0.5


def quick(**settings):
    return AutoRegressor(network=False, trees=False, **settings)


def test_residuals_of_the_neighbours_add_what_the_features_lack(ring):
    graph, z, known = ring
    head = AutoRegressor(network=False).fit(graph, y := np.where(known, z, np.nan))
    score = head.score(graph, np.where(known, np.nan, z))
    assert score == pytest.approx(r2_score(z[~known], head.predict(graph)[~known])) and score > 0.88
    assert head.score_ == pytest.approx(score, abs=0.05)
    assert head.report(graph, y).to_dict()["held_out"]["features_alone"]["R²"] < 0.55


@pytest.mark.parametrize("shape", ["plain", "skewed", "counts", "large"])
@pytest.mark.parametrize("coverage", [0.9, 0.5])
def test_intervals_hold_the_share_of_true_values_that_was_asked_for(ring, shape, coverage):
    graph, z, known = ring
    counts = np.random.default_rng(0).poisson(np.exp(z + 2))
    y = {"plain": z, "skewed": 1000 * np.exp(z), "counts": counts, "large": 1e12 + z}[shape]
    head = quick(coverage=coverage).fit(graph, np.where(known, y, np.nan))
    (lower, upper), predicted = head.predict_interval(graph).T, head.predict(graph)
    assert np.mean(((lower <= y) & (y <= upper))[~known]) == pytest.approx(coverage, abs=0.07)
    assert (
        head.coverage_ == pytest.approx(coverage, abs=0.06)
        and ((lower <= predicted) & (predicted <= upper)).all()
    )
    if shape in ("skewed", "counts"):
        assert lower.min() >= 0 and predicted.mean() == pytest.approx(y.mean(), rel=0.15)
        assert np.corrcoef(np.log1p(predicted), np.log1p(y))[0, 1] > 0.85


def test_only_skewed_targets_are_compressed_and_the_scale_inverts():
    z = np.random.default_rng(0).normal(size=1000)
    for y, skewed in ((z, False), (np.exp(2 * z), True), (-np.exp(2 * z), True), (z > 2, False)):
        scale = TargetScale.fit(y := y.astype(float))
        assert bool(scale.unit) == skewed and np.allclose(
            scale.restored(scale.standardized(y)), y, 1e-4, 1e-5
        )


def test_targets_by_name_equal_targets_in_row_order(ring):
    graph, z, _ = ring
    graph, values = graph.subgraph(np.arange(100)), dict(zip(range(40), z.tolist(), strict=False))
    forms = (np.r_[z[:40], np.full(60, np.nan)], values | {50: None}, pd.Series(values)[::-1])
    assert len({quick().fit_predict(graph, y).tobytes() for y in forms}) == 1


def test_a_regressor_survives_saving_and_cloning_and_explains_in_its_unit(ring, tmp_path):
    graph, z, known = ring
    head = quick().fit(graph, y := np.where(known, 100 * z, np.nan))
    head.save(tmp_path / "head.npz")
    for twin in (gz.load_head(tmp_path / "head.npz"), clone(head).fit(graph, y)):
        assert np.array_equal(twin.predict_interval(graph), head.predict_interval(graph))
    node = int(graph.features[:, 0].argmax())
    found = head.explain(graph, node)
    assert found.prediction == pytest.approx(head.predict(graph)[node], rel=1e-4)
    assert found.columns[0]["column"] == "feature 0"
    assert found.columns[0]["support"] == pytest.approx(100 * graph.features[node, 0], rel=0.3)
    assert is_regressor(head) and is_classifier(AutoClassifier())


@pytest.mark.parametrize("count", [2, 3, 7])
def test_very_few_targets_give_finite_predictions(barbell, count):
    y = np.r_[np.arange(count), np.full(12 - count, np.nan)]
    assert np.isfinite(AutoRegressor().fit(barbell, y).predict_interval(barbell)).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1.0] * 12, "numbers that differ"),
        ([np.nan] * 12, "no training node"),
        ([np.inf] + [1.0] * 11, "mark unknown"),
        (["a"] * 12, "must be numbers"),
        ([1.0, 2.0], "2 rows"),
        (np.ones((12, 2)), "one number per node"),
    ],
)
def test_unusable_targets_are_refused(barbell, y, message):
    with pytest.raises(gz.InputError, match=message):
        AutoRegressor().fit(barbell, y)


def test_a_column_that_repeats_the_targets_on_another_scale_is_left_out(ring):
    graph, z, known = ring
    table = pd.DataFrame({"copy": np.exp(z), "x": graph.features[:, 0]}).rename_axis("node")
    with pytest.warns(gz.GraphZoomWarning, match="left out as labels.*copy"):
        head = quick().fit(gz.as_graph(graph, table), np.where(known, z, np.nan))
    assert head.feature_encoding_.columns == ["x"]


def test_a_regressor_of_noise_is_called_no_better_than_the_mean(ring):
    graph, y = ring[0], np.random.default_rng(1).lognormal(0, 1.5, N)
    head = quick().fit(graph, y)
    assert "no better than always guessing the mean" in str(head.report(graph, y))
    assert head.predict(graph).mean() == pytest.approx(y.mean(), rel=0.1)


def test_amounts_given_to_a_classifier_are_pointed_to_the_regressor(ring):
    graph, z, _ = ring
    with pytest.raises(gz.InputError, match="graphzoom regress"):
        AutoClassifier().fit(graph, z)
    with pytest.warns(gz.GraphZoomWarning, match="such as ages.*graphzoom regress"):
        gz.data.as_targets(graph, 18 + np.arange(N) % 60)


def test_evaluate_scores_vectors_on_numbers(ring):
    graph, z, _ = ring
    report = gz.evaluate(
        graph.features, 3 * graph.features[:, 0] + 3 * graph.features[:, 2] + z * 0, scale=False
    )
    assert report["r2"] > 0.999 and report["mae"] < 0.01 * report.guess["mae"]
    assert gz.evaluate(graph.features[:, 1:], z)["r2"] < 0.01 and "ridge regression" in str(report)
