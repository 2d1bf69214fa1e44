import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ortho_group
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import graphzoom as gz
from embedders import DGI
from graphzoom.cli import main
from graphzoom.model.updating.changes import find_changes
from graphzoom.plugins.registry import registered

N, CLASSES = 1200, np.arange(1200) % 4
quiet = pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")


def planted_edges(count, seed, nodes=N):
    """Pairs of which nine in ten stay within a class."""
    rng = np.random.default_rng(seed)
    first, second = rng.integers(nodes, size=(2, count))
    return np.c_[first, np.where(rng.random(count) < 0.9, second - second % 4 + first % 4, second)]


def from_pairs(pairs, features=None, n=N, directed=False):
    matrix = sp.csr_array((np.ones(len(pairs)), tuple(pairs.T)), (n, n))
    return gz.Graph((matrix if directed else matrix + matrix.T).sign(), features)


EDGES = planted_edges(6000, 0)
FEATURES = np.eye(4, 12)[CLASSES] + np.random.default_rng(0).normal(0, 0.4, (N, 12))


def probe_of(model):
    return LogisticRegression(C=10).fit(
        normalize(model.embedding_.vectors), CLASSES[model.embedding_.nodes.astype(int)]
    )


def predicted(probe, model):
    return probe.predict(normalize(model.embedding_.vectors))


@pytest.fixture(scope="module")
def plain():
    return gz.GraphZoom(32).fit(from_pairs(EDGES))


@pytest.fixture(scope="module")
def featured():
    return gz.GraphZoom(32).fit(from_pairs(EDGES, FEATURES))


@pytest.mark.parametrize("features", [None, FEATURES], ids=["edges", "features"])
def test_an_update_without_a_change_changes_no_bit_in_any_order_or_unit(features):
    graph = from_pairs(EDGES, features)
    model, order = gz.GraphZoom(16).fit(graph), np.random.default_rng(0).permutation(N)
    shuffled = graph.subgraph(order)
    today = model.update(gz.Graph(shuffled.adjacency * 0.37, shuffled.features, shuffled.nodes), refresh=True)
    assert today.embedding_.nodes.tolist() == order.tolist()
    assert today.embedding_.vectors.tobytes() == model.embedding_.vectors[order].tobytes()
    assert np.array_equal(today.hierarchy_.clusters(), model.hierarchy_.clusters()[order])
    assert (today.drift_.changed, today.drift_.mean_distance, today.drift_.refit_due) == (0, 0, False)


@pytest.mark.parametrize(
    "title", ["fusion", *(f"{kind} {name}" for kind in ("embedder", "refiner") for name in registered(kind))]
)
def test_every_stage_keeps_its_space_and_follows_a_rewired_node(stages, title):
    stage = stages[title]
    n, edges = 400, planted_edges(3000, 0, 400)
    model = stage.model().fit(from_pairs(edges, FEATURES[:n] if stage.kind == "fusion" else None, n))
    rewired = np.r_[
        edges[30:][(edges[30:] != 0).all(axis=1)], np.c_[np.zeros(10, int), np.arange(10) * 4 + 1]
    ]
    probe, today = probe_of(model), model.update(from_pairs(rewired, None, n))
    before, after = predicted(probe, model), predicted(probe, today)
    assert np.mean(before != after) <= 0.04
    assert after[0] == 1


def test_the_old_model_is_untouched_and_shares_no_setting():
    model = gz.GraphZoom(8).set_params(refiner__steps=2).fit(from_pairs(EDGES))
    vectors, graph = model.embedding_.vectors.copy(), model.graph_
    today = model.update(from_pairs(EDGES[100:])).set_params(refiner__steps=1)
    today.embedding_.vectors[:] = 0
    assert np.array_equal(model.embedding_.vectors, vectors) and model.graph_ is graph
    assert model.drift_ is None and model.refiner.steps == 2


