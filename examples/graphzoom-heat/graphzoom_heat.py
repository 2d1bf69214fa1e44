"""An example plug-in.

pip install ./examples/graphzoom-heat
graphzoom check heat
graphzoom embed edges.csv --embedder heat --set steps=10 -o vectors.npz
"""

import numpy as np
import scipy.sparse as sp


class Heat:
    """Random vectors, spread along the edges until close nodes agree."""

    def __init__(self, steps=5):
        self.steps = steps

    def embed(self, graph, n_components, rng):
        # A self-loop gives isolated nodes a degree, and damps oscillation.
        matrix = graph.weights + sp.eye_array(graph.n_nodes)
        walk = sp.diags_array(1 / matrix.sum(axis=1)) @ matrix
        vectors = rng.standard_normal((graph.n_nodes, n_components))
        for _ in range(self.steps):
            vectors = walk @ vectors
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
