import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import numpy as np
import pytest
from sklearn.decomposition import PCA, KernelPCA, TruncatedSVD
from sklearn.manifold import SpectralEmbedding
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import graphzoom as gz
from graphzoom import default
from graphzoom.plugins import saving
from graphzoom.testing import ContractError

EXAMPLE = Path(__file__).parents[3] / "examples" / "graphzoom-heat"


def degrees(graph, n_components, rng, factor=1):
    return factor * np.outer(graph.degrees, np.ones(n_components))


class Degrees:
    def __init__(self, factor=1):
        self.factor = factor

    def embed(self, graph, n_components, rng):
        return degrees(graph, n_components, rng, self.factor)


class Karate:
    """Follows karateclub's conventions, the use of the global generator included."""

    def __init__(self, dimensions=32, seed=42):
        self.dimensions, self.seed = dimensions, seed

    def fit(self, graph):
        assert list(graph) == list(range(len(graph)))
        random.seed(self.seed)
        noise = [[random.gauss(0, 1) for _ in range(self.dimensions)] for _ in graph]
        self._embedding = np.linalg.matrix_power(nx.to_numpy_array(graph) + np.eye(len(graph)), 3) @ noise

    def get_embedding(self):
        return self._embedding


class Attributed:
    def fit(self, graph, X):
        self._embedding = nx.to_numpy_array(graph) @ X

    def get_embedding(self):
        return self._embedding


def embedder_only(embedder, width=2):
    return gz.GraphZoom(width, embedder=embedder, levels=0, fusion=False)


@pytest.mark.parametrize("embedder", [degrees, Degrees, Degrees()])
def test_an_embedder_may_be_a_function_a_class_or_an_instance(barbell, embedder):
    assert embedder_only(embedder).fit_transform(barbell)[:2, 0].tolist() == [6, 5]


@pytest.mark.parametrize("embedder", [degrees, Degrees])
def test_nested_parameters_reach_plain_plug_ins(barbell, embedder):
    assert embedder_only(embedder).set_params(embedder__factor=3).fit_transform(barbell)[0, 0] == 18


def test_functions_serve_as_coarseners_and_refiners(barbell):
    model = gz.GraphZoom(
        1,
        embedder=lambda graph, width, rng: graph.nodes[:, None],
        coarsener=lambda graph, rng: graph.sizes.cumsum() // 7,
        refiner=lambda hierarchy, vectors, embedder, rng: vectors[hierarchy.clusters()],
        levels=1,
    )
    assert model.fit_transform(barbell).ravel().tolist() == [0] * 6 + [1] * 6


