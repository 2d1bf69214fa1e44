import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import graphzoom as gz
from graphzoom.cli import main
from graphzoom.model.extension.placement import Placer
from graphzoom.plugins.registry import registered

NEW = [("new", "l1"), ("new", "l2"), ("new", "l3")]
LEFT, RIGHT = (1.1, 1.1, 0.1, 0.1), (0.1, 0.1, 1.1, 1.1)


def nearer_clique(embedding, name):
    """The clique to which the node has the higher mean cosine."""
    left, right = (normalize(embedding.vectors[:12]) @ embedding[name]).reshape(2, 6).mean(axis=1)
    return "l" if left > right else "r" if right > left else None


@pytest.fixture(scope="module")
def plain(barbell):
    return gz.GraphZoom(8).fit(barbell)


@pytest.fixture(scope="module")
def featured(featured_barbell):
    return gz.GraphZoom(8).fit(featured_barbell)


@pytest.mark.parametrize("features", [False, True])
@pytest.mark.parametrize("embedder", registered("embedder"))
def test_a_saved_model_places_a_new_node(tmp_path, barbell, featured_barbell, embedder, features):
    model = gz.GraphZoom(8, embedder=embedder, levels=0).fit(featured_barbell if features else barbell)
    model.save(tmp_path / "model.npz")
    grown = gz.GraphZoom.load(tmp_path / "model.npz").extend(NEW, {"new": LEFT} if features else None)
    assert grown.nodes.tolist() == [*barbell.nodes, "new"]
    assert grown.vectors[:12].tobytes() == model.embedding_.vectors.tobytes()
    assert np.isfinite(grown["new"]).all() and nearer_clique(grown, "new") == "l"


def test_new_edges_and_the_grown_graph_agree(plain, barbell):
    edges = [*NEW, ("far", "new"), ("far", "r2")]
    network = nx.Graph(edges[::-1])
    network.add_edges_from(barbell.nodes[np.transpose(barbell.adjacency.nonzero())])
    first, second = plain.extend(edges), plain.extend(network)
    assert all(np.allclose(first[name], second[name], atol=1e-6) for name in first)
    assert len(plain.embedding_) == 12


def test_a_larger_weight_pulls_harder_in_any_unit(plain):
    grown = [
        plain.extend([("new", "l1", unit), ("new", "l2", unit), ("new", "r1", 9 * unit)]) for unit in (1, 1e9)
    ]
    assert nearer_clique(grown[0], "new") == "r" and np.allclose(
        grown[0].vectors, grown[1].vectors, atol=1e-6
    )


def test_long_chains_of_new_nodes_follow_their_ends(plain):
    grown = plain.extend(list(pairwise(["l1", *range(1000), "r1"])))
    assert [nearer_clique(grown, name) for name in (0, 400, 600, 999)] == ["l", "l", "r", "r"]
    assert np.allclose(np.linalg.norm(grown.vectors, axis=1), 1, atol=1e-5)


def test_features_alone_place_a_node_and_its_friends(featured):
    assert nearer_clique(featured.extend(features={"new": RIGHT}), "new") == "r"
    with pytest.warns(gz.GraphZoomWarning, match="by their edges alone: 'friend'$"):
        grown = featured.extend([("new", "friend")], {"new": RIGHT, "lone": LEFT})
    assert [nearer_clique(grown, name) for name in ("new", "friend", "lone")] == ["r", "r", "l"]


def test_nodes_that_cannot_be_placed_are_named(plain, featured):
    with pytest.warns(gz.GraphZoomWarning, match="zero vector.*: 'x', 'y', 'z'$"):
        grown = plain.extend([*NEW, ("x", "y"), ("z", "z")])
    assert grown["new"].any() and not grown.vectors[13:].any()
    with pytest.raises(gz.InputError, match=r"no new node can be placed.*'blank'"):
        featured.extend(features={"blank": (0, 0, 0, 0)})


