"""Updates of a fitted model: what a classifier that was trained on yesterday's vectors makes of today's."""

import warnings
from functools import partial

import numpy as np
import scipy.sparse as sp
from measure import median_seconds, row, run_suites, table, timed
from protocol import data_file, dataset, load_arcs, random_splits, wide_score
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import graphzoom as gz


def thinned(adjacency, share, seed=0):
    """The graph without a random share of its edges."""
    upper = sp.triu(adjacency, 1, "coo")
    kept = np.random.default_rng(seed).random(upper.nnz) >= share
    upper = sp.csr_array((upper.data[kept], (upper.row[kept], upper.col[kept])), upper.shape)
    return upper + upper.T


def nightly_cases(graphs, share):
    """Yield a title, the labels, and yesterday's and today's graph: without features, and with any."""
    for name in graphs:
        adjacency, features, labels, _ = dataset(name)
        today = thinned(adjacency, share)
        for each in [None] if features is None else [None, features]:
            title = name if each is None else f"{name}, features"
            # Today's features are a copy, as they would be if they were read again.
            yield title, labels, gz.Graph(adjacency, each), gz.Graph(today, each)


def nightly(graphs=("facebook_pages", "arxiv_ai", "pubmed", "amazon_photo"), share=0.01, on="test"):
    """Yesterday's probe on today's vectors, after a share of the edges is removed."""
    headings = (
        "graph",
        "yesterday",
        "updated",
        "refitted",
        "refitted and aligned",
        "new probe: refitted; aligned",
    )
    table("Accuracy (percent of predictions changed)", *headings)
    for title, labels, yesterday, today in nightly_cases(graphs, share):
        train, validation, test = random_splits(labels, 0.1, reps=1)[0]
        rows, model = test if on == "test" else validation, gz.GraphZoom().fit(yesterday)

        def trained(vectors, train=train, labels=labels):
            return LogisticRegression(C=10, max_iter=300).fit(normalize(vectors[train]), labels[train])

        fresh = gz.GraphZoom().fit(today)
        results = [each.embedding_.vectors for each in (model, model.update(today), fresh)]
        results.append(fresh.align(model).embedding_.vectors)
        probe = trained(results[0])
        answers = [probe.predict(normalize(vectors[rows])) for vectors in results]
        cells = [
            f"{100 * (it == labels[rows]).mean():.1f} ({100 * (it != answers[0]).mean():.1f})"
            for it in answers
        ]
        anew = [100 * trained(each).score(normalize(each[rows]), labels[rows]) for each in results[2:]]
        row(title, *cells, "{:.1f}; {:.1f}".format(*anew))


def speed(graphs=("facebook_pages", "arxiv_ai", "pubmed", "amazon_photo"), share=0.01, repeats=5):
    """The time of a model's first update, beside that of a fit."""
    table(f"Median milliseconds of {repeats}", "graph", "fit", "update", "ratio")
    for title, _, yesterday, today in nightly_cases(graphs, share):
        model = gz.GraphZoom()
        # They alternate, so each update is the first of its model, and has to fit its maps.
        calls = partial(model.fit, yesterday), partial(model.update, today)
        median_seconds(calls, 1)
        fit, update = median_seconds(calls, repeats)
        row(title, 1000 * fit, 1000 * update, f"{update / fit:.2f}")


def growth(steps=20, undirected=False):
    """ogbn_arxiv, grown from its papers up to 2016 in chained updates, in the order of the years."""
    year = np.load(data_file("ogbn_arxiv"))["year"]
    arcs, (_, _, labels, splits) = load_arcs(data_file("ogbn_arxiv")), dataset("ogbn_arxiv")
    whole = gz.Graph(arcs.maximum(arcs.T) if undirected else arcs)
    order = np.lexsort((np.random.default_rng(0).random(len(year)), year))
    sizes = np.linspace(np.count_nonzero(year <= 2016), len(year), steps + 1).astype(int)
    model = first = gz.GraphZoom().fit(whole.subgraph(np.sort(order[: sizes[0]])))
    seconds = []
    for size in sizes[1:]:
        model, taken = timed(partial(model.update, whole.subgraph(np.sort(order[:size]))))
        seconds.append(taken)
    fresh, fit = timed(partial(gz.GraphZoom().fit, whole))
    table(f"{steps} updates", "vectors", "new probe", "the probe of 2016", "seconds")
    old = LogisticRegression(C=10, max_iter=300).fit(first.embedding_.vectors, labels[first.embedding_.nodes])
    test = splits[0][2]
    results = {
        "the last update": (model.embedding_.vectors, seconds[-1]),
        "a fresh fit": (fresh.embedding_.vectors, fit),
        "that, aligned to the last update": (fresh.align(model).embedding_.vectors, fit),
    }
    for title, (vectors, taken) in results.items():
        scores = wide_score(vectors, labels, splits), 100 * old.score(vectors[test], labels[test])
        row(title, *scores, f"{taken:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", gz.GraphZoomWarning)
    run_suites(__doc__, [nightly, speed, growth])
