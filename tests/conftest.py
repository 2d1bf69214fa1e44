import os
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import settings

from graphzoom.graph import Graph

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
