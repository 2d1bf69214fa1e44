import networkx as nx
import numpy as np
import pytest
from scipy.special import expit

import graphzoom as gz
from embedders import DeepWalk
from embedders.alias import alias_tables
from embedders.word2vec import _skipgram


def test_pairs_are_sorted_by_part_and_thin_out_with_distance():
    walks = np.tile(np.arange(12, dtype=np.int32), (4000, 1))
    pairs, offsets = np.empty((walks.size * 8, 2), np.int32), np.zeros(5, np.int64)
    part_of = (np.arange(12) % 2).astype(np.uint8)
    _skipgram.sort_pairs(walks, 4, np.ones(12, np.float32), walks[0], part_of, 2, 0, pairs, offsets)
    pairs = pairs[: offsets[-1]]
    assert np.array_equal(part_of[pairs] @ [2, 1], np.repeat(range(4), np.diff(offsets)))
    shares = np.bincount(pairs[pairs[:, 1] == 6, 0], minlength=12) / 4000
    assert np.allclose(shares, [0, 0, 0.25, 0.5, 0.75, 1, 0, 1, 0.75, 0.5, 0.25, 0], atol=0.03)


def test_descent_equals_plain_sgd():
    rng = np.random.default_rng(0)
    vectors, contexts = rng.normal(0, 0.2, (2, 6, 64)).astype(np.float32)
    pairs = rng.integers(6, size=(1, 40, 2)).astype(np.int32)
    z, c = vectors.astype(float), contexts.astype(float)
    for u, v in pairs[0].tolist():
        step = np.zeros(64)
        for x, label in [(v, 1)] + [(5, 0)] * (v != 5):
            gain = 0.1 * (label - expit(z[u] @ c[x]))
            step += gain * c[x]
            c[x] += gain * z[u]
        z[u] += step
    only_five = alias_tables(np.array([0, 1]), np.array([5], np.int32), np.ones(1, np.float32))
    _skipgram.descend(pairs, np.array([[0, 40]]), 0, only_five, 1, 0, 0.1, vectors, contexts)
    assert np.allclose(vectors, z, atol=1e-3) and np.allclose(contexts, c, atol=1e-3)


def test_our_trainer_learns_what_gensim_does():
    graph = gz.as_graph(nx.planted_partition_graph(8, 100, 0.07, 0.003, seed=0))
    trainers = [{}, {"trainer": "gensim"}, {"trainer": "gensim", "hierarchical_softmax": True}]
    ours, theirs, softmax, untrained = (
        gz.GraphZoom(20, embedder=DeepWalk(n_walks=5, **settings), levels=0, n_jobs=1).fit_transform(graph)
        for settings in [*trainers, {"learning_rate": 1e-9}]
    )
    scores = [
        gz.evaluate(each, np.arange(800) // 100)["accuracy"] for each in (ours, theirs, softmax, untrained)
    ]
    assert scores[0] == pytest.approx(scores[1], abs=0.03) and min(scores[:3]) > 0.8 and scores[3] < 0.2
    assert np.linalg.norm(ours) == pytest.approx(np.linalg.norm(theirs), rel=0.1)
    assert np.corrcoef((ours @ ours.T).ravel(), (theirs @ theirs.T).ravel())[0, 1] > 0.85
    assert not np.allclose(softmax, theirs, atol=0.1)


@pytest.mark.parametrize("trainer", ["numba", "gensim"])
def test_an_isolated_node_gets_a_zero_vector(build, trainer):
    vectors = DeepWalk(trainer=trainer).embed(build("a-b b-c", "p a b q c r"), 5, np.random.default_rng(0))
    assert vectors.any(axis=1).tolist() == [False, True, True, False, True, False]
