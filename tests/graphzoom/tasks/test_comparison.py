import networkx as nx
import numpy as np
import pytest

import graphzoom as gz
from embedders import ProNE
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
    result = gz.compare(graph, LABELS, ["prone", "netmf"], [2, 0, 1], model, per_class=5)
    assert sizes.count(400) == 1
    assert [(trial.embedder, trial.levels) for trial in result.trials] == [
        (name, levels) for name in ("prone", "netmf") for levels in range(3)
    ]
    for trial in result.trials:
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


def test_a_comparison_takes_one_embedder_and_depth_and_notes_the_use_of_features(graph):
    result = gz.compare(graph, LABELS, ProNE(), 1)
    assert [(trial.embedder, trial.levels) for trial in result.trials] == [("ProNE", 1)]
    assert "--refiner lowpass" in str(result)
