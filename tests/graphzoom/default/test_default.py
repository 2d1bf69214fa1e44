"""What docs/how-it-works.md claims of the default on awkward data."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import graphzoom as gz
from embedders.factorization import AutoEmbedder
from graphzoom.coarsening.auto import AutoCoarsener
from graphzoom.default import Settings, thinned
from graphzoom.hubs import hub_subspace
from graphzoom.linalg.reduction import reduce_features
from graphzoom.refinement.auto import AutoRefiner

LABELS = np.arange(3000) // 500


def _adjacency(ends, n=3000):
    matrix = sp.coo_array((np.ones(len(ends[0])), tuple(ends)), (n, n))
    return sp.csr_array(matrix + matrix.T > 0)


def _blocks(degree, share, shift=0):
    """A share of each node's edges goes to the class `shift` after its own, and the rest anywhere."""
    rng, count = np.random.default_rng(0), 1500 * degree
    first = rng.integers(3000, size=count)
    aimed = (LABELS[first] + shift) % 6 * 500 + rng.integers(500, size=count)
    return _adjacency([first, np.where(rng.random(count) < share, aimed, rng.integers(3000, size=count))])


def _rewired(adjacency):
    ends = np.random.default_rng(0).permutation(np.concatenate(sp.triu(adjacency).nonzero()))
    return _adjacency(ends.reshape(2, -1), adjacency.shape[0])


