import numpy as np
import pytest


@pytest.fixture(scope="session")
def featured_barbell(barbell):
    """The barbell, with noisy features that tell its two cliques apart."""
    noise = np.random.default_rng(0).random((12, 4)) / 4
    return barbell.with_features(np.repeat([[1, 1, 0, 0], [0, 0, 1, 1]], 6, axis=0) + noise)
