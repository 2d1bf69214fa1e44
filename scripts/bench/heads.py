"""The classifier heads: their speed beside PyG, the published figures, and the papers' other claims."""

from functools import partial

import numpy as np
import protocol
from measure import median_seconds, row, run_suites, table, timed
from protocol import CITATIONS, FEATURES, data_file, dataset

import graphzoom as gz
from classifiers import APPNP, GAMLP, GCN, S2GC, SGC, AutoClassifier, Logistic, PPRGo
from graphzoom.plugins.registry import registered
from graphzoom.tasks.classification.heads import resolve_head
from graphzoom.tasks.evaluation.protocols import pprgo_splits


def only(y, rows):
    """The labels of `rows`, and -1 elsewhere."""
    return np.where(np.isin(np.arange(len(y)), rows), y, -1)


def accuracy(predicted, y, rows):
    return 100 * float(np.mean(predicted[rows] == y[rows]))


def score(head, graph, y, splits):
    """Mean test accuracy over the splits, with another seed for each."""
    scores = []
    for seed, (train, validation, test) in enumerate(splits):
        head.set_params(random_state=seed).fit(graph, only(y, train), only(y, validation))
        scores.append(accuracy(head.predict(graph), y, test))
    return float(np.mean(scores))


def load(name, seeds, share=None):
    """The graph, its labels, and a split per seed: public, 20 per class, or with a share training."""
    adjacency, features, y, public = dataset(name)
    splits = public if public and not share else protocol.random_splits(y, share, seeds)
    return gz.Graph(adjacency, features), y, [splits[seed % len(splits)] for seed in range(seeds)]


def speed(graphs=("cora", "pubmed"), seeds=1):
    """APPNP, GCN and SGC beside PyG with the same settings; the default head beside PyG's APPNP."""
    import head_peers

    table("200 epochs, or SGC's fit: seconds (test accuracy)", "Graph", "Head", "Ours", "PyG", "Ratio")
    pairs = {
        "APPNP": (partial(APPNP, epochs=200, patience=None, edge_dropout=0), head_peers.appnp),
        "GCN": (partial(GCN, patience=None), head_peers.gcn),
        "SGC": (partial(SGC, weight_decay=1e-3), head_peers.sgc),
        "default head, beside APPNP": (AutoClassifier, head_peers.appnp),
    }
    warm = load("cora", 1)
    for make, _ in pairs.values():
        score(make(), *warm)
    head_peers.sgc(1, 1)  # torch's optimisers load their modules on first use
    for name in graphs:
        (adjacency, features, *_), (_, y, splits), peers = dataset(name), load(name, seeds), {}
        labels, test = [only(y, rows) for rows in splits[0][:2]], splits[0][2]

        def ours(make, seed, adjacency=adjacency, features=features, labels=labels):
            graph = gz.Graph(adjacency, features)
            return make(random_state=seed).fit(graph, *labels).predict(graph)

        for title, (make, model) in pairs.items():
            if model not in peers:
                peers[model] = [
                    timed(head_peers.trained(model, adjacency, features, *labels, s)) for s in range(seeds)
                ]
            sides = [timed(partial(ours, make, seed)) for seed in range(max(seeds, 3))], peers[model]
            seconds = [np.median([run[1] for run in side]) for side in sides]
            scores = [np.mean([accuracy(run[0], y, test) for run in side]) for side in sides]
            cells = map("{:.3g} ({:.1f})".format, seconds, scores)
            row(name, title, *cells, f"{seconds[1] / seconds[0]:.1f}×")


def pagerank(graphs=("arxiv_ai",), seeds=3):
    """Top-k push beside PyG's get_ppr."""
    import head_peers

    headings = "Graph", "Sources", "Ours, top 32", "Ours, all", "PyG", "Ratio"
    table("PageRank of every seventh node: seconds", *headings)
    for name in graphs:
        adjacency = dataset(name)[0]
        graph, sources = gz.Graph(adjacency), np.arange(0, adjacency.shape[0], 7)
        calls = [partial(gz.personalized_pagerank, graph, sources, top_k=k) for k in (32, None)]
        calls.append(head_peers.pagerank(adjacency, sources))
        median_seconds(calls, 1)  # both sides compile
        seconds = median_seconds(calls, seeds)
        row(name, f"{len(sources):,}", *map("{:.3f}".format, seconds), f"{seconds[2] / seconds[0]:.1f}×")


