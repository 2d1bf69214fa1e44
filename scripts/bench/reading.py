"""From a CSV file to vectors: reading alone, and the whole command. GRAPHZOOM_PEER adds another release."""

import tempfile
from functools import partial
from pathlib import Path

import generate
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from measure import command, isolated, median_seconds, releases, row, run_suites, table

PLAIN = pyarrow.csv.WriteOptions(quoting_style="none")


def edge_file(path, lines, kind):
    """Write a planted graph with ten lines per node, between text ids or as weighted integers."""
    ids, _ = generate.shuffled(lines // 10, 10, 0)
    ends = list(np.hstack([np.stack(piece) for piece in generate.edge_pieces(ids, lines, 10, 0.4, 0)]))
    if kind == "text":
        columns = [
            pc.binary_join_element_wise("user", pa.array(each).cast(pa.string()), "_") for each in ends
        ]
    else:
        columns = [*ends, np.random.default_rng(0).integers(1, 100, len(ends[0]))]
    pyarrow.csv.write_csv(pa.table(columns, ["source", "target", "weight"][: len(columns)]), path, PLAIN)
    return path


def reader(path):
    import graphzoom as gz

    return lambda: gz.read_graph(path).n_edges


def reading(lines=10_000_000):
    """Seconds of read_graph."""
    table(f"Reading {lines:,} lines", "Ids", *releases())
    with tempfile.TemporaryDirectory() as folder:
        for kind in ("text", "weighted integers"):
            small, large = (edge_file(Path(folder, f"{size}.csv"), size, kind) for size in (1000, lines))
            runs = [isolated(reader, [small], [large], python) for python in releases().values()]
            row(kind, *(f"{run.seconds:.2f}" for run in runs))


def embedding(lines=10_000_000, repeats=3):
    """Seconds of graphzoom embed, from text ids to Parquet, with its start."""
    table("graphzoom embed", "Lines", *releases())
    with tempfile.TemporaryDirectory() as folder:
        for size in (1000, lines):
            arguments = "-m", "graphzoom", "embed", edge_file(Path(folder, "edges.csv"), size, "text")
            calls = [
                partial(command, folder, python, *arguments, "-o", "vectors.parquet")
                for python in releases().values()
            ]
            row(f"{size:,}", *map("{:.2f}".format, median_seconds(calls, repeats)))


if __name__ == "__main__":
    run_suites(__doc__, [reading, embedding])
