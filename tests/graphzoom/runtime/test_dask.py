"""Worker processes on loopback give the bits that this process gives."""

import os
import signal

import numpy as np
import pytest
import scipy.sparse as sp
from click.testing import CliRunner
from distributed import Client, LocalCluster
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz
from classifiers import AutoClassifier
from graphzoom.cli import main
from graphzoom.linalg import add_scaled
from graphzoom.linalg.quantized import fill_rows
from graphzoom.propagation import hop_stack, transition
from graphzoom.runtime.shards import Shard, WorkerMapping, gather
from graphzoom.runtime.workspace import current

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": 50,
    "threads_per_worker": 1,
}


@pytest.fixture(scope="module")
def client():
    with LocalCluster(n_workers=2, **LOOPBACK) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture
def cluster(client, tmp_path):
    """So small a budget that these small graphs are cut into many tasks."""
    with gz.resources("4MB", folder=tmp_path / "work", client=client):
        yield current().cluster
    assert not list((tmp_path / "work").iterdir())


def test_the_default_head_with_trees_gives_the_same_bits_on_a_cluster(client, tmp_path):
    rng, n = np.random.default_rng(0), 6000
    arcs = sp.csr_array((rng.random(5 * n), tuple(rng.integers(n, size=(2, 5 * n)))), shape=(n, n))
    graph, y = gz.Graph(arcs, rng.random((n, 3))), np.where(np.arange(n) < 2000, np.arange(n) % 2, -1)
    expected = AutoClassifier(network=False).fit_predict_proba(graph, y)
    with gz.resources("4MB", folder=tmp_path, client=client):
        assert np.array_equal(AutoClassifier(network=False).fit_predict_proba(graph, y), expected)


def test_a_shard_multiplies_like_its_rows_of_the_whole(random_graph, tmp_path, monkeypatch):
    monkeypatch.setattr("graphzoom.runtime.shards._WINDOW", 64)
    matrix, block = random_graph(40, 0.2, 0).weights, np.random.default_rng(0).random((40, 3))
    block.tofile(tmp_path / "block")
    borrowed = np.asarray(WorkerMapping(tmp_path / "block", float, "r", shape=block.shape))
    assert np.array_equal(gather(borrowed, np.array([39, 0, 7, 0])), block[[39, 0, 7, 0]])
    for whole in (matrix, matrix[:30]):
        shard = Shard.of(whole, slice(10, 25))
        assert np.array_equal(shard.matrix @ shard.near(borrowed), (whole @ block)[10:25])


@given(st.integers(1, 200), st.floats(0, 0.3), st.data())
def test_a_shard_names_its_own_rows_and_then_their_distinct_neighbours(n, density, data):
    matrix, start = (
        sp.random_array((n, n), density=density, format="csr", rng=0),
        data.draw(st.integers(0, n - 1)),
    )
    rows = slice(start, data.draw(st.integers(start + 1, n)))
    shard = Shard.of(matrix, rows)
    assert shard.nodes.tolist() == [*range(n)[rows], *np.unique(matrix[rows].indices)]
    assert np.array_equal(shard.nodes[shard.matrix.indices], matrix[rows].indices)


@pytest.mark.parametrize("kind", ["in memory", "on disk", "with features"])
def test_a_cluster_gives_the_same_embedding_as_one_machine(communities, client, tmp_path, kind):
    graph = communities(features=kind == "with features")[0]
    expected = gz.GraphZoom(32).fit_transform(graph)
    graph = gz.store_graph(graph, tmp_path / "graph") if kind == "on disk" else graph
    with gz.resources("4MB", folder=tmp_path, client=client):
        vectors, tasks = gz.GraphZoom(32).fit_transform(graph), current().cluster.tasks
    assert np.array_equal(vectors, expected) and tasks > 50


