"""What the default stages make of other embedders."""

import warnings
from functools import partial

import numpy as np
from measure import row, run_suites, table, timed
from protocol import dataset, probe, structure_score, warm_up_data

import graphzoom as gz

EMBEDDERS = ("deepwalk", "node2vec", "prone", "netmf", "dgi", "graphsage")
ALONE = {"levels": 0, "fusion": False}
WITHOUT_FEATURES = ("facebook_pages", "arxiv_ai")


def graph_and_score(name, features):
    adjacency, matrix, labels, splits = dataset(name)
    if features:
        return gz.Graph(adjacency, matrix), partial(probe, labels=labels, splits=splits)
    return gz.Graph(adjacency), partial(structure_score, labels=labels)


def gains(
    graphs=("cora", "citeseer", "pubmed", "amazon_photo", *WITHOUT_FEATURES),
    embedders=EMBEDDERS,
    staged=False,
):
    """Each embedder alone and with the default stages. --staged leaves out the slow runs alone."""
    for embedder in embedders:
        gz.GraphZoom(embedder=embedder).fit(gz.Graph(*warm_up_data()))
    table("Accuracy (seconds)", "graph", "default", "embedder", "alone", "default stages", "speed-up")
    for name in graphs:
        graph, score = graph_and_score(name, name not in WITHOUT_FEATURES)
        default = score(gz.GraphZoom().fit_transform(graph))
        for embedder in embedders:
            runs = [
                timed(partial(gz.GraphZoom(embedder=embedder, **settings).fit_transform, graph))
                for settings in (ALONE, {})[staged:]
            ]
            cells = [f"{score(vectors):.1f} ({seconds:.2f})" for vectors, seconds in runs]
            row(name, default, embedder, *[""] * staged, *cells, "" if staged else runs[0][1] / runs[1][1])


def control(graphs=("cora", "citeseer", "pubmed", "amazon_photo", "amazon_computers", "facebook_pages")):
    """An embedder that knows each coarse node's class shares: does the refiner let it be heard?"""
    table("Accuracy at one level", "graph", "features", "shares, copied down", "through the default refiner")
    for name in graphs:
        for features in (True, False):
            (graph, score), labels = graph_and_score(name, features), dataset(name)[2]
            hierarchy = gz.GraphZoom(levels=1).coarsen(graph)
            clusters, known = hierarchy.clusters(), labels >= 0
            shares = np.zeros((hierarchy.coarsest.n_nodes, labels.max() + 1))
            np.add.at(shares, (clusters[known], labels[known]), 1)
            shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1)

            def knowing(coarse, width, rng, shares=shares):
                return shares @ np.linalg.qr(rng.normal(size=(width, width)))[0][: shares.shape[1]]

            row(
                name,
                features,
                score(shares[clusters]),
                score(gz.GraphZoom(embedder=knowing).fit_transform(hierarchy)),
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore", gz.GraphZoomWarning)
    run_suites(__doc__, [gains, control])
