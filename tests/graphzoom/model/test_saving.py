import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD

import graphzoom as gz
from classifiers import SGC
from embedders import DGI, GraphSAGE, Node2Vec
from graphzoom.fusion import Fusion
from graphzoom.io.storage.container import read_state, write_state
from graphzoom.refinement.lowpass import LowPassRefiner

NEW = [("new", "l1"), ("new", "l2"), ("new", "l3")]


def reloaded(model, folder, **parts):
    model.save(folder / "model.npz")
    return gz.GraphZoom.load(folder / "model.npz", **parts)


def rewrite(path, change, kind="model"):
    with read_state(path, kind) as state:
        change(state)
    write_state(path, kind, state)


def same(first, second):
    first, second = (each.toarray() if sp.issparse(each) else each for each in (first, second))
    return np.array_equal(first, second) and np.asarray(first).dtype.char == np.asarray(second).dtype.char


def assert_same_levels(first, second):
    assert first.seconds == second.seconds and all(map(same, first.assignments, second.assignments))
    for one, other in zip(first.levels, second.levels, strict=True):
        for name in (
            "nodes",
            "node_types",
            "adjacency",
            "weights",
            "features",
            "sizes",
            "inner_weights",
            "unit",
        ):
            assert same(getattr(one, name), getattr(other, name)), name


@given(n=st.integers(1, 30), seed=st.integers(0, 99), fusion=st.booleans(), sparse=st.booleans())
@settings(max_examples=12)
def test_models_and_hierarchies_come_back_whole(tmp_path_factory, random_graph, n, seed, fusion, sparse):
    features = np.random.default_rng(seed).integers(0, 3, (n, 5))
    names = [f"{row:03}" if seed % 2 else 7 - row for row in range(n)]
    adjacency = 1000 * random_graph(n, 0.2, seed).adjacency
    graph = gz.Graph(
        adjacency, sp.csr_array(features) if sparse else features, names, np.arange(n) % 2, {"all": adjacency}
    )
    folder, model = tmp_path_factory.mktemp("saved"), gz.GraphZoom(4, fusion=fusion)
    model.fit(graph).fit(graph if seed % 3 or not graph.n_edges else gz.coarsen(graph, levels=1))
    loaded = reloaded(model, folder)
    assert same(loaded.embedding_.vectors, model.embedding_.vectors) and same(
        loaded.embedding_.nodes, graph.nodes
    )
    assert (loaded.get_params(), loaded.timings_, loaded.choices_) == (
        model.get_params(),
        model.timings_,
        model.choices_,
    )
    assert same(loaded.graph_.adjacency, graph.adjacency) and same(
        loaded.graph_.relations["all"], graph.adjacency
    )
    assert_same_levels(loaded.hierarchy_, model.hierarchy_)
    model.hierarchy_.save(folder / "levels.npz")
    levels = gz.Hierarchy.load(folder / "levels.npz")
    assert_same_levels(levels, model.hierarchy_)
    assert same(clone(model).fit_transform(levels), model.embedding_.vectors)


TEXT = st.text(st.characters() | st.sampled_from('\0\n "\\\ud800'), max_size=3)
SIZES = st.sampled_from([1e-30, 0.1, 1.0, 1e30])


@pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
@given(
    st.lists(TEXT, min_size=12, max_size=12, unique=True)
    | st.lists(st.integers(1 - 2**63, 2**63 - 1), min_size=12, max_size=12, unique=True),
    TEXT,
    SIZES,
    SIZES,
)
@settings(max_examples=12)
def test_awkward_names_and_values_come_back(tmp_path_factory, featured_barbell, names, kind, weight, size):
    adjacency = featured_barbell.adjacency.astype(float) * weight
    graph = gz.Graph(
        adjacency, featured_barbell.features * size, names, [kind] * 12, {kind: adjacency}, notes=[kind]
    )
    model = gz.GraphZoom(4, levels=1).fit(graph)
    loaded = reloaded(model, folder := tmp_path_factory.mktemp("saved"))
    model.hierarchy_.save(folder / "levels.npz")
    for hierarchy in (loaded.hierarchy_, gz.Hierarchy.load(folder / "levels.npz")):
        assert_same_levels(hierarchy, model.hierarchy_)
        assert (hierarchy.finest.notes, list(hierarchy.finest.relations)) == ((kind,), [kind])
    assert loaded.embedding_.nodes.tolist() == names and same(
        loaded.embedding_.vectors, model.embedding_.vectors
    )


