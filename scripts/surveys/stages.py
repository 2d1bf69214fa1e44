"""The default, and each stage alone. Methods that train get short settings, the same on both sides."""

from functools import partial

import numpy as np
import peers
import scipy.sparse as sp

import graphzoom as gz
from embedders import DGI, DeepWalk, GraphSAGE, NetMF, Node2Vec, random_walks
from graphzoom import linalg
from graphzoom.refinement.mile import MILERefiner
from surveys import Case

_WALKS = {"n_walks": 1, "walk_length": 10}
_STEPS = 5


def cases(sample, folder):
    yield from _default(sample)
    yield from _fusion(sample)
    yield from _coarseners(sample)
    yield from _embedders(sample)
    yield from _refiners(sample)


def _duel(name, ours, peer="", theirs=None):
    """A case whose calls are made by `ours()` and `theirs()`. Without the name of a peer, it has none."""
    return Case(name, peer, lambda: (ours(), theirs() if peer else None))


def _default(sample):
    def fit(features=None):
        matrices = sample.adjacency, features and getattr(sample, features)
        return lambda: gz.GraphZoom().fit(gz.Graph(*matrices))

    yield _duel("the default", fit, "FastRP", lambda: peers.fastrp(sample.adjacency, 0))
    for features in ("dense", "sparse"):
        yield _duel(f"the default, {features} features", partial(fit, features))


def _fusion(sample):
    def nearest(features):
        from sklearn.neighbors import kneighbors_graph

        links = kneighbors_graph(features, 2, n_jobs=-1)
        return sample.adjacency + links.maximum(links.T)

    for features in ("dense", "sparse"):
        yield _duel(
            f"fuse, {features} features",
            lambda features=features: partial(gz.fuse, sample.graph(features)),
            "scikit-learn" * (sample.size != "large"),
            lambda features=features: partial(nearest, getattr(sample, features)),
        )


def _coarseners(sample):
    def pyamg(matchings):
        """As many rounds of heavy-edge matching as shrink a graph about as far as our level does."""
        from pyamg.aggregation.aggregate import pairwise_aggregation

        clusters = pairwise_aggregation(-sample.adjacency, matchings, compute_P=True)[0]
        return clusters.T.tocsr() @ sample.adjacency @ clusters

    for name, matchings in {"auto": 2, "lamg": 1, "simple": 1, "mile": 1, "harp": 2}.items():
        yield _duel(
            f"coarsen, {name}",
            lambda name=name: partial(gz.coarsen, sample.graph(), name, levels=1),
            "PyAMG",
            lambda matchings=matchings: partial(pyamg, matchings),
        )


def _embedders(sample):
    tiny, large = sample.size == "tiny", sample.size == "large"

    def alone(embedder, features=None):
        return partial(gz.GraphZoom(embedder=embedder, levels=0, fusion=False).fit, sample.graph(features))

    def duel(name, embedder, peer="", method=None, features=None, **settings):
        def theirs():
            return method(sample.adjacency, *[getattr(sample, features)] if features else [], 0, **settings)

        return _duel(name, partial(alone, embedder, features), "" if large else peer, theirs)

    # The peer's compilation takes seconds, so it runs at one size only.
    pecanpy = "PecanPy" * (not tiny), partial(peers.pecanpy, compiled=True, **_WALKS)
    yield duel("deepwalk", DeepWalk(**_WALKS), *pecanpy)
    yield duel("node2vec", Node2Vec(0.5, 2, **_WALKS), *pecanpy, p=0.5, q=2)
    for p, q in ((1, 1), (0.25, 4), (4, 0.25), (1000, 1000)):
        yield _duel(
            f"random_walks, p={p}, q={q}",
            lambda p=p, q=q: partial(random_walks, sample.graph(), length=20, p=p, q=q),
        )
    yield duel("netmf", NetMF(rank=64 if large else 256), "SciPy" * tiny, peers.netmf)
    yield duel("prone", "prone", "nodevectors", peers.prone)
    # PyG holds sparse features dense, which takes gigabytes beyond the tiny size.
    for features, pyg in (("dense", "PyG"), ("sparse", "PyG" * tiny)):
        dgi, sage = DGI(epochs=_STEPS), GraphSAGE(steps=_STEPS)
        yield duel(f"dgi, {features} features", dgi, pyg, peers.pyg_dgi, features, epochs=_STEPS)
        yield duel(f"graphsage, {features} features", sage, pyg, peers.pyg_graphsage, features, steps=_STEPS)
    for aggregator in () if large else ("gcn", "meanpool", "maxpool", "lstm"):
        yield duel(f"graphsage, {aggregator}", GraphSAGE(aggregator, steps=_STEPS), features="dense")

    def transform(embedder):
        graph = sample.graph("dense")
        return partial(gz.GraphZoom(embedder=embedder).fit(graph).transform, graph)

    yield _duel("transform, dgi", partial(transform, DGI(epochs=0)))
    yield _duel("transform, graphsage", partial(transform, GraphSAGE(steps=0)))


