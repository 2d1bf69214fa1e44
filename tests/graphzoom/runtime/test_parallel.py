import subprocess
import sys
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphzoom as gz
from graphzoom.runtime.parallel import ahead, edge_blocks, run, run_blas, thread_count, threads
from graphzoom.runtime.workspace import current


@given(st.lists(st.integers(0, 9), min_size=1), st.integers(1, 12))
def test_blocks_cover_each_row_once(counts, size):
    rows = list(range(len(counts)))
    assert [row for block in edge_blocks(np.r_[0, np.cumsum(counts)], size) for row in rows[block]] == rows


def test_tasks_overlap_and_results_keep_their_order():
    meeting = threading.Barrier(3, timeout=30)
    with threads(3):
        assert run(lambda item: (meeting.wait(), item)[1], range(9)) == list(range(9))


def test_an_error_in_one_task_cancels_the_remaining_tasks():
    started = []

    def task(item):
        started.append(item)
        raise KeyboardInterrupt

    with threads(2), pytest.raises(KeyboardInterrupt):
        run(task, range(100))
    assert len(started) <= 2


def test_tasks_have_their_callers_settings_and_may_nest():
    meeting = threading.Barrier(3, timeout=30)

    def task(item):
        meeting.wait()
        return run_blas(lambda item: (thread_count(), current().memory), [0])

    with threads(3), gz.resources("7MB"):
        assert run_blas(task, range(3)) == [[(3, 7e6)]] * 3


def test_the_next_item_is_made_meanwhile_and_its_error_comes_in_turn():
    made = threading.Event()

    def items():
        yield 1
        made.set()
        yield thread_count()
        raise ValueError

    with threads(3):
        stream = ahead(items())
        assert next(stream) == 1 and made.wait(30) and next(stream) == 3
        with pytest.raises(ValueError):
            next(stream)


def test_small_work_loads_no_library_that_it_does_not_need():
    script = (
        "import sys, graphzoom as gz\n"
        "from graphzoom.runtime import allocate, generator, progress, run, threads, write_rows\n"
        "with gz.resources(), threads(None):\n"
        "    run(allocate, [1_000_000])\n"
        "print({'joblib', 'psutil', 'threadpoolctl', 'rich', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
