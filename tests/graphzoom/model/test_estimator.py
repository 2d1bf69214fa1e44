import pickle
import random
import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

import graphzoom as gz
from embedders import DeepWalk, NetMF, Node2Vec
from graphzoom.refinement.mile import MILERefiner

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")

PAPER = {"embedder": DeepWalk(n_walks=2), "coarsener": "lamg", "refiner": "lowpass", "fusion": True}
SETTINGS = {
    "default": {},
    "paper": PAPER,
    "node2vec": {"embedder": Node2Vec(0.5, 2, n_walks=2)},
    "harp": {"embedder": DeepWalk(n_walks=2), "coarsener": "harp", "refiner": "harp"},
    "mile": {"embedder": "prone", "coarsener": "mile", "refiner": MILERefiner(epochs=3)},
    "netmf": {"embedder": "netmf"},
    "large netmf": {"embedder": NetMF(exact_limit=0, rank=32)},
}
each_setting = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)

CLIQUES = [f"{side}{u}-{side}{v}" for side in "ab" for u, v in combinations(range(5), 2)]
AWKWARD = {
    "zero weight": ("a-b:1 b-c:0", None),
    "loops": ("a-a:4 a-b b-c z-z", None),
    "isolated": ("a-b b-c", "p a b q c r"),
    "components": (" ".join([*CLIQUES, "u-v"]), None),
    "one edge": ("a-b", None),
    "one node": ("a-a", None),
    "no edges": ("", "a b c"),
    "extreme weights": ("a-b:1e-200 b-c:1 c-d:1e200 d-e:1e-200", None),
}


@each_setting
@pytest.mark.parametrize("levels", ["auto", 0, 9])
@pytest.mark.parametrize("features", [None, np.zeros, np.ones, lambda shape: sp.eye_array(*shape)])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_graphs_give_valid_vectors(build, name, features, levels, settings):
    graph = build(*AWKWARD[name])
    graph = graph.with_features(features and features((graph.n_nodes, 40)))
    vectors = gz.GraphZoom(levels=levels, **settings).fit_transform(graph)
    assert vectors.shape == (graph.n_nodes, 128) and vectors.dtype == np.float32
    assert np.isfinite(vectors).all()


@given(st.integers(1, 60), st.floats(0, 0.3), st.integers(1, 40), st.integers(0, 3))
def test_rows_have_unit_length_and_isolated_ones_are_zero(random_graph, n, density, width, levels):
    graph = random_graph(n, density, n)
    lengths = np.linalg.norm(gz.GraphZoom(width, levels=levels).fit_transform(graph), axis=1)
    assert np.allclose(lengths, graph.neighbor_counts > 0, atol=1e-5)


def test_components_stay_apart_when_no_edge_is_left(build):
    with pytest.warns(gz.GraphZoomWarning, match="3 nodes.*no edge is left"):
        model = gz.GraphZoom(levels=9).fit(build(*AWKWARD["components"]))
    vectors = model.embedding_
    assert vectors["a0"] @ vectors["a4"] > 0.8 and vectors["u"] @ vectors["v"] > 0.8
    assert max(vectors["a0"] @ vectors["b0"], vectors["a0"] @ vectors["u"]) < 0.5