def _words(labels=LABELS):
    probabilities = np.where(np.arange(300) // 50 == labels[:, None], 0.09, 0.02)
    return sp.csr_array(np.random.default_rng(1).random(probabilities.shape) < probabilities)


def _columns():
    """Ten columns that tell of the class, on scales from a millionth to a million."""
    rng = np.random.default_rng(2)
    return (rng.normal(size=(6, 10))[LABELS] * 0.6 + rng.normal(size=(3000, 10))) * np.logspace(-6, 6, 10)


def _fit(adjacency, features=None, labels=LABELS):
    """The accuracy from 20 labels a class, and the source that was trusted."""
    model = gz.GraphZoom().fit(gz.Graph(adjacency, features))
    return gz.evaluate(model.embedding_.vectors, labels, per_class=20)["accuracy"], model.choices_.get(
        "trusted"
    )


NOISE = {
    "normal": lambda rng: rng.normal(size=(3000, 100)),
    "one column": lambda rng: rng.random(3000),
    "random words": lambda rng: sp.random_array((3000, 500), density=0.02, rng=rng) > 0,
}


@pytest.mark.parametrize("noise", NOISE)
def test_noise_for_features_costs_at_most_two_points(noise):
    adjacency = _blocks(8, 0.7)
    score, trusted = _fit(adjacency, NOISE[noise](np.random.default_rng(0)))
    assert trusted == "structure" and score > max(_fit(adjacency)[0] - 0.02, 0.8)


def test_noise_features_are_ignored_when_communities_are_weak():
    adjacency = _blocks(30, 0.33)
    score, trusted = _fit(adjacency, NOISE["normal"](np.random.default_rng(0)))
    assert trusted == "structure" and score > max(_fit(adjacency)[0] - 0.02, 0.4)


def test_shuffled_words_cost_clear_communities_at_most_two_points():
    graph, labels = gz.as_graph(nx.planted_partition_graph(20, 150, 0.04, 5e-4, 0)), np.arange(3000) // 150
    score, trusted = _fit(graph.adjacency, _words()[np.random.default_rng(0).permutation(3000)], labels)
    assert trusted == "undecided" and score > max(_fit(graph.adjacency, None, labels)[0] - 0.02, 0.8)


@pytest.mark.parametrize("adjacency", [_blocks(30, 0.33), _blocks(8, 0.7)], ids=["weak", "clear"])
def test_two_unrelated_patterns_each_lose_at_most_five_points(adjacency):
    others = np.random.default_rng(0).permutation(LABELS)
    words = gz.Graph(adjacency, _words(others)).features
    (first, trusted), (second, _) = _fit(adjacency, words), _fit(adjacency, words, others)
    alone = gz.evaluate(reduce_features(words, 128, np.random.default_rng(0))[0], others, per_class=20)
    assert trusted == "undecided" and first > _fit(adjacency)[0] - 0.05 and second > alone["accuracy"] - 0.05


@pytest.mark.parametrize("features", [_words, _columns])
@pytest.mark.parametrize("degree", [3, 30])
def test_random_edges_cost_at_most_two_points(features, degree):
    score, trusted = _fit(_rewired(_blocks(degree, 0.7)), features())
    alone = reduce_features(gz.Graph(_blocks(3, 0), features()).features, 128, np.random.default_rng(0))[0]
    assert trusted == "features" and score > gz.evaluate(alone, LABELS, per_class=20)["accuracy"] - 0.02


@pytest.mark.parametrize("features", [np.zeros((3000, 40)), np.ones((3000, 3)), sp.eye_array(3000)])
def test_uninformative_features_do_not_lower_the_score(features):
    adjacency = _blocks(8, 0.7)
    assert _fit(adjacency, features)[0] > _fit(adjacency)[0] - 0.02


@pytest.mark.parametrize("adjacency", [_blocks(30, 0.33), _blocks(4, 0)], ids=["undecided", "features"])
def test_the_weighting_of_features_and_edges_is_the_same_on_any_thread_count(adjacency):
    graph = gz.Graph(adjacency, _words(np.random.default_rng(0).permutation(LABELS)))
    assert np.array_equal(*(gz.GraphZoom(n_jobs=n_jobs).fit_transform(graph) for n_jobs in (1, 3)))


def test_a_given_feature_weight_keeps_both_features_and_edges():
    graph = gz.Graph(_rewired(_blocks(4, 0.7)), _words())
    choices = gz.GraphZoom(16, refiner=AutoRefiner(feature_weight=0.5)).fit(graph).choices_
    assert choices.items() >= {"trusted": "both", "hops": 10, "feature_weight": 0.5}.items()


def test_columns_on_mixed_scales_add_to_the_structure():
    adjacency = _blocks(6, 0.5)
    score, trusted = _fit(adjacency, _columns())
    assert trusted == "both" and score > max(_fit(adjacency)[0], _fit(adjacency * 0, _columns())[0]) + 0.05


def test_features_on_one_side_of_a_bipartite_graph_are_spread():
    first, second = _blocks(8, 0.7).nonzero()
    across = first % 2 != second % 2
    adjacency, features = (
        _adjacency([first[across], second[across]]),
        _words() * (np.arange(3000) % 2)[:, None],
    )
    score, trusted = _fit(adjacency, features)
    assert trusted == "both" and score > max(_fit(adjacency)[0], 0.7)


def test_classes_that_never_link_within_are_found_in_a_dense_graph():
    assert _fit(_blocks(60, 0.5, shift=3))[0] > 0.95


def test_a_thin_sample_of_the_coarse_edges_finds_the_same_classes():
    adjacency, settings = _blocks(40, 0.4), Settings(kept_edges=4, kept_per_level=0)
    parts = AutoEmbedder(settings=settings), AutoCoarsener(settings=settings), AutoRefiner(settings=settings)
    model = gz.GraphZoom(**dict(zip(("embedder", "coarsener", "refiner"), parts, strict=True))).fit(adjacency)
    coarsest = model.hierarchy_.coarsest
    assert thinned(coarsest, settings).weights.nnz < coarsest.weights.nnz / 4
    assert gz.evaluate(model.embedding_.vectors, LABELS, per_class=20)["accuracy"] > _fit(adjacency)[0] - 0.03


def test_weights_alone_can_carry_the_classes():
    rng, labels = np.random.default_rng(0), np.arange(600) // 100
    weights = np.triu(rng.lognormal(0.8 * np.equal.outer(labels, labels), 1), 1)
    assert _fit(weights + weights.T, labels=labels)[0] > 0.9


def test_a_grids_vectors_tell_near_from_far():
    vectors = gz.GraphZoom().fit_transform(nx.grid_2d_graph(50, 50))
    first, second = np.random.default_rng(0).integers(2500, size=(2, 50_000))
    distances = abs(first // 50 - second // 50) + abs(first % 50 - second % 50)
    assert roc_auc_score(distances <= 4, (vectors[first] * vectors[second]).sum(axis=1)) > 0.99


SMALL_TREES = nx.disjoint_union_all(nx.random_labeled_tree(3 + seed % 6, seed=seed) for seed in range(500))
SHAPES = {
    "star": nx.star_graph(3000),
    "stars": nx.disjoint_union_all([nx.star_graph(100)] * 30),
    "grid": nx.grid_2d_graph(50, 60),
    "complete bipartite": nx.complete_bipartite_graph(10, 3000),
    "small components": SMALL_TREES,
}


@pytest.mark.parametrize("name", SHAPES)
def test_coarsening_does_not_stall_and_gives_valid_vectors(name):
    model = gz.GraphZoom().fit(SHAPES[name])
    assert model.hierarchy_.coarsest.n_nodes < len(SHAPES[name]) / 4
    assert np.allclose(np.linalg.norm(model.embedding_.vectors, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("name", ["stars", "small components"])
def test_a_nodes_nearest_vector_is_in_its_component(name):
    graph = gz.as_graph(SHAPES[name])
    vectors, components = (
        gz.GraphZoom().fit_transform(graph),
        sp.csgraph.connected_components(graph.weights)[1],
    )
    nearest = (vectors @ vectors.T - 2 * np.eye(len(vectors), dtype="f")).argmax(axis=1)
    assert (components[nearest] == components).all()


@pytest.mark.parametrize(
    "network", [nx.disjoint_union(SMALL_TREES, nx.barabasi_albert_graph(1000, 2, 0)), SHAPES["grid"]], ids=str
)
def test_only_twins_share_a_vector(network):
    graph = gz.as_graph(network)
    rows = gz.GraphZoom().fit_transform(graph)
    _, firsts, groups = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    neighbors = graph.weights.tolil().rows
    assert all(set(neighbors[u]) - {v} == set(neighbors[v]) - {u} for u, v in enumerate(firsts[groups]))


@given(st.integers(2, 32), st.floats(0.1, 1))
def test_the_hub_subspace_of_a_small_graph_is_its_whole_matrix(random_graph, n, density):
    graph = random_graph(n, density, n)
    roots = graph.weights.toarray() ** 0.25
    scales = np.maximum(roots.sum(axis=1), 1e-9) ** -0.15
    result = hub_subspace(graph, 32, 2, 0.15, np.random.default_rng(0)).block[:]
    expected = roots * np.outer(scales, scales)
    assert (abs(result[:, :n] - expected) <= expected.max(axis=1, keepdims=True) / 250).all()  # 8 bits


@pytest.mark.parametrize("form", [lambda words: words, lambda words: words.toarray() + 1e-3])
def test_the_axes_of_a_mix_follow_the_part_with_more_weight(form):
    rng, others = np.random.default_rng(0), np.random.default_rng(0).permutation(LABELS)
    features = form(sp.hstack([_words(others)[:, :100]] * 2 + [_words()[:, :100]], "csr", np.float32))
    means = np.eye(6, dtype="f")[LABELS] / np.float32(500**0.5)

    def explained(*mix):
        block = reduce_features(features, 32, rng, *mix)[0]
        return np.linalg.norm(means.T @ block)

    assert explained(lambda block: means @ (means.T @ block) + block / 100) > 1.1 * explained()
