"""The default, and each stage alone. Methods that train get short settings, the same on both sides."""

from functools import partial

import numpy as np
import peers
import scipy.sparse as sp

import graphzoom as gz
from embedders import DGI, DeepWalk, GraphSAGE, NetMF, Node2Vec, random_walks
from graphzoom import linalg
from graphzoom.refinement.mile import MILERefiner
from surveys import Case, pair

_WALKS = {"n_walks": 1, "walk_length": 10}
_STEPS = 5


def cases(sample, folder):
    yield from _default(sample)
    yield from _fusion(sample)
    yield from _coarseners(sample)
    yield from _embedders(sample)
    yield from _refiners(sample)


def _default(sample):
    def prepare(kind=None):
        matrices = sample.adjacency, kind and getattr(sample, kind)
        return lambda: gz.GraphZoom().fit(gz.Graph(*matrices)), None if kind else peers.fastrp(matrices[0], 0)

    yield Case("the default", "FastRP", prepare)
    for kind in ("dense", "sparse"):
        yield Case(f"the default, {kind} features", "", partial(prepare, kind))


def _fusion(sample):
    def nearest(graph):
        from sklearn.neighbors import kneighbors_graph

        links = kneighbors_graph(graph.features, 2, n_jobs=-1)
        return sample.adjacency + links.maximum(links.T)

    peer = ("scikit-learn", nearest) if sample.n <= 100_000 else ("", None)
    for kind in ("dense", "sparse"):
        yield pair(f"fuse, {kind} features", gz.fuse, *peer, partial(sample.graph, kind))


def _coarseners(sample):
    def pyamg(matchings, _):
        """As many rounds of heavy-edge matching as shrink a graph about as far as our level does."""
        from pyamg.aggregation.aggregate import pairwise_aggregation

        clusters = pairwise_aggregation(-sample.adjacency, matchings, compute_P=True)[0]
        return clusters.T.tocsr() @ sample.adjacency @ clusters

    for name, matchings in {"auto": 2, "lamg": 1, "simple": 1, "mile": 1, "harp": 2}.items():
        ours = partial(gz.coarsen, coarsener=name, levels=1)
        yield pair(f"coarsen, {name}", ours, "PyAMG", partial(pyamg, matchings), sample.graph)


def _embedders(sample):
    tiny, large = sample.size == "tiny", sample.n > 100_000

    def alone(name, embedder, peer="", method=None, features=None, **settings):
        def prepare():
            model = gz.GraphZoom(embedder=embedder, levels=0, fusion=False)
            data = (sample.adjacency, getattr(sample, features)) if features else (sample.adjacency,)
            theirs = method(*data, 0, **settings) if peer and not large else None
            return partial(model.fit, sample.graph(features)), theirs

        return Case(name, peer, prepare)

    # The peer's compilation takes seconds, so it runs at one size only.
    pecanpy = "PecanPy" * (not tiny), partial(peers.pecanpy, compiled=True, **_WALKS)
    yield alone("deepwalk", DeepWalk(**_WALKS), *pecanpy)
    yield alone("node2vec", Node2Vec(0.5, 2, **_WALKS), *pecanpy, p=0.5, q=2)
    for p, q in ((1, 1), (0.25, 4), (4, 0.25), (1000, 1000)):
        walk = partial(random_walks, length=20, p=p, q=q)
        yield pair(f"random_walks, p={p}, q={q}", walk, "", None, sample.graph)
    yield alone("netmf", NetMF(rank=64 if large else 256), "SciPy" * tiny, peers.netmf)
    yield alone("prone", "prone", "nodevectors", peers.prone)
    # PyG holds sparse features dense, which takes gigabytes beyond the tiny size.
    for features, pyg in (("dense", "PyG"), ("sparse", "PyG" * tiny)):
        dgi, sage = DGI(epochs=_STEPS), GraphSAGE(steps=_STEPS)
        yield alone(f"dgi, {features} features", dgi, pyg, peers.pyg_dgi, features, epochs=_STEPS)
        yield alone(f"graphsage, {features} features", sage, pyg, peers.pyg_graphsage, features, steps=_STEPS)
    for aggregator in () if large else ("gcn", "meanpool", "maxpool", "lstm"):
        yield alone(f"graphsage, {aggregator}", GraphSAGE(aggregator, steps=_STEPS), features="dense")

    def transform(embedder):
        graph = sample.graph("dense")
        return partial(gz.GraphZoom(embedder=embedder).fit(graph).transform, graph), None

    yield Case("transform, dgi", "", partial(transform, DGI(epochs=0)))
    yield Case("transform, graphsage", "", partial(transform, GraphSAGE(steps=0)))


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
