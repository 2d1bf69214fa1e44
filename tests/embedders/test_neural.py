import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize, scale

import graphzoom as gz
from embedders import DGI, GraphSAGE
from embedders.neural.aggregators import LAYERS
from embedders.neural.estimators import AGGREGATORS
from embedders.neural.inputs import Inputs
from embedders.neural.projection import project
from embedders.neural.sampling import Sampler
from graphzoom.linalg.scaler import UNIT_LENGTH, FeatureScaler
from graphzoom.runtime.neural import Sparse

CPU = torch.device("cpu")
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def communities(seed, size=150):
    """Four classes, which both the edges and the sparse features hint at."""
    rng, labels = np.random.default_rng(seed), np.arange(4 * size) // size
    network = nx.planted_partition_graph(4, size, 8 / size, 0.5 / size, seed=seed)
    features = rng.random((4 * size, 60)) < np.where(np.arange(60) // 15 == labels[:, None], 0.16, 0.05)
    return gz.as_graph(network, sp.csr_array(features)), labels


def test_the_sparse_product_has_the_dense_gradient():
    matrix = sp.random_array((9, 7), density=0.3, rng=0, dtype=np.float32).tocsr()
    block, slope = torch.rand(7, 4, requires_grad=True), torch.rand(9, 4)
    result = Sparse(matrix, CPU) @ block
    result.backward(slope)
    assert np.allclose(result.detach(), matrix @ block.detach().numpy(), atol=1e-6)
    assert np.allclose(block.grad, matrix.T @ slope.numpy(), atol=1e-6)


@pytest.mark.parametrize("always_draw", [False, True])
def test_sampled_rows_are_unbiased(random_graph, always_draw):
    matrix = random_graph(12, 0.4, 0).weights
    sampler, targets, total = Sampler(matrix.copy()), np.array([7, 2, 5, 0]), np.zeros((4, 12))
    for seed in range(3000):
        block, sources = sampler.block(targets, 3, seed, always_draw)
        assert sources[:4].tolist() == targets.tolist() and np.diff(block.indptr).max() <= 3
        total[:, sources] += block.toarray()
    assert np.allclose(total / 3000, matrix[targets].toarray(), atol=0.1)


@pytest.mark.parametrize("form", [np.array, sp.csr_array])
def test_features_are_scaled_and_sparse_ones_stay_sparse(form):
    rng = np.random.default_rng(0)
    counts = (rng.random((20, 40)) < 0.1) * rng.integers(1, 4, (20, 40))
    rows = normalize(counts)
    for shift, expected in [(None, rows), (rows.mean(axis=0).astype("f"), scale(rows, with_std=False))]:
        features = form(counts.astype(np.float32))
        inputs = Inputs(FeatureScaler.fit(features, UNIT_LENGTH, True)(features), shift)
        assert sp.issparse(inputs.matrix)
        assert np.allclose(inputs.rows(np.array([3, 1]), CPU) @ torch.eye(40), expected[[3, 1]], atol=1e-5)
        # Other devices take a copy of the rows instead of the CPU's kernel.
        batch = inputs.rows(np.array([3, 1, 2]), CPU)[:2]
        shift = 0 if batch.shift is None else batch.shift
        assert np.allclose(batch._moved @ torch.eye(40) - shift, expected[[3, 1]], atol=1e-5)


@pytest.mark.parametrize("width", [1, 32, 70])
def test_the_projection_and_its_gradient_equal_the_dense_ones(width):
    rng = np.random.default_rng(0)
    matrix, rows = (
        sp.random_array((50, 9), density=0.2, rng=0, dtype="f").tocsr(),
        rng.integers(50, size=1500),
    )
    weights, offset, slope = (
        torch.tensor(rng.normal(size=shape), dtype=torch.float32, requires_grad=True)
        for shape in ((9, width), width, (1500, width))
    )
    results = (
        project(matrix, rows, weights, offset),
        torch.from_numpy(matrix[rows].toarray()) @ weights + offset,
    )
    ours, dense = ((each, *torch.autograd.grad(each, (weights, offset), slope)) for each in results)
    for first, second in zip(ours, dense, strict=True):
        assert torch.allclose(first, second, atol=1e-3)


def test_dgi_follows_its_formulas(random_graph):
    graph = random_graph(20, 0.3, 0).with_features(
        np.random.default_rng(0).random((20, 40)) * (np.arange(40) % 3 == 0)
    )
    model = DGI(epochs=5)
    vectors = model.embed(graph, 6, np.random.default_rng(0))
    W, b, slope, B, offset = model.weights_.values()
    A, X = graph.weights.toarray() + np.eye(20), normalize(graph.features)
    A /= np.sqrt(np.outer(A.sum(axis=1), A.sum(axis=1)))
    order = np.random.default_rng(1).permutation(20)
    real, fake = (np.where(h > 0, h, slope * h) for h in (A @ X @ W + b, A @ X[order] @ W + b))
    assert np.allclose(vectors, real, atol=1e-6)
    direction = B @ (1 / (1 + np.exp(-real.mean(axis=0))))
    expected = np.log1p(np.exp(np.r_[-real @ direction - offset, fake @ direction + offset])).mean()
    arguments = Sparse(sp.csr_array(A), CPU), Inputs(X).rows(None, CPU), order
    assert model._trained().loss(*arguments).item() == pytest.approx(expected, abs=1e-6)


def test_dgi_stops_early_with_its_best_weights():
    graph = communities(0, 20)[0]
    stopped = DGI(epochs=2000, patience=3)
    vectors = stopped.embed(graph, 8, np.random.default_rng(0))
    best = int(np.argmin(stopped.losses_))
    assert len(stopped.losses_) == best + 4
    assert np.array_equal(vectors, DGI(epochs=best, patience=None).embed(graph, 8, np.random.default_rng(0)))


@pytest.mark.parametrize("aggregator", AGGREGATORS)
def test_each_layer_equals_its_plain_twin(aggregator):
    rng = np.random.default_rng(0)
    layer, rows = LAYERS[aggregator](5, 6, rng), torch.from_numpy(rng.normal(size=(7, 5)).astype(np.float32))
    draws = torch.tensor([[4, 2, 4], [6, 0, 3]])
    block = sp.csr_array((np.full(6, 1 / 3), draws.ravel().numpy(), [0, 3, 6, 6]), shape=(3, 7))
    result = layer(Sparse(block, CPU), rows)
    if aggregator == "gcn":
        assert torch.allclose(result[:2], rows[draws].mean(dim=1) @ layer.weight, atol=1e-6)
        return
    if aggregator == "mean":
        expected = rows[draws].mean(dim=1) @ layer.message
    elif aggregator == "lstm":
        lstm, gates = torch.nn.LSTM(5, 3, batch_first=True), np.r_[0:6, 9:12, 6:9]
        values = layer.message.T[gates], layer.recurrent.T[gates], layer.bias[gates], torch.zeros(12)
        lstm.load_state_dict(dict(zip(lstm.state_dict(), values, strict=True)))
        expected = lstm(rows[draws])[0][:, -1] @ layer.out
    else:
        messages = torch.relu(rows[draws] @ layer.message + layer.bias)
        expected = (messages.amax(dim=1) if aggregator == "maxpool" else messages.mean(dim=1)) @ layer.out
    # The third target has no neighbours, and aggregates zero.
    assert torch.allclose(
        result, torch.cat([rows[:3] @ layer.own, torch.cat([expected, torch.zeros(1, 3)])], 1), atol=1e-6
    )


@pytest.mark.parametrize("aggregator", AGGREGATORS)
def test_encoding_in_pieces_equals_the_layers_on_the_whole_graph(random_graph, aggregator, monkeypatch):
    monkeypatch.setattr("embedders.neural.sage._ENCODED_AT_ONCE", 7)
    graph = random_graph(30, 0.1, 0).with_features(scale(np.random.default_rng(0).random((30, 4))))
    model = GraphSAGE(aggregator, steps=2)
    vectors = model.embed(graph, 6, np.random.default_rng(0))
    network, rows = model._trained(), torch.from_numpy(graph.features)
    sampler, draw = Sampler(network.shares(graph)), network.first.always_draw
    for layer, fanout in ((network.first, 25), (network.second, 10)):
        block = sampler.block(np.arange(30), fanout if draw else 30, int(network.seed) + fanout, draw)[0]
        result = layer(Sparse(block, CPU), rows).detach()
        rows = result.relu()
    assert np.allclose(vectors, normalize(result), atol=1e-5)


def test_the_gcn_aggregator_is_the_walk_with_loops(random_graph):
    graph = random_graph(20, 0.3, 0).with_features(scale(np.random.default_rng(0).random((20, 4))))
    model = GraphSAGE("gcn", steps=2)
    vectors = model.embed(graph, 6, np.random.default_rng(0))
    first, second = model.weights_["first.weight"], model.weights_["second.weight"]
    A = graph.weights.toarray() + np.eye(20)
    A /= A.sum(axis=1, keepdims=True)
    expected = A @ np.maximum(A @ graph.features @ first, 0) @ second
    assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True), atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("embedder", "untrained"),
    [(DGI(learning_rate=0.005, batch_size=size), {"epochs": 0}) for size in ("auto", 200)]
    + [(GraphSAGE(name, steps=40, fanouts=(5, 5)), {"steps": 0}) for name in AGGREGATORS],
    ids=str,
)
def test_training_beats_an_untrained_encoder_on_an_unseen_graph(embedder, untrained, device):
    (seen, labels), (unseen, answers) = communities(0), communities(1)
    model, scores = gz.GraphZoom(64, embedder=embedder, levels=0, fusion=False), []
    for settings in ({}, untrained):
        model.set_params(embedder=type(embedder)(**embedder.get_params() | settings | {"device": device}))
        probe = LogisticRegression(C=100, max_iter=1000).fit(model.fit_transform(seen)[::15], labels[::15])
        scores.append(probe.score(model.transform(unseen), answers))
    assert scores[0] > 0.7 and 1 - scores[0] < 0.7 * (1 - scores[1])