def test_only_nodes_near_a_change_move(plain):
    today = plain.update(from_pairs(np.r_[EDGES, [[0, 1]]]))
    moved = np.flatnonzero((today.embedding_.vectors != plain.embedding_.vectors).any(axis=1))
    assert moved.tolist() == np.flatnonzero(today.drift_.distances).tolist() == [0, 1]
    cosines = np.einsum("ij,ij->i", today.embedding_.vectors, plain.embedding_.vectors)
    assert np.allclose(today.drift_.distances, 1 - cosines, atol=1e-5)
    assert today.embedding_[0] @ today.embedding_[1] > plain.embedding_[0] @ plain.embedding_[1]


def test_added_nodes_join_their_class_and_removed_ones_are_gone():
    whole = from_pairs(EDGES)
    model = gz.GraphZoom(32).fit(whole.subgraph(np.arange(1100)))
    today = model.update(whole.subgraph(np.arange(20, N)))
    assert today.drift_.added.tolist() == list(range(1100, N)) and today.drift_.removed.tolist() == list(
        range(20)
    )
    assert 0 not in today.embedding_ and np.isnan(today.drift_.distances[-100:]).all()
    assert np.mean(predicted(probe_of(model), today)[-100:] == CLASSES[1100:]) > 0.95
    assert "100 nodes were added and 20 removed" in str(today.drift_)
    clusters, edges = today.hierarchy_.clusters(1), today.graph_.adjacency
    assert all(clusters[u] in clusters[edges[[u]].indices] for u in range(1080, 1180))


def test_a_heavier_edge_pulls_its_node(plain):
    adjacency = plain.graph_.adjacency.tolil()
    adjacency[0, 1] = adjacency[1, 0] = 1
    light = plain.update(adjacency)
    adjacency[0, 1] = adjacency[1, 0] = 50
    heavy = light.update(adjacency)
    assert heavy.embedding_[0] @ plain.embedding_[1] > light.embedding_[0] @ plain.embedding_[1] + 0.3


def test_changed_features_move_a_node_towards_their_class_and_missing_ones_stay(featured):
    features, probe = FEATURES.copy(), probe_of(featured)
    features[:40:4] = np.eye(12)[1]
    today = featured.update(from_pairs(EDGES), sp.csr_array(features))
    before, after = (probe.decision_function(each.embedding_.vectors[:40:4]) for each in (featured, today))
    assert ((after - before).argmax(axis=1) == 1).all()
    later = today.update(from_pairs(EDGES))
    assert later.drift_.changed == 0 and (later.graph_.features != today.graph_.features).nnz == 0


def test_a_node_without_edges_gets_what_a_fit_would_give(plain, featured):
    graph = from_pairs(EDGES[(EDGES != 5).all(axis=1)])
    assert not plain.update(graph).embedding_[5].any()
    features = np.where(np.arange(N)[:, None] == 5, np.eye(12)[1], FEATURES)
    assert predicted(probe_of(featured), featured.update(graph, features))[5] == CLASSES[5]


def test_reversed_arcs_give_a_node_its_new_role():
    """Even nodes mostly send, and odd ones mostly receive. The edges alone do not tell them apart."""
    pairs = np.random.default_rng(0).integers(N, size=(8000, 2))
    pairs = np.where((pairs[:, :1] % 2 > pairs[:, 1:] % 2), pairs[:, ::-1], pairs)
    model = gz.GraphZoom(32).fit(from_pairs(pairs, directed=True))
    probe, turned = (
        LogisticRegression(C=10).fit(model.embedding_.vectors, np.arange(N) % 2),
        np.arange(0, 40, 2),
    )
    pairs = np.where(np.isin(pairs, turned).any(axis=1)[:, None], pairs[:, ::-1], pairs)
    today = model.update(from_pairs(pairs, directed=True))
    assert probe.predict(model.embedding_.vectors[turned]).mean() < 0.2
    assert probe.predict(today.embedding_.vectors[turned]).mean() > 0.7


def test_long_chains_and_strangers_get_vectors(plain):
    chain = np.c_[np.r_[0, N : N + 99], N : N + 100]
    strangers = N + 100 + np.array([[0, 1], [1, 2], [3, 4]])
    with pytest.warns(gz.GraphZoomWarning, match="belong together: '1300', '1301', '1302', '1303', '1304'$"):
        vectors = plain.update(from_pairs(np.r_[EDGES, chain, strangers], n=N + 105)).embedding_.vectors
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert vectors[-1] @ vectors[-2] > 0.7 > vectors[-1] @ vectors[-3]