def published(graphs=CITATIONS, seeds=1):
    """SGC and S²GC on the public splits."""
    table("Public splits: test accuracy", "Head", *graphs)
    for head in (SGC(), S2GC()):
        row(type(head).__name__, *(score(head, *load(name, seeds)) for name in graphs))


def ppnp(graphs=("cora_ml",), seeds=40):
    """APPNP and GCN on Cora-ML under the PPNP protocol."""
    table("PPNP protocol, visible set redrawn for each split", "Graph", "Head", "Test")
    for name in graphs:
        graph, y, _ = load(name, 1)
        for head in (APPNP(), GCN()):
            row(name, type(head).__name__, gz.evaluate_head(head, graph, y, splits=seeds, repeats=1))


def gamlp(graphs=("facebook_pages", "debian_packages", "acm_hetero"), seeds=2):
    """GAMLP against SGC with half the nodes labelled, and with and without relations."""
    table("GAMLP: test accuracy", "Graph", "GAMLP", "Rival", "Its score")
    for name in graphs:
        if name.endswith("hetero"):
            _, y, splits = load(name, 5 * seeds)
            data, rival = (gz.read_graph(data_file(name)), y, splits), GAMLP(relations=None)
        else:
            data, rival = load(name, seeds, share=0.5), SGC()
        row(name, score(GAMLP(), *data), str(rival), score(rival, *data))


def depth(graphs=("cora",), seeds=3, hops=(2, 5, 10, 20, 50)):
    """Accuracy as the hops grow to 50."""
    table("Test accuracy by hops", "Graph", "Head", *hops)
    for name in graphs:
        data = load(name, seeds)
        heads = {
            "APPNP": APPNP,
            "GAMLP": GAMLP,
            "GAMLP on Â, as in its paper": partial(GAMLP, normalization="sym", self_loops=True),
        }
        for title, make in (heads | {"GCN": lambda hops: GCN(layers=hops), "SGC": SGC}).items():
            row(name, title, *(score(make(hops=count), *data) for count in hops))


def iterations(graphs=("pubmed", "ms_academic"), seeds=5, hops=(0, 1, 2, 3, 5, 10, 30)):
    """PPRGo's accuracy against its power iterations."""
    table("PPRGo protocol: test accuracy by power iterations", "Graph", *hops, "2, on a tenth of the nodes")
    for name in graphs:
        (graph, y, _), scores = load(name, 1), []
        for seed, split in zip(range(seeds), pprgo_splits(y, np.random.default_rng(0)), strict=False):
            head = PPRGo(random_state=seed).fit(graph, only(y, split.train), only(y, split.validation))
            settings = [{"hops": count} for count in hops] + [{"hops": 2, "inference_fraction": 0.1}]
            scores.append(
                [accuracy(head.set_params(**each).predict(graph), y, split.test) for each in settings]
            )
        row(name, *np.mean(scores, axis=0).tolist())


def vectors(graphs=("arxiv_ai", "facebook_pages"), seeds=2):
    """Heads on GraphZoom's vectors, against logistic regression."""
    heads = (Logistic(), APPNP(), PPRGo(), GAMLP(), AutoClassifier())
    table("No features, a tenth labelled: test accuracy", "Graph", *(type(head).__name__ for head in heads))
    for name in graphs:
        graph, y, splits = load(name, seeds, share=0.1)
        graph = graph.with_features(gz.GraphZoom().fit_transform(graph.with_features(None)))
        row(name, *(score(head, graph, y, splits) for head in heads))


def auto(graphs=FEATURES, seeds=1):
    """The default head against every other, on 14 graphs."""
    heads = {"auto": AutoClassifier(), "auto, no torch": AutoClassifier(network=False)}
    # PPNP refuses debian_packages as too large, so it can have no mean.
    heads |= {name: resolve_head(name) for name in registered("head") if name not in ("auto", "ppnp")}
    table("Default settings: test accuracy", "Graph", *heads)
    scores = []
    for name in graphs:
        data = load(name, seeds)
        scores.append([score(head, *data) for head in heads.values()])
        row(name, *scores[-1])
    row("mean", *np.mean(scores, axis=0).tolist())


if __name__ == "__main__":
    run_suites(__doc__, [speed, pagerank, published, ppnp, gamlp, depth, iterations, vectors, auto])
