import warnings
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import graphzoom as gz
from graphzoom.coarsening.affinity import affinities, smooth_vectors
from graphzoom.coarsening.contraction import contract, contract_thinly
from graphzoom.coarsening.harp import collapse_edges, collapse_stars
from graphzoom.coarsening.lamg import LAMGCoarsener
from graphzoom.coarsening.mile import MILECoarsener
from graphzoom.coarsening.simple import SimpleCoarsener
from graphzoom.plugins.registry import registered
from graphzoom.runtime.parallel import threads

pytestmark = pytest.mark.filterwarnings("ignore::graphzoom.GraphZoomWarning")
COARSENERS = list(registered("coarsener"))


@pytest.mark.parametrize("coarsener", COARSENERS)
@given(n=st.integers(1, 50), density=st.floats(0, 0.4), seed=st.integers(0, 99), sparse=st.booleans())
def test_every_level_is_the_galerkin_product(random_graph, coarsener, n, density, seed, sparse):
    features = np.random.default_rng(seed).random((n, 3))
    graph = random_graph(n, density, seed).with_features(sp.csr_array(features) if sparse else features)
    hierarchy = gz.coarsen(graph, coarsener, levels=3, random_state=seed)
    components = connected_components(graph.adjacency)[1]
    for level, coarse in enumerate(hierarchy.levels):
        clusters = hierarchy.clusters(level)
        P = np.eye(coarse.n_nodes)[clusters]
        full = P.T @ graph.adjacency.toarray() @ P
        assert np.allclose(coarse.adjacency.toarray(), full - np.diag(np.diag(full)), rtol=1e-5)
        assert (coarse.adjacency != coarse.adjacency.T).nnz == 0 and coarse.weights.has_sorted_indices
        assert np.allclose(coarse.inner_weights * graph.unit, np.diag(full), rtol=1e-5)
        assert np.array_equal(coarse.sizes, P.sum(axis=0)) and coarse.sizes.min() > 0
        means = coarse.features.toarray() if sparse else coarse.features
        assert np.allclose(means, P.T @ features / coarse.sizes[:, None], atol=1e-5)
        assert len(set(zip(clusters, components, strict=True))) == coarse.n_nodes
    assert all(finer.n_nodes > coarser.n_nodes for finer, coarser in pairwise(hierarchy.levels))


@pytest.mark.parametrize("coarsener", COARSENERS)
@pytest.mark.parametrize("network", [nx.complete_graph(40), nx.star_graph(200), nx.path_graph(64)], ids=str)
def test_coarsening_shrinks_the_graph_or_says_why_not(coarsener, network):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = gz.GraphZoom(8, coarsener=coarsener, ratio=2).fit(network)
    hierarchy = model.hierarchy_
    if hierarchy.coarsest.n_nodes > len(network) / 2:
        assert len(network) != 64 and coarsener != "auto"
        assert f"{hierarchy.coarsest.n_nodes} nodes" in str(caught[0].message)
    else:
        assert not caught
    printed = [line.split() for line in str(hierarchy).splitlines()[1:]]
    assert [row[1:] for row in printed] == [
        [str(level.adjacency.shape[0]), str(sp.triu(level.adjacency).nnz)] for level in hierarchy.levels
    ]
    assert model.embedding_.vectors.shape == (len(network), 8)


@pytest.mark.parametrize("ratio", [2, 5, 9.5])
def test_a_ratio_stops_at_the_first_level_below_it(ratio):
    network = nx.grid_2d_graph(20, 20)
    network.add_nodes_from(range(1000))  # isolated nodes do not count
    sizes = [level.n_nodes - 1000 for level in gz.coarsen(network, "lamg", ratio=ratio).levels]
    assert sizes[-1] < 400 // ratio <= sizes[-2]


@pytest.mark.parametrize("n_jobs", [1, 3, 20])
def test_contraction_over_many_blocks_is_exact(n_jobs):
    rng = np.random.default_rng(0)
    half = sp.random_array((20_000, 20_000), density=0.001, rng=rng, dtype="f", format="csr").sign()
    matrix, clusters = half + half.T, rng.permutation(20_000).astype(np.int32) // 3
    P = sp.csr_array((np.ones(20_000), (np.arange(20_000), clusters)))
    with threads(n_jobs):
        result, diagonal = contract(matrix, clusters)
    assert result.has_canonical_format
    assert (result + sp.diags_array(diagonal) != P.T @ matrix @ P).nnz == 0


