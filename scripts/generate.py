"""Generate large planted graphs in pieces, straight into a stored graph.

python scripts/generate.py FOLDER --nodes 8000000 --degree 100
python scripts/generate.py FOLDER --nodes 12400000 --degree 28 --classes 8 --columns 2800000
python scripts/generate.py FOLDER --nodes 200000 --degree 600 --cap 0.5

With --cap, the edges are written as text instead, and stored by a process whose memory is limited to so many
GB. The memory figures need Linux.
"""

import argparse
import math
import multiprocessing
import os
import re
import resource
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import scipy.sparse as sp

import graphzoom as gz
from graphzoom.disk import store_pieces
from graphzoom.io.atomic import atomic_path
from graphzoom.runtime.jit import below, draw, fraction, kernel, stream
from graphzoom.runtime.parallel import even_blocks

_WORDS = 21  # draws per node, of which about one repeats
_TOPICAL = 0.4  # the share of a node's words that come from its class's vocabulary


def planted(root, n, degree, classes=50, mix=0.4, columns=0, seed=0):
    """Return the folder, under `root`, of an unweighted graph with at least n · degree / 2 edges.

    It is generated unless it is there. As in `protocol.planted`, degrees follow a power law, ids are
    shuffled, and a share `mix` of the edges ignores the classes. `columns` adds sparse features.
    """
    folder = Path(root) / f"planted-n{n}-d{degree}-c{classes}-m{mix:g}-f{columns}-s{seed}"
    if folder.exists() and _labels_file(folder).exists():
        return folder
    if not 0 < degree <= n // classes // 2:
        raise ValueError("the degree must be positive, and at most half the size of a class")
    folder.parent.mkdir(parents=True, exist_ok=True)
    _labels_file(folder).unlink(missing_ok=True)
    ids, y = shuffled(n, classes, seed)
    wanted, size = math.ceil(n * degree / 2), n / classes
    # Two ends drawn from one class are the same node with this chance. Loops and repeats follow from it.
    same = (1 + math.log(size) / 4) / size
    spare = same + (1 - mix) * wanted / classes * same**2 + 3 / math.sqrt(wanted)
    while True:
        count = math.ceil(wanted * (1 + spare))
        features = feature_pieces(y, classes, columns, seed) if columns else None
        edges = edge_pieces(ids, count, classes, mix, seed)
        if store_pieces(folder, n, edges, features, binary=True, n_edges=count).n_edges >= wanted:
            break
        spare *= 2
    with atomic_path(_labels_file(folder)) as draft:
        np.save(draft, y)
    return folder


def labels(folder):
    """The class of each node of a `planted` graph."""
    return np.load(_labels_file(Path(folder)))


def _labels_file(folder):
    return folder.with_name(f"{folder.name}.labels.npy")


def shuffled(n, classes, seed):
    """Return the id at each place, and the class of each id. Place p is in class p mod `classes`."""
    ids, y = np.random.default_rng(seed).permutation(n).astype(np.int32), np.empty(n, np.int32)
    y[ids] = np.arange(n) % classes
    return ids, y


def edge_pieces(ids, count, classes, mix, seed):
    for block in even_blocks(count, 1 << 20):
        places = _draw_edges(block.start, block.stop, len(ids), classes, mix, seed)
        yield ids.take(places[0]), ids.take(places[1])


@kernel
def _draw_edges(start, stop, n, classes, mix, seed):
    """An end's rank in its class is ⌊size · U²⌋, so expected degrees are Pareto with index 2."""
    places, state = np.empty((2, stop - start), np.int64), stream(seed, 2 * start)
    for edge in range(stop - start):
        state, first = draw(state)
        state, second = draw(state)
        state, coin = draw(state)
        own = below(first, classes)
        other = below(second, classes) if fraction(coin) < mix else own
        places[0, edge] = own + classes * int(math.ceil((n - own) / classes) * fraction(first) ** 2)
        places[1, edge] = other + classes * int(math.ceil((n - other) / classes) * fraction(second) ** 2)
    return places


