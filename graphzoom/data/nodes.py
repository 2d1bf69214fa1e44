"""The nodes of a graph."""

from collections.abc import Iterable

import numpy as np

from graphzoom.data.names import Named, as_names
from graphzoom.errors import InputError
from graphzoom.runtime import cached_property

MOST_NODES = 2**31 - 1


class Nodes(Named):
    """Checked nodes: names in the form that `as_names` gives, and an optional type name for each.

    The nodes of a coarse `level` each stand for `sizes` nodes of the finest one.
    """

    types: np.ndarray | None = None
    level = 0

    def __init__(
        self,
        names: np.ndarray,
        types: np.ndarray | None = None,
        sizes: np.ndarray | None = None,
        level: int = 0,
    ) -> None:
        self.nodes, self.types, self.level = names, types, level
        if sizes is not None:
            self.sizes = sizes

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.ones(len(self), np.int64)

    def take(self, rows: np.ndarray) -> "Nodes":
        """The nodes of these rows."""
        return Nodes(self.nodes[rows], None if self.types is None else self.types[rows])


def checked_nodes(n: int, names: Iterable[object] | None, types: Iterable[object] | None) -> Nodes:
    """Return `n` nodes with a user's names and types."""
    if n == 0:
        raise InputError("the graph has no nodes")
    nodes = Nodes(
        np.arange(n) if names is None else as_names(names),
        None if types is None else np.asarray(list(types)).astype(str),
    )
    for what, values in (("nodes", nodes.nodes), ("node_types", nodes.types)):
        if values is not None and values.shape != (n,):
            raise InputError(f"{what} has {len(values):,} entries, but the adjacency has {n:,} rows")
    return nodes
