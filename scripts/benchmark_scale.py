"""Large generated graphs: time and peak memory per stage. Each row runs in a process of its own (Linux only).

large    8 million nodes and 400 million edges, beside the million-node graph
pprgo    PPRGo on 1 and 12.4 million nodes with 2.8 million feature columns
growth   the default embedder and `classify`, from 100,000 to 10 million nodes
cluster  two workers, each allowed a third of the graph and its vectors
capped   `embed` and `classify` from text files, as whole commands under a memory limit (ulimit)

The graphs are generated once, under the folder that GRAPHZOOM_SCRATCH names (by default build/scale). All
suites together need about 25 GB there.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import generate
import numpy as np
import protocol
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from measure import row, run_suites, table, timed

import graphzoom as gz
from graphzoom.runtime.workspace import current

ROOT = Path(os.environ.get("GRAPHZOOM_SCRATCH", "build/scale"))
MEMORY = ("Peak GB", "Mapped GB")


def apart(function, *arguments):
    """Run in a fresh process, after a run on a small stored graph that loads the kernels."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_warmed, function, *arguments).result()


def _warmed(function, folder, *arguments):
    columns = 1000 * (gz.read_graph(folder).n_features is not None)
    function(generate.planted(ROOT, 20_000, 10, 8, columns=columns), *arguments)
    with generate.watched() as found:
        result = function(folder, *arguments)
    return result, found


def probe(vectors, y):
    """`measure.structure_score` of a planted graph."""
    splits = protocol.random_splits(y[:50_000], 0.2, reps=1)
    return protocol.probe(vectors[:50_000], y[:50_000], splits, C=10)


def few_labels(folder, per_class=20):
    """The classes, and training and validation labels as the PPRGo protocol draws them."""
    y = generate.labels(folder)
    size = per_class * (y.max() + 1)
    return y, *(
        np.where((np.arange(len(y)) >= low) & (np.arange(len(y)) < high), y, -1)
        for low, high in ((0, size), (size, 11 * size))
    )


def embed(folder, write=False):
    model, seconds = timed(lambda: gz.GraphZoom().fit(gz.read_graph(folder)))
    stages = model.timings_ | {"all": seconds}
    if write:
        stages["writing"] = timed(lambda: model.embedding_.save(ROOT / "vectors.npy"))[1]
        (ROOT / "vectors.npy").unlink()
    return stages, model.graph_.n_edges, np.array(model.embedding_.vectors[:50_000])


def large(sizes=((1_000_000, 20), (8_000_000, 100))):
    stages = ("coarsening", "embedding", "refinement", "all", "writing")
    table("Seconds", "Nodes", "Edges", *stages, "µs per edge", *MEMORY, "Probe")
    for n, degree in sizes:
        folder = generate.planted(ROOT, n, degree)
        (seconds, edges, vectors), found = apart(embed, folder, True)
        cells = [*(seconds[stage] for stage in stages), f"{1e6 * seconds['all'] / edges:.2f}"]
        row(
            f"{n:,}",
            f"{edges:,}",
            *cells,
            found["peak"],
            found["mapped"],
            probe(vectors, generate.labels(folder)),
        )


def run_pprgo(folder):
    from classifiers import PPRGo

    y, train, validation = few_labels(folder)
    graph, opening = timed(lambda: gz.read_graph(folder))
    checking = timed(lambda: (graph.weights, graph.degrees, graph.features))[1]
    ranking = timed(
        lambda: gz.personalized_pagerank(graph, np.flatnonzero(np.maximum(train, validation) >= 0))
    )[1]
    head, fitting = timed(lambda: PPRGo(patience=None).fit(graph, train, validation))
    predicted, predicting = timed(lambda: head.predict(graph))
    return opening + checking, ranking, fitting, predicting, 100 * np.mean(predicted[2000:] == y[2000:])


def pprgo(sizes=(1_000_000, 12_400_000)):
    stages = ("Opening", "PageRank alone", "PageRank and 200 epochs", "Predicting all")
    table("PPRGo: seconds", "Nodes", "Edges", *stages, *MEMORY, "Accuracy")
    for n in sizes:
        folder = generate.planted(ROOT, n, 28, classes=8, columns=2_800_000)
        (*seconds, score), found = apart(run_pprgo, folder)
        edges = gz.read_graph(folder).n_edges
        row(
            f"{n:,}",
            f"{edges:,}",
            *(f"{each:.2f}" for each in seconds),
            found["peak"],
            found["mapped"],
            score,
        )


def classify(folder):
    from graphzoom.cli import main

    y, known, output = generate.labels(folder), ROOT / "known.csv", ROOT / "classes.parquet"
    np.savetxt(known, np.c_[np.arange(1000), y[:1000]], "%d", ",", header="node,class", comments="")
    main(["classify", str(folder), "--labels", str(known), "-o", str(output), "-q"], standalone_mode=False)
    output.unlink()


def growth(sizes=(100_000, 1_000_000, 10_000_000)):
    table("Per edge, net of a warm interpreter", "Call", "Nodes", "Seconds", "µs", "Bytes", "Mapped bytes")
    for function in (embed, classify):
        for n in sizes:
            folder = generate.planted(ROOT, n, 10, classes=10)
            found, edges = apart(function, folder)[1], gz.read_graph(folder).n_edges
            held = [
                round(1e9 * (found[kind] - found[f"{kind} at start"]) / edges) for kind in ("peak", "mapped")
            ]
            row(function.__name__, f"{n:,}", found["seconds"], f"{1e6 * found['seconds'] / edges:.2f}", *held)