def test_a_cluster_gives_the_same_hops_and_pagerank_as_one_machine(communities, client, tmp_path):
    graph, block = communities()[0], np.random.default_rng(0).random((6000, 24), "f")

    def results():
        ranks = gz.personalized_pagerank(graph, np.arange(6000), epsilon=1e-3)
        return hop_stack([transition(graph, loops=1)], block, 3), ranks.data, ranks.indices

    expected = results()
    with gz.resources("4MB", folder=tmp_path, client=client):
        assert all(map(np.array_equal, results(), expected)) and current().cluster.tasks > 6


def test_a_worker_that_is_killed_loses_nothing(cluster, tmp_path):
    """Each worker dies after it has written some rows, and Dask gives those to another."""
    block = fill_rows(gz.linalg.empty_block(20_000, 16), lambda rows: np.ones((rows.stop - rows.start, 16)))

    def doubled(rows):
        if rows.start > 10_000 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return 2 * block[rows]

    add_scaled(fill_rows(block, doubled), block, 0.5)
    assert (tmp_path / "killed").exists() and (block == 3).all()


def test_a_worker_that_is_killed_in_mid_fit_changes_no_bit(communities, cluster, client, monkeypatch):
    graph, run, calls = communities()[0], cluster._run, []
    client.wait_for_workers(2)
    victim = next(iter(client.run(os.getpid).values()))

    def gather_after_a_kill(futures, gather=client.gather):
        if len(calls) == 12:
            futures[0].result()
            os.kill(victim, signal.SIGKILL)
        return gather(futures)

    monkeypatch.setattr(cluster, "_run", lambda *task: calls.append(1) or run(*task))
    monkeypatch.setattr(client, "gather", gather_after_a_kill)
    vectors = gz.GraphZoom(32).fit_transform(graph)
    monkeypatch.setattr(cluster, "local_bytes", np.inf)
    assert len(calls) > 12 and np.array_equal(vectors, gz.GraphZoom(32).fit_transform(graph))


def test_the_command_line_takes_an_address_and_needs_a_folder(communities, client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = gz.store_graph(communities()[0], "graph")
    command = ["embed", "graph", "-o", "out.npz", "--dim", "16", "--scheduler", client.scheduler.address]
    assert "--work-dir" in CliRunner().invoke(main, command).stderr
    result = CliRunner().invoke(main, [*command, "--work-dir", "work", "--memory", "8MB"])
    assert result.exit_code == 0, result.output
    assert np.array_equal(gz.read_embedding("out.npz").vectors, gz.GraphZoom(16).fit_transform(graph))


@pytest.mark.parametrize("loss, cause", [("workers", "no workers"), ("scheduler", "scheduler has closed")])
def test_a_fit_that_loses_its_cluster_says_so_and_resumes(communities, tmp_path, monkeypatch, loss, cause):
    monkeypatch.setattr("graphzoom.runtime.dask.client._WAIT", 1)
    monkeypatch.setattr("graphzoom.runtime.dask.client._POLL", 0.1)
    graph = communities()[0]
    with (
        LocalCluster(n_workers=1, **LOOPBACK) as workers,
        Client(workers.scheduler_address, set_as_default=False, timeout=2) as client,
        gz.resources("4MB", folder=tmp_path, client=client),
    ):
        run = current().cluster._run

        def run_until_a_stage_is_kept(*task):
            if list(tmp_path.glob("stage-*/done")):
                workers.scale(0) if loss == "workers" else workers.close()
            return run(*task)

        monkeypatch.setattr(current().cluster, "_run", run_until_a_stage_is_kept)
        with pytest.raises(gz.InputError, match=f"^the cluster cannot go on: .*{cause}"):
            gz.GraphZoom(32).fit(graph)
    with gz.resources(folder=tmp_path):
        model = gz.GraphZoom(32).fit(graph)
    assert "coarsening" in model.choices_["resumed"]
    assert np.array_equal(model.embedding_.vectors, gz.GraphZoom(32).fit_transform(graph))