@pytest.fixture(scope="module")
def communities():
    """3,000 nodes in 6 classes, which both the edges and the features hint at."""
    rng, labels = np.random.default_rng(0), np.arange(3000) // 500
    network = nx.planted_partition_graph(6, 500, 0.008, 0.0006, seed=0)
    features = rng.random((3000, 300)) < np.where(np.arange(300) // 50 == labels[:, None], 0.07, 0.02)
    return gz.as_graph(network, sp.csr_array(features)), labels


@each_setting
def test_the_thread_count_changes_no_bit_and_the_seed_does(communities, settings):
    states = random.getstate(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    models = [
        gz.GraphZoom(random_state=seed, n_jobs=n_jobs, levels=1, **settings).fit(communities[0])
        for seed, n_jobs in [(5, 1), (5, 2), (5, 5), (6, 2)]
    ]
    vectors, clusters = zip(*((m.embedding_.vectors, m.hierarchy_.clusters()) for m in models), strict=True)
    assert [np.array_equal(vectors[0], other) for other in vectors[1:]] == [True, True, False]
    assert [np.array_equal(clusters[0], other) for other in clusters[1:]] == [True, True, False]
    assert states == (random.getstate(), pickle.dumps(np.random.get_state()))  # noqa: NPY002


@pytest.mark.parametrize("unit", [1e-12, 7, 1e40])
def test_the_unit_of_the_weights_changes_nothing(communities, unit):
    graph, model = communities[0], gz.GraphZoom(16, fusion=True)
    scaled = gz.Graph(graph.adjacency.astype(float) * unit, graph.features)
    assert np.array_equal(model.fit_transform(scaled), model.fit_transform(graph))


def test_features_and_structure_together_beat_either(communities):
    graph, labels = communities
    edgeless = gz.Graph(sp.csr_array((3000, 3000)), graph.features)
    both, *alone = (
        gz.evaluate(gz.GraphZoom().fit_transform(data), labels)["accuracy"]
        for data in (graph, graph.adjacency, edgeless)
    )
    assert min(alone) > 0.4 and both > max(alone) + 0.05


@pytest.mark.parametrize("columns", [1, 3, 20, 200])
def test_features_that_are_noise_cost_little_and_a_few_good_columns_help(columns):
    rng, labels = np.random.default_rng(0), np.arange(2000) // 250
    graph = gz.as_graph(nx.planted_partition_graph(8, 250, 0.012, 0.0004, seed=0))
    noise = rng.normal(size=(2000, columns))
    plain, noisy, helped = (
        gz.evaluate(gz.GraphZoom().fit_transform(graph.with_features(features)), labels, per_class=20)[
            "accuracy"
        ]
        for features in (None, noise, noise + rng.normal(size=(8, columns))[labels])
    )
    assert noisy > plain - 0.03 and helped > plain + 0.03 * (columns > 1) - 0.01


def test_a_given_hierarchy_is_cut_as_asked(communities):
    hierarchy = gz.coarsen(communities[0], levels=3)
    assert gz.GraphZoom(8, ratio=4).fit(hierarchy).hierarchy_.n_levels == 2
    with pytest.warns(gz.GraphZoomWarning, match="short of levels=4 at level 3"):
        gz.GraphZoom(8, levels=4).fit(hierarchy)


def test_the_default_reaches_its_accuracy_floors_on_cora(public):
    graph, labels = gz.read_graph(public / "data/cora.npz"), gz.read_labels(public / "data/cora.npz")
    assert gz.evaluate(gz.GraphZoom().fit(graph).embedding_, labels)["accuracy"] > 0.81
    assert gz.evaluate(gz.GraphZoom().fit(graph.adjacency).embedding_, labels)["accuracy"] > 0.68


@each_setting
def test_a_run_depends_only_on_its_own_input(barbell, settings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    used = gz.GraphZoom(8, levels=2, **settings).fit(barbell)
    fresh = clone(used).fit(nx.cycle_graph(9))
    assert np.array_equal(used.fit_transform(nx.cycle_graph(9)), fresh.embedding_.vectors)
    for level, graph in enumerate(used.hierarchy_.levels):
        assert np.array_equal(np.unique(used.hierarchy_.clusters(level)), np.arange(graph.n_nodes))
    assert not list(tmp_path.iterdir())


def test_the_stages_alone_give_the_pipelines_result(communities):
    graph, model = communities[0], gz.GraphZoom(16, levels=2, **PAPER)
    whole = model.fit_transform(graph)
    hierarchy = gz.coarsen(gz.fuse(graph), "lamg", levels=3)
    assert np.array_equal(model.fit_transform(hierarchy), whole)
    assert model.hierarchy_.n_levels == 2 and model.hierarchy_.levels[2] is hierarchy.levels[2]


def test_with_zero_levels_a_named_embedder_runs_on_the_whole_graph(barbell):
    class Degrees:
        def embed(self, graph, n_components, rng):
            return np.outer(graph.degrees, np.ones(n_components))

    model = gz.GraphZoom(2, embedder=Degrees, levels=0, fusion=False)
    assert model.fit_transform(barbell.with_features(np.eye(12)))[:, 0].tolist() == [6, 5, 5, 5, 5, 5] * 2


def test_the_fitted_model_reports_times_and_choices(communities):
    model = gz.GraphZoom().fit(communities[0])
    assert list(model.timings_) == ["fusion", "coarsening", "embedding", "refinement"]
    assert model.choices_.items() >= {"levels": 2, "fusion": False, "features": "tf-idf"}.items()
    # Without a refiner that uses them, fusion is how the features get in.
    assert model.set_params(refiner="lowpass").fit(communities[0]).choices_["fusion"] is True
    assert model.hierarchy_.finest.n_edges > communities[0].n_edges


def test_the_model_can_be_cloned_pickled_and_given_nested_parameters(barbell):
    model = gz.GraphZoom(8, embedder="node2vec", levels=1).set_params(embedder__q=2, fusion__beta=0.5)
    assert clone(model).get_params().items() >= {"embedder__q": 2, "fusion__beta": 0.5}.items()
    restored = pickle.loads(pickle.dumps(model.fit(barbell)))
    assert np.array_equal(restored.embedding_["l3"], model.embedding_["l3"])
    assert str(restored.hierarchy_) == str(model.hierarchy_)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 0}, "n_components"),
        ({"n_components": 10**9}, "4,096"),
        ({"embedder": "word2vec"}, "deepwalk"),
        ({"embedder": Node2Vec(p=0)}, "p must"),
        ({"embedder": DeepWalk(hierarchical_softmax=True)}, "gensim"),
        ({"refiner": 3}, "refine"),
        ({"fusion": "yes"}, "fusion"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": -1}, "random_state"),
    ],
)
def test_a_bad_model_setting_is_refused_by_name(barbell, settings, message):
    with pytest.raises(gz.InputError, match=message):
        gz.GraphZoom(**settings).fit(barbell)


HUB = """
import resource, sys
import numpy as np, scipy.sparse as sp
import graphzoom as gz
from embedders import Node2Vec

resource.setrlimit(resource.RLIMIT_CPU, (240, 240))
for leaves in (100, 50_000):
    ends = np.zeros(leaves, int), np.arange(leaves) + 1
    spokes = sp.coo_array((np.ones(leaves), ends), (leaves + 1,) * 2)
    star = gz.Graph(spokes + spokes.T, np.random.default_rng(0).random((leaves + 1, 8)))
    gz.GraphZoom(embedder=Node2Vec(0.5, 2, n_walks=1, walk_length=10), levels=0, fusion=True).fit(star)
    gz.GraphZoom().fit(star)
    print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak in Linux's unit")
def test_a_hub_does_not_cost_its_degree_squared():
    # Through a shell, since a child starts with its parent's peak.
    command = ["sh", "-c", '"$0" -c "$1"; exit $?', sys.executable, HUB]
    small, large = map(int, subprocess.run(command, capture_output=True, check=True).stdout.split())
    assert 0 < large - small < 500_000
