"""Large generated graphs: time and peak memory per stage. Each row runs in a process of its own (Linux only).

The graphs are generated once, under the folder that GRAPHZOOM_SCRATCH names (by default build/scale). All
suites together need about 50 GB there.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import generate
import numpy as np
import protocol
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from measure import in_process, memory_gb, row, run_suites, table, timed, watched

import graphzoom as gz
from graphzoom.runtime.workspace import current

ROOT = Path(os.environ.get("GRAPHZOOM_SCRATCH", "build/scale"))
MEMORY = ("Peak GB", "Mapped GB")


def apart(function, folder):
    """Return `function(folder)` and what `watched` found, from a fresh process with its kernels loaded."""
    small = generate.planted(
        ROOT, 20_000, 10, 8, columns=1000 * (gz.read_graph(folder).n_features is not None)
    )

    def run():
        function(small)
        with watched() as found:
            return function(folder), found

    return in_process(run)


def few_labels(folder, per_class=20):
    """The classes, and training and validation labels as the PPRGo protocol draws them."""
    y = generate.labels(folder)
    size = per_class * (y.max() + 1)
    return y, *(
        np.where((np.arange(len(y)) >= low) & (np.arange(len(y)) < high), y, -1)
        for low, high in ((0, size), (size, 11 * size))
    )


def embed(folder, memory=None):
    with gz.resources(memory):
        model, seconds = timed(lambda: gz.GraphZoom().fit(gz.read_graph(folder)))
    return (
        model.timings_ | {"all": seconds},
        model.graph_.n_edges,
        np.array(model.embedding_.vectors[:50_000]),
    )


def large(nodes=(1_000_000, 20_000_000), degrees=(20, 100), memory="16GB"):
    """20 million nodes and a billion edges, beside the million-node graph."""
    stages = ("coarsening", "embedding", "refinement", "all")
    table(f"Seconds, with a budget of {memory}", "Nodes", "Edges", *stages, "µs per edge", *MEMORY, "Probe")
    for n, degree in zip(nodes, degrees, strict=False):
        folder = generate.planted(ROOT, n, degree)
        (seconds, edges, vectors), found = apart(partial(embed, memory=memory), folder)
        cells = [*(seconds[stage] for stage in stages), f"{1e6 * seconds['all'] / edges:.2f}"]
        score = protocol.planted_score(vectors, generate.labels(folder))
        row(f"{n:,}", f"{edges:,}", *cells, found["peak"], found["mapped"], score)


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


def pprgo(nodes=(1_000_000, 12_400_000)):
    """PPRGo on 1 and 12.4 million nodes with 2.8 million feature columns."""
    stages = ("Opening", "PageRank alone", "PageRank and 200 epochs", "Predicting all")
    table("PPRGo: seconds", "Nodes", "Edges", *stages, *MEMORY, "Accuracy")
    for n in nodes:
        folder = generate.planted(ROOT, n, 28, classes=8, columns=2_800_000)
        (*seconds, score), found = apart(run_pprgo, folder)
        edges = gz.read_graph(folder).n_edges
        row(f"{n:,}", f"{edges:,}", *map("{:.2f}".format, seconds), found["peak"], found["mapped"], score)


def classify(folder):
    from graphzoom.cli import main

    y, known, output = generate.labels(folder), ROOT / "known.csv", ROOT / "classes.parquet"
    np.savetxt(known, np.c_[np.arange(1000), y[:1000]], "%d", ",", header="node,class", comments="")
    main(["classify", str(folder), "--labels", str(known), "-o", str(output), "-q"], standalone_mode=False)
    output.unlink()


def growth(nodes=(100_000, 1_000_000, 10_000_000)):
    """The default embedder and `classify`, from 100,000 to 10 million nodes."""
    table("Per edge, net of a warm interpreter", "Call", "Nodes", "Seconds", "µs", "Bytes", "Mapped bytes")
    for function in (embed, classify):
        for n in nodes:
            folder = generate.planted(ROOT, n, 10, classes=10)
            found, edges = apart(function, folder)[1], gz.read_graph(folder).n_edges
            held = [
                round(1e9 * (found[kind] - found[f"{kind} at start"]) / edges) for kind in ("peak", "mapped")
            ]
            row(function.__name__, f"{n:,}", found["seconds"], f"{1e6 * found['seconds'] / edges:.2f}", *held)


def cluster(nodes=(2_800_000,), share=1 / 3):
    """Two Dask workers, each allowed a third of the graph and its vectors."""
    for n in nodes:
        on_two_workers(n, share)


def core_seconds(client):
    """The scheduler of a local cluster runs in this process."""
    return time.process_time() + sum(client.run(time.process_time).values())


def on_two_workers(n, share):
    from distributed import Client, LocalCluster

    folder = generate.planted(ROOT, n, 10, classes=10)
    graph, small = gz.read_graph(folder), gz.read_graph(generate.planted(ROOT, 20_000, 10, classes=10))
    size = sum(path.stat().st_size for path in folder.iterdir()) + 512 * n
    limit = int(size * share)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, memory_limit=limit, **options) as workers,
        Client(workers) as client,
        gz.resources(limit, folder=ROOT / "work", client=client),
    ):
        with gz.resources("4MB", client=client):  # loads the kernels
            gz.GraphZoom().fit(small)
        pids, before = client.run(os.getpid), core_seconds(client)
        with watched() as found:
            vectors = gz.GraphZoom().fit_transform(graph)
        spent = core_seconds(client) - before
        counts, peak = current().cluster, max(client.run(memory_gb, "VmHWM").values())
        restarts = len(set(client.run(os.getpid).values()) - set(pids.values()))
    gz.GraphZoom().fit(small)
    before = time.process_time()
    alone = gz.GraphZoom().fit_transform(graph)
    spent_alone, same = time.process_time() - before, np.array_equal(vectors, alone)
    table(f"{graph!r} on two workers", "Figure", "Value")
    figures = {
        "Graph and vectors, GB": size / 1e9,
        "A worker's limit, GB": limit / 1e9,
        "A worker's peak, mapped pages included, GB": peak,
        "The client's peak, GB": found["peak"],
        "The client's mapped pages, GB": found["mapped"],
        "Seconds": found["seconds"],
        "Core seconds of the workers, scheduler and client": spent,
        "Core seconds on one machine": spent_alone,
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


def capped(nodes=(3_000_000,)):
    """`embed`, and `classify` of a third as many nodes, from text files under a memory limit (ulimit)."""
    embedding = "embed edges.csv", nodes[0]
    classifying = "classify edges.csv --features features.csv --labels labels.csv", nodes[0] // 3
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


def storing(nodes=(200_000,), degrees=(600,), cap=0.5):
    """`store_graph` of an edge list that is larger than the `cap` GB that its process may allocate."""
    table(f"Storing under a cap of {cap} GB", "Nodes", "Edges", "GB of text", "Seconds", "Peak GB")
    ROOT.mkdir(parents=True, exist_ok=True)

    def store(path):
        resource.setrlimit(resource.RLIMIT_DATA, (int(cap * 1e9),) * 2)
        with watched() as found, gz.resources(int(cap * 1e9)):
            return gz.store_graph(path, path.with_name("graph")).n_edges, found

    for n, degree in zip(nodes, degrees, strict=False):
        with tempfile.TemporaryDirectory(dir=ROOT) as folder:
            path, schema = Path(folder) / "edges.csv", pa.schema({"source": pa.int32(), "target": pa.int32()})
            with pyarrow.csv.CSVWriter(path, schema) as writer:
                for ends in generate.edge_pieces(generate.shuffled(n, 50, 0)[0], n * degree // 2, 50, 0.4, 0):
                    writer.write_table(pa.table([np.minimum(*ends), np.maximum(*ends)], schema=schema))
            # The cap also counts what BLAS and Arrow's own allocator reserve but never touch.
            environment = {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
            edges, found = in_process(partial(store, path), **environment)
            sizes = path.stat().st_size / 1e9, found["seconds"], found["peak"]
        row(f"{n:,}", f"{edges:,}", *map("{:.2f}".format, sizes))


if __name__ == "__main__":
    run_suites(__doc__, [large, pprgo, growth, cluster, capped, storing])