def test_a_hierarchy_may_start_at_a_coarse_level(tmp_path, featured_barbell):
    hierarchy = gz.coarsen(gz.coarsen(featured_barbell, levels=1).coarsest, levels=1)
    hierarchy.save(tmp_path / "levels.npz")
    assert_same_levels(gz.Hierarchy.load(tmp_path / "levels.npz"), hierarchy)


def test_settings_come_back_and_fit_the_same(tmp_path, featured_barbell):
    parts = {"embedder": Node2Vec(q=2, n_walks=2), "refiner": LowPassRefiner(steps=3), "coarsener": "lamg"}
    model = gz.GraphZoom(8, levels=1, fusion=Fusion(beta=2), random_state=3, **parts).fit(featured_barbell)
    loaded = reloaded(model, tmp_path)
    assert repr(loaded) == repr(model)
    assert same(loaded.fit_transform(featured_barbell), model.embedding_.vectors)


@pytest.mark.parametrize(
    ("embedder", "refiner"), [(DGI(epochs=3), "auto"), (GraphSAGE("lstm", steps=2), "mile")], ids=str
)
def test_a_loaded_encoder_still_transforms(tmp_path, featured_barbell, random_graph, embedder, refiner):
    model = gz.GraphZoom(8, embedder=embedder, refiner=refiner, levels=1).fit(featured_barbell)
    other = random_graph(30, 0.2, 0).with_features(np.random.default_rng(0).random((30, 4)))
    twice = reloaded(reloaded(model, tmp_path), tmp_path)
    assert same(twice.transform(other), model.transform(other))
    assert same(reloaded(model, tmp_path, embedder=embedder).transform(other), model.transform(other))


@pytest.mark.parametrize(("refiner", "setting"), [("auto", "steps"), ("auto", "hops"), ("lowpass", "steps")])
def test_endless_smoothing_is_refused_also_when_a_file_asks_for_it(
    tmp_path, featured_barbell, refiner, setting
):
    model = gz.GraphZoom(4, embedder=DGI(epochs=1), refiner=refiner, levels=1).fit(featured_barbell)
    model.save(tmp_path / "model.npz")
    rewrite(tmp_path / "model.npz", lambda state: state["refiner"]["settings"].update({setting: 1001}))
    loaded = gz.GraphZoom.load(tmp_path / "model.npz")
    with pytest.raises(gz.InputError, match=f"{setting} must be .* to 1,000"):
        loaded.transform(featured_barbell.subgraph(np.arange(8)))
    with pytest.raises(gz.InputError, match=f"{setting} must be .* to 1,000"):
        gz.GraphZoom(4, refiner=loaded.refiner_).fit(featured_barbell)
    assert same(loaded.extend(NEW, {"new": [1, 1, 0, 0]}).vectors[:12], model.embedding_.vectors)


class Centring:
    """An inductive embedder that is not registered."""

    def embed(self, graph, n_components, rng):
        self.mean = graph.features.mean(axis=0)
        return self.encode(graph)

    def encode(self, graph):
        return graph.features - self.mean


def degrees(graph, n_components, rng):
    return np.tile(graph.degrees[:, None], n_components)


@pytest.mark.parametrize("embedder", [degrees, TruncatedSVD(), Centring(), f"{__name__}:Centring"], ids=type)
def test_a_part_of_ones_own_is_only_needed_to_run_it(tmp_path, featured_barbell, embedder):
    model = gz.GraphZoom(4, embedder=embedder, levels=0, fusion=False).fit(featured_barbell)
    loaded = reloaded(reloaded(model, tmp_path), tmp_path)
    new = gz.as_graph(NEW, dict.fromkeys(["new", "l1", "l2", "l3"], (1, 1, 0, 0)))
    assert same(loaded.extend(new).vectors, model.extend(new).vectors)
    for method in (loaded.fit, loaded.transform):
        with pytest.raises(gz.InputError, match=r"pass it again, as in GraphZoom.load\(path, embedder="):
            method(featured_barbell.subgraph(np.arange(8)))
    again = reloaded(loaded, tmp_path, embedder=embedder)
    if hasattr(model.embedder_, "encode"):
        other = featured_barbell.with_features(featured_barbell.features + 1)
        assert same(again.transform(other), model.transform(other))
    assert same(again.fit_transform(featured_barbell), model.embedding_.vectors)