FOREIGN = [TruncatedSVD(), PCA, KernelPCA(), make_pipeline(Normalizer(), TruncatedSVD()), Karate(), Karate]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "embedder",
    [*FOREIGN, "sklearn.decomposition:NMF", SpectralEmbedding(affinity="precomputed")],
    ids=lambda model: type(model).__name__,
)
def test_models_of_other_libraries_work_as_embedders_unchanged(embedder):
    network = nx.planted_partition_graph(3, 50, 0.4, 0.01, seed=0)
    vectors = gz.GraphZoom(8, embedder=embedder, levels=1).fit_transform(network)
    assert gz.evaluate(vectors, np.arange(150) // 50)["accuracy"] > 0.9
    if embedder in FOREIGN:
        assert gz.check_embedder(embedder)


def test_a_transformer_gives_its_own_result_and_is_not_changed(barbell):
    transformer = TruncatedSVD(7, random_state=1)
    expected = TruncatedSVD(2, random_state=1).fit_transform(barbell.weights)
    assert np.allclose(embedder_only(transformer).fit_transform(barbell), expected, atol=1e-5)
    assert transformer.n_components == 7 and not hasattr(transformer, "components_")


@pytest.mark.parametrize("width", [2, 20])
def test_an_attributed_model_gets_the_features_and_any_width(barbell, width):
    features = np.outer(np.arange(12), [1, 2, 3]) + 1
    vectors, raw = (
        embedder_only(Attributed(), width).fit_transform(barbell.with_features(features)),
        barbell.adjacency @ features,
    )
    assert np.allclose(vectors @ vectors.T, raw @ raw.T, rtol=1e-4)
    with pytest.raises(gz.InputError, match="Attributed needs node features"):
        embedder_only(Attributed()).fit(barbell)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda: np.ones((11, 2)), r"shape \(11, 2\).*\(12, 2\)"),
        (lambda: np.ones((12, 3)), r"shape \(12, 3\)"),
        (lambda: np.full((12, 2), np.nan), "NaN"),
        (lambda: np.full((12, 2), 1e300), "infinite"),
        (lambda: None, "None"),
        (lambda: {"a": 1}, "TypeError"),
        (lambda: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_fault_is_reported_with_the_plug_ins_name(barbell, result, message):
    def faulty(graph, n_components, rng):
        return result()

    with pytest.raises(gz.InputError, match=f"embedder faulty .*{message}"):
        embedder_only(faulty).fit(barbell)


def test_an_embedder_that_ignores_weights_says_so(build):
    embedder = Degrees()
    embedder.uses_weights = False
    with pytest.warns(gz.GraphZoomWarning, match="Degrees ignores edge weights"):
        embedder_only(embedder).fit(build("h-x:3 h-y:1"))


def scales_the_graph(graph, n_components, rng):
    graph.adjacency.data *= 2
    return degrees(graph, n_components, rng)


class KeepsLearning(Degrees):
    def encode(self, graph):
        self.factor += 1
        return self.embed(graph, 8, None)


@pytest.mark.parametrize(
    ("embedder", "message"),
    [
        (scales_the_graph, "changed the graph"),
        (lambda graph, width, rng: degrees(graph, width, rng) + random.random(), "global random state"),
        (lambda graph, width, rng: np.random.default_rng().random((graph.n_nodes, width)), "two runs differ"),
        (lambda graph, width, rng: degrees(graph, width, rng) / graph.degrees[:, None], "isolated nodes"),
        (lambda graph, width, rng: np.linalg.eigh(graph.adjacency.toarray())[1][:, :width], "one edge"),
        (lambda graph, width, rng: degrees(graph, width, rng) * graph.features.sum(), "no features"),
        (KeepsLearning, "encoding the training graph again"),
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_the_contract_check_finds_faults(embedder, message):
    with pytest.raises(ContractError, match=message):
        gz.check_embedder(embedder)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs the command line with the example installed, beside a plug-in that cannot be imported."""
    folder = tmp_path_factory.mktemp("plugins")
    source = shutil.copytree(EXAMPLE, folder / "source")
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    ]
    subprocess.run([*pip, "--target", folder / "site", source], check=True)
    (info := folder / "site" / "broken-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: broken\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[graphzoom.embedders]\nbroken = nowhere:Model\nnetmf = other:NetMF\n"
    )
    nx.write_edgelist(nx.barbell_graph(6, 0), folder / "edges.txt", data=False)
    (folder / "labels.txt").write_text("".join(f"{node} {node // 6}\n" for node in range(12)))
    (folder / "mine.py").write_text(
        "def flat(graph, width, rng, value=0):\n    return [[value] * width] * len(graph)\n"
    )

    def run(arguments):
        # -P keeps the working folder off the path, as the installed command does.
        command = [sys.executable, "-P", "-m", "graphzoom", *arguments.split()]
        environment = os.environ | {"PYTHONPATH": str(folder / "site")}
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)

    return run, folder


def test_the_example_works_from_the_command_line(installed):
    run, folder = installed
    assert "passed: the same seed" in run("check heat").stdout
    assert run("embed edges.txt --embedder heat --set steps=200 --levels 0 -o v.npz").returncode == 0
    vectors = gz.read_embedding(folder / "v.npz").vectors
    assert (vectors @ vectors.T).min() > 0.99  # that many steps leave nothing but the mean


def test_the_command_line_loads_a_part_by_module_and_name(installed):
    run, folder = installed
    assert run("embed edges.txt --embedder mine:flat --set value=7 --levels 0 -o w.npz").returncode == 0
    assert (gz.read_embedding(folder / "w.npz").vectors == 7).all()


def test_a_broken_plug_in_does_not_break_the_others(installed):
    run, _ = installed
    listing = run("list").stdout
    assert all(
        text in listing for text in ("steps=5", "No module named 'nowhere'", "registered twice", "deepwalk")
    )
    result = run("embed edges.txt --embedder broken -o x.npz")
    assert result.returncode == 1 and "'broken'" in result.stderr and "Traceback" not in result.stderr
    result = run(
        "compare edges.txt --labels labels.txt --embedder broken,heat --levels 0 --set steps=3 --json"
    )
    broken, heat, _ = json.loads(result.stdout)["trials"]
    assert "nowhere" in broken["error"] and heat["score"] == 1


def test_each_model_keeps_its_own_encoder(barbell):
    class Remembers:
        def embed(self, graph, n_components, rng):
            self.size = graph.n_nodes
            return self.encode(graph)

        def encode(self, graph):
            return np.full((graph.n_nodes, 2), self.size)

    shared = Remembers()
    first = embedder_only(shared).fit(barbell)
    embedder_only(shared).fit(nx.path_graph(5))
    assert (first.transform(nx.path_graph(3)) == 12).all()


def test_a_plug_in_may_name_a_record_like_the_settings_of_the_default(barbell, tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "_RECORDS", dict(saving._RECORDS))

    @saving.record
    class Settings(NamedTuple):
        depth: int

    assert saving._unpacked(saving._packed(Settings(3)), {}) == Settings(3)
    settings = default.Settings(hub_weight=0.5)
    gz.GraphZoom(4).set_params(refiner__settings=settings).fit(barbell).save(tmp_path / "model.npz")
    assert gz.GraphZoom.load(tmp_path / "model.npz").refiner.settings == settings
