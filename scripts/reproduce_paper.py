"""The shape of the GraphZoom paper's tables, with the paper's stages: fusion, LAMG and the low-pass filter.

GRAPHZOOM_DATA=... .venv/bin/python scripts/reproduce_paper.py [methods] [claims] [ablation] [large]

Cells are accuracy (seconds). Seconds are wall time for all stages.
"""

import warnings
from functools import cache, partial

import numpy as np
import protocol
from measure import dataset, row, run_suites, structure_score, table, timed
from sklearn.base import clone

import graphzoom as gz
from embedders import DGI, DeepWalk, GraphSAGE, Node2Vec
from graphzoom.fusion import Fusion

CITATIONS = ("cora", "citeseer", "pubmed")
ALONE = {"levels": 0, "fusion": False}
PAPER = {"fusion": True, "coarsener": "lamg", "refiner": "lowpass"}
MILE = {"fusion": False, "coarsener": "mile", "refiner": "mile"}
HARP = {"fusion": False, "coarsener": "harp", "refiner": "harp"}
FUSIONS = {
    "released": Fusion(),
    "light": Fusion(beta=0.3),
    "reduced": Fusion(beta=0.3, search_ratio=100, search_width=32),
}


@cache
def _load_kernels():
    graph = gz.Graph(*dataset("cora")[:2])
    for embedder in (Node2Vec(q=0.5, n_walks=1), DGI(epochs=2), GraphSAGE(steps=2)):
        gz.GraphZoom(embedder=embedder, levels=3, **PAPER).fit(graph)
    for settings in (MILE, HARP, {"coarsener": "simple"}, {"fusion": FUSIONS["reduced"]}):
        gz.GraphZoom(embedder=DeepWalk(n_walks=1), levels=2, **settings).fit(graph)


def measure(name, model, seeds):
    """Mean accuracy and seconds: on the public split, or else with a tenth of the nodes training."""
    _load_kernels()
    adjacency, features, labels, splits = dataset(name)
    runs = []
    for seed in range(seeds):
        fit = clone(model).set_params(random_state=seed).fit_transform
        vectors, seconds = timed(partial(fit, gz.Graph(adjacency, features)))
        runs.append(
            (protocol.probe(vectors, labels, splits) if splits else structure_score(name, vectors), seconds)
        )
    return np.mean(runs, axis=0)


def cell(name, model, seeds):
    return "{:.1f} ({:.1f})".format(*measure(name, model, seeds))


def methods(graphs=CITATIONS, seeds=2, epochs=1):
    """Each embedder alone and under GraphZoom, beside MILE and HARP."""
    table(f"Methods, mean of {seeds} seeds", "graph", "method", "alone", *(f"level {n}" for n in range(1, 5)))
    for name in graphs:
        models = {
            "DeepWalk": gz.GraphZoom(embedder=DeepWalk(epochs=epochs)),
            "node2vec": gz.GraphZoom(embedder=Node2Vec(q=0.5, epochs=epochs)),
            "DGI": gz.GraphZoom(
                256 if name == "pubmed" else 512, embedder=DGI()
            ),  # the widths of DGI's paper
            "GraphSAGE": gz.GraphZoom(256, embedder=GraphSAGE()),
        }
        for title, model in models.items():
            depths = [ALONE, *(PAPER | {"levels": levels} for levels in range(1, 5))]
            row(name, title, *(cell(name, clone(model).set_params(**depth), seeds) for depth in depths))
        mile = (clone(models["DeepWalk"]).set_params(levels=levels, **MILE) for levels in range(1, 5))
        row(name, "MILE (DeepWalk)", "", *(cell(name, model, seeds) for model in mile))
        harp = gz.GraphZoom(embedder=DeepWalk(n_walks=40, walk_length=10), **HARP)
        row(name, "HARP (DeepWalk)", cell(name, harp, seeds), "", "", "", "")


def claim(name, model, seeds):
    """Mean seconds, and accuracy on unscaled vectors and on unit rows."""
    _load_kernels()
    adjacency, features, labels, [(train, _, test)] = dataset(name)
    runs = []
    for seed in range(seeds):
        fit = clone(model).set_params(random_state=seed).fit_transform
        vectors, seconds = timed(partial(fit, gz.Graph(adjacency, features)))
        reports = (gz.evaluate(vectors, labels, split=(train, test), scale=scale) for scale in (False, True))
        runs.append((seconds, *(100 * report["accuracy"] for report in reports)))
    return np.mean(runs, axis=0)


def claims(graphs=("pubmed",), seeds=1, epochs=5):
    """The paper's headline, with its five epochs and its probe on unscaled vectors beside ours.

    The paper leaves fusion's settings and the filter's power k open. "Released" has those of its code. The
    others were chosen on the nodes of Cora, Citeseer and Pubmed that neither train nor test.
    """
    headings = ("graph", "method", "fusion, k", "level", "seconds", "unscaled", "unit rows")
    table(f"The paper's settings, mean of {seeds} seeds", *headings)
    models = {
        "DeepWalk": (gz.GraphZoom(embedder=DeepWalk(epochs=epochs)), 6),
        "DGI": (gz.GraphZoom(256, embedder=DGI()), 2),
    }
    for name in graphs:
        for title, (model, power) in models.items():
            row(name, title, "", 0, *claim(name, clone(model).set_params(**ALONE), seeds))
            for recipe, fusion in FUSIONS.items():
                steps, depths = (2, range(1, 5)) if recipe == "released" else (power, (2, 3))
                stages = PAPER | {"fusion": fusion, "refiner__steps": steps}
                for levels in depths:
                    zoomed = clone(model).set_params(levels=levels, **stages)
                    row(name, title, f"{recipe}, {steps}", levels, *claim(name, zoomed, seeds))


def ablation(graphs=CITATIONS, seeds=2, epochs=1):
    """DeepWalk at two levels, with one stage at a time swapped for MILE's."""
    table(f"Ablation, mean of {seeds} seeds", "stages", *graphs)
    swaps = {
        "GraphZoom": {},
        "without fusion": {"fusion": False},
        "MILE's coarsener": {"coarsener": "mile"},
        "the simple coarsener": {"coarsener": "simple"},
        "MILE's refiner": {"refiner": "mile"},
    }
    for title, swap in swaps.items():
        model = gz.GraphZoom(embedder=DeepWalk(epochs=epochs), levels=2, **PAPER | swap)
        row(title, *(cell(name, model, seeds) for name in graphs))


def large(graphs=("arxiv_ai",), seeds=1, epochs=1):
    """DeepWalk under GraphZoom against MILE, level by level."""
    for name in graphs:
        table(f"{name}, mean of {seeds} seeds", "level", "GraphZoom", "MILE")
        model = partial(gz.GraphZoom, embedder=DeepWalk(epochs=epochs))
        row(0, *[cell(name, model(**ALONE), seeds)] * 2)
        for levels in range(1, 6):
            row(levels, *(cell(name, model(levels=levels, **stages), seeds) for stages in (PAPER, MILE)))


if __name__ == "__main__":
    warnings.simplefilter("ignore", gz.GraphZoomWarning)
    run_suites(__doc__, [methods, claims, ablation, large], epochs="passes of skip-gram; the paper has 5")