def _worker_peak():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def cluster(n=2_800_000, degree=10):
    from distributed import Client, LocalCluster

    folder = generate.planted(ROOT, n, degree, classes=10)
    graph = gz.read_graph(folder)
    size = sum(path.stat().st_size for path in folder.iterdir()) + 512 * n
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, memory_limit=size // 3, **options) as workers,
        Client(workers) as client,
        gz.resources(size // 3, folder=ROOT / "work", client=client),
    ):
        pids, began = client.run(os.getpid), time.perf_counter()
        with generate.watched() as found:
            vectors = gz.GraphZoom().fit_transform(graph)
        seconds, counts, peak = (
            time.perf_counter() - began,
            current().cluster,
            max(client.run(_worker_peak).values()),
        )
        restarts = len(set(client.run(os.getpid).values()) - set(pids.values()))
    same = np.array_equal(vectors, gz.GraphZoom().fit_transform(graph))
    table(f"{graph!r} on two workers", "Figure", "Value")
    figures = {
        "Graph and vectors, GB": size / 1e9,
        "A worker's limit, GB": size / 3e9,
        "A worker's peak, mapped pages included, GB": peak,
        "The client's peak, GB": found["peak"],
        "The client's mapped pages, GB": found["mapped"],
        "Seconds": seconds,
        "Read from shared files, GB": counts.bytes_read / 1e9,
        "Written to them, GB": counts.bytes_written / 1e9,
    }
    for title, value in figures.items():
        row(title, f"{value:.2f}")
    row("Tasks; workers restarted; same bits as local", f"{counts.tasks:,}; {restarts}; {same}")


def _named(numbers):
    return pc.binary_join_element_wise("user", pa.array(numbers).cast(pa.string()), "_")


def text_files(n, lines, features):
    """Return a folder with weighted edges between text names, 1,000 labels, and perhaps 32 features."""
    folder, rng = ROOT / f"text-n{n}-m{lines}", np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    ids, y = generate.shuffled(n, 10, 0)
    plain, names = pyarrow.csv.WriteOptions(quoting_style="none"), _named(np.arange(n))
    if not (folder / "labels.csv").exists():
        schema = pa.schema({"source": pa.string(), "target": pa.string(), "weight": pa.float32()})
        with pyarrow.csv.CSVWriter(folder / "edges.csv", schema, write_options=plain) as writer:
            for ends in generate.edge_pieces(ids, lines, 10, 0.4, 0):
                weights = rng.integers(1, 100, len(ends[0])).astype(np.float32) / 4
                writer.write(pa.table([*map(_named, np.sort(ends, axis=0)), weights], schema=schema))
        if features:
            columns = {f"x{at}": (rng.standard_normal(n, "f") + (y == at)).round(3) for at in range(32)}
            pyarrow.csv.write_csv(pa.table({"node": names} | columns), folder / "features.csv", plain)
        labels = pa.table({"node": names[:1000], "class": y[:1000]})
        pyarrow.csv.write_csv(labels, folder / "labels.csv", plain)
    return folder


def under_limit(folder, arguments, limit):
    """Run a command after `ulimit LIMIT`. Return its seconds, its exit code or message, and what it left."""
    before = sum(os.times()[2:4])
    with tempfile.TemporaryDirectory(dir=ROOT.resolve()) as outputs:
        command = [
            sys.executable,
            "-m",
            "graphzoom",
            *arguments.split(),
            "-q",
            "-o",
            f"{outputs}/out.parquet",
        ]
        shell = ["sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *command]
        ended, seconds = timed(lambda: subprocess.run(shell, cwd=folder, capture_output=True, text=True))
        left = [f"{path.stat().st_size / 1e9:.2f} GB" for path in Path(outputs).iterdir()]
    end = " ".join([f"exit {ended.returncode}.", *ended.stderr.split()])
    return seconds, sum(os.times()[2:4]) - before, end, ", ".join(left) or "nothing"


def capped():
    embedding = "embed edges.csv", 3_000_000
    classifying = "classify edges.csv --features features.csv --labels labels.csv", 1_000_000
    small = text_files(20_000, 200_000, True)
    for arguments, _ in (embedding, classifying):
        under_limit(small, f"{arguments} --memory 20MB", "-d unlimited")  # compiles the kernels
    results = "Seconds", "Processor seconds", "End", "Output"
    table("Commands under a limit", "Command", "Nodes", "Lines", "Limit", *results)
    runs = [(*embedding, "d", 2.5), (*classifying, "d", 2.5), (*embedding, "d", 0.7), (*embedding, "v", 2.5)]
    for arguments, n, kind, size in runs:
        folder = text_files(n, 10 * n, "--features" in arguments)
        found = under_limit(folder, arguments, f"-{kind} {size * 1e9 / 1024:.0f}")
        row(arguments.split()[0], f"{n:,}", f"{10 * n:,}", f"ulimit -{kind}, {size} GB", *found)


if __name__ == "__main__":
    run_suites(__doc__, [large, pprgo, growth, cluster, capped])
