"""The tools that GraphZoom is measured against. Install them with `make peers`.

Each function takes a symmetric CSR adjacency and a seed, does the preparation that is not timed, and
returns the call to time. That call returns a row per node.
"""

import joblib
import numpy as np
import scipy.sparse as sp

WIDTH = 128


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


def pecanpy(adjacency, seed, p=1.0, q=1.0):
    """PecanPy's walks and gensim's skip-gram, in the mode that PecanPy advises for the setting."""
    # nptyping, which PecanPy imports, uses names that NumPy 2 removed.
    removed = {"bool8": "bool_", "object0": "object_", "int0": "intp", "uint0": "uintp", "void0": "void"}
    removed |= {"float_": "float64", "longfloat": "longdouble", "singlecomplex": "complex64"}
    removed |= {"complex_": "complex128", "cfloat": "complex128", "clongfloat": "clongdouble"}
    removed |= {"longcomplex": "clongdouble", "string_": "bytes_", "bytes0": "bytes_"}
    removed |= {"unicode_": "str_", "str0": "str_"}
    for old, new in removed.items():
        setattr(np, old, getattr(np, new))
    from pecanpy import pecanpy

    mode = pecanpy.FirstOrderUnweighted if p == q == 1 else pecanpy.SparseOTF
    graph = mode(p=p, q=q, workers=joblib.cpu_count(), random_state=seed)
    graph.indptr, graph.indices = adjacency.indptr.astype(np.uint32), adjacency.indices.astype(np.uint32)
    graph.data = adjacency.data.astype(np.float32)
    graph.set_node_ids([str(node) for node in range(adjacency.shape[0])])
    return lambda: graph.embed(dim=WIDTH, num_walks=10, walk_length=80, window_size=10, epochs=1)
