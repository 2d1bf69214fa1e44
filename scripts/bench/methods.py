"""The embedders that train, each alone beside its usual implementation."""

import sys
from functools import partial

import numpy as np
import peers
from measure import isolated, releases, row, run_suites, table
from protocol import CITATIONS, dataset, dataset_score, probe, warm_up_data

import graphzoom as gz

HEADINGS = ("graph", "method", "by", "seconds", "× ours", "score", "peak GB")


def alone(embedder, width, settings, *data, seed):
    model = gz.GraphZoom(width, embedder=embedder, levels=0, fusion=False, random_state=seed)
    model.set_params(**{f"embedder__{name}": value for name, value in settings.items()})
    return lambda: model.fit_transform(gz.Graph(*data))


def compare(cells, ours, theirs, data, score, seeds):
    """Print a row, averaged over seeds, for our method in each release and for each of `theirs`."""
    sides = {title: (ours, python) for title, python in releases().items()}
    sides |= {title: (method, sys.executable) for title, method in theirs.items()}
    first, small = None, warm_up_data()[: len(data)]
    for title, (method, python) in sides.items():
        runs = (isolated(partial(method, seed=seed), small, data, python) for seed in range(seeds))
        seconds, *others = np.mean([(run.seconds, score(run.result), run.peak_gb) for run in runs], axis=0)
        first = first or seconds
        row(*cells, title, f"{seconds:.2f}", seconds / first, *map("{:.2f}".format, others))


def walks(graphs=("ppi", "blogcatalog"), seeds=3, ours=False):
    """DeepWalk and node2vec against PecanPy's walks with gensim's skip-gram. `--ours` leaves out the peer."""
    table(f"Skip-gram, mean of {seeds} seeds", *HEADINGS)
    for name in graphs:
        for p, q in ((1, 1), (0.5, 2)):
            method = partial(alone, "node2vec", peers.WIDTH, {"p": p, "q": q})
            theirs = {} if ours else {"PecanPy": partial(peers.pecanpy, p=p, q=q, compiled=True)}
            score = partial(dataset_score, name)
            compare((name, f"p={p}, q={q}"), method, theirs, dataset(name)[:1], score, seeds)


def neural(graphs=CITATIONS, seeds=2, ours=False):
    """DGI and GraphSAGE against PyG, on the public splits."""
    table(f"Neural embedders, mean of {seeds} seeds", *HEADINGS)
    for name in graphs:
        *data, labels, splits = dataset(name)
        width = 256 if name == "pubmed" else 512  # as in DGI's paper
        methods = {
            "DGI": (partial(alone, "dgi", width, {"patience": None}), partial(peers.pyg_dgi, width=width)),
            "GraphSAGE": (partial(alone, "graphsage", peers.WIDTH, {}), peers.pyg_graphsage),
        }
        score = partial(probe, labels=labels, splits=splits)
        for title, (method, peer) in methods.items():
            compare((name, title), method, {} if ours else {"PyG": peer}, data, score, seeds)


if __name__ == "__main__":
    run_suites(__doc__, [walks, neural])
