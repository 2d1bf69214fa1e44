"""The recommender beside ALS, popularity and resource allocation. Scores are percent recall of the top 20."""

from functools import partial

import numpy as np
import pandas as pd
import scipy.sparse as sp
from measure import isolated, median_seconds, row, run_suites, table
from protocol import LINKS, data_file, dataset, link_queries, load_interactions, planted, recall_at
from threadpoolctl import threadpool_limits

import graphzoom as gz
from classifiers import Recommender
from graphzoom.tasks.evaluation.ranking import TITLES, baseline_lists

K = 20
INTERACTIONS = ("gowalla", "citeulike_a", "amazon_beauty", "amazon_office")


def bipartite(matrix, features=None):
    """The users, and then the items."""
    if features is not None:
        features = sp.vstack([sp.csr_array((matrix.shape[0], features.shape[1])), features])
    types = np.repeat(["user", "item"], matrix.shape)
    return gz.Graph(sp.block_array([[None, matrix], [matrix.T, None]]), features, node_types=types)


def ours(matrix, features=None, seed=0):
    """The best items of every user. The time includes making the graph."""
    head = Recommender(random_state=seed).fit(bipartite(matrix, features))
    return head.recommend(k=K, query_type="user").rows - matrix.shape[0]


def als(matrix, seed=0):
    """With the best settings that we found, on all cores."""
    from implicit.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):  # as its authors ask; it has threads of its own
        model = AlternatingLeastSquares(factors=128, regularization=30, alpha=20, random_state=seed)
        model.fit(matrix, show_progress=False)
    return model.recommend(np.arange(matrix.shape[0]), matrix, N=K)[0]


def mean(scores):
    return float(np.mean(list(scores)))


def items(graphs=INTERACTIONS, seeds=3):
    """Users and items: recall, and the seconds to fit and to list 20 items for every user."""
    table("Users and items", "Data", "Popularity", "ALS", "Recommender", "ALS, s", "Recommender, s")
    for name in graphs:
        train, test = load_interactions(data_file(name))
        graph, users = bipartite(train), np.arange(train.shape[0])
        popular = baseline_lists(graph, users, K, ["popularity"])["popularity"] - len(users)
        scores = [mean(recall_at(f(train, seed=seed), test) for seed in range(seeds)) for f in (als, ours)]
        seconds = median_seconds([partial(als, train), partial(ours, train)], 3)
        row(name, recall_at(popular, test), *scores, *seconds)


def links(graphs=LINKS, seeds=3):
    """Plain graphs: a tenth of the edges held out, and up to 3,000 of the nodes that lost one."""
    table("Plain graphs", "Graph", *TITLES.values())
    scores = []
    for name in graphs:
        train, rows, wanted = link_queries(dataset(name)[0])
        graph = gz.Graph(train)
        heads = (Recommender(random_state=seed).fit(graph) for seed in range(seeds))
        own = mean(recall_at(head.recommend(rows, K).rows, wanted) for head in heads)
        lists = baseline_lists(graph, rows, K, list(TITLES)[1:], gz.GraphZoom().fit_transform(graph))
        # A gap in a list becomes the node itself, which is never wanted.
        scores.append([own, *(recall_at(np.where(b < 0, rows[:, None], b), wanted) for b in lists.values())])
        row(name, *scores[-1])
    row("mean", *np.mean(scores, axis=0).tolist())


def features(seeds=3):
    """What the items' features add, and whether items without edges are found."""
    table("Item features", "Data", "Without", "With", "With shuffled ones", "New items", "By chance")
    for name in ("citeulike_a", "amazon_beauty"):
        (train, test), file = load_interactions(data_file(name)), np.load(data_file(name))
        parts = tuple(file[f"item_attr_{part}"] for part in ("data", "indices", "indptr"))
        tags, rng = sp.csr_array(parts, shape=file["item_attr_shape"]), np.random.default_rng(0)
        new = rng.random(train.shape[1]) < 0.1
        old_edges, new_edges = train.multiply(~new).tocsr(), (train + test).multiply(new).tocsr()
        new_edges.eliminate_zeros()
        cases = [(train, each, test) for each in (None, tags, tags[rng.permutation(len(new))])]
        scores = [
            mean(recall_at(ours(edges, columns, seed), wanted) for seed in range(seeds))
            for edges, columns, wanted in [*cases, (old_edges, tags, new_edges)]
        ]
        row(name, *scores, f"{100 * K / len(new):.2f}")


def times():
    """bitcoin_otc, with the size of each rating as its weight: the latest tenth of the ratings held out."""
    file = np.load(data_file("bitcoin_otc"))
    sources = np.repeat(np.arange(file["adj_shape"][0]), np.diff(file["adj_indptr"]))
    columns = sources, file["adj_indices"], np.abs(file["adj_data"]), file["edge_time"]
    ratings = pd.DataFrame(dict(zip(("source", "target", "weight", "time"), columns, strict=True)))
    table("Held out by time", "Read as", *TITLES.values())
    for directed in (True, False):
        report = gz.evaluate_links(gz.as_graph(ratings, time="time", directed=directed))
        row(
            "directed" if directed else "undirected",
            *(100 * each["recall"] for each in report.ranking.scores.values()),
        )


def _suggest(n):
    graph = gz.Graph(planted(n, 20)[0])
    return lambda: int(np.count_nonzero(Recommender().fit(graph).recommend(k=10).rows >= 0))


def large(nodes=(1_000_000,)):
    """Fit, and list ten suggestions for every node of a generated graph with 10 edges per node."""
    table("A large graph", "Nodes", "Suggestions", "Seconds", "Peak GB")
    for n in nodes:
        run = isolated(_suggest, (5000,), (n,))
        row(f"{n:,}", f"{run.result:,}", run.seconds, run.peak_gb)


if __name__ == "__main__":
    run_suites(__doc__, [items, links, features, times, large])
