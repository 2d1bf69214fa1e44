"""GraphZoom beside its peers: seconds, ratios, scores and peak memory. Run nothing else meanwhile.

make peers
GRAPHZOOM_DATA=... .venv/bin/python scripts/benchmark.py [SUITE...] [--graphs NAME...]
"""

from functools import partial

import numpy as np
import peers
import protocol
from measure import dataset, isolated, row, run_suites, structure_score, table, timed

import graphzoom as gz
from embedders import DGI, GraphSAGE, Node2Vec
from graphzoom import linalg
from graphzoom.linalg.reduction import reduce_features

# No design or setting was chosen on these.
HELD_OUT = {"github", "debian_packages", "cora_ml", "amazon_computers", "squirrel_filtered"}
STRUCTURE = ["blogcatalog", "ppi", "facebook_pages", "arxiv_ai", "github", "debian_packages"]
FEATURES = ["cora", "citeseer", "pubmed", "cora_ml", "ms_academic", "amazon_photo", "amazon_computers"]
FEATURES += ["coauthor_physics", "flickr_attributed", "facebook_pages", "debian_packages", "actor"]
FEATURES += ["chameleon_filtered", "squirrel_filtered"]
LINKS = ["ppi", "blogcatalog", "facebook_pages", "github", "arxiv_ai", "cora"]
DUEL = ("seconds", "peer", "ratio", "score", "peer", "peak GB", "peer")


def label(name):
    return f"{name} (held out)" if name in HELD_OUT else name


def graphzoom(adjacency, seed):
    # The time includes checking the matrix and building the Graph.
    return lambda: gz.GraphZoom(random_state=seed).fit_transform(adjacency)


def alone(adjacency, *rest, embedder, width=128):
    *features, seed = rest
    model = gz.GraphZoom(width, embedder=embedder, levels=0, fusion=False, random_state=seed)
    return lambda: model.fit_transform(gz.Graph(adjacency, *features))


METHODS = {"GraphZoom": graphzoom, "FastRP": peers.fastrp, "Cleora": peers.cleora, "ProNE": peers.prone}
METHODS["our ProNE"] = partial(alone, embedder="prone")


def duel(methods, data, score, seeds):
    """The cells of `DUEL` for our method and its peer, averaged over seeds."""
    means = []
    for method in methods:
        runs = [isolated(method, *data, seed=seed) for seed in range(seeds)]
        means.append(np.mean([(run.seconds, score(run.vectors), run.peak_gb) for run in runs], axis=0))
    seconds, scores, peaks = np.transpose(means)
    return *seconds, seconds[1] / seconds[0], *(f"{value:.2f}" for value in (*scores, *peaks))


def structure(graphs=(*STRUCTURE, "cnr_2000", "planted"), seeds=None):
    """The default against FastRP, Cleora and ProNE, without features."""
    table("The default, without features", "graph", "method", "seconds", "× ours", "score", "peak GB")
    scores = {method: [] for method in METHODS}
    for name in graphs:
        ours = None
        for title, method in METHODS.items():
            run = isolated(method, dataset(name)[0])
            ours, score = ours or run.seconds, structure_score(name, run.vectors)
            row(label(name), title, f"{run.seconds:.3f}", run.seconds / ours, score, f"{run.peak_gb:.2f}")
            scores[title] += [score] * (name in STRUCTURE)
    for title, values in scores.items():
        if values:
            row(f"mean of {len(values)} real graphs", title, "", "", f"{np.mean(values):.2f}", "")


def links(graphs=LINKS, seeds=3):
    """The default against ProNE on held-out edges, without features."""
    table(f"Link AUC; ours is the mean of {seeds} seeds", "graph", "GraphZoom", "ProNE")
    totals = []
    for name in graphs:
        train, *pairs = protocol.hold_out(dataset(name)[0])
        ours = np.mean([protocol.link_auc(graphzoom(train, seed)(), *pairs) for seed in range(seeds)])
        totals.append((ours, protocol.link_auc(peers.prone(train, 0)(), *pairs)))
        row(label(name), *totals[-1])
    row("mean", *(f"{mean:.2f}" for mean in np.mean(totals, axis=0)))


def probed(name, adjacency, attributes=None, seed=0):
    """The default's score on few labels, and the source that it trusted."""
    model = gz.GraphZoom(random_state=seed).fit(gz.Graph(adjacency, attributes))
    return protocol.probe(model.embedding_.vectors, *dataset(name)[2:]), model.choices_.get("trusted")