def feature_pieces(y, classes, columns, seed):
    for block in even_blocks(len(y), 1 << 16):
        words = _draw_words(block.start, y[block], classes, columns, seed)
        words.sort(axis=1)
        new = np.diff(words, axis=1, prepend=-1) > 0
        indptr = np.r_[0, new.sum(axis=1).cumsum()]
        yield sp.csr_array((np.ones(indptr[-1], np.float32), words[new], indptr), shape=(len(words), columns))


@kernel
def _draw_words(start, y, classes, columns, seed):
    """Word ⌊columns^U⌋ − 1 follows Zipf's law. A topical one moves to its class's nearby column."""
    words, state = np.empty((len(y), _WORDS), np.int32), stream(seed, 2 * start + 1)
    for node in range(len(y)):
        for at in range(_WORDS):
            state, bits = draw(state)
            word = int(math.exp(fraction(bits) * math.log(columns + 1))) - 1
            if below(bits, 1000) < 1000 * _TOPICAL:
                word += y[node] - word % classes
            words[node, at] = min(word, columns - 1)
    return words


@contextmanager
def watched():
    """Yield a dict that gets the block's seconds and its peak GB, anonymous and mapped, sampled at 50 Hz."""
    done, start = threading.Event(), time.perf_counter()

    def resident():
        status, fields = Path("/proc/self/status").read_text(), {"peak": "RssAnon", "mapped": "RssFile"}
        return {
            name: int(re.search(rf"{key}:\s*(\d+)", status)[1]) * 1024 / 1e9 for name, key in fields.items()
        }

    found = resident()
    found |= {f"{name} at start": size for name, size in found.items()}

    def watch():
        while not done.wait(0.02):
            found.update({name: max(found[name], size) for name, size in resident().items()})

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield found
    finally:
        done.set()
        found["seconds"], found["processor"] = time.perf_counter() - start, time.process_time()


def _report(graph, found):
    print(
        f"{graph!r}: {found['seconds']:.1f} s, {found['processor']:.1f} s of processor time, "
        f"{found['peak']:.2f} GB of anonymous memory at most"
    )


def store_under_cap(root, n, degree, classes, cap):
    """Write an edge list, and store it from a process that cannot allocate more than `cap` bytes."""
    Path(root).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=root) as folder:
        path, schema = Path(folder) / "edges.csv", pa.schema({"source": pa.int32(), "target": pa.int32()})
        with pyarrow.csv.CSVWriter(path, schema) as writer:
            for ends in edge_pieces(shuffled(n, classes, 0)[0], n * degree // 2, classes, 0.4, 0):
                writer.write_table(pa.table([np.minimum(*ends), np.maximum(*ends)], schema=schema))
        print(f"{path.stat().st_size / 1e9:.2f} GB of text, under a cap of {cap / 1e9:.2f} GB")
        # The cap also counts what BLAS and Arrow's own allocator reserve but never touch.
        os.environ |= {"OPENBLAS_NUM_THREADS": "1", "ARROW_DEFAULT_MEMORY_POOL": "system"}
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(_capped, path, cap).result()


def _capped(path, cap):
    resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
    with watched() as found, gz.resources(cap):
        graph = gz.store_graph(path, path.with_name("graph"))
    _report(graph, found)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder")
    for name, default in {"nodes": 1_000_000, "degree": 20, "classes": 50, "columns": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--cap", type=float, metavar="GB")
    given = parser.parse_args()
    if given.cap:
        store_under_cap(given.folder, given.nodes, given.degree, given.classes, int(given.cap * 1e9))
        return
    with watched() as found:
        folder = planted(given.folder, given.nodes, given.degree, given.classes, columns=given.columns)
    print(folder)
    _report(gz.read_graph(folder), found)


if __name__ == "__main__":
    main()
