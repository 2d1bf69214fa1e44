import json
import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import settings

import graphzoom as gz
from graphzoom.data.graph import Graph
from graphzoom.plugins.registry import load, registered

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public():
    """The folder that holds `data/` and `formats/`, the public graphs."""
    if not os.environ.get("GRAPHZOOM_DATA"):
        pytest.skip("GRAPHZOOM_DATA is not set")
    folder = Path(os.environ["GRAPHZOOM_DATA"]).resolve()
    return folder.parent if folder.name == "data" else folder


@pytest.fixture(scope="session")
def build():
    """Build a graph from text such as "a-b b-c:3"."""

    def graph(edges, nodes=None, features=None):
        rows = [(*edge.partition(":")[0].split("-"), edge.partition(":")[2] or 1) for edge in edges.split()]
        nodes = nodes.split() if nodes else list(dict.fromkeys(name for row in rows for name in row[:2]))
        matrix = sp.lil_array((len(nodes), len(nodes)))
        for first, second, weight in rows:
            u, v = nodes.index(first), nodes.index(second)
            matrix[u, v] = matrix[v, u] = float(weight)
        return Graph(matrix, features, nodes)

    return graph


@pytest.fixture(scope="session")
def barbell(build):
    """Two 6-cliques, l0…l5 and r0…r5, and the edge l0-r0."""
    cliques = [f"{side}{u}-{side}{v}" for side in "lr" for u, v in combinations(range(6), 2)]
    return build(" ".join([*cliques, "l0-r0"]))


@pytest.fixture(scope="session")
def random_graph():
    """Build a seeded weighted graph, which may have isolated nodes and several components."""

    def graph(n, density, seed):
        rng = np.random.default_rng(seed)
        upper = np.triu((rng.random((n, n)) < density) * rng.uniform(0.1, 3, (n, n)), 1)
        return Graph(upper + upper.T)

    return graph


@pytest.fixture(scope="session")
def communities():
    """Build a weighted graph of 6,000 nodes, which is enough to be cut into pieces, and its 4 classes."""

    def graph(features=False):
        rng, n = np.random.default_rng(0), 6000
        first, second = rng.integers(n, size=(2, 50_000))
        second = np.where(rng.random(50_000) < 0.8, second - second % 4 + first % 4, second)
        matrix = sp.coo_array((rng.uniform(0.5, 2, 50_000), (first, second)), shape=(n, n))
        y = np.arange(n) % 4
        return Graph(matrix + matrix.T, np.eye(4, 40)[y] + rng.normal(size=(n, 40)) if features else None), y

    return graph


KINDS = ("embedder", "coarsener", "refiner", "head")
_WALKS = {"n_walks": 6, "walk_length": 30, "window": 4}
_SHORT = {
    "deepwalk": _WALKS,
    "node2vec": _WALKS | {"q": 2},
    "graphsage": {"steps": 5, "batch_size": 64, "fanouts": (4, 4)},
}


def _quick_part(kind, name):
    part = load(kind, name)(**_SHORT.get(name, {}))
    if name not in _SHORT and "epochs" in part.get_params():
        part.set_params(epochs=12, **{"hidden": 16, "learning_rate": 0.05} if kind == "head" else {})
    return part


class Stage:
    """One registered part, or fusion, in a model that trains briefly. Calling it gives a row per node."""

    def __init__(self, title):
        self.kind, _, self.name = title.partition(" ")

    def model(self, **settings):
        settings = {"n_jobs": 1} | settings
        if self.kind == "head":
            return _quick_part(self.kind, self.name).set_params(**settings)
        parts = {"fusion": self.kind == "fusion", "levels": 0 if self.kind == "embedder" else 2}
        if self.kind in KINDS:
            parts[self.kind] = _quick_part(self.kind, self.name)
        if (self.kind, self.name) == ("refiner", "harp"):
            parts["embedder"] = _quick_part("embedder", "deepwalk")
        return gz.GraphZoom(16, **parts | settings)

    def __call__(self, graph, y, **settings):
        if self.kind == "head":
            return self.model(**settings).fit(graph, y).predict_proba(graph)
        return self.model(**settings).fit_transform(graph)


@pytest.fixture(scope="session")
def stages():
    """Every `Stage`, by titles such as "coarsener lamg"."""
    return {title: Stage(title) for title in _TITLES}


_TITLES = ["fusion", *(f"{kind} {name}" for kind in KINDS for name in registered(kind))]


@pytest.fixture(scope="session", params=_TITLES)
def stage(request):
    return Stage(request.param)


@pytest.fixture(scope="session")
def set_version():
    """Change the format version that a saved file states."""

    def change(path, version):
        arrays = dict(np.load(path))
        index = json.loads(arrays["graphzoom"].tobytes()) | {"version": version}
        with Path(path).open("wb") as file:
            np.savez(file, **arrays | {"graphzoom": np.frombuffer(json.dumps(index).encode(), np.uint8)})

    return change