@pytest.mark.parametrize("refiner", ["auto", "lowpass", "mile"])
@pytest.mark.parametrize("embedder", [DGI(learning_rate=0.005), GraphSAGE(steps=30)], ids=str)
def test_unseen_nodes_land_in_the_same_space_and_change_nothing(embedder, refiner):
    (seen, labels), (unseen, answers) = communities(0), communities(1, 400)
    model = gz.GraphZoom(64, embedder=embedder, refiner=refiner, levels=1).fit(seen)

    def learned():
        return pickle.dumps((vars(model.embedder_), vars(model.refiner_)))

    before, probe = learned(), LogisticRegression(C=100, max_iter=1000).fit(model.embedding_.vectors, labels)
    vectors = model.transform(unseen)
    assert probe.score(vectors, answers) > 0.7
    model.transform(gz.Graph(unseen.adjacency * 0, 50 * unseen.features[::-1]))
    assert learned() == before
    assert np.array_equal(pickle.loads(pickle.dumps(model)).transform(unseen), vectors)
    assert np.array_equal(model.transform(seen), model.embedding_.vectors)


def test_a_refused_transform_names_its_cause(barbell):
    other = barbell.subgraph(np.arange(8))
    with pytest.raises(gz.InputError, match=r"'auto'.* is not inductive.* call extend"):
        gz.GraphZoom().fit(barbell).transform(other)
    model = gz.GraphZoom(8, embedder=DGI(epochs=2))
    with pytest.raises(gz.InputError, match="without features"):
        model.fit(barbell).transform(other)
    with pytest.raises(gz.InputError, match="12 features, but this graph has 1"):
        model.fit(barbell.with_features(np.eye(12))).transform(barbell.with_features(np.ones(12)))
    with pytest.raises(gz.InputError, match="device='cuda:99'"):
        model.set_params(embedder__device="cuda:99").fit(barbell)


