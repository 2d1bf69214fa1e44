"""The nodes of a graph."""

from collections.abc import Iterable

import numpy as np

from graphzoom.data.names import Named, as_names, as_objects
from graphzoom.errors import InputError
from graphzoom.runtime import cached_property

MOST_NODES = 2**31 - 1


class Nodes(Named):
    """Checked nodes: names in the form that `as_names` gives, and an optional type name for each.

    The nodes of a coarse `level` each stand for `sizes` nodes of the finest one.

    Attributes
    ----------
    listed : whether the nodes were collected from edges, so that the user did not choose their order
    """

    listed = False
    types: np.ndarray | None = None
    level = 0

    def __init__(
        self,
        names: np.ndarray,
        types: np.ndarray | None = None,
        sizes: np.ndarray | None = None,
        level: int = 0,
        listed: bool = False,
    ) -> None:
        self.nodes, self.types, self.level = names, types, level
        self.listed = listed
        if sizes is not None:
            self.sizes = sizes

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.ones(len(self), np.int64)

    @cached_property
    def type_numbers(self) -> np.ndarray:
        """(n,) int32 places of the types in their sorted list; all 0 without types."""
        if self.types is None:
            return np.zeros(len(self), np.int32)
        return np.unique(self.types, return_inverse=True)[1].astype(np.int32)

    @property
    def prefixed(self) -> bool:
        """Whether the names are like "user_id:7", as those of types that share their ids."""
        return self.types is not None and str(self.nodes[0]).startswith(f"{self.types[0]}:")

    def take(self, rows: np.ndarray) -> "Nodes":
        """The nodes of these rows."""
        return Nodes(self.nodes[rows], None if self.types is None else self.types[rows])


def plain_ids(names: np.ndarray, types: np.ndarray) -> np.ndarray:
    """The ids as the user wrote them. Where two types share an id, all names are like "user_id:7"."""
    if names.dtype != object:
        return names
    return as_objects(
        [name.removeprefix(f"{kind}:") for name, kind in zip(names.tolist(), types.tolist(), strict=True)]
    )


def typed_names(ids: np.ndarray, types: np.ndarray) -> np.ndarray:
    """Names for ids that are distinct within each type: the ids themselves, unless types share one."""
    texts = list(map(str, ids.tolist()))
    if len(set(texts)) == len(texts):
        return ids
    return as_objects([f"{kind}:{text}" for kind, text in zip(types.tolist(), texts, strict=True)])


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
