"""The default heads with many labels: direction, node types, numbers, and what they cost."""

import resource
import sys
from functools import partial

import numpy as np
import protocol
import scipy.sparse as sp
from measure import row, run_suites, table, timed
from protocol import data_file
from sklearn.metrics import average_precision_score, f1_score, r2_score

import graphzoom as gz
from classifiers import S2GC, AutoClassifier, AutoRegressor, BoostedTrees, Logistic
from graphzoom.tasks.classification import decide

CLASSES = [
    "payments",
    "telegram",
    "airports_usa",
    "chameleon_filtered_directed",
    "squirrel_filtered_directed",
]
CLASSES += ["tolokers", "minesweeper", "reddit_anomaly", "chameleon_directed", "squirrel_directed"]
CLASSES += ["arxiv_year", "amazon_computers"]
NUMBERS = [
    "county_election_2012",
    "county_income_2012",
    "anaheim_flow",
    "chameleon_traffic",
    "squirrel_traffic",
]
HEADS = {"auto": AutoClassifier, "no-torch": partial(AutoClassifier, network=False), "trees": BoostedTrees}


def only(y, rows):
    """The targets of `rows`, and none elsewhere."""
    known = np.isin(np.arange(len(y)), rows)
    return y * known[:, None] if y.ndim == 2 else np.where(known, y, np.nan if y.dtype.kind == "f" else -1)


def load(name, on):
    """The graph with its direction, its targets, and its splits. Designs are chosen on other payments."""
    if name == "payments":
        (arcs, features, y), public = protocol.payments(seed=int(on != "test")), None
    else:
        arcs, (_, features, y, public) = protocol.load_arcs(data_file(name)), protocol.load(data_file(name))
        y = np.load(data_file(name))["targets"].astype(float) if y is None else y
    count = 10 if len(y) < 3000 or y.dtype.kind == "f" else 3
    splits = public or protocol.sixty_splits(np.arange(len(y)), count)
    return gz.Graph(arcs, features), y, splits[:1] if name == "arxiv_year" else splits


def judged(splits, most, on):
    """The training, validation and scored rows of each split."""
    return [(train, held, test if on == "test" else held) for train, held, test in splits[:most]]


def leading(head):
    return ", ".join(f"{name} {share}" for name, share in list(head.choices_.items())[:3])


def classes(graphs=CLASSES, splits=10, on="test", head="auto"):
    """Accuracy, ROC AUC for two classes, and average precision on payments."""
    table(f"Many labels: {on} score", "Graph", "Score", "Seconds", "Leading members")
    means = []
    for name in graphs:
        (graph, y, every), results = load(name, on), []
        for train, held, test in judged(every, splits, on):
            model = HEADS[head]()
            p, seconds = timed(
                partial(model.fit_predict_proba, graph, only(y, train), validation=only(y, held))
            )
            rare = name == "payments"
            score = (
                100 * average_precision_score(y[test], p[test, 1])
                if rare
                else protocol.head_score(p, y, test)
            )
            results.append((score, seconds))
        row(name, *np.mean(results, axis=0).tolist(), leading(model))
        means.append(np.mean(results, axis=0)[0])
    row("mean", float(np.mean(means)), "", "")