def test_torchs_global_state_is_untouched(barbell):
    before = torch.get_rng_state(), torch.get_num_threads()
    for embedder in (DGI(epochs=2), GraphSAGE("lstm", steps=2)):
        gz.GraphZoom(8, embedder=embedder, n_jobs=1).fit(barbell)
    assert torch.equal(torch.get_rng_state(), before[0]) and torch.get_num_threads() == before[1]


@pytest.mark.parametrize(
    ("module", "options"),
    [
        ("torch", "--embedder dgi"),
        ("torch", "--embedder graphsage"),
        ("gensim", "--embedder deepwalk --set trainer=gensim"),
    ],
)
def test_a_missing_extra_gives_its_install_command(tmp_path, module, options):
    (tmp_path / "edges.txt").write_text("a b")
    script = (
        "import importlib.util as util; find = util.find_spec\n"
        f"util.find_spec = lambda name, *rest: None if name == {module!r} else find(name, *rest)\n"
        "import graphzoom.cli; graphzoom.cli.main()"
    )
    command = [sys.executable, "-c", script, "embed", "edges.txt", "-o", "v.npz", *options.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1 and f"pip install '.[{module}]'" in result.stderr
    assert "Traceback" not in result.stderr


def test_dgi_takes_fewer_steps_only_on_coarse_levels_of_large_graphs():
    ring = gz.Graph(sp.eye_array(10_001, k=1), np.random.default_rng(0).normal(size=(10_001, 3)))

    def steps(graph, **settings):
        model = gz.GraphZoom(4, embedder=DGI(patience=None, **settings), refiner="lowpass", fusion=False)
        return len(model.fit(graph).embedder_.losses_)

    assert (steps(ring), steps(ring, epochs=7), steps(ring.subgraph(np.arange(1000)))) == (100, 7, 300)