@quiet
def test_a_chain_of_updates_learns_classes_that_the_fit_never_saw():
    """At first there are two classes. The other two grow later."""
    order = np.argsort(CLASSES >= 2, kind="stable")
    whole, classes, likeness = from_pairs(EDGES), CLASSES[order], {}
    first = gz.GraphZoom(32).fit(whole.subgraph(order[:600]))
    fresh = gz.GraphZoom(32).fit_transform(whole)[CLASSES == 3]
    for refresh in ("auto", False):
        model = first
        for size in range(630, N + 1, 30):
            model = model.update(whole.subgraph(order[:size]), refresh=refresh)
        assert np.mean(predicted(probe_of(model), model) == classes) > 0.97
        assert np.mean(predicted(probe_of(first), model)[:600] == classes[:600]) > 0.95
        newcomers = model.embedding_.vectors[classes == 3]
        likeness[refresh] = np.corrcoef((newcomers @ newcomers.T).ravel(), (fresh @ fresh.T).ravel())[0, 1]
    assert likeness["auto"] > likeness[False] + 0.1, (
        "within a new class, a refresh must find what a fit finds"
    )


def test_changes_add_up_across_saved_models_until_a_fit_is_due(plain, tmp_path):
    plain.update(from_pairs(EDGES[1000:])).save(tmp_path / "model.npz")
    loaded = gz.GraphZoom.load(tmp_path / "model.npz")
    assert loaded.drift_.changed == pytest.approx(1 / 6, abs=0.02) and not loaded.drift_.refreshed
    with pytest.warns(gz.GraphZoomWarning, match="a fresh fit is due"):
        later = loaded.update(from_pairs(EDGES[2400:]))
    assert later.drift_.changed_since_fit == pytest.approx(0.4, abs=0.03)
    assert later.drift_.refit_due and later.drift_.refreshed
    assert later.fit(later.graph_).drift_ is None


@quiet
@given(
    n=st.integers(2, 20),
    seed=st.integers(0, 999),
    columns=st.sampled_from([0, 1, 3, 40]),
    fusion=st.booleans(),
)
def test_any_update_gives_a_whole_model(tmp_path_factory, random_graph, n, seed, columns, fusion):
    rng = np.random.default_rng(seed)

    def graph(size, seed):
        features = rng.integers(0, 9, (size, columns)) * (rng.random((size, columns)) < 0.3)
        return random_graph(size, 0.2, seed).with_features(features if columns else None)

    model = gz.GraphZoom(4, levels=2, fusion=fusion).fit(graph(n, seed))
    new = graph(n + 6, seed + 1).subgraph(np.r_[1 + rng.permutation(n + 5)[:n], 0])
    today = model.update(new, refresh=seed % 2 == 0)
    today.save(path := tmp_path_factory.mktemp("update") / "model.npz")
    loaded = gz.GraphZoom.load(path)
    assert np.isfinite(today.embedding_.vectors).all()
    assert today.embedding_.vectors[new.neighbor_counts > 0].any(axis=1).all()
    assert np.array_equal(loaded.transform(new), today.embedding_.vectors)
    assert str(loaded.drift_) == str(today.drift_) and str(loaded.hierarchy_) == str(today.hierarchy_)
    assert loaded.update(model.graph_).embedding_.vectors.shape == (n, 4)


