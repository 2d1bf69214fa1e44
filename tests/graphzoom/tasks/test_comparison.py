import networkx as nx
import numpy as np
import pytest

import graphzoom as gz
from embedders import AutoEmbedder, ProNE
from graphzoom.coarsening.lamg import LAMGCoarsener

LABELS = np.arange(400) // 100


@pytest.fixture(scope="module")
def graph():
    network = nx.planted_partition_graph(4, 100, 0.06, 0.01, seed=0)
    return gz.as_graph(network, np.random.default_rng(0).normal(LABELS[:, None], 2, (400, 4)))


def test_each_trial_equals_a_separate_fit_on_one_shared_hierarchy(graph):
    sizes = []

    def counting(level, rng):
        sizes.append(level.n_nodes)
        return LAMGCoarsener().assign(level, rng)

    model = gz.GraphZoom(16, coarsener=counting, refiner="lowpass")
    result = gz.compare(graph, LABELS, ["prone", "netmf"], [2, 0, 1], model, seeds=1, per_class=5)
    assert sizes.count(400) == 1
    assert [(trial.embedder, trial.levels) for trial in result.trials] == [
        (name, levels) for name in ("prone", "netmf", "random") for levels in range(3)
    ]
    for trial in result.trials[:6]:
        model.set_params(embedder=trial.embedder, levels=trial.levels, fusion=trial.levels > 0).fit(graph)
        assert trial.score == gz.evaluate(model.embedding_, LABELS, per_class=5)["accuracy"]
        assert trial.nodes == model.hierarchy_.coarsest.n_nodes
        assert f"{trial.score:.1%}" in str(result)
    assert result.trials[2].speedup == result.trials[0].seconds / result.trials[2].seconds


def test_a_failure_stays_in_its_row(graph):
    result = gz.compare(graph, LABELS, {"bad": lambda graph, width, rng: 1 / 0, "good": "auto"}, [1])
    assert "ZeroDivisionError" in str(result) and result.trials[1].score > 0.5


def test_wrong_labels_are_refused_before_any_training(graph):
    with pytest.raises(gz.InputError, match="no labelled node"):
        gz.compare(graph, {"stranger": 1, "other": 0}, [lambda *arguments: pytest.fail("it trained")])


def test_the_embedders_own_score_sets_it_apart_from_random_vectors_although_the_pipeline_hides_that(graph):
    result = gz.compare(graph, LABELS, ProNE(), 1, gz.GraphZoom(32))
    real, control = result.trials
    assert (real.embedder, control.embedder, control.control) == ("ProNE", "random", True)
    assert real.gain == real.score - control.score > 0.02
    assert abs(real.pipeline_score - control.pipeline_score) < 0.04
    smoothed = gz.GraphZoom(32, embedder="prone", refiner="lowpass", levels=1, fusion=False)
    assert real.score == gz.compare(graph, LABELS, "prone", 1, smoothed).trials[0].pipeline_score
    assert result.ranking == ["ProNE", "random"] and "in pipeline" in str(result)


def test_score_and_spread_are_those_of_fits_with_successive_seeds(graph):
    model = gz.GraphZoom(8, embedder="prone", levels=0, fusion=False)
    trial = gz.compare(graph, LABELS, "prone", 0, model.set_params(random_state=5)).trials[0]
    fits = (model.set_params(random_state=seed).fit(graph).embedding_ for seed in (5, 6, 7))
    scores = [gz.evaluate(fit, LABELS, clustering=False)["accuracy"] for fit in fits]
    assert np.std(scores) > 0 and np.allclose([trial.score, trial.spread], [np.mean(scores), np.std(scores)])


def test_two_settings_of_one_class_get_distinct_names(graph):
    def random(graph, width, rng):
        return rng.random((graph.n_nodes, width))

    embedders = [AutoEmbedder(rounds=1), AutoEmbedder(), random, random]
    titles = [trial.embedder for trial in gz.compare(graph, LABELS, embedders, 0, seeds=1).trials]
    assert titles == ["AutoEmbedder(rounds=1)", "AutoEmbedder()", "random", "random #2", "random #3"]
