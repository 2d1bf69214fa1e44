"""A memory budget, a work folder and a device change where work happens, and not its result."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz
from classifiers import GAMLP, AutoClassifier
from embedders import DeepWalk
from graphzoom.cli import main
from graphzoom.coarsening import contraction
from graphzoom.default import Settings, thinned
from graphzoom.refinement.auto import AutoRefiner
from graphzoom.runtime import workspace
from graphzoom.runtime.limits import group_limits
from graphzoom.runtime.workspace import allocate, current, mapping_of


@pytest.mark.parametrize("features", [False, True])
def test_under_a_budget_the_vectors_spill_and_stay_the_same(communities, tmp_path, features):
    graph = communities(features=features)[0]
    expected = gz.GraphZoom().fit(graph)
    with gz.resources("1MB", folder=tmp_path):
        model = gz.GraphZoom().fit(graph)
    assert np.array_equal(model.embedding_.vectors, expected.embedding_.vectors)
    assert (
        mapping_of(model.embedding_.vectors) is not None and mapping_of(expected.embedding_.vectors) is None
    )
    assert mapping_of(thinned(model.hierarchy_.levels[1], Settings()).weights.data) is not None
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("head", [AutoClassifier(network=False), GAMLP(epochs=2)], ids=str)
def test_under_a_budget_the_heads_predict_the_same(communities, head):
    graph, y = communities(features=True)
    y = np.where(np.arange(len(y)) < 200, y, -1)
    expected = head.fit(graph, y).predict_proba(graph)
    with gz.resources("1MB"):
        assert np.array_equal(head.fit(graph, y).predict_proba(graph), expected)


@given(st.integers(0, 1000), st.integers(1, 30))
def test_contraction_in_pieces_equals_contraction_in_memory(random_graph, seed, k):
    matrix = random_graph(30, 0.2, seed).weights
    clusters = np.unique(np.random.default_rng(seed).integers(k, size=30), return_inverse=True)[1].astype("i")
    whole, diagonal = contraction.contract(matrix, clusters)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(contraction, "fits", lambda size: False)
        patch.setattr(contraction, "task_bytes", lambda: 1 << 11)
        pieces, again = contraction.contract(matrix, clusters)
    for name in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(whole, name), getattr(pieces, name))
    assert np.array_equal(diagonal, again)


def test_the_budget_counts_the_arrays_that_are_alive():
    with gz.resources((sum(workspace._allocated.values()) + 50e6) / workspace._ARRAY_SHARE):
        first, second = allocate(10**7), allocate(10**7)
        assert mapping_of(first) is None and mapping_of(second) is not None
        del first
        assert mapping_of(allocate(10**7)) is None


def test_a_matrix_keeps_the_arrays_that_were_counted():
    data, indices = allocate(10**6), allocate(10**6, np.int32)
    matrix = sp.csr_array((data, indices, np.array([0, 10**6], np.int32)), shape=(1, 5))
    assert np.shares_memory(matrix.data, data) and np.shares_memory(matrix.indices, indices)


def test_memory_sizes_are_parsed_with_their_units():
    for text, size in {"8GB": 8e9, "1.5 g": 1.5e9, "512MiB": 2**29, 3e6: 3e6, "2000000": 2e6}.items():
        with gz.resources(text):
            assert current().budget == size
    for wrong in ("lots", "8", -1, "8 GB of it"):
        with pytest.raises(gz.InputError, match="memory"), gz.resources(wrong):
            pass


def test_a_containers_limit_counts_at_any_depth(tmp_path):
    files = {"a/b/memory.max": "max", "a/memory.max": "4096", "memory/c/memory.limit_in_bytes": "8192"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert group_limits("0::/a/b\n4:memory:/c\n3:cpu:/a\n", tmp_path) == [4096, 8192]


@contextmanager
def ulimit(kind, room):
    """Allow this process `room` more bytes."""
    resource = pytest.importorskip("resource")
    if sys.platform != "linux":
        pytest.skip("only Linux enforces these limits")
    name, held = getattr(resource, f"RLIMIT_{kind}"), psutil.Process().memory_info()
    before = resource.getrlimit(name)
    resource.setrlimit(name, (int((held.data if kind == "DATA" else held.vms) + room), before[1]))
    try:
        yield held.rss - held.shared
    finally:
        resource.setrlimit(name, before)


@pytest.mark.parametrize("kind", ["DATA", "AS"])
def test_a_ulimit_sets_the_budget_and_a_larger_file_is_not_read(kind, tmp_path):
    with (tmp_path / "edges.csv").open("wb") as file:
        file.truncate(10**9)
    with ulimit(kind, 5e8) as used:
        assert current().budget == pytest.approx(used + 5e8, abs=5e7)
        with pytest.raises(gz.InputError, match=r"edges\.csv whole needs at least 1\.63 GB more memory"):
            gz.read_labels(tmp_path / "edges.csv")
        with pytest.raises(gz.InputError, match="NUL"):
            gz.read_graph(tmp_path / "edges.csv")


def test_vectors_that_ulimit_v_forbids_are_refused_before_any_work(monkeypatch):
    graph, model = gz.Graph(sp.csr_array((100_000, 100_000))), gz.GraphZoom(4096)
    monkeypatch.setattr("graphzoom.model.estimator.build_hierarchy", None)
    with ulimit("AS", 5e8), pytest.raises(gz.InputError, match=r"1\.77 GB more address space.*ulimit -d"):
        model.fit(graph)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces these limits")
def test_a_limit_too_low_for_the_libraries_is_refused():
    command = ["sh", "-c", 'ulimit -d 200000; exec "$0" -m graphzoom info -', sys.executable]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.stderr == "Error: ulimit -d allows 0.20 GB, and GraphZoom needs at least 0.6 GB\n"


@pytest.mark.parametrize("command", ["embed", "classify --labels labels.csv --head sgc"])
def test_commands_give_the_same_result_when_they_read_in_pieces(communities, tmp_path, monkeypatch, command):
    graph, y = communities(features=True)
    monkeypatch.chdir(tmp_path)
    upper, names = sp.triu(graph.adjacency), np.char.add("n", np.arange(6000).astype(str))
    edges = {"source": names[upper.row], "target": names[upper.col], "weight": upper.data}
    pd.DataFrame(edges).to_csv("edges.csv", index=False)
    pd.DataFrame({"node": names, "x": graph.features[:, 0], "class": y}).to_csv("nodes.csv", index=False)
    pd.DataFrame({"node": names[:200], "class": y[:200]}).to_csv("labels.csv", index=False)
    for name, options in {"whole": "", "pieces": "--memory 2MB --work-dir work"}.items():
        result = CliRunner().invoke(
            main, f"{command} edges.csv --features nodes.csv -o {name}.parquet {options}"
        )
        assert result.exit_code == 0
    assert pd.read_parquet("whole.parquet").equals(pd.read_parquet("pieces.parquet"))
    assert not list(Path("work").iterdir())


def test_a_full_disk_is_refused_before_any_work(communities, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: type("Usage", (), {"free": 1000}))
    monkeypatch.setattr("graphzoom.model.estimator.build_hierarchy", None)
    with (
        pytest.raises(gz.InputError, match=r"6,000 nodes at width 4096 needs about 0\.10 GB"),
        gz.resources("1MB"),
    ):
        gz.GraphZoom(4096).fit(communities()[0])


def test_a_device_changes_no_bit_of_the_default(communities):
    graph = communities()[0]
    with gz.resources(device="cpu"):
        vectors = gz.GraphZoom().fit_transform(graph)
    assert np.array_equal(vectors, gz.GraphZoom().fit_transform(graph))


def interrupted(monkeypatch, model, graph):
    def stop(*given):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(AutoRefiner, "refine", stop)
        model.fit(graph)


def test_a_killed_run_resumes_to_the_same_vectors(communities, tmp_path):
    graph = communities()[0]
    sp.save_npz(tmp_path / "graph.npz", graph.adjacency)
    command = ["embed", "graph.npz", "-o", "out.npz", "--work-dir", "work"]
    script = (
        "import os, graphzoom.cli, graphzoom.refinement.auto as auto\n"
        "auto.AutoRefiner.refine = lambda *given: os.kill(os.getpid(), 9)\n"
        "graphzoom.cli.main()"
    )
    assert subprocess.run([sys.executable, "-c", script, *command], cwd=tmp_path).returncode == -9
    again = subprocess.run([sys.executable, "-m", "graphzoom", *command], cwd=tmp_path, capture_output=True)
    assert b"coarsening and embedding came from an earlier run" in again.stderr
    assert np.array_equal(
        gz.read_embedding(tmp_path / "out.npz").vectors, gz.GraphZoom().fit_transform(graph)
    )
    assert not list((tmp_path / "work").iterdir())


@pytest.mark.parametrize(
    ("change", "resumed"),
    [
        ({"refiner__steps": 2}, "coarsening and embedding"),
        ({"n_components": 16}, "coarsening"),
        ({"embedder__rounds": 1}, "coarsening"),
        ({"embedder": DeepWalk(n_walks=1, walk_length=5)}, "coarsening"),
        ({"embedder": lambda graph, width, rng: rng.random((graph.n_nodes, width))}, "coarsening"),
        ({"coarsener__max_size": 3}, None),
        ({"levels": 1}, None),
        ({"random_state": 1}, None),
        ({"weight": 2}, None),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_only_checkpoints_of_the_same_input_and_settings_are_resumed(
    communities, tmp_path, monkeypatch, change, resumed
):
    graph = other = communities()[0]
    if "weight" in change:
        matrix, change = graph.adjacency.tolil(), {}
        matrix[0, 1] = matrix[1, 0] = 2
        other = gz.Graph(matrix)
    with gz.resources(folder=tmp_path):
        interrupted(monkeypatch, gz.GraphZoom(32), graph)
        model = gz.GraphZoom(32).set_params(**change).fit(other)
    assert model.choices_.get("resumed") == resumed
    assert np.array_equal(
        model.embedding_.vectors, gz.GraphZoom(32).set_params(**change).fit_transform(other)
    )


def test_a_stage_that_was_half_written_is_done_again(communities, tmp_path, monkeypatch):
    graph = communities()[0]
    with gz.resources(folder=tmp_path):
        with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
            patch.setattr(Path, "rename", lambda *given: 1 / 0)
            gz.GraphZoom(32).fit(graph)
        assert list(tmp_path.rglob("*.npy"))
        assert "resumed" not in gz.GraphZoom(32).fit(graph).choices_
    assert not list(tmp_path.iterdir())


def test_fits_can_share_a_work_folder(barbell, tmp_path):
    def fit(width):
        with gz.resources(folder=tmp_path):
            return gz.GraphZoom(width, levels=1).fit_transform(barbell)

    widths = [8, 16, 24, 32] * 10
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(fit, widths))
    assert all(np.array_equal(result, results[at % 4]) for at, result in enumerate(results))