def types(graphs=("hgb_dblp", "hgb_imdb"), splits=5, on="test", head="auto"):
    """Micro-F1 on graphs with several node types. A fifth of the training nodes validates, as in HGB."""
    table(f"Several types: {on} micro-F1", "Graph", "Score", "Seconds", "Leading members")
    for name in graphs:
        graph, file = gz.read_graph(data_file(name)), np.load(data_file(name))
        y = (
            file["labels"]
            if "labels" in file
            else sp.csr_array(
                tuple(file[f"labels_{part}"] for part in ("data", "indices", "indptr"))
            ).toarray()
        )
        shuffled = (np.random.default_rng(seed).permutation(file["idx_train"]) for seed in range(splits))
        every, results = (
            [(each[len(each) // 5 :], each[: len(each) // 5], file["idx_test"]) for each in shuffled],
            [],
        )
        for train, held, test in judged(every, splits, on):
            model = HEADS[head]()
            p, seconds = timed(
                partial(model.fit_predict_proba, graph, only(y, train), validation=only(y, held))
            )
            chosen = decide(p[test], True) if y.ndim == 2 else p[test].argmax(axis=1)
            results.append((100 * f1_score(y[test], chosen, average="micro"), seconds))
        row(name, *np.mean(results, axis=0).tolist(), leading(model))


def numbers(graphs=NUMBERS, splits=10, on="test", head="auto"):
    """R² of the default regressor, and the share of true values in its 90% intervals."""
    table(f"Numbers: {on} scores", "Graph", "R²", "Coverage", "Seconds", "Leading members")
    means = []
    for name in graphs:
        (graph, y, every), results = load(name, on), []
        for train, held, test in judged(every, splits, on):
            model = AutoRegressor(network="auto" if head == "auto" else False)
            found, seconds = timed(
                partial(model.fit_estimate, graph, only(y, train), validation=only(y, held))
            )
            inside = (found.bounds[test, 0] <= y[test]) & (y[test] <= found.bounds[test, 1])
            results.append((100 * r2_score(y[test], found.predictions[test]), 100 * inside.mean(), seconds))
        row(name, *np.mean(results, axis=0).tolist(), leading(model))
        means.append(np.mean(results, axis=0)[0])
    row("mean", float(np.mean(means)), "", "", "")


def half_labelled(nodes, n_classes):
    adjacency, y = protocol.planted(nodes, 20, n_classes)
    return gz.Graph(adjacency), y, only(y, np.arange(0, nodes, 2))


def million(nodes=1_000_000, memory="4GB"):
    """The default head on a generated graph of 50 classes, half labelled. Run it alone for its memory."""
    table("Half the nodes labelled", "Nodes", "Accuracy", "Seconds", "Peak GB", "Leading members")
    (graph, y, known), head = half_labelled(nodes, 50), AutoClassifier()
    with gz.resources(memory):
        predicted, seconds = timed(partial(head.fit_predict, graph, known))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    row(f"{nodes:,}", 100 * float(np.mean(predicted[1::2] == y[1::2])), seconds, peak, leading(head))


def many_classes(counts=(200, 1000)):
    """The default head beside `Logistic`, on 20,000 nodes with half labelled."""
    table("Many classes: seconds (accuracy)", "Classes", "Default", "Logistic", "Ratio")
    for count in counts:
        graph, y, known = half_labelled(20_000, count)
        runs = [timed(partial(kind().fit_predict, graph, known)) for kind in (AutoClassifier, Logistic)]
        cells = (f"{seconds:.1f} ({100 * np.mean(found[1::2] == y[1::2]):.1f})" for found, seconds in runs)
        row(f"{count:,}", *cells, f"{runs[0][1] / runs[1][1]:.1f}×")


def words(nodes=300_000, labels=15_000):
    """S²GC on a generated graph of 10 classes with 5,000 sparse columns."""
    table("S²GC on sparse features", "Nodes", "Labels", "Accuracy", "Seconds")
    (adjacency, y), rng = protocol.planted(nodes, 20, 10), np.random.default_rng(0)
    rows = np.repeat(np.arange(nodes), 20)
    used = np.where(rng.random(len(rows)) < 0.2, y[rows] * 500 + rng.integers(500, size=len(rows)), -1)
    used = np.where(used < 0, rng.integers(5000, size=len(rows)), used)
    graph = gz.Graph(adjacency, sp.csr_array((np.ones(len(rows), np.float32), (rows, used))))
    predicted, seconds = timed(partial(S2GC().fit_predict, graph, only(y, np.arange(labels))))
    row(f"{nodes:,}", f"{labels:,}", 100 * float(np.mean(predicted[labels:] == y[labels:])), seconds)


if __name__ == "__main__":
    run_suites(__doc__, [classes, types, numbers, million, many_classes, words])