def test_extending_with_mismatched_input_gives_an_error_or_a_warning(plain, featured):
    with pytest.raises(gz.InputError, match="fitted on 4 features, but the new nodes have 2"):
        featured.extend(NEW, {"new": (1, 0)})
    with pytest.warns(gz.GraphZoomWarning, match="fitted without features"):
        plain.extend(NEW, {"new": LEFT})
    with pytest.warns(gz.GraphZoomWarning, match="in the model already"):
        assert len(plain.extend([("l1", "r1")])) == 12
    with pytest.raises(gz.InputError, match="needs edges"):
        featured.extend()


def test_integers_match_their_text_and_nothing_else():
    model = gz.GraphZoom(4).fit([(40, 3), (3, 5), (5, 40), (5, 12)])
    assert model.extend([(7, 40)]).nodes.tolist() == [3, 5, 12, 40, 7]
    assert model.extend([("040", "40")]).nodes.tolist() == ["3", "5", "12", "40", "040"]


@pytest.mark.parametrize(
    ("items", "new", "expected"),
    [
        ([1, 2, 2], ([9], [2]), ["user_id:9"]),
        ([7, 8, 8], ([1], [9]), ["9"]),
        ([7, 8, 8], ([1], [2]), ["item_id:2"]),
        ([7, 8, 8], ([7], [7]), ["user_id:7"]),
    ],
)
def test_users_and_items_keep_apart_whichever_file_shares_their_ids(items, new, expected):
    model = gz.GraphZoom(4).fit(gz.as_graph({"user_id": [1, 1, 2], "item_id": items}, bipartite=True))
    edges = gz.as_graph(dict(zip(("user_id", "item_id"), new, strict=True)), bipartite=True)
    assert list(map(str, model.extend(edges).nodes[4:])) == expected


