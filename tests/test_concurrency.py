"""Threads and forked children get the bits of a run alone, never hang, and leave the process as it was."""

import multiprocessing
import os
import pickle
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from numba.core.compiler_lock import global_compiler_lock
from threadpoolctl import threadpool_info, threadpool_limits

import graphzoom as gz
from classifiers import APPNP
from graphzoom.data.edges import Edges
from graphzoom.errors import muted, warn
from graphzoom.plugins import registry
from graphzoom.runtime import locks, progress
from graphzoom.runtime.parallel import run_blas
from graphzoom.runtime.seeds import global_generators

pytestmark = pytest.mark.filterwarnings(
    "ignore::graphzoom.GraphZoomWarning", "ignore:.*fork:DeprecationWarning"
)
forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
USUAL = ["coarsener auto", "embedder deepwalk", "embedder dgi", "head appnp", "head sgc"]
PATIENCE = 120  # seconds, after which something counts as hung


def sample(n=1200):
    """A graph that has cached nothing, large enough for torch and BLAS to use threads, and some labels."""
    rng, y = np.random.default_rng(0), np.arange(n) % 3
    first, second = rng.integers(n, size=(2, 5 * n))
    matrix = sp.coo_array((rng.uniform(0.5, 2, 5 * n), (first, second - second % 3 + first % 3)), (n, n))
    graph = gz.Graph(matrix + matrix.T, np.eye(3, 40)[y] + rng.normal(size=(n, 40)))
    return graph, np.where(np.arange(n) < 90, y, -1)


def run_concurrently(calls):
    """Start the calls at the same moment, on threads that cannot keep the tests from ending."""
    start, results = threading.Barrier(len(calls)), {}

    def work(at):
        start.wait()
        results[at] = calls[at]()

    workers = [threading.Thread(target=work, args=[at], daemon=True) for at in range(len(calls))]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join(PATIENCE)
        assert not worker.is_alive()
    return [results[at] for at in range(len(calls))]


def forked(call):
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: writer.send(call()))
    child.start()
    writer.close()
    try:
        assert reader.poll(PATIENCE), "the child hangs"
        return reader.recv()
    finally:
        child.kill()
        child.join()


def same(results, expected):
    return [np.array_equal(*pair) for pair in zip(results, expected, strict=True)] == [True] * len(expected)


def process_state():
    blas = [library["num_threads"] for library in threadpool_info()]
    generators = pickle.dumps(np.random.get_state()), torch.get_rng_state().tolist()  # noqa: NPY002
    return blas, generators, run_concurrently([torch.get_num_threads]), sys.stderr, dict(os.environ)


