import json
import re
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LogisticRegression

import graphzoom as gz
from embedders import DeepWalk, GraphSAGE, Node2Vec
from graphzoom.cli import main
from graphzoom.fusion import Fusion
from graphzoom.refinement.lowpass import LowPassRefiner

NETWORK = nx.planted_partition_graph(2, 30, 0.2, 0.08, seed=0)
CLASSES = np.arange(60) // 30
FEATURES = np.random.default_rng(0).normal(CLASSES[:, None], 2, (60, 5))
ORDER = np.random.default_rng(0).permutation(60)
TRAIN, TEST = ORDER[:20], ORDER[30:]
DEEPWALK = DeepWalk(walk_length=81, epochs=5)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The nodes are listed out of order, and there is a self-loop."""
    monkeypatch.chdir(tmp_path)
    Path("dataset/toy").mkdir(parents=True)
    nodes = [
        {"id": u, "val": 20 <= at < 30, "test": at >= 30, "label": [u // 30]}
        for at, u in enumerate(ORDER.tolist())
    ]
    links = [{"source": u, "target": v} for u, v in [*NETWORK.edges, (3, 3)]]
    content = {"directed": False, "multigraph": False, "graph": {}, "nodes": nodes, "links": links}
    Path("dataset/toy/toy-G.json").write_text(json.dumps(content))
    Path("dataset/toy/toy-class_map.json").write_text(json.dumps(dict(enumerate(CLASSES.tolist()))))
    np.save("dataset/toy/toy-feats.npy", FEATURES)


def run(flags):
    return CliRunner().invoke(main, f"classic {flags}".split(), catch_exceptions=False)


def accuracy(result):
    return float(re.match(r"Test Accuracy: (.*)", result.stdout)[1])


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("", {"levels": 1, "fusion": Fusion(coarsener="simple", search_levels=5)}),
        (
            "-f -p -v 2 -l 0.5 -c /opt/matlab",
            {"levels": 2, "fusion": False, "refiner": LowPassRefiner(0.5, 2, True)},
        ),
        (
            "--coarse lamg --reduce_ratio 5 --search_ratio 4 --num_neighs 3 --embed_method node2vec",
            {
                "coarsener": "lamg",
                "ratio": 5,
                "fusion": Fusion(3, search_ratio=4),
                "embedder": Node2Vec(epochs=5),
            },
        ),
    ],
)
def test_the_classic_flags_give_the_same_vectors_as_the_pipeline(flags, settings):
    result = run(f"-d toy {flags}")
    vectors = np.load("embed_results/embeddings.npy")
    model = gz.GraphZoom(embedder=DEEPWALK, coarsener="simple", refiner="lowpass").set_params(**settings)
    assert vectors.dtype == np.float64
    assert np.array_equal(vectors, model.fit_transform(gz.as_graph(NETWORK, FEATURES)))
    probe = LogisticRegression().fit(vectors[TRAIN], CLASSES[TRAIN])
    assert accuracy(result) == pytest.approx(probe.score(vectors[TEST], CLASSES[TEST]))
    *stages, total = map(float, re.findall(r"[:=] ([\d.]+)$", result.stdout, re.MULTILINE)[1:])
    assert len(stages) == 4 and total == pytest.approx(sum(stages), abs=0.003)


def test_graphsage_is_256_wide_and_can_ignore_weights(monkeypatch):
    seen = []

    def embed(self, graph, width, rng):
        seen.append((self.aggregator, graph.features.shape[1], np.ptp(graph.weights.data) > 0))
        return np.ones((graph.n_nodes, width))

    monkeypatch.setattr(GraphSAGE, "embed", embed)
    run("-d toy -m graphsage -f -e out")
    run("-d toy -m graphsage -g gcn -w -e out.npy")
    assert seen == [("mean", 5, True), ("gcn", 5, False)] and np.load("out.npy").shape == (60, 256)


def test_features_and_classes_are_read_only_if_needed():
    for name in ("feats.npy", "class_map.json"):
        Path(f"dataset/toy/toy-{name}").unlink()
    assert "toy-feats.npy" in run("-d toy").stderr
    result = run("-d toy -f")
    assert result.exit_code == 0 and "no accuracy" in result.stderr and "Accuracy" not in result.stdout


@pytest.mark.parametrize(
    ("flags", "old", "new", "message"),
    [
        ("", "", "", "dataset/cora/cora-G.json does not exist"),
        ("-d toy -e dataset/toy/toy-feats.npy", "", "", "also an input"),
        ("-d toy -m graphsage -g sum", "", "", "'sum'"),
        ("-d toy", ": 59", ": 60", "59 is missing"),
        ("-d toy", '"test": true', '"test": false', "no test node"),
    ],
)
def test_a_refused_classic_command_names_its_cause(flags, old, new, message):
    path = Path("dataset/toy/toy-G.json")
    path.write_text(path.read_text().replace(old, new))
    result = run(flags)
    assert result.exit_code and message in result.stderr and not Path("embed_results").exists()


def test_cora_comes_near_the_published_accuracy(public):
    Path("dataset/cora").symlink_to(public / "formats/graphsage")
    assert accuracy(run("-o lamg -r 9")) > 0.70  # 0.751 in the paper
    assert np.load("embed_results/embeddings.npy").shape == (2708, 128)
