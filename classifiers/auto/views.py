"""The blocks that the default head learns from, each with a row per node."""

from collections.abc import Iterator

import numpy as np

from graphzoom.graph import Graph
from graphzoom.linalg import add_scaled, product, unit_rows
from graphzoom.propagation import hops, transition

FEATURE_VIEWS = ("own features", "neighbours", "2 hops", "16 hops")
LABEL_HOPS = 3
_HOPS, _OWN_SHARE = 16, 0.05
_WIDE = 32


def feature_views(graph: Graph, x: np.ndarray) -> Iterator[np.ndarray]:
    """Yield X, the neighbours' mean, SGC's Â²X, S²GC's mean of 16 hops, and the degree that means hide.

    In many columns, a row's length mostly tells how much was averaged, so rows get length 1. In a few, it
    is the measurement itself, so those are plain means. `x` is overwritten.
    """
    wide = x.shape[1] >= _WIDE
    scaled = unit_rows if wide else lambda block: block
    yield scaled(x)
    yield scaled(product(transition(graph, "row"), x))
    total = x * np.float32(_OWN_SHARE)
    for step, hop in enumerate(hops(transition(graph, "sym" if wide else "row", loops=1), x, _HOPS)):
        if step:
            add_scaled(total, hop, (1 - _OWN_SHARE) / _HOPS)
        if step == 2:
            yield scaled(hop.copy())
    yield scaled(total)
    yield np.log1p(graph.degrees)[:, None].astype(np.float32) / 4
