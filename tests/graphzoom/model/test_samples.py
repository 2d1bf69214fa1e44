"""Files that earlier releases wrote. They are never written again: a new format version adds its own.

Those of version 1 hold the barbell with edges of weight 2.5, the node types "left" and "right", the
relation "bridge" (l0-r0), and a node table of a town (Bern on the left, Oslo on the right) and an age
(0 to 11).

Those of version 2 hold a directed ring n0 … n20, in which each node pays 3 to the next and later 1 to the one
after that. The models were fitted on a ring of 20 and then updated.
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


def assert_is_the_ring(graph):
    step = np.roll(np.eye(21), 1, axis=1)
    assert graph.nodes.tolist() == [f"n{at}" for at in range(21)]
    assert np.array_equal(graph.arcs.toarray(), 3 * step + step @ step)
    assert np.array_equal(graph.time_ranks.toarray()[step > 0], np.arange(1, 22))
    assert graph.features.ravel().tolist() == list(range(21))
    assert (graph.reading["weight"], graph.reading["time"]) == ("amount", "day")


@pytest.mark.parametrize(("name", "checksum"), [("auto-2", 1255960784), ("dgi-2", 3560951905)])
def test_stored_updated_models_open_with_their_arcs_times_and_drift(name, checksum):
    model = gz.GraphZoom.load(SAMPLES / f"{name}.npz")
    assert zlib.crc32(model.embedding_.vectors) == checksum
    assert_is_the_ring(model.graph_)
    assert list(model.drift_.added) == ["n20"] and 0.05 < model.drift_.changed_since_fit < 0.2
    assert np.array_equal(model.update(model.graph_).embedding_.vectors, model.embedding_.vectors)


def test_the_stored_hierarchy_and_graph_of_version_2_open_with_their_arcs_and_times():
    hierarchy = gz.Hierarchy.load(SAMPLES / "hierarchy-2.npz")
    assert_is_the_ring(hierarchy.finest)
    assert hierarchy.clusters().tolist() == [6, 6, 6, 6, 3, 3, 3, 1, 1, 2, 2, 5, 5, 4, 4, 4, 4, 0, 0, 0, 0]
    assert_is_the_ring(gz.read_graph(SAMPLES.parents[1] / "io/storage/samples/graph-2"))