def test_all_parts_can_fit_one_graph_from_several_threads_at_once(stages, tmp_path, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")  # rich then takes standard error for a terminal
    n_jobs = {title: 1 + at % 3 for at, title in enumerate(stages)}

    def fit(title, graph, y):
        with gz.resources(*["1MB"] * (n_jobs[title] == 2), folder=tmp_path if n_jobs[title] == 3 else None):
            return stages[title](graph, y, n_jobs=n_jobs[title], verbose=True)

    alone = [stages[title](*sample(), n_jobs=n_jobs[title]) for title in stages]
    before, shared = process_state(), sample()
    assert same(run_concurrently([partial(fit, title, *shared) for title in stages]), alone)
    assert process_state() == before


def test_the_callers_blas_threads_change_no_bit(stages):
    """Or a fit would depend on whether another one holds BLAS to one thread at that moment."""
    results = []
    for limit in (1, 4):
        with threadpool_limits(limit, "blas"):
            results.append([stage(*sample()) for stage in stages.values()])
    assert same(*results)


def test_fitted_models_can_be_shared(stages):
    graph, y = sample()
    old = gz.Graph(graph.adjacency[:1000, :1000], graph.features[:1000])
    model, encoder = (stages[title].model().fit(old) for title in ("coarsener auto", "embedder graphsage"))
    heads = [stages[f"head {name}"].model().fit(old, y[:1000]) for name in ("auto", "gcn", "pprgo", "gamlp")]
    calls = [
        lambda: model.extend(graph).vectors,
        lambda: [score for _, score in model.embedding_.most_similar(7)],
        lambda: gz.evaluate(model.embedding_, np.arange(1000) % 3, repeats=1)["accuracy"],
        lambda: gz.personalized_pagerank(graph, range(600)).data,
        partial(encoder.transform, graph),
        *(partial(head.predict_proba, graph) for head in heads),
    ]
    assert same(run_concurrently(calls * 3), [call() for call in calls] * 3)


class Drawing:
    """A foreign embedder that draws from numpy's global generator, and lets other threads run between."""

    def fit_transform(self, matrix):
        return np.hstack([time.sleep(0.002) or np.random.rand(matrix.shape[0], 1) for _ in range(8)])  # noqa: NPY002


class Dropping(torch.nn.Linear):
    def forward(self, rows):
        time.sleep(0.002)
        return super().forward(torch.dropout(rows, 0.5, self.training))


def test_models_that_use_global_generators_stay_repeatable_across_threads():
    graph, y = sample(120)
    calls = [
        lambda: gz.GraphZoom(8, embedder=Drawing(), levels=0).fit_transform(graph),
        lambda: APPNP(network=Dropping, epochs=5, n_jobs=1).fit(graph, y).predict_proba(graph),
    ]
    alone, before = [call() for call in calls], process_state()
    assert same(run_concurrently(calls * 3), alone * 3) and process_state() == before


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("title", ["embedder dgi", "head appnp"])
def test_training_works_where_the_caller_has_no_gradients(stages, title, mode):
    expected = stages[title](*sample(120))
    with mode():
        assert np.array_equal(stages[title](*sample(120)), expected) and not torch.is_grad_enabled()


def test_a_muted_warning_still_reaches_other_threads():
    with warnings.catch_warnings(record=True, action="always") as caught, muted():
        warn("here")
        run_concurrently([partial(warn, "there")])
    assert [str(each.message) for each in caught] == ["there"]


@forks
def test_every_stage_works_in_a_child_forked_after_the_parent_ran_it(stages, tmp_path):
    (tmp_path / "edges.csv").write_text("".join(f"n{u},n{u * u % 50_001}\n" for u in range(50_000)))

    def everything():
        degrees = gz.read_graph(tmp_path / "edges.csv", header=False).degrees
        return [degrees, *(stages[title](*sample(), n_jobs=2) for title in USUAL)]

    alone = everything()
    assert same(forked(everything), alone) and same(everything(), alone)


@contextmanager
def repeating_in_background(call):
    """Repeat the call on another thread for as long as the block lasts."""
    done = threading.Event()

    def repeat():
        while not done.is_set():
            call()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        future.result()


@forks
@pytest.mark.parametrize("title", USUAL)
def test_a_child_forked_during_a_fit_can_fit(stages, title, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")

    def fit():
        return stages[title](*sample(), n_jobs=2, verbose=True)

    alone = fit()
    with repeating_in_background(fit):
        assert same([forked(fit) for _ in range(2)], [alone] * 2)


class Slow(Edges):
    """Calls `pause` in the middle of working out its degrees."""

    def __init__(self, pause):
        self.pause = pause

    @property
    def weights(self):
        self.pause()
        return sp.csr_array(np.ones((1, 1)))


def holding(context):
    def hold(pause):
        with context():
            pause()

    return hold


HOLDERS = {
    "compiler": holding(lambda: global_compiler_lock),
    "generators": holding(global_generators),
    "display": holding(progress.shown),
    "BLAS": lambda pause: run_blas(lambda item: pause(), [0]),
    "property": lambda pause: Slow(pause).degrees,
}


@forks
@pytest.mark.parametrize("name", HOLDERS)
def test_no_lock_that_another_thread_holds_stays_locked_in_a_forked_child(name, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    inside = threading.Event()

    def take_all():
        for hold in HOLDERS.values():
            hold(lambda: None)
        return [library["num_threads"] for library in threadpool_info()], type(sys.stderr).__name__

    expected = take_all()
    with ThreadPoolExecutor(1) as pool:
        pool.submit(HOLDERS[name], lambda: (inside.set(), time.sleep(0.2)))
        assert inside.wait(PATIENCE) and forked(take_all) == expected


@forks
def test_a_forked_child_can_load_a_plug_in_that_another_thread_was_importing(tmp_path, monkeypatch, barbell):
    source = "import time\ntime.sleep(0.3)\ndef halves(graph, rng): return graph.nodes.argsort() // 2"
    (tmp_path / "slow_to_load.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)

    def clusters():
        return gz.coarsen(barbell, "slow_to_load:halves", levels=1).clusters()

    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(clusters)
        while "slow_to_load" not in sys.modules and not future.done():
            time.sleep(0.001)
        assert np.array_equal(forked(clusters), future.result())


@forks
def test_a_forked_child_can_use_a_name_that_another_thread_was_first_loading():
    script = (
        "import os, signal, sys, threading, time, graphzoom as gz\n"
        "threading.Thread(target=lambda: gz.Graph).start()\n"
        "while 'numpy' not in sys.modules: time.sleep(0.001)\n"
        f"if not os.fork(): signal.alarm({PATIENCE}); print(gz.Graph.__name__, flush=True); os._exit(0)\n"
        "os.wait()"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "Graph\n"


def test_a_plug_in_that_forks_while_it_is_imported_does_not_wait_for_itself(tmp_path, monkeypatch):
    source = "import os\nos.waitpid(os.fork() or os._exit(0), 0)\ndef part(graph, rng): ..."
    (tmp_path / "forks_on_import.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    waits = []
    monkeypatch.setattr(locks, "time", SimpleNamespace(monotonic=time.monotonic, sleep=waits.append))
    monkeypatch.setattr(locks, "_LONGEST_IMPORT", 0.1)
    assert registry.load("coarsener", "forks_on_import:part").__name__ == "part"
    assert not waits
