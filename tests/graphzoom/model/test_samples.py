"""Files that earlier releases wrote. They are never written again: a new format version adds its own.

Each holds the barbell with edges of weight 2.5, the node types "left" and "right", the relation "bridge"
(l0-r0), and a node table of a town (Bern on the left, Oslo on the right) and an age (0 to 11).
"""

import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphzoom as gz

SAMPLES = Path(__file__).parent / "samples"
CHECKSUMS = {"auto-1": 3051395265, "dgi-1": 2179127301, "graphsage-1": 1327430549}


def assert_is_the_barbell(graph, barbell):
    assert graph.nodes.tolist() == barbell.nodes.tolist()
    assert graph.node_types.tolist() == ["left"] * 6 + ["right"] * 6
    assert np.transpose(graph.relations["bridge"].nonzero()).tolist() == [[0, 6], [6, 0]]
    assert graph.feature_encoding.feature_names == ["age", "town=Bern", "town=Oslo"]
    assert np.allclose(graph.features, np.c_[np.arange(12) / 11, np.eye(2).repeat(6, axis=0)])


@pytest.mark.parametrize("name", CHECKSUMS)
def test_stored_sample_models_open_with_the_same_vectors_and_settings(name, barbell):
    model = gz.GraphZoom.load(SAMPLES / f"{name}.npz")
    vectors = model.embedding_.vectors
    assert zlib.crc32(vectors) == CHECKSUMS[name]
    assert (model.n_components, model.random_state, model.hierarchy_.n_levels) == (4, 7, 1)
    assert_is_the_barbell(model.graph_, barbell)
    assert (model.graph_.adjacency != 2.5 * barbell.adjacency).nnz == 0
    grown = model.extend([("new", "r1"), ("new", "r2")], pd.DataFrame({"age": 8, "town": "Oslo"}, ["new"]))
    assert np.linalg.norm(vectors - grown["new"], axis=1).argmin() >= 6
    if name != "auto-1":
        assert np.allclose(model.transform(model.hierarchy_), vectors, atol=1e-5)


def test_the_stored_sample_hierarchy_opens_with_all_its_levels(barbell):
    hierarchy = gz.Hierarchy.load(SAMPLES / "hierarchy-1.npz")
    assert_is_the_barbell(hierarchy.finest, barbell)
    assert hierarchy.clusters().tolist() == [0] * 6 + [1] * 6
    assert hierarchy.coarsest.adjacency.toarray().tolist() == [[0, 2.5], [2.5, 0]]
    assert gz.GraphZoom(4).fit_transform(hierarchy).shape == (12, 4)
