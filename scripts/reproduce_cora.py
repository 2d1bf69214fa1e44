"""The GraphZoom paper's result on its own Cora split, with the paper's stages and settings.

GRAPHZOOM_DATA=... .venv/bin/python scripts/reproduce_cora.py [--seeds 10] [--softmax]
"""

import argparse
import json
from functools import partial

import numpy as np
import scipy.sparse as sp
from measure import public_folder, row, table, timed

import graphzoom as gz
from embedders import DeepWalk

PUBLISHED = {0: 71.4, 1: 76.9, 2: 77.3, 3: 75.1}  # Deng et al. 2020; level 0 is DeepWalk alone


def read_cora():
    """Return the graph, its classes and the (train, test) split."""
    folder = public_folder() / "formats" / "graphsage"
    content = json.loads((folder / "cora-G.json").read_text())
    classes = json.loads((folder / "cora-class_map.json").read_text())
    ends = np.array([(link["source"], link["target"]) for link in content["links"]]).T
    matrix = sp.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(len(classes),) * 2)
    train = [node["id"] for node in content["nodes"] if not node["val"] and not node["test"]]
    test = [node["id"] for node in content["nodes"] if node["test"]][:1000]
    return gz.Graph(matrix + matrix.T, np.load(folder / "cora-feats.npy")), classes, (train, test)


def main(seeds, softmax):
    graph, classes, split = read_cora()
    trainer = {"trainer": "gensim", "hierarchical_softmax": True} if softmax else {}
    model = gz.GraphZoom(
        embedder=DeepWalk(walk_length=81, epochs=5, **trainer), coarsener="lamg", refiner="lowpass"
    )
    model.set_params(levels=3, fusion=True).fit(graph)  # loads the kernels
    table(f"Cora, {seeds} seeds", "level", "nodes", "seconds", "accuracy", "deviation", "published")
    for level, published in PUBLISHED.items():
        runs = []
        for seed in range(seeds):
            model.set_params(levels=level, fusion=level > 0, random_state=seed)
            seconds = timed(partial(model.fit, graph))[1]
            report = gz.evaluate(model.embedding_, classes, split=split, scale=False, C=1)
            runs.append((model.hierarchy_.coarsest.n_nodes, seconds, 100 * report["accuracy"]))
        nodes, seconds, accuracy = np.mean(runs, axis=0)
        row(level, round(nodes), seconds, accuracy, np.std(runs, axis=0)[2], published)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--softmax", action="store_true", help="add hierarchical softmax, on gensim")
    main(**vars(parser.parse_args()))
