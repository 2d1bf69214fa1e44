"""What users can say about their input. The readers of files and `as_graph` share it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from graphzoom.errors import InputError

if TYPE_CHECKING:
    from graphzoom.data import Labels
    from graphzoom.data.tables.encoding import FeatureEncoding

Column: TypeAlias = str | int | None  # a name, a number from 1, False for none, or None to look for one


class Options(NamedTuple):
    """How to read edges: the arguments of `read_graph` with these names."""

    encoding: str = "utf-8"
    sep: str | None = None
    header: bool | None = None
    source: Column = None
    target: Column = None
    weight: Column = None
    relation: Column = None
    bipartite: bool | None = None

    @property
    def names_no_column(self) -> bool:
        """Whether the ends and the weights are all left to be found."""
        return (self.source, self.target, self.weight) == (None, None, None)

    def allow(self, *names: str) -> None:
        """Refuse any other option that was given. To ignore weights or relations is always allowed."""
        for name, value in self._asdict().items():
            ignoring = value is False and name in ("weight", "relation", "bipartite")
            if value is not None and not ignoring and name not in ("encoding", *names):
                raise InputError(f"{name} (--{name}) applies to edge lists, and not to this format")


class Rules(NamedTuple):
    """How a node table becomes features: the arguments of `read_graph` with these names."""

    columns: Mapping[str | int, str] | None = None
    feature_encoding: "FeatureEncoding | None" = None
    labels: "Labels | None" = None
    all_nodes: bool = True  # whether every node is expected to have features; only new ones are in `extend`
