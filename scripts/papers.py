"""The GraphZoom paper's experiments, with the paper's stages: fusion, LAMG and the low-pass filter.

Cells are accuracy (seconds). Seconds are wall time for all stages. `--epochs` counts the passes of skip-gram;
the paper has 5.
"""

import json
import warnings
from functools import cache, partial

import numpy as np
import scipy.sparse as sp
from bench.measure import row, run_suites, table, timed
from bench.protocol import CITATIONS, dataset, dataset_score, probe, public_folder
from sklearn.base import clone

import graphzoom as gz
from embedders import DGI, DeepWalk, GraphSAGE, Node2Vec
from graphzoom.fusion import Fusion

PUBLISHED = {0: 71.4, 1: 76.9, 2: 77.3, 3: 75.1}  # on Cora by level, Deng et al. 2020; 0 is DeepWalk alone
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


def fits(model, data, seeds):
    """Yield the fitted model and its seconds for each seed. `data` is the adjacency and the features."""
    _load_kernels()
    for seed in range(seeds):
        yield timed(partial(clone(model).set_params(random_state=seed).fit, gz.Graph(*data)))


def cell(name, model, seeds):
    """Mean accuracy and seconds: on the public split, or else with a tenth of the nodes training."""
    *data, labels, splits = dataset(name)
    score = partial(probe, labels=labels, splits=splits) if splits else partial(dataset_score, name)
    runs = [(score(fitted.embedding_.vectors), seconds) for fitted, seconds in fits(model, data, seeds)]
    return "{:.1f} ({:.1f})".format(*np.mean(runs, axis=0))


def accuracy(model, labels, split, scale, **settings):
    return 100 * gz.evaluate(model.embedding_, labels, split=split, scale=scale, **settings)["accuracy"]


def read_cora():
    """Return the adjacency and features, the classes and the (train, test) split of the original release."""
    folder = public_folder() / "formats" / "graphsage"
    content = json.loads((folder / "cora-G.json").read_text())
    classes = json.loads((folder / "cora-class_map.json").read_text())
    ends = np.array([(link["source"], link["target"]) for link in content["links"]]).T
    matrix = sp.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(classes),) * 2)
    train = [node["id"] for node in content["nodes"] if not node["val"] and not node["test"]]
    test = [node["id"] for node in content["nodes"] if node["test"]][:1000]
    return (matrix + matrix.T, np.load(folder / "cora-feats.npy")), classes, (train, test)


def cora(seeds=10, epochs=5, softmax=False):
    """The paper's result on its own Cora split. `--softmax` adds hierarchical softmax, on gensim."""
    data, classes, split = read_cora()
    trainer = {"trainer": "gensim", "hierarchical_softmax": True} if softmax else {}
    model = gz.GraphZoom(embedder=DeepWalk(walk_length=81, epochs=epochs, **trainer), **PAPER)
    table(f"Cora, {seeds} seeds", "level", "nodes", "seconds", "accuracy", "deviation", "published")
    for level, published in PUBLISHED.items():
        runs = [
            (fitted.hierarchy_.coarsest.n_nodes, seconds, accuracy(fitted, classes, split, False, C=1))
            for fitted, seconds in fits(model.set_params(levels=level, fusion=level > 0), data, seeds)
        ]
        nodes, seconds, mean = np.mean(runs, axis=0)
        row(level, round(nodes), seconds, mean, np.std(runs, axis=0)[2], published)


def methods(graphs=CITATIONS, seeds=2, epochs=1):
    """Each embedder alone and under GraphZoom, beside MILE and HARP."""
    table(f"Methods, mean of {seeds} seeds", "graph", "method", "alone", *(f"level {n}" for n in range(1, 5)))
    for name in graphs:
        models = {
            "DeepWalk": gz.GraphZoom(embedder=DeepWalk(epochs=epochs)),
            "node2vec": gz.GraphZoom(embedder=Node2Vec(q=0.5, epochs=epochs)),
            "DGI": gz.GraphZoom(
                256 if name == "pubmed" else 512, embedder=DGI(epochs=300)
            ),  # as in DGI's paper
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
    *data, labels, [(train, _, test)] = dataset(name)
    runs = [
        (seconds, *(accuracy(fitted, labels, (train, test), scale) for scale in (False, True)))
        for fitted, seconds in fits(model, data, seeds)
    ]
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
        "DGI": (gz.GraphZoom(256, embedder=DGI(epochs=300)), 2),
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
    run_suites(__doc__, [cora, methods, claims, ablation, large])