@pytest.mark.parametrize("place", ["parts", "fitted", "fusion", "parameters"])
def test_no_name_in_a_file_is_imported(tmp_path, monkeypatch, featured_barbell, place):
    (tmp_path / "planted_module.py").write_text("Part = dict")
    monkeypatch.syspath_prepend(tmp_path)
    gz.GraphZoom(4, fusion=Fusion()).fit(featured_barbell).save(tmp_path / "model.npz")

    def plant(state):
        parts = {"parts": state["parts"]["embedder"], "fitted": state["embedder"], "parameters": {}}
        parts.get(place, state["parameters"]["fusion"]["coarsener"])["name"] = "planted_module:Part"
        state["parameters"]["embedder"] = "planted_module:Part"

    rewrite(tmp_path / "model.npz", plant)
    model = gz.GraphZoom.load(tmp_path / "model.npz")
    if place in ("parts", "fusion"):
        with pytest.raises(gz.InputError, match="is not installed"):
            model.fit(featured_barbell)
    else:
        model.fit(featured_barbell)
    assert "planted_module" not in sys.modules


def test_a_file_with_an_unknown_setting_keeps_its_other_settings(tmp_path, barbell):
    model = gz.GraphZoom(4, refiner=LowPassRefiner(steps=3), levels=1).fit(barbell)
    model.save(tmp_path / "model.npz")

    def add_unknown_setting(state):
        assert state["parts"]["refiner"]["settings"] == {"steps": 3}
        state["parts"]["refiner"]["settings"]["gone"] = state["parameters"]["gone"] = 1

    rewrite(tmp_path / "model.npz", add_unknown_setting)
    with pytest.warns(gz.GraphZoomWarning, match="no longer has the saved settings gone"):
        loaded = gz.GraphZoom.load(tmp_path / "model.npz")
    assert loaded.refiner.steps == 3 and same(loaded.extend(NEW).vectors, model.extend(NEW).vectors)


def test_the_feature_encoding_is_kept_and_applied(tmp_path, barbell):
    names = barbell.nodes.tolist()
    table = pd.DataFrame({"town": ["Bern"] * 6 + ["Oslo"] * 6, "add_unknown_setting": range(12)}, names)
    model = reloaded(gz.GraphZoom(8).fit(gz.as_graph(barbell, table)), tmp_path)
    new = pd.DataFrame({"add_unknown_setting": [9], "town": ["Oslo"]}, ["new"])
    grown = model.extend(features=new)
    assert (grown.vectors[6:12] @ grown["new"]).min() > (grown.vectors[:6] @ grown["new"]).max()
    # This graph has an encoding of its own, in which Oslo comes first.
    assert same(model.extend(gz.as_graph([("new", "new")], new)).vectors, grown.vectors)


@pytest.fixture(scope="module")
def saved(tmp_path_factory, featured_barbell):
    path = tmp_path_factory.mktemp("saved") / "model.npz"
    graph = gz.Graph(
        featured_barbell.adjacency * 2.5, sp.csr_array(featured_barbell.features), featured_barbell.nodes
    )
    gz.GraphZoom(4, levels=1, fusion=Fusion()).fit(graph).save(path)
    return path


