"""The classifier heads and personalised PageRank, beside PyG and scikit-learn."""

from functools import cache, partial

import numpy as np

import classifiers
import graphzoom as gz
from surveys import Case

_EPOCHS = 5
_LINEAR = {"Logistic": [1], "SGC": [0, 0, 1], "S2GC": [0.05] + [0.95 / 16] * 16}
_NEURAL = ("GCN", "APPNP", "PPNP", "PPRGo", "GAMLP")
_EXPLAINED = 5
# PPNP refuses the large graph. On its sparse features, each step of the others smooths the whole graph.
_TOO_LARGE = {("PPNP", "dense"), ("PPNP", "sparse"), ("SGC", "sparse"), ("S2GC", "sparse")}


def peers():
    import head_peers

    return head_peers


def make(name):
    head = getattr(classifiers, name)
    return head(epochs=_EPOCHS, patience=None) if name in _NEURAL else head()


def fit_predict(sample, name, kind):
    """Both sides fit and predict. Regressions are cross-validated, and networks train for a few epochs."""
    graph, size, theirs = sample.graph(kind), sample.size, None
    data = sample.adjacency, kind and getattr(sample, kind), sample.known
    # The peers smooth every column, or hold them all dense.
    affordable = kind == "dense" or (kind == "sparse" and size == "tiny")
    if kind and (name == "Logistic" or (name in _LINEAR and affordable)):
        theirs = partial(peers().smoothed_regression, *data, _LINEAR[name])
    elif name == "AutoClassifier" and kind == "dense":
        theirs = partial(peers().self_trained_blend, *data, [*_LINEAR.values(), [0, 1]])
    elif name == "CorrectAndSmooth" and kind and sample.n <= 100_000:
        theirs = peers().correct_and_smooth(*data)
    elif name in ("GCN", "APPNP") and affordable and sample.n <= 100_000:
        labelled = np.flatnonzero(sample.known >= 0)
        y, validation = sample.known.copy(), np.full(sample.n, -1)
        y[labelled[::5]], validation[labelled[::5]] = -1, y[labelled[::5]]
        model = getattr(peers(), name.lower())
        theirs = peers().trained(model, *data[:2], y, validation, 0, _EPOCHS)
    return lambda: make(name).fit_predict(graph, sample.known), theirs


def pagerank(sample, sources):
    theirs = peers().pagerank(sample.adjacency, sources)
    theirs()  # it compiles
    return partial(gz.personalized_pagerank, sample.graph(), sources), theirs


def protocol(sample):
    def plain():
        train = np.random.default_rng(0).random(sample.n) < 20 * (sample.classes.max() + 1) / sample.n
        y = np.where(train, sample.classes, -1)
        predicted = peers().smoothed_regression(sample.adjacency, sample.dense, y, _LINEAR["SGC"])
        return np.mean(predicted[~train] == sample.classes[~train])

    return partial(gz.evaluate_head, "sgc", sample.graph("dense"), sample.classes, "pprgo", splits=1), plain


def cases(sample, folder):
    large = sample.n > 100_000
    for name in ("AutoClassifier", *_LINEAR, "CorrectAndSmooth", *_NEURAL):
        peer = "PyG" if name in ("GCN", "APPNP", "CorrectAndSmooth") else "SciPy and scikit-learn"
        for kind in ("dense", "sparse", None):
            # Without features, all heads begin with the same embedding.
            if not large or ((name, kind) not in _TOO_LARGE and (kind or name == "AutoClassifier")):
                title = f"{name}.fit_predict, {kind or 'no'} features"
                yield Case(title, peer, partial(fit_predict, sample, name, kind))

    @cache
    def fitted(name):
        graph = sample.graph("dense")
        return make(name).fit(graph, sample.known), graph

    def predict(name):
        head, graph = fitted(name)
        return partial(head.predict_proba, graph), None

    def explain(name):
        head, graph = fitted(name)
        return partial(head.explain_many, graph, sample.names[:_EXPLAINED]), None

    for name in ("AutoClassifier", "S2GC", "APPNP", "PPRGo", "GAMLP"):
        yield Case(f"{name}.predict_proba", "", partial(predict, name))
        yield Case(f"{name}.explain_many, {_EXPLAINED} nodes", "", partial(explain, name))

    def save():
        return partial(fitted("AutoClassifier")[0].save, folder / "head.npz"), None

    def load():
        save()[0]()
        return partial(gz.load_head, folder / "head.npz"), None

    yield Case("Head.save", "", save)
    yield Case("load_head", "", load)

    hub = int(np.diff(sample.adjacency.indptr).argmax())
    for title, sources in (
        ("the hub", [hub]),
        ("neighbours of the hub", sample.adjacency[[hub]].indices[:1000]),
    ):
        prepare = partial(pagerank, sample, np.array(sources, np.int64))
        yield Case(f"personalized_pagerank, from {title}", "PyG", prepare)
    if sample.size != "tiny":  # the protocol needs more nodes
        yield Case("evaluate_head", "SciPy and scikit-learn", partial(protocol, sample))
