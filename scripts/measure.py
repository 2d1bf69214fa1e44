"""What the scripts share: finding data, timing a call in a process of its own, and printing tables."""

import argparse
import multiprocessing
import os
import platform
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import protocol
import scipy.sparse as sp


class Run(NamedTuple):
    vectors: np.ndarray
    seconds: float
    peak_gb: float


def public_folder():
    """The folder that holds `data/` and `formats/`."""
    if "GRAPHZOOM_DATA" not in os.environ:
        raise SystemExit("Set GRAPHZOOM_DATA to the folder of public graphs; see docs/benchmarks.md.")
    folder = Path(os.environ["GRAPHZOOM_DATA"]).resolve()
    return folder.parent if folder.name == "data" else folder


@cache
def dataset(name):
    """Return the adjacency, features, labels and public splits."""
    if name == "planted":
        adjacency, labels = protocol.planted(1_000_000, 20)
        return adjacency, None, labels, None
    return protocol.load(public_folder() / "data" / f"{name}.npz")


def structure_score(name, vectors):
    """The score without features, or NaN for a graph without labels."""
    labels = dataset(name)[2]
    if name == "planted":
        splits = protocol.random_splits(labels[:50_000], 0.2, reps=1)
        return protocol.probe(vectors[:50_000], labels[:50_000], splits, C=10)
    return np.nan if labels is None else protocol.structure_score(vectors, labels)


def isolated(method, *data, seed=0):
    """Time `method(*data, seed)()` in a fresh process, after a run on a tiny graph.

    A call of under 3 seconds is timed three times, and the median counts. Peak memory is the whole
    process's resident size during the first, input and interpreter included (Linux only).
    """
    with tempfile.TemporaryDirectory() as folder:
        joblib.dump(data, Path(folder) / "input")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, peak = pool.submit(_child, method, Path(folder), seed).result()
        return Run(np.load(Path(folder) / "vectors.npy"), seconds, peak)


def _child(method, folder, seed):
    data = joblib.load(folder / "input")
    tiny = (
        protocol.planted(700, 6, classes=5)[0],
        sp.random_array((700, 40), density=0.1, rng=0, dtype="f").tocsr(),
    )
    method(*tiny[: len(data)], seed)()
    call = method(*data, seed)
    Path("/proc/self/clear_refs").write_text("5")  # forget the peak of the preparation
    vectors, seconds = timed(call)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9
    np.save(folder / "vectors.npy", vectors)
    del vectors
    if seconds < 3:
        seconds = float(np.median([seconds, timed(call)[1], timed(call)[1]]))
    return seconds, peak


def timed(call):
    """Return the result and the wall seconds."""
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def table(title, *headings):
    """Begin a Markdown table."""
    print(f"\n{title} ({joblib.cpu_count()} cores, {platform.machine()})\n")
    row(*headings)
    row(*["---"] * len(headings))


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )


def run_suites(description, suites, **numbers):
    """Run the functions named on the command line, or all. `numbers` are further options, with their help."""
    by_name = {suite.__name__: suite for suite in suites}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", help=f"{', '.join(by_name)}; all by default")
    parser.add_argument("--graphs", nargs="+", default=argparse.SUPPRESS)
    for name, text in {"seeds": "repeats, where a suite has them", **numbers}.items():
        parser.add_argument(f"--{name}", type=int, default=argparse.SUPPRESS, help=text)
    options = vars(parser.parse_args())
    names = options.pop("suites") or by_name
    if unknown := set(names) - set(by_name):
        parser.error(f"no suite named {', '.join(unknown)}")
    for name in names:
        by_name[name](**options)