@given(seed=st.integers(0, 999), directed=st.booleans())
def test_the_kept_share_equals_its_dense_twin(seed, directed):
    rng = np.random.default_rng(seed)
    matrices = rng.integers(1, 3, (2, 12, 12)) * (rng.random((2, 12, 12)) < 0.4) * (1 - np.eye(12))
    matrices = matrices if directed else np.maximum(matrices, matrices.swapaxes(1, 2))
    subsets = rng.permutation(12)[:10], rng.permutation(12)[:10]
    graphs, shares = [], []
    for matrix, rows in zip(matrices, subsets, strict=True):
        graphs.append(gz.Graph(matrix).subgraph(rows).with_direction(directed))
        inside = np.isin(np.arange(12), rows)
        matrix = matrix * inside * inside[:, None]
        shares.append(normalize(np.c_[matrix, matrix.T], "l1"))
    expected = np.minimum(*shares).sum(axis=1) + (
        ~np.c_[*shares].any(axis=1) & np.isin(np.arange(12), subsets[0])
    )
    assert np.allclose(find_changes(*graphs).kept, expected[subsets[1]], atol=1e-5)


def test_neither_threads_nor_the_order_of_the_input_matter(communities):
    graph = communities(features=True)[0]
    model, order = (
        gz.GraphZoom(16).fit(graph.subgraph(np.arange(5500))),
        np.random.default_rng(0).permutation(6000),
    )
    one, three = (
        pickle.loads(pickle.dumps(model)).set_params(n_jobs=count).update(graph).embedding_.vectors
        for count in (1, 3)
    )
    assert np.array_equal(one, three)
    assert np.allclose(model.update(graph.subgraph(order)).embedding_.vectors, one[order], atol=1e-4)


def test_mismatched_input_is_refused_or_warned_of(plain, featured):
    with pytest.raises(gz.InputError, match=r"no node is known.*like 'a'"):
        plain.update([("a", "b")])
    with pytest.raises(gz.InputError, match="fitted on 12 features, but the new graph has 2"):
        featured.update(featured.graph_, FEATURES[:, :2])
    with pytest.raises(gz.InputError, match="refresh must be"):
        plain.update(plain.graph_, refresh="yes")
    with pytest.warns(gz.GraphZoomWarning, match="fitted without features"):
        assert plain.update(featured.graph_).graph_.features is None
    with pytest.warns(gz.GraphZoomWarning) as caught:
        plain.update([(0, 1), (1, 2)])
    assert "update takes the whole graph" in str(caught[0].message)
    with pytest.warns(gz.GraphZoomWarning, match="by their edges alone: '1200'$"):
        featured.update(from_pairs(np.r_[EDGES, [[0, N]]], n=N + 1))


@quiet
def test_users_and_items_keep_their_names_when_ids_begin_to_clash():
    model = gz.GraphZoom(4).fit(gz.as_graph({"user_id": [1, 1, 2], "item_id": [7, 8, 8]}, bipartite=True))
    today = model.update({"user_id": [1, 1, 2, 7], "item_id": [7, 8, 8, 7]})
    assert today.drift_.added.tolist() == ["user_id:7"] and not len(today.drift_.removed)
    assert today.update({"user_id": [1, 1, 2, 7], "item_id": [7, 8, 8, 7]}).drift_.changed == 0


@pytest.mark.parametrize("name", ["auto-1", "dgi-1"])
def test_a_model_of_release_0_3_can_be_updated(name, tmp_path):
    model = gz.GraphZoom.load(Path(__file__).with_name("samples") / f"{name}.npz")
    edges = model.graph_.nodes[np.transpose(sp.triu(model.graph_.adjacency).nonzero())].tolist()
    table = {"age": [*range(12), 8], "town": ["Bern"] * 6 + ["Oslo"] * 7}
    network = nx.Graph([*edges, ("new", "r1"), ("new", "r2")])
    model.update(network, pd.DataFrame(table, [*model.graph_.nodes, "new"])).save(tmp_path / "next.npz")
    today = gz.GraphZoom.load(tmp_path / "next.npz").embedding_
    assert today.most_similar("new", 1)[0][0].startswith("r")
    assert np.array_equal(today["l3"], model.embedding_["l3"])


def test_aligning_undoes_a_rotation_and_a_scale():
    model = gz.GraphZoom(8).fit(from_pairs(EDGES))
    turned = 3 * model.embedding_.vectors @ ortho_group.rvs(8, random_state=0)
    model.align(gz.Embedding(range(N - 1, 99, -1), turned[:99:-1]))
    assert np.allclose(model.embedding_.vectors, turned, atol=1e-4)
    assert len(model.drift_.added) == 100 and model.drift_.mean_distance < 1e-5


