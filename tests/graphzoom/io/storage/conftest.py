import numpy as np
import pytest
import scipy.sparse as sp


@pytest.fixture(scope="session")
def assert_same():
    """Two graphs agree in every bit of every part."""

    def equal(one, other):
        if sp.issparse(one):
            assert one.shape == other.shape
            for part in ("indptr", "indices", "data"):
                equal(getattr(one, part), getattr(other, part))
        elif one is None:
            assert other is None
        else:
            np.testing.assert_array_equal(one, other, strict=True)

    def check(one, other, notes=True):
        for name in ("nodes", "node_types", "adjacency", "weights", "degrees", "neighbor_counts", "features"):
            equal(getattr(one, name), getattr(other, name))
        for name in ("unit", "n_nodes", "n_edges", "feature_encoding", *["notes"] * notes):
            assert getattr(one, name) == getattr(other, name)
        assert list(one.relations or ()) == list(other.relations or ())
        for name in one.relations or ():
            equal(one.relations[name], other.relations[name])

    return check