@given(st.integers(0, 2**32), st.sampled_from([1, 4, 1e9]), st.floats(0, 2))
def test_a_thin_contraction_samples_the_exact_one_and_about_keeps_its_row_sums(seed, kept, spread):
    rng = np.random.default_rng(seed)
    upper = np.triu((rng.random((120, 120)) < rng.random()) * rng.lognormal(0, spread, (120, 120)), 1)
    matrix, clusters = sp.csr_array(upper + upper.T, dtype="f"), rng.permutation(120).astype(np.int32) // 2
    (exact, diagonal), (thin, *rest) = contract(matrix, clusters), contract_thinly(matrix, clusters, kept)
    counts = np.diff(exact.indptr)
    assert np.array_equal(rest[0], diagonal) and np.array_equal(rest[1], counts)
    wanted = np.ceil(np.sqrt(kept * counts))
    assert (np.diff(thin.indptr) <= wanted).all()
    exact, thin = exact.toarray(), thin.toarray()
    steps = np.where(wanted < counts, exact.sum(axis=1) / np.maximum(wanted, 1), 0)
    heavy = exact > 1.001 * steps[:, None]
    assert not thin[exact == 0].any() and np.array_equal(thin[heavy], exact[heavy])
    assert (abs(thin.sum(axis=1) - exact.sum(axis=1)) <= 0.51 * steps).all()


