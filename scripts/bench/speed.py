"""The default's speed beside FastRP and another release, and the memory traffic that it needs."""

import sys
import time
from collections import defaultdict
from functools import partial
from unittest.mock import patch

import numpy as np
import peers
import protocol
import scipy.sparse as sp
from default import graphzoom
from measure import isolated, releases, row, run_suites, table, timed
from protocol import data_file, dataset, warm_up_data

import graphzoom as gz


def planted(n):
    return protocol.planted(n, 20)[0]


def with_features(n):
    """100 dense columns: a centre for each class, and three times as much noise."""
    (adjacency, labels), rng = protocol.planted(n, 20), np.random.default_rng(0)
    centers = rng.standard_normal((50, 100), np.float32)
    return adjacency, centers[labels] + 3 * rng.standard_normal((n, 100), np.float32)


def weighted(n):
    upper = sp.triu(planted(n), format="csr")
    upper.data = np.random.default_rng(0).lognormal(size=upper.nnz).astype(np.float32)
    return upper + upper.T


def directed(n):
    """Each edge points one way."""
    upper = sp.triu(planted(n))
    ends = np.random.default_rng(0).permuted(np.array([upper.row, upper.col]), axis=0)
    return sp.csr_matrix((upper.data, tuple(ends)), upper.shape)


def one_hub(n):
    star = sp.csr_matrix((np.ones(n - 1, np.float32), (np.zeros(n - 1, int), np.arange(1, n))), (n, n))
    return planted(n).maximum(star + star.T)


def grid(n):
    path = sp.diags([1.0, 1.0], [-1, 1], (int(n**0.5),) * 2, dtype=np.float32)
    return sp.csr_matrix(sp.kronsum(path, path))


def components(n):
    """Paths of five nodes."""
    path = sp.diags([1.0, 1.0], [-1, 1], (5, 5), dtype=np.float32)
    return sp.kron(sp.identity(n // 5, np.float32), path, "csr")


def seconds(data, width=128):
    """Those of each release."""
    method, small = partial(graphzoom, n_components=width), warm_up_data()[: len(data)]
    return [isolated(method, small, data, python).seconds for python in releases().values()]


def cells(times):
    return [f"{times[0]:.3f}", *(f"{each:.3f} ({each / times[0]:.1f}×)" for each in times[1:])]


def fastrp(graphs=("facebook_pages", "arxiv_ai", "ogbn_arxiv", "cnr_2000", "planted")):
    """Undirected graphs without features."""
    table("Seconds", "graph", *releases(), "FastRP")
    for name in graphs:
        data = dataset(name)[:1]
        peer = isolated(partial(peers.fastrp, seed=0), warm_up_data()[:1], data)
        row(name, *cells([*seconds(data), peer.seconds]))


def shapes(nodes=250_000):
    """Other kinds of input, and other widths."""
    table(f"Seconds for {nodes:,} generated nodes", "input", *releases())
    for make in (planted, weighted, directed, one_hub, grid, components):
        row(make.__name__.replace("_", " "), *cells(seconds((make(nodes),))))
    row("ogbn_arxiv, directed", *cells(seconds((protocol.load_arcs(data_file("ogbn_arxiv")),))))
    for width in (32, 512):
        row(f"width {width}", *cells(seconds((planted(nodes),), width)))


def features(nodes=1_000_000):
    """The planted graph with 100 dense features."""
    table(f"Seconds for {nodes:,} generated nodes", "input", *releases())
    row("with features", *cells(seconds(with_features(nodes))))


def widest(nodes=2000):
    """More columns than nodes."""
    table(f"Seconds for {nodes:,} generated nodes", "input", *releases())
    row("width 4,096", *cells(seconds((planted(nodes),), 4096)))


STAGES = {
    "match_neighbors": "choosing partners",
    "_sample": "summing coarse edges",
    "embed_coarsest": "SVD of the coarsest level",
    "role_part": "roles",
    "_smooth_part": "smoothing",
    "_hub_parts": "hub part",
    "descend": "signature and join",
    "blend": "last step",
}


def traffic(nodes=1_000_000):
    """The passes over edges in each stage, the bytes that they and the passes over rows need, and the time.

    An entry needs 8 bytes, and the cache lines of the row that it fetches. Cache hits are not subtracted.
    """
    from graphzoom.coarsening import hierarchy
    from graphzoom.default import matching, roles
    from graphzoom.linalg import quantized

    graph, found = gz.Graph(planted(nodes)), defaultdict(lambda: np.zeros(4))
    gz.GraphZoom().fit(warm_up_data()[0])
    active, last = ["other"], [time.perf_counter()]

    def watch(frame, event, _):
        if frame.f_code.co_name in STAGES and event in ("call", "return"):
            now = time.perf_counter()
            found[active[-1]][3] += now - last[0]
            last[0] = now
            active.append(STAGES[frame.f_code.co_name]) if event == "call" else active.pop()

    def counted(module, name, cost):
        original = getattr(module, name)

        def call(*arguments, **options):
            found[active[-1]][:3] += cost(*arguments, **options)
            return original(*arguments, **options)

        return patch.object(module, name, call)

    def over_edges(matrix, *rest, row_bytes):
        fetched = 64 * max(row_bytes // 64, 1)
        return 1, matrix.nnz, matrix.nnz * (8 + fetched) + sum(out.nbytes for out in rest[2:])

    with (
        counted(quantized, "write_edges", over_edges),
        counted(matching, "write_edges", over_edges),
        counted(roles, "write_edges", over_edges),
        counted(hierarchy, "contract_thinly", lambda matrix, *_: over_edges(matrix, row_bytes=128)),
        # About as much is read as is written.
        counted(
            quantized, "write_rows", lambda *given, **_: (0, 0, 2 * sum(out.nbytes for out in given[2:]))
        ),
    ):
        sys.setprofile(watch)
        gz.GraphZoom().fit(graph)
        sys.setprofile(None)
    del found["other"]
    table(f"{graph!r}", "stage", "passes over edges", "million entries", "GB", "seconds", "GB/s")
    for name, (passes, entries, size, spent) in [*found.items(), ("all", sum(found.values()))]:
        row(name, int(passes), round(entries / 1e6), size / 1e9, f"{spent:.2f}", size / 1e9 / spent)
    print(f"\nAll cores together copy {copying_speed():.0f} GB/s, counting reads and writes.")


def copying_speed():
    from graphzoom.runtime import even_blocks, run

    source, target = np.ones((2, 1 << 26), np.float32)
    copy = partial(run, lambda at: np.copyto(target[at], source[at]), even_blocks(len(source), 1 << 22))
    return 2 * source.nbytes / 1e9 / min(timed(copy)[1] for _ in range(5))


if __name__ == "__main__":
    run_suites(__doc__, [fastrp, shapes, features, widest, traffic])