def _refiners(sample):
    def block(rows):
        return np.random.default_rng(0).standard_normal((rows, peers.WIDTH), np.float32)

    def prepare(refiner, twin=None, **settings):
        hierarchy = gz.coarsen(sample.graph(), levels=2)
        vectors = block(hierarchy.coarsest.n_nodes)
        ours = partial(gz.refine, hierarchy, vectors, refiner, **settings)
        return ours, twin and partial(twin, hierarchy, vectors)

    def products():
        factors = sample.adjacency, block(sample.n)
        return partial(linalg.product, *factors), lambda: factors[0] @ factors[1]

    yield Case("refine, auto", "", partial(prepare, "auto"))
    yield Case("refine, lowpass", "SciPy", partial(prepare, "lowpass", _scipy_lowpass))
    yield Case("refine, mile", "torch", partial(prepare, MILERefiner(epochs=_STEPS), _torch_mile))
    yield Case("refine, harp", "", partial(prepare, "harp", embedder=DeepWalk(n_walks=1, walk_length=4)))
    yield Case("sparse product", "SciPy", products)


def _scipy_filter(graph, loops):
    matrix = graph.weights + sp.diags_array(np.full(graph.n_nodes, loops, np.float32))
    scales = sp.diags_array(matrix.sum(axis=1) ** -0.5)
    return scales @ matrix @ scales


def _scipy_lowpass(hierarchy, vectors):
    operator = _scipy_filter(hierarchy.finest, 0.1)
    return operator @ (operator @ vectors[hierarchy.clusters()])


def _torch_mile(hierarchy, vectors):
    import torch
    from torch.nn.functional import normalize

    def operator(graph):
        matrix = _scipy_filter(graph, graph.inner_weights + 0.05 * graph.volumes)
        return torch.sparse_csr_tensor(
            matrix.indptr, matrix.indices, matrix.data, matrix.shape, check_invariants=False
        )

    def network(matrix, rows):
        return normalize(torch.tanh(matrix @ torch.tanh(matrix @ rows @ weights[0]) @ weights[1]))

    weights = (torch.randn(2, peers.WIDTH, peers.WIDTH) / peers.WIDTH**0.5).requires_grad_()
    optimizer = torch.optim.Adam([weights], weight_decay=5e-4)
    rows, coarsest = normalize(torch.from_numpy(vectors)), operator(hierarchy.coarsest)
    for _ in range(_STEPS):
        optimizer.zero_grad()
        (rows - network(coarsest, rows)).square().sum(dim=1).mean().backward()
        optimizer.step()
    with torch.no_grad():
        for graph, parents in hierarchy.descent():
            rows = network(operator(graph), rows[torch.from_numpy(parents)])
    return rows.numpy()
