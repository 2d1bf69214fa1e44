"""What holds for every built-in embedder, and for every combination of parts."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

import graphzoom as gz
from embedders import DGI, DeepWalk, GraphSAGE, NetMF
from embedders.neural.estimators import AGGREGATORS
from graphzoom.plugins.registry import registered
from graphzoom.refinement.mile import MILERefiner

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")

VARIANTS = [GraphSAGE(name, steps=4, batch_size=32) for name in AGGREGATORS]
VARIANTS += [DGI(epochs=5, batch_size=4), NetMF(exact_limit=0)]
EMBEDDERS = [*registered("embedder"), *VARIANTS]


@pytest.mark.parametrize("embedder", EMBEDDERS, ids=str)
def test_every_embedder_passes_the_contract_check(embedder):
    assert len(gz.check_embedder(embedder)) >= 12


def test_the_gensim_trainer_passes_the_contract_check():
    assert gz.check_embedder(DeepWalk(trainer="gensim", n_walks=1), repeatable=False)


@pytest.mark.parametrize("embedder", EMBEDDERS, ids=str)
def test_weights_matter_and_their_unit_does_not(random_graph, embedder):
    graph, features = random_graph(30, 0.3, 0), np.random.default_rng(0).random((30, 5))
    plain, scaled, unweighted = (
        gz.GraphZoom(8, embedder=embedder, levels=0, fusion=False).fit_transform(gz.Graph(matrix, features))
        for matrix in (graph.adjacency, graph.adjacency * 2.0**80, graph.adjacency > 0)
    )
    assert np.array_equal(plain, scaled) and not np.allclose(plain, unweighted, atol=1e-3)


@pytest.mark.parametrize("embedder", registered("embedder"))
@pytest.mark.parametrize("levels", [0, 1])
def test_communities_are_found_without_features(embedder, levels):
    network = nx.planted_partition_graph(4, 60, 0.2, 0.005, seed=0)
    vectors = gz.GraphZoom(32, embedder=embedder, levels=levels).fit_transform(network)
    assert gz.evaluate(vectors, np.arange(240) // 60)["accuracy"] > 0.9


@pytest.mark.parametrize("embedder", registered("embedder"))
def test_the_two_cliques_of_the_barbell_stay_apart(barbell, embedder):
    vectors = gz.GraphZoom(8, embedder=embedder, levels=1).fit_transform(barbell)
    cosines, same = vectors @ vectors.T, np.equal.outer(np.arange(12) < 6, np.arange(12) < 6)
    assert cosines[same & ~np.eye(12, dtype=bool)].mean() > cosines[~same].mean() + 0.1


@pytest.mark.parametrize("refiner", registered("refiner"))
@pytest.mark.parametrize("coarsener", registered("coarsener"))
@pytest.mark.parametrize(
    "embedder", ["auto", "deepwalk", "netmf", "prone", DGI(epochs=3), VARIANTS[0]], ids=str
)
def test_any_combination_works_or_is_refused_up_front(embedder, coarsener, refiner):
    parts = {
        "embedder": embedder,
        "coarsener": coarsener,
        "refiner": MILERefiner(epochs=3) if refiner == "mile" else refiner,
    }
    model = gz.GraphZoom(8, levels=2, **parts)
    if refiner == "harp" and embedder != "deepwalk":
        with pytest.raises(gz.InputError, match="warm_start"):
            model.fit(None)  # refused before the graph is even looked at
    else:
        vectors = model.fit_transform(gz.as_graph(nx.ring_of_cliques(20, 3), sp.eye_array(60)))
        assert vectors.shape == (60, 8) and vectors.any(axis=1).all()