def test_the_default_needs_no_exact_coarse_level_and_still_reports_its_size(communities, monkeypatch):
    graph = communities()[0]
    with monkeypatch.context() as patch:
        patch.setattr("graphzoom.coarsening.hierarchy.contract", None)
        hierarchy = gz.GraphZoom(8).fit(graph).hierarchy_
        counts = [level.n_edges for level in hierarchy.levels]
    assert len(counts) > 1 and counts == [level.weights.nnz // 2 for level in hierarchy.levels]


def test_affinity_follows_its_formula(random_graph):
    graph = random_graph(30, 0.2, 0)
    vectors = smooth_vectors(graph, 5, np.random.default_rng(0))
    u, v = graph.weights.nonzero()
    squares = (vectors**2).sum(axis=1)
    expected = (vectors[u] * vectors[v]).sum(axis=1) ** 2 / squares[u] / squares[v]
    assert np.allclose(affinities(graph, vectors), expected, atol=1e-5)


def _affinity_matrix(graph, vectors):
    matrix = graph.weights.copy()
    matrix.data = affinities(graph, vectors)
    return matrix.toarray()


@pytest.mark.parametrize("seed", range(5))
def test_simple_equals_its_slow_twin(random_graph, seed):
    graph = random_graph(60, 0.08, seed)
    close = (
        _affinity_matrix(graph, smooth_vectors(graph, 7, np.random.default_rng(seed), centered=True)) > 0.3
    )
    expected = {}
    for u in sorted(range(60), key=lambda u: graph.neighbor_counts[u]):
        if u not in expected:
            expected |= {v: u for v in [u, *np.flatnonzero(close[u])] if v not in expected}
    assert SimpleCoarsener().assign(graph, np.random.default_rng(seed)).tolist() == [
        expected[u] for u in range(60)
    ]


def _slow_lamg(graph, rng):
    A, n = graph.weights.toarray().astype(float), graph.n_nodes
    T = smooth_vectors(graph, 4, rng)
    affinity, T = _affinity_matrix(graph, T), T[:, :4].astype(float)
    top, counts, d = A.max(axis=1), (A > 0).sum(axis=1), A.sum(axis=1)
    strong = (A > 0) & (0.1 * np.minimum.outer(top, top) <= A)
    center = {u: u for u in range(n) if counts[u] * d[u] >= 8 * A[u] @ counts}
    left = start = np.count_nonzero(counts)

    def options(u):
        return [v for v in np.flatnonzero(strong[u]) if center.get(v, v) == v]

    def energy(u, y):
        return d[u] * y**2 / 2 - (A[u] * strong[u]) @ T * y + (A[u] * strong[u]) @ T**2 / 2

    for _ in range(2):
        scores = {u: affinity[u, options(u)].max() for u in range(n) if u not in center and options(u)}
        low, high = min(scores.values(), default=0), max(scores.values(), default=0)
        for place in range(10):
            for u, score in scores.items():
                if u not in center and min(int((high - score) / (high - low or 1) * 10), 9) == place:
                    least = energy(u, (A[u] * strong[u]) @ T / d[u]) + 1e-15
                    if fit := [v for v in options(u) if (energy(u, T[v]) / least).max() <= 2.5]:
                        v = max(fit, key=lambda v: affinity[u, v])
                        center[u] = center[v] = v
                        T[u], left = T[v], left - 1
            if left <= 7 / 15 * start:
                break
        if left < 7 / 15 * start:
            break
    return [center.get(u, u) for u in range(n)]


@pytest.mark.parametrize("seed", range(5))
def test_lamg_equals_its_slow_twin(seed):
    network, rng = nx.barabasi_albert_graph(150, 1 + seed % 3, seed), np.random.default_rng(seed)
    graph = gz.as_graph([(u, v, rng.lognormal(0, 1.5)) for u, v in network.edges])
    result = LAMGCoarsener().assign(graph, np.random.default_rng(seed))
    assert result.tolist() == _slow_lamg(graph, np.random.default_rng(seed))


@pytest.mark.parametrize("coarsener", ["auto", "lamg", "simple"])
def test_merges_follow_communities_more_than_random_edges_do(coarsener):
    network = nx.planted_partition_graph(20, 20, 0.5, 0.01, seed=0)
    clusters = gz.coarsen(network, coarsener, levels=1).clusters()
    u, v = np.array(network.edges).T
    crossing = u // 20 != v // 20
    assert crossing[clusters[u] == clusters[v]].mean() < crossing.mean() / 2


@pytest.mark.parametrize(
    ("coarsener", "fused", "sizes"), [("lamg", True, [1169, 519, 218]), ("simple", False, [1975, 1530, 1220])]
)
def test_cora_shrinks_as_under_the_original_coarseners(public, coarsener, fused, sizes):
    graph = gz.read_graph(public / "data" / "cora.npz")
    levels = gz.coarsen(gz.fuse(graph) if fused else graph, coarsener, levels=3).levels[1:]
    # The original LAMG puts all the isolated nodes into one cluster.
    assert [np.count_nonzero(level.neighbor_counts) for level in levels] == pytest.approx(sizes, rel=0.15)


def test_mile_groups_equal_neighbourhoods_and_matches_by_normalised_weight(build):
    # h-a is the heaviest edge at a, but h has so much other weight that a prefers b.
    graph = build("h-x:9 h-y:9 h-z:9 h-a:3 a-b:2 b-c:1 c-h:1 c-d:1 d-h:1", "a b c d h x y z p q")
    clusters = MILECoarsener().assign(graph, None)
    groups = {"".join(graph.nodes[clusters == cluster]) for cluster in clusters}
    assert groups == {"xyz", "ab", "cd", "h", "p", "q"}


@given(st.integers(2, 50), st.floats(0, 0.5))
def test_each_harp_step_makes_pairs(random_graph, n, density):
    matrix = random_graph(n, density, n).weights
    stars, edges = (step(matrix, np.random.default_rng(0)) for step in (collapse_stars, collapse_edges))
    assert np.bincount(stars).max() <= 2 and np.bincount(edges).max() <= 2
    linked, moved = matrix.toarray() > 0, np.arange(n)
    assert all((linked[u] & linked[stars[u]]).any() for u in moved[stars != moved])
    assert all(linked[u, edges[u]] for u in moved[edges != moved])
    single = np.bincount(edges, minlength=n)[edges] == 1
    assert not linked[single][:, single].any()  # the matching is maximal


def test_harp_goes_down_to_about_a_hundred_nodes():
    assert 40 < gz.coarsen(nx.grid_2d_graph(70, 70), "harp").coarsest.n_nodes <= 200


class Fixed:
    def __init__(self, labels):
        self.labels = labels

    def assign(self, graph, rng):
        return self.labels


def test_a_plug_in_may_number_its_clusters_freely(barbell):
    hierarchy = gz.coarsen(barbell, Fixed([-7] * 6 + [10**12] * 6), levels=1)
    assert hierarchy.coarsest.adjacency.toarray().tolist() == [[0, 1], [1, 0]]
    assert hierarchy.coarsest.inner_weights.tolist() == [30, 30]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"levels": -1}, "levels"),
        ({"levels": 1.5}, "levels"),
        ({"ratio": 1}, "ratio"),
        ({"ratio": 2, "levels": 1}, "not both"),
        ({"coarsener": "lamb"}, "lamg"),
        ({"coarsener": Fixed([0, 1]), "levels": 1}, "Fixed must return 12 integers"),
    ],
)
def test_a_bad_coarsening_setting_is_refused_by_name(barbell, settings, message):
    with pytest.raises(gz.InputError, match=message):
        gz.coarsen(barbell, **settings)