def test_other_files_are_refused_by_name(tmp_path, saved, set_version):
    whole = saved.read_bytes()
    (tmp_path / "cut").write_bytes(whole[: len(whole) // 2])
    (tmp_path / "empty").write_bytes(b"")
    (tmp_path / "text").write_text("a b")
    np.savez(tmp_path / "arrays.npz", vectors=np.eye(2))
    np.savez(tmp_path / "pickled.npz", graphzoom=np.array([{}]))
    (tmp_path / "newer").write_bytes(whole)
    set_version(tmp_path / "newer", 99)
    gz.GraphZoom.load(saved).hierarchy_.save(tmp_path / "levels")
    problems = {"cut": "damaged", "empty": "not a NumPy", "text": "not a NumPy", "arrays.npz": "not a saved"}
    problems |= {"pickled.npz": "damaged", "newer": "version 99.*upgrade", "levels": "hierarchy, not a model"}
    for name, problem in problems.items():
        with pytest.raises(gz.InputError, match=f"{name}.*{problem}"):
            gz.GraphZoom.load(tmp_path / name)


@pytest.mark.parametrize(
    "damage",
    [
        lambda state: state["assignments"][0].__setitem__(0, 10**9),
        lambda state: state["assignments"][0].__setitem__(0, -1),
        lambda state: state["assignments"][0].__imul__(2),
        lambda state: state["assignments"].append(np.zeros(99, np.int32)),
        lambda state: state["graph"]["adjacency"].indices.__setitem__(0, 10**6),
        lambda state: state["graph"]["adjacency"].indptr.__setitem__(-1, 0),
        lambda state: state["graph"]["features"].indices.__setitem__(0, -3),
        lambda state: state["fused"].update(adjacency=sp.csr_array((3, 3))),
        lambda state: state["fused"]["weights"].fill(0),
        lambda state: state.update(vectors=state["vectors"][:5]),
        lambda state: state["vectors"].fill(np.nan),
    ],
)
def test_arrays_are_checked_before_a_kernel_sees_them(tmp_path, saved, damage):
    (path := tmp_path / "model.npz").write_bytes(saved.read_bytes())
    rewrite(path, damage)
    with pytest.raises(gz.InputError, match=r"model\.npz.*damaged"):
        gz.GraphZoom.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"columns": [1, "town"]},
        {"quantiles": [[]]},
        {"means": ["x"]},
        {"terms": [["Bern", "Bern"]]},
        {"terms": ["BO"]},
    ],
)
def test_a_feature_encoding_is_checked(tmp_path, change):
    (path := tmp_path / "model.npz").write_bytes((Path(__file__).parent / "samples/auto-1.npz").read_bytes())
    rewrite(path, lambda state: state["graph"]["feature_encoding"].update(change))
    with pytest.raises(gz.InputError, match=r"model\.npz.*encoding is damaged"):
        gz.GraphZoom.load(path)


@pytest.mark.parametrize(
    "change",
    [{"linear_": 3}, {"classes_": np.arange(1)}, {"form_": "x"}, {"temperature_": "x"}, {"vectors_": []}],
)
def test_a_damaged_head_names_its_file(tmp_path, featured_barbell, change):
    SGC().fit(featured_barbell, np.arange(12) // 6).save(path := tmp_path / "head.npz")
    rewrite(path, lambda state: state["__head__"]["learned"].update(change), "head")
    with pytest.raises(gz.InputError, match=r"head\.npz"):
        gz.load_head(path).predict(featured_barbell)


def loads_or_is_refused(path, vectors):
    try:
        model = gz.GraphZoom.load(path)
    except gz.InputError as error:
        assert path.name in str(error)
        return False
    assert same(model.embedding_.vectors, vectors)
    return True


@pytest.mark.filterwarnings("ignore")
def test_any_flipped_bit_or_wrong_entry_is_refused_or_harmless(tmp_path, saved):
    path, whole, rng = tmp_path / "broken.npz", saved.read_bytes(), np.random.default_rng(0)
    vectors, opened = gz.GraphZoom.load(saved).embedding_.vectors, []
    for place in [*rng.integers(len(whole), size=100), *range(len(whole) - 90, len(whole))]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :])
        opened.append(loads_or_is_refused(path, vectors))
    arrays = dict(np.load(saved))
    index = json.loads(arrays["graphzoom"].tobytes())

    def entries(tree):
        for key, value in tree.items() if isinstance(tree, dict) else ():
            yield tree, key, value
            yield from entries(value)

    for tree, key, value in list(entries(index)):
        for tree[key] in (None, "x", [3]):
            np.savez(path, **arrays | {"graphzoom": np.frombuffer(json.dumps(index).encode(), np.uint8)})
            opened.append(loads_or_is_refused(path, vectors))
        tree[key] = value
    assert 0 < sum(opened) < len(opened) / 2


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch, saved):
    model = gz.GraphZoom.load(saved)
    (path := tmp_path / "model.npz").write_bytes(b"old")

    def full(file, **arrays):
        file.write(b"half")
        raise OSError("no space")

    monkeypatch.setattr(np, "savez", full)
    with pytest.raises(OSError, match="no space"):
        model.save(path)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"old"]
