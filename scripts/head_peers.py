"""The PyG models that the heads are measured against, as its citation benchmark trains them.

Each function takes a symmetric CSR adjacency, sparse features, training and validation labels (-1 for none)
and a seed. It does the preparation that is not timed, and returns the call that trains and predicts.
"""

import numpy as np
import torch
from sklearn.preprocessing import normalize
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.nn import APPNP, GCNConv, SGConv
from torch_geometric.utils import get_ppr


def edge_index(adjacency):
    return torch.from_numpy(np.array(adjacency.nonzero(), np.int64))


def appnp(columns, classes):
    first, second = torch.nn.Linear(columns, 64, bias=False), torch.nn.Linear(64, classes, bias=False)
    spread = APPNP(K=10, alpha=0.1, cached=True)

    def forward(x, edges, training):
        return spread(second(dropout(first(dropout(x, 0.5, training)).relu(), 0.5, training)), edges)

    return forward, _adam(first, second, 5e-3), 200


def gcn(columns, classes):
    first, second = (GCNConv(*shape, cached=True, bias=False) for shape in ((columns, 16), (16, classes)))

    def forward(x, edges, training):
        return second(dropout(first(dropout(x, 0.5, training), edges).relu(), 0.5, training), edges)

    return forward, _adam(first, second, 5e-4), 200


def sgc(columns, classes):
    layer = SGConv(columns, classes, K=2, cached=True)
    return (
        lambda x, edges, _: layer(x, edges),
        torch.optim.Adam(layer.parameters(), 0.2, weight_decay=2e-5),
        100,
    )


def _adam(first, second, decay):
    return torch.optim.Adam(
        [{"params": first.parameters(), "weight_decay": decay}, {"params": second.parameters()}], 0.01
    )


def trained(model, adjacency, features, y, validation, seed):
    """Dense rows of sum 1. The predictions are those of the epoch with the best validation score."""
    x, edges = torch.from_numpy(normalize(features, "l1").toarray()), edge_index(adjacency)
    y, validation = torch.from_numpy(y).long(), torch.from_numpy(validation).long()

    def run():
        torch.manual_seed(seed)
        forward, optimizer, epochs = model(x.shape[1], int(y.max()) + 1)
        best = -1, None
        for _ in range(epochs):
            optimizer.zero_grad()
            cross_entropy(forward(x, edges, True)[y >= 0], y[y >= 0]).backward()
            optimizer.step()
            with torch.no_grad():
                predicted = forward(x, edges, False).argmax(dim=1)
            best = max(((predicted == validation).sum().item(), predicted), best, key=lambda pair: pair[0])
        return best[1].numpy()

    return run


def pagerank(adjacency, sources):
    edges, targets = edge_index(adjacency), torch.from_numpy(sources)
    return lambda: get_ppr(edges, alpha=0.25, eps=1e-4, target=targets, num_nodes=adjacency.shape[0])
