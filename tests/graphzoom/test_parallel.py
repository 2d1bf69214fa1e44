import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

import graphzoom as gz
from graphzoom.parallel import edge_blocks, run, threads


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 12))
def test_blocks_cover_each_row_once(counts, size):
    rows = list(range(len(counts)))
    assert [row for block in edge_blocks(np.r_[0, np.cumsum(counts)], size) for row in rows[block]] == rows


def test_tasks_overlap_and_results_keep_their_order():
    meeting = threading.Barrier(3, timeout=30)
    with threads(3):
        assert run(lambda item: (meeting.wait(), item)[1], range(9)) == list(range(9))


def test_an_error_stops_the_rest():
    started = []

    def task(item):
        started.append(item)
        raise KeyboardInterrupt

    with threads(2), pytest.raises(KeyboardInterrupt):
        run(task, range(100))
    assert len(started) <= 2


def _fit(graph):
    return gz.GraphZoom(16, n_jobs=2).fit_transform(graph)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fits_in_threads_and_after_fork_equal_a_fit_alone(random_graph):
    graph = random_graph(1500, 0.05, 0)
    blas = [library["num_threads"] for library in threadpool_info()]
    alone = _fit(graph)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(_fit, [graph] * 3))
    if "fork" in multiprocessing.get_all_start_methods():
        reader, writer = multiprocessing.Pipe()
        child = multiprocessing.get_context("fork").Process(target=lambda: writer.send(_fit(graph)))
        child.start()
        assert reader.poll(120)
        results.append(reader.recv())
        child.join()
    assert all(np.array_equal(result, alone) for result in results)
    assert [library["num_threads"] for library in threadpool_info()][: len(blas)] == blas