def features_alone(name):
    """The score of the features after weighting and SVD, with no graph."""
    adjacency, attributes, labels, splits = dataset(name)
    reduced, _ = reduce_features(gz.Graph(adjacency, attributes).features, 128, np.random.default_rng(0))
    return protocol.probe(reduced, labels, splits)


def features(graphs=FEATURES, seeds=3):
    """The default with the graphs' features against each source alone, on few labels."""
    headings = ("graph", "seconds", "score", "features alone", "structure alone")
    table(f"With features, mean of {seeds} seeds", *headings)
    totals = []
    for name in graphs:
        adjacency, attributes = dataset(name)[:2]
        both, structure = (
            np.mean([probed(name, adjacency, given, seed)[0] for seed in range(seeds)])
            for given in (attributes, None)
        )
        seconds = timed(partial(gz.GraphZoom().fit, gz.Graph(adjacency, attributes)))[1]
        totals.append((both, features_alone(name), structure))
        row(label(name), f"{seconds:.2f}", *totals[-1])
    row("mean", "", *(f"{mean:.2f}" for mean in np.mean(totals, axis=0)))


def awkward(graphs=FEATURES, seeds=None):
    """The default with one source spoiled, against the sound one alone."""
    headings = ("structure alone", "normal noise", "shuffled rows", "features alone", "rewired")
    table("One source spoiled: score (what was trusted)", "graph", *headings)
    for name in graphs:
        adjacency, attributes = dataset(name)[:2]
        rng, n = np.random.default_rng(0), adjacency.shape[0]
        spoiled = [(adjacency, rng.normal(size=(n, 64))), (adjacency, attributes[rng.permutation(n)])]
        spoiled += [(protocol.rewired(adjacency), attributes)]
        noise, shuffled, rewired = ("{} ({})".format(*probed(name, *data)) for data in spoiled)
        row(label(name), probed(name, adjacency)[0], noise, shuffled, features_alone(name), rewired)


def walks(graphs=("ppi", "blogcatalog"), seeds=3):
    """DeepWalk and node2vec against PecanPy's walks with gensim's skip-gram, both compiled."""
    table(f"Skip-gram, mean of {seeds} seeds", "graph", "p, q", *DUEL)
    for name in graphs:
        for p, q in ((1, 1), (0.5, 2)):
            methods = partial(alone, embedder=Node2Vec(p, q)), partial(peers.pecanpy, p=p, q=q, compiled=True)
            row(name, f"{p}, {q}", *duel(methods, dataset(name)[:1], partial(structure_score, name), seeds))


def neural(graphs=("cora", "citeseer", "pubmed"), seeds=2):
    """DGI and GraphSAGE against PyG, on the public splits."""
    table(f"Neural embedders, mean of {seeds} seeds", "graph", "method", *DUEL)
    for name in graphs:
        *data, labels, splits = dataset(name)
        width = 256 if name == "pubmed" else 512  # as in DGI's paper
        duels = {
            "DGI": (
                partial(alone, embedder=DGI(patience=None), width=width),
                partial(peers.pyg_dgi, width=width),
            ),
            "GraphSAGE": (partial(alone, embedder=GraphSAGE()), peers.pyg_graphsage),
        }
        for title, methods in duels.items():
            row(
                name,
                title,
                *duel(methods, data, partial(protocol.probe, labels=labels, splits=splits), seeds),
            )


def product(graphs=("planted",), seeds=7):
    """The sparse product against SciPy's, in turns, on the same float32 block 128 wide."""
    headings = ("graph", "block", "seconds", "SciPy", "ratio", "largest difference")
    table(f"Sparse × dense, median of {seeds}", *headings)
    for name in graphs:
        matrix = dataset(name)[0]
        aligned = linalg.random_block(matrix.shape[0], 128, np.random.default_rng(0))
        for title, block in (("on a cache line", aligned), ("as NumPy places it", aligned.copy())):
            difference = np.abs(linalg.product(matrix, block) - matrix @ block).max()
            calls = (partial(linalg.product, matrix, block), partial(matrix.__matmul__, block))
            ours, theirs = np.median([[timed(call)[1] for call in calls] for _ in range(seeds)], axis=0)
            row(name, title, f"{ours:.3f}", f"{theirs:.3f}", theirs / ours, f"{difference:.1e}")


if __name__ == "__main__":
    run_suites(__doc__, [structure, links, features, awkward, walks, neural, product])
