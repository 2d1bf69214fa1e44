"""What the heads are measured against: PyG's models as its citation benchmark trains them, and scikit-learn.

They take a symmetric CSR adjacency, features, and labels with -1 for none. Those of PyG do the preparation
that is not timed, and return the call that trains and predicts.
"""

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.linear_model import LogisticRegressionCV
from sklearn.preprocessing import normalize
from threadpoolctl import threadpool_limits
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.nn import APPNP, CorrectAndSmooth, GCNConv, SGConv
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


def trained(model, adjacency, features, y, validation, seed, epochs=None):
    """Dense rows of sum 1. The predictions are those of the epoch with the best validation score."""
    x, edges = torch.from_numpy(sp.csr_array(normalize(features, "l1")).toarray()), edge_index(adjacency)
    y, validation = torch.from_numpy(y).long(), torch.from_numpy(validation).long()

    def run():
        torch.manual_seed(seed)
        forward, optimizer, usual = model(x.shape[1], int(y.max()) + 1)
        best = -1, None
        for _ in range(epochs or usual):
            optimizer.zero_grad()
            cross_entropy(forward(x, edges, True)[y >= 0], y[y >= 0]).backward()
            optimizer.step()
            with torch.no_grad():
                predicted = forward(x, edges, False).argmax(dim=1)
            best = max(((predicted == validation).sum().item(), predicted), best, key=lambda pair: pair[0])
        return best[1].numpy()

    return run


@threadpool_limits.wrap(1)  # on problems this small, NumPy's and SciPy's BLAS threads only fight
def _regression(x, y):
    model = LogisticRegressionCV(
        Cs=[1, 10, 100], l1_ratios=[0], scoring="accuracy", use_legacy_attributes=False
    )
    return model.fit(x[y >= 0], y[y >= 0]).predict_proba(x)


def _smoothed(adjacency, features, coefficients):
    x = hop = normalize(features)
    if len(coefficients) > 1:
        looped = adjacency + sp.eye_array(adjacency.shape[0], dtype="f")
        scale = sp.diags_array(looped.sum(axis=1) ** -0.5)
        operator, hop = scale @ looped @ scale, hop.toarray() if sp.issparse(hop) else hop
        x = coefficients[0] * hop
        for coefficient in coefficients[1:]:
            hop = operator @ hop
            x += coefficient * hop
    return x


def smoothed_regression(adjacency, features, y, coefficients):
    """Cross-validated regression on Σ coefficients[k] · Â^k · X."""
    return _regression(_smoothed(adjacency, features, coefficients), y).argmax(axis=1)


def self_trained_blend(adjacency, features, y, filters):
    """The mean of such regressions, before and after the surest 2,000 of 3,000 predictions become labels.

    Those are the default head's first two stages. It also fits the weights, and a model of the labels nearby.
    """
    views = [normalize(_smoothed(adjacency, features, each)) for each in filters]
    probabilities = sum(_regression(x, y) for x in views)
    pool, extended = np.flatnonzero(y < 0)[:3000], y.copy()
    sure = pool[np.argsort(probabilities[pool].max(axis=1))[len(pool) // 3 :]]
    extended[sure] = probabilities[sure].argmax(axis=1)
    return (probabilities + sum(_regression(x, extended) for x in views)).argmax(axis=1)


def correct_and_smooth(adjacency, features, y):
    edges, weights = edge_index(adjacency), torch.from_numpy(adjacency.data)
    mask, labels = torch.from_numpy(y >= 0), torch.from_numpy(y[y >= 0])

    def run():
        model = CorrectAndSmooth(50, 0.8, 50, 0.8)
        probabilities = torch.from_numpy(_regression(normalize(features), y)).float()
        probabilities = model.correct(probabilities, labels, mask, edges, weights)
        return model.smooth(probabilities, labels, mask, edges, weights).argmax(dim=1)

    return run


def pagerank(adjacency, sources):
    edges, targets = edge_index(adjacency), torch.from_numpy(sources)
    return lambda: get_ppr(edges, alpha=0.25, eps=1e-4, target=targets, num_nodes=adjacency.shape[0])
