import numpy as np
import pytest
import scipy.sparse as sp

import graphzoom as gz
from graphzoom.plugins import registry
from graphzoom.tasks.classification.heads import resolve_head


def quick(name, **settings):
    head = resolve_head(name)
    short = {"epochs": 60, "hidden": 16, "learning_rate": 0.03} if "epochs" in head.get_params() else {}
    # Graphs this small gain nothing from threads.
    return head.set_params(**short | {"n_jobs": 1} | settings)


@pytest.fixture(params=list(registry.registered("head")))
def make(request):
    """Build each registered head, with a short training."""
    return lambda **settings: quick(request.param, **settings)


@pytest.fixture(scope="session")
def head():
    return quick


@pytest.fixture(scope="session")
def first():
    """Keep the labels of the first `count` nodes only."""
    return lambda y, count: np.where(np.arange(len(y)) < count, y, -1)


@pytest.fixture(scope="session")
def planted():
    """Build three communities with weak features, and return the graph and its classes."""

    def graph(seed=0, n=300, words=False):
        rng = np.random.default_rng(seed)
        y = rng.integers(3, size=n)
        upper = np.triu(rng.random((n, n)) < np.where(y[:, None] == y, 24 / n, 1.5 / n), 1)
        features = np.eye(3, 6)[y] + rng.normal(scale=0.8, size=(n, 6))
        if words:
            features = sp.csr_array(
                rng.random((n, 90)) < np.where(np.arange(90) % 3 == y[:, None], 0.1, 0.04)
            )
        return gz.Graph(upper | upper.T, features), y

    return graph