def test_an_aligned_fit_serves_the_old_classifier_also_on_unseen_graphs(plain, tmp_path):
    model = gz.GraphZoom(32, embedder=DGI(epochs=5), refiner="lowpass", levels=1, fusion=False)
    model.fit(from_pairs(EDGES, FEATURES))
    probe, unseen = probe_of(plain), from_pairs(planted_edges(6000, 1), FEATURES)
    assert np.mean(predicted(probe, model) == CLASSES) < 0.8
    model.align(plain).save(tmp_path / "model.npz")
    assert np.mean(predicted(probe, model) == CLASSES) > 0.95
    assert probe.score(gz.GraphZoom.load(tmp_path / "model.npz").transform(unseen), CLASSES) > 0.95
    with pytest.raises(gz.InputError, match="the width 2, not 32"):
        model.align(np.ones((N, 2)))


def run(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert not result.exit_code, result.output
    return result.stderr


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Three days of an edge table with an unusual weight column, and of a node table."""
    monkeypatch.chdir(tmp_path)
    for day, n in enumerate((1100, 1150, N)):
        pairs = EDGES[(n > EDGES).all(axis=1)]
        table = {"source": pairs[:, 0], "target": pairs[:, 1], "spent": 1 + pairs[:, 0] % 3, "fee": 1.5}
        pd.DataFrame(table).to_csv(f"edges{day}.csv", index=False)
        nodes = {"node": range(n), "kind": np.array(list("abcd"))[CLASSES[:n]], "size": FEATURES[:n, 0]}
        pd.DataFrame(nodes).to_csv(f"nodes{day}.csv", index=False)
    run(
        "embed edges0.csv --features nodes0.csv --weight spent --no-directed --dim 16 "
        "-o v0.npz --save-model m0.npz"
    )


def test_chained_commands_equal_python_and_remember_how_to_read(files):
    model = gz.GraphZoom.load("m0.npz")
    assert "0 moved" in run("update m0.npz edges0.csv --features nodes0.csv -o same.npz")
    assert np.array_equal(gz.read_embedding("same.npz").vectors, model.embedding_.vectors)
    for day in (1, 2):
        said = run(
            f"update m{day - 1}.npz edges{day}.csv --features nodes{day}.csv -o v.npz --save-model m{day}.npz"
        )
        model = model.update(pd.read_csv(f"edges{day}.csv"), pd.read_csv(f"nodes{day}.csv"))
        assert "50 nodes were added" in said and "Warning" not in said
    assert np.allclose(gz.read_embedding("v.npz").vectors, model.embedding_.vectors, atol=1e-5)
    pd.read_csv("edges1.csv").drop(columns="spent").to_csv("bare.csv", index=False)
    assert "spent" in CliRunner().invoke(main, ["update", "m0.npz", "bare.csv", "-o", "bare.npz"]).stderr
    assert not Path("bare.npz").exists()


@pytest.mark.parametrize("reference", ["m0.npz", "v0.npz"])
def test_the_command_line_aligns_to_a_model_or_a_vector_file(files, reference):
    run(f"embed edges2.csv --weight spent --no-directed --dim 16 --seed 1 -o v.npz --align-to {reference}")
    probe = probe_of(gz.GraphZoom.load("m0.npz"))
    assert probe.score((found := gz.read_embedding("v.npz")).vectors, CLASSES[found.nodes.astype(int)]) > 0.95


@pytest.mark.filterwarnings("error::graphzoom.GraphZoomWarning")
def test_a_feature_that_equals_its_columns_mean_is_not_taken_for_an_empty_cell():
    def ring(n):
        names = [f"n{at}" for at in range(n)]
        edges = pd.DataFrame({"source": names, "target": np.roll(names, 1)})
        return gz.as_graph(edges, pd.DataFrame({"age": np.arange(n)}, names))

    graph = gz.GraphZoom(4).fit(ring(20)).update(ring(21)).graph_
    assert graph.features[graph.find(["n10"]), 0] == 10