def test_features_place_a_node_where_release_0_2_did():
    rows, columns = np.ogrid[:31, :40]
    counts = ((rows * columns + rows // 10) % 7 == 0) * (1 + (rows + 2 * columns) % 5) ** 2
    vectors = np.cos(np.arange(30)[:, None] * [0.1, 0.2, 0.9]).astype(np.float32)
    edges = sp.csr_array((1, 30), dtype=np.float32), sp.csr_array((1, 1), dtype=np.float32)
    numbers = counts[:, 1:8] + rows
    for features, expected in (
        (counts, [-1.17716, 0.10751, -0.08508]),
        (numbers, [-1.14593, -0.20142, 0.22533]),
    ):
        placer = Placer(gz.Graph(sp.csr_array((30, 30)), features[:30]), vectors)
        assert np.allclose(placer.place(*edges, features[30:].astype(np.float32)), expected, atol=1e-4)


def test_eigenvectors_extend_by_the_nystrom_formula():
    """Waves on a ring are eigenvectors of its walk, so a twin of a node belongs exactly on that node."""
    angles = np.arange(30)[:, None] * np.array([1, 4, 11]) * 2 * np.pi / 30
    vectors, ring = np.c_[np.sin(angles), np.cos(angles)].astype(np.float32), gz.as_graph(nx.cycle_graph(30))
    placed = Placer(ring, vectors).place(ring.weights[:5], sp.csr_array((5, 5), dtype=np.float32), None)
    assert np.allclose(placed, vectors[:5], atol=1e-5)


@pytest.mark.parametrize("form", ["counts", "dense"])
def test_features_alone_beat_shuffled_ones_and_threads_change_nothing(form):
    rng, labels = np.random.default_rng(0), np.arange(1500) % 3
    near = rng.random((1200, 1200)) < np.where(labels[:1200, None] == labels[:1200], 0.006, 0.0004)
    topical = np.arange(300) % 3 == labels[:, None]
    features = sp.csr_array(rng.random((1500, 300)) < np.where(topical, 0.1, 0.02))
    if form == "dense":
        features = (topical[:, :12] + rng.normal(scale=0.6, size=(1500, 12))) * 10.0 ** np.arange(12)
    model = gz.GraphZoom(16, n_jobs=1).fit(gz.Graph(near | near.T, features[:1200]))
    probe = LogisticRegression().fit(model.embedding_.vectors, labels[:1200])
    real, shuffled = (
        gz.Graph(sp.csr_array((300, 300)), features[rows], range(1200, 1500))
        for rows in (np.arange(1200, 1500), rng.permutation(300) + 1200)
    )
    vectors = model.extend(real).vectors
    assert probe.score(vectors[1200:], labels[1200:]) > 0.9
    assert probe.score(model.extend(shuffled).vectors[1200:], labels[1200:]) < 0.45
    assert np.array_equal(model.set_params(n_jobs=3).fit(model.graph_).extend(real).vectors, vectors)


@pytest.mark.filterwarnings("ignore::graphzoom.errors.GraphZoomWarning")
@given(n=st.integers(2, 25), seed=st.integers(0, 999), columns=st.sampled_from([0, 1, 3, 40]))
def test_extending_any_graph_gives_finite_vectors_and_moves_no_old_node(random_graph, n, seed, columns):
    rng, whole = np.random.default_rng(seed), random_graph(n + 6, 0.15, seed)
    features = (
        rng.integers(0, 9, (n + 6, columns)) * (rng.random((n + 6, columns)) < 0.3) if columns else None
    )
    old = gz.Graph(whole.adjacency[:n, :n], None if features is None else features[:n])
    model = gz.GraphZoom(4).fit(old)
    known = np.flatnonzero(model.embedding_.vectors.any(axis=1))
    linked = whole.adjacency[n:][:, known].sum(axis=1) > 0
    if linked.any():
        vectors = model.extend(whole.with_features(features)).vectors
        assert vectors.shape == (n + 6, 4) and np.isfinite(vectors).all()
        assert np.array_equal(vectors[:n], model.embedding_.vectors)
        assert vectors[n:][linked].any(axis=1).all()


@pytest.fixture
def files(tmp_path, monkeypatch, barbell):
    monkeypatch.chdir(tmp_path)
    lines = [",".join(pair) for pair in barbell.nodes[np.transpose(barbell.adjacency.nonzero())]]
    Path("edges.csv").write_text("\n".join(["source,target", *lines]))
    Path("nodes.csv").write_text("\n".join(["node,side,x", *(f"{n},{n[0]},{n[1]}" for n in barbell.nodes)]))
    Path("new.csv").write_text("source,target\nnew,l1\nnew,l2\nnew,l3")
    Path("new-nodes.csv").write_text("node,x,side\nnew,2,l\nlone,3,r")


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


def test_the_command_line_extends_in_a_fresh_process_without_the_embedder(files):
    assert not run(
        "embed edges.csv --features nodes.csv --embedder dgi -o old.npz --save-model model.npz"
    ).exit_code
    script = "import sys, graphzoom.cli as c; c.main(standalone_mode=False); print('torch' in sys.modules)"
    command = "extend model.npz new.csv --features new-nodes.csv -o grown.csv"
    result = subprocess.run(
        [sys.executable, "-c", script, *command.split()], capture_output=True, text=True, check=True
    )
    assert result.stdout == "False\n" and "Warning" not in result.stderr
    old, grown = gz.read_embedding("old.npz"), gz.read_embedding("grown.csv")
    assert grown.nodes.tolist() == [*old.nodes, "new", "lone"] and np.array_equal(
        grown.vectors[:12], old.vectors
    )
    assert (nearer_clique(grown, "new"), nearer_clique(grown, "lone")) == ("l", "r")
    run(f"{command} --new-only")
    assert np.array_equal(gz.read_embedding("grown.csv").vectors, grown.vectors[12:])


def test_the_command_line_extends_without_scikit_learn(files, plain):
    plain.save("plain.npz")
    Path("more.txt").write_text("new l1\n")
    script = (
        "import sys, graphzoom.cli as cli; cli.main(standalone_mode=False); print('sklearn' in sys.modules)"
    )
    command = [sys.executable, "-c", script, "extend", "plain.npz", "more.txt", "-o", "more.npz"]
    assert subprocess.check_output(command, text=True) == "False\n"


@pytest.mark.parametrize("output", ["./model.npz", "missing/../model.npz"])
def test_no_spelling_of_an_input_is_overwritten(files, plain, output):
    plain.save("model.npz")
    before = Path("model.npz").read_bytes()
    result = CliRunner().invoke(main, ["extend", "model.npz", "new.csv", "-o", output])
    assert "also an input" in result.output and Path("model.npz").read_bytes() == before


def test_the_command_line_places_by_features_alone(files):
    run("embed edges.csv --features nodes.csv -o old.npz --save-model model.npz")
    assert not run("extend model.npz --features new-nodes.csv -o grown.npz").exit_code
    assert [nearer_clique(gz.read_embedding("grown.npz"), name) for name in ("new", "lone")] == ["l", "r"]


def test_the_command_line_keeps_users_and_items_apart(files):
    Path("edges.csv").write_text("user_id,item_id\n1,1\n1,2\n2,2")
    Path("nodes.csv").write_text("node,x\nuser_id:1,1\nuser_id:2,2\nitem_id:1,3\nitem_id:2,4")
    Path("new.csv").write_text("user_id,item_id\n3,2")
    Path("new-nodes.csv").write_text("node,x\nuser_id:3,2")
    run("embed edges.csv --bipartite --features nodes.csv -o old.npz --save-model model.npz")
    result = run("extend model.npz new.csv --features new-nodes.csv -o grown.npz --new-only")
    assert "Warning" not in result.stderr and list(gz.read_embedding("grown.npz")) == ["user_id:3"]


def test_embed_takes_a_saved_hierarchy(files):
    assert not run("coarsen edges.csv --features nodes.csv --levels 1 --save-hierarchy levels.npz").exit_code
    run("embed levels.npz -o first.npz")
    run("embed edges.csv --features nodes.csv --levels 1 -o second.npz")
    assert np.array_equal(*(gz.read_embedding(name).vectors for name in ("first.npz", "second.npz")))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("embed edges.csv -o out.npz --save-model ./out.npz", "two outputs"),
        ("embed edges.csv -o out.npz --save-model edges.csv", "also an input"),
        ("embed edges.csv -o out.npz --save-model no/model.npz", "does not exist"),
        ("embed levels.npz -o out.npz --features nodes.csv", "give --features to graphzoom coarsen"),
        ("embed levels.npz -o out.npz --set max_size=3", "a setting of the coarsener"),
        ("embed model.npz -o out.npz", "holds a model, not a hierarchy"),
        ("coarsen edges.csv --save-hierarchy edges.csv", "also an input"),
        ("evaluate-links edges.csv --save-split out.csv --save-model out.csv", "two outputs"),
        ("extend model.npz new.csv -o model.npz", "also an input"),
        ("extend edges.csv new.csv -o out.npz", "edges.csv: it is not a NumPy file"),
        ("extend model.npz -o out.npz", "give GRAPH"),
        ("extend model.npz stray.csv -o out.npz", "'x', 'y'"),
    ],
)
def test_the_command_line_refuses_and_writes_nothing(files, plain, command, message):
    plain.save("model.npz")
    plain.hierarchy_.save("levels.npz")
    Path("stray.csv").write_text("source,target\nx,y")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(command)
    assert result.exit_code and message in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_new_nodes_of_a_directed_graph_get_their_role():
    """Even nodes mostly send, and odd ones mostly receive. The neighbours' mean does not tell them apart."""
    pairs = np.random.default_rng(0).integers(1200, size=(8000, 2))
    pairs = np.where(pairs[:, :1] % 2 > pairs[:, 1:] % 2, pairs[:, ::-1], pairs)
    whole, senders = (
        gz.Graph(sp.csr_array((np.ones(8000), tuple(pairs.T)), (1200, 1200))),
        np.arange(1200) % 2,
    )
    vectors = gz.GraphZoom(32).fit(whole.subgraph(np.arange(1100))).extend(whole).vectors
    probe = LogisticRegression(C=10).fit(vectors[:1100], senders[:1100])
    assert probe.score(vectors[1100:], senders[1100:]) > 0.9
