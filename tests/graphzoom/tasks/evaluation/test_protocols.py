from itertools import islice

import numpy as np
import pytest
import scipy.sparse as sp

import graphzoom as gz
from graphzoom.tasks.evaluation.protocols import bootstrap_interval, ppnp_splits, pprgo_splits

Y = np.where(np.arange(3000) % 10, np.arange(3000) % 3, -1)


@pytest.mark.parametrize("redraw", [False, True])
def test_ppnp_splits_are_disjoint_and_have_the_papers_sizes(redraw):
    one, other = islice(ppnp_splits(Y, 1500, redraw, np.random.default_rng(0)), 2)
    assert np.bincount(Y[one.train]).tolist() == [20] * 3 and list(map(len, one)) == [60, 500, 1200]
    assert len(set(np.concatenate(one))) == 1760 and Y[np.concatenate(one)].min() == 0
    assert (set(one.test) == set(other.test)) != redraw and set(one.train) != set(other.train)


def test_pprgo_splits_cover_the_labelled_nodes_with_the_papers_sizes():
    split = next(pprgo_splits(Y, np.random.default_rng(0)))
    assert list(map(len, split)) == [60, 600, 2040]
    assert sorted(np.concatenate(split)) == np.flatnonzero(Y >= 0).tolist()


def test_the_interval_is_two_standard_errors_and_zero_for_equal_scores():
    scores = np.random.default_rng(0).normal(0.8, 0.02, 100)
    assert bootstrap_interval(list(scores)) == pytest.approx(1.96 * scores.std() / 10, rel=0.15)
    assert bootstrap_interval([0.1] * 7) == 0


class Spy:
    """Right on exactly the nodes whose labels it was handed."""

    def fit(self, graph, y, validation):
        self.known, self.classes_ = y | validation, [0, 1, 2, 9]

    def predict_proba(self, graph):
        return np.eye(4)[[self.known.get(name, 3) for name in graph.nodes.tolist()]]


@pytest.mark.parametrize("protocol", ["ppnp", "pprgo"])
def test_a_head_is_tested_only_on_nodes_that_it_never_saw(protocol):
    chain = sp.eye_array(3000, k=1) + sp.eye_array(3000, k=-1)
    graph = gz.Graph(chain, np.eye(3)[Y])
    assert gz.evaluate_head(Spy, graph, Y, protocol, splits=2, repeats=2).scores == [0] * 4
    assert str(gz.evaluate_head("logistic", graph, Y, protocol, splits=2, repeats=1)).startswith(
        "accuracy 100.00 ± 0.00"
    )
    with pytest.raises(gz.InputError, match="none is left to test"):
        gz.evaluate_head("logistic", graph, np.where(np.arange(3000) < 500, Y, -1), protocol)
