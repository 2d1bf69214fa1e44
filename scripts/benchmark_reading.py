"""Time and memory from an edge file with text ids to a symmetric CSR matrix, against pandas and SciPy.

Each reader runs in a process of its own, after a run on a small file. Peak memory is the whole process's
resident size, interpreter included (Linux only).
"""

import argparse
import multiprocessing
import re
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from measure import row, table, timed


def graphzoom(path):
    import graphzoom as gz

    warnings.simplefilter("ignore", gz.GraphZoomWarning)  # a few pairs come up in both directions
    return gz.read_graph(path).adjacency


def pandas(path, engine="c"):
    import pandas as pd

    frame = pd.read_csv(path, engine=engine)
    codes, names = pd.factorize(pd.concat([frame.pop("source"), frame.pop("target")]))
    ends = codes.astype(np.int32).reshape(2, -1)
    matrix = sp.csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), shape=(len(names),) * 2)
    return matrix.maximum(matrix.T)


def pandas_with_pyarrow(path):
    return pandas(path, "pyarrow")


def write_edges(path, n_lines):
    """Ten lines per node in random order, with a few hubs and no self-loops."""
    import pyarrow as pa
    import pyarrow.csv

    rng, n = np.random.default_rng(0), n_lines // 10
    names = pa.array([f"user_{number:x}" for number in rng.choice(1 << 28, n, replace=False).tolist()])
    targets = (n * rng.random(n_lines) ** 2).astype(np.int64)
    sources = (targets + rng.integers(1, n, n_lines)) % n
    edges = pa.table({"source": names.take(sources), "target": names.take(targets)})
    pyarrow.csv.write_csv(edges, path, pyarrow.csv.WriteOptions(quoting_style="none"))
    path.write_bytes(path.read_bytes().replace(b'"', b"", 4))


def measured(reader, small, large):
    reader(small)
    matrix, seconds = timed(lambda: reader(large))
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e9
    return matrix.shape[0], matrix.nnz // 2, seconds, peak


def main():
    readers = {reader.__name__: reader for reader in (graphzoom, pandas, pandas_with_pyarrow)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the median counts")
    parser.add_argument("--readers", nargs="+", choices=readers, default=list(readers))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder) / "small.csv", Path(folder) / "large.csv"
        write_edges(small, 1000)
        write_edges(large, options.lines)
        title = f"{options.lines:,} lines, {large.stat().st_size / 1e6:.0f} MB"
        table(title, "Reader", "Nodes", "Edges", "Seconds", "Peak GB")
        for name in options.readers:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
                runs = [pool.submit(measured, readers[name], small, large) for _ in range(options.repeats)]
                nodes, edges, seconds, peak = np.median([run.result() for run in runs], axis=0)
            row(name, f"{nodes:,.0f}", f"{edges:,.0f}", f"{seconds:.2f}", f"{peak:.2f}")


if __name__ == "__main__":
    main()
