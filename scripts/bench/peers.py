"""The tools that GraphZoom is measured against. Install them with `make peers`.

Each function takes a symmetric CSR adjacency and a seed, does the preparation that is not timed, and
returns the call to time. That call returns a row per node.
"""

from functools import cache

import joblib
import numpy as np
import scipy.sparse as sp

WIDTH = 128


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


def fastrp(adjacency, seed):
    from fastrp import fit_csr

    csr = (adjacency.indptr, adjacency.indices, adjacency.data, adjacency.shape[0])
    return lambda: fit_csr(*csr, WIDTH, weights=[0.0, 1.0, 1.0, 1.0], seed=seed)


def cleora(adjacency, seed):
    import pycleora

    upper = sp.triu(adjacency).tocoo()
    lines = (f"{u} {v}" for u, v in zip(upper.row.tolist(), upper.col.tolist(), strict=True))
    graph = pycleora.SparseMatrix.from_iterator(lines, "complex::reflexive::node")
    rows = np.array(graph.entity_ids, np.int64)

    def embed():
        vectors = np.zeros((adjacency.shape[0], WIDTH), np.float32)
        vectors[rows] = pycleora.embed(graph, WIDTH, seed=seed)
        return vectors

    return embed


def prone(adjacency, seed):
    from nodevectors import ProNE

    matrix = sp.csr_matrix(adjacency, copy=True)
    return lambda: ProNE(n_components=WIDTH, verbose=False).fit_transform(matrix)


def netmf(adjacency, seed, window=10):
    """The small-window form of NetMF's own code, with scikit-learn's randomised SVD as in karateclub."""
    from sklearn.utils.extmath import randomized_svd

    def embed():
        degrees = adjacency.sum(axis=1)
        walk = sp.diags_array(1 / degrees) @ adjacency
        power, total = np.diag(degrees.sum() / window / degrees), 0
        for _ in range(window):
            power = walk @ power
            total += power
        left, values, _ = randomized_svd(np.log(np.maximum(total, 1)), WIDTH, random_state=seed)
        return left * np.sqrt(values)

    return embed


def pecanpy(adjacency, seed, p=1.0, q=1.0, n_walks=10, walk_length=80, compiled=False):
    """PecanPy's walks and gensim's skip-gram, in the mode that PecanPy advises for the setting.

    PecanPy compiles its walks again in every call. With `compiled`, that is done beforehand.
    """
    # nptyping, which PecanPy imports, uses names that NumPy 2 removed.
    removed = {"bool8": "bool_", "object0": "object_", "int0": "intp", "uint0": "uintp", "void0": "void"}
    removed |= {"float_": "float64", "longfloat": "longdouble", "singlecomplex": "complex64"}
    removed |= {"complex_": "complex128", "cfloat": "complex128", "clongfloat": "clongdouble"}
    removed |= {"longcomplex": "clongdouble", "string_": "bytes_", "bytes0": "bytes_"}
    removed |= {"unicode_": "str_", "str0": "str_"}
    for old, new in removed.items():
        setattr(np, old, getattr(np, new))
    from pecanpy import pecanpy

    first_order = pecanpy.PreCompFirstOrder if np.ptp(adjacency.data) else pecanpy.FirstOrderUnweighted
    mode = first_order if p == q == 1 else pecanpy.SparseOTF
    graph = mode(p=p, q=q, workers=joblib.cpu_count(), random_state=seed)
    graph.indptr, graph.indices = adjacency.indptr.astype(np.uint32), adjacency.indices.astype(np.uint32)
    graph.data = adjacency.data.astype(np.float32)
    graph.set_node_ids([str(node) for node in range(adjacency.shape[0])])
    if compiled:
        graph.get_move_forward, graph.get_has_nbrs = cache(graph.get_move_forward), cache(graph.get_has_nbrs)
        graph.simulate_walks(1, 2)
    return lambda: graph.embed(
        dim=WIDTH, num_walks=n_walks, walk_length=walk_length, window_size=10, epochs=1
    )


def pyg_dgi(adjacency, features, seed, width=WIDTH, epochs=300):
    """PyG's transductive example: dense features as they come."""
    import torch
    from torch_geometric.nn import DeepGraphInfomax, GCNConv, Sequential

    torch.manual_seed(seed)
    x, edges = torch.from_numpy(dense(features)), torch.from_numpy(np.array(adjacency.nonzero(), np.int64))

    def embed():
        layers = [(GCNConv(x.shape[1], width, cached=True), "x, edges -> x"), torch.nn.PReLU(width)]
        model = DeepGraphInfomax(
            width,
            Sequential("x, edges", layers),
            summary=lambda rows, *inputs: rows.mean(dim=0).sigmoid(),
            corruption=lambda x, edges: (x[torch.randperm(len(x))], edges),
        )
        optimizer = torch.optim.Adam(model.parameters(), 1e-3)
        for _ in range(epochs):
            optimizer.zero_grad()
            model.loss(*model(x, edges)).backward()
            optimizer.step()
        return model.encoder(x, edges).detach().numpy()

    return embed


def pyg_graphsage(adjacency, features, seed, steps=100):
    """PyG's two mean layers on dense features, with our scaling, loss, schedule and kind of batches.

    PyG's neighbour loaders need compiled extensions that PyPI does not ship built. So the batches are drawn
    beforehand by our sampler, and the peer is charged nothing for sampling.
    """
    import torch
    from sklearn.preprocessing import normalize
    from torch_geometric.nn import SAGEConv

    import graphzoom as gz
    from embedders import GraphSAGE
    from embedders.neural import sage

    torch.manual_seed(seed)
    graph, rng, x = gz.Graph(adjacency), np.random.default_rng(seed), normalize(dense(features))
    x, edges = torch.from_numpy(x - x.mean(axis=0)), torch.from_numpy(np.array(adjacency.nonzero(), np.int64))
    ours = GraphSAGE(steps=steps)._network(1, WIDTH, rng)

    def as_edges(block):
        pairs = block.tocoo()
        return torch.from_numpy(np.array([pairs.col, pairs.row], np.int64)), block.shape[0]

    batches = [
        (torch.from_numpy(sources).long(), as_edges(outer), as_edges(inner), torch.from_numpy(places))
        for sources, outer, inner, places in ours.batches(graph, rng)
    ]

    def embed():
        first, second = SAGEConv(x.shape[1], WIDTH), SAGEConv(WIDTH, WIDTH)
        optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()], ours.schedule.rate)
        for sources, (outer, middle), (inner, targets), places in batches:
            rows = x[sources]
            rows = first((rows, rows[:middle]), outer).relu()
            rows = torch.nn.functional.normalize(second((rows, rows[:targets]), inner))
            optimizer.zero_grad()
            sage.pair_loss(rows[places], ours.schedule).backward()
            optimizer.step()
        with torch.no_grad():
            return second(first(x, edges).relu(), edges).numpy()

    return embed
