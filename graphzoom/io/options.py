"""What users can say about their input. The readers of files and `as_graph` share it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from graphzoom.errors import InputError, check_choice

if TYPE_CHECKING:
    from graphzoom.data import Labels
    from graphzoom.data.tables.encoding import FeatureEncoding

Column: TypeAlias = str | int | None  # a name, a number from 1, False for none, or None to look for one
_OF_FILES = ("encoding", "sep", "header", "format", "sheet", "decimal")
_OF_ANY_FORMAT = ("encoding", "format", "sheet", "decimal", "directed", "node_column")


class Options(NamedTuple):
    """How to read a table or a graph: the arguments of `read_graph` with these names.

    None leaves one open.
    """

    encoding: str | None = None
    sep: str | None = None
    header: bool | None = None
    source: Column = None
    target: Column = None
    weight: Column = None
    relation: Column = None
    bipartite: bool | None = None
    directed: bool | None = None
    missing: Any = None
    decimal: str | None = None
    sheet: str | None = None
    format: str | None = None
    node_column: Column = None
    time: Column = None

    @classmethod
    def checked(cls, **given: Any) -> Self:
        """Return the options among a caller's arguments."""
        check_choice("directed", given.get("directed"), ("auto", None, True, False))
        options = cls(**{name: given[name] for name in cls._fields if name in given})
        for name, choices in (("header", (True, False)), ("bipartite", (True, False)), ("decimal", ".,")):
            check_choice(name, getattr(options, name), (None, *choices))
        missing = options.missing
        if missing is not None and missing is not False:
            missing = list(map(str, missing if isinstance(missing, list | tuple | set) else [missing]))
        return options._replace(
            directed=None if options.directed == "auto" else options.directed, missing=missing
        )

    @property
    def given(self) -> dict[str, Any]:
        """The options that are not left open."""
        return {name: value for name, value in self._asdict().items() if value is not None}

    @property
    def for_nodes(self) -> "Options":
        """The options that also hold for the node tables beside an edge file."""
        return Options(self.encoding, decimal=self.decimal, sheet=self.sheet, node_column=self.node_column)

    def allow(self, *names: str) -> None:
        """Refuse any other option that was given. To ignore weights or relations is always allowed."""
        for name, value in self.given.items():
            ignoring = value is False and name in ("weight", "relation", "bipartite", "missing", "time")
            if not ignoring and name not in (*_OF_ANY_FORMAT, *names):
                raise InputError(f"{name} (--{name}) applies to edge lists, and not to this format")

    def remembered(self, suffix: str | None) -> dict[str, Any]:
        """What a graph keeps of these options, for a file with this suffix or for data in memory."""
        given = {
            name: value.item() if hasattr(value, "item") else value for name, value in self.given.items()
        }
        return given | {"suffix": suffix}

    def like(self, reading: Mapping[str, Any] | None, suffix: str | None) -> "Options":
        """Fill in what was `remembered`.

        How a file is written carries over only to one with the same suffix.
        """
        earlier = {name: value for name, value in (reading or {}).items() if name in self._fields}
        if reading and reading.get("suffix") != suffix:
            earlier = {name: value for name, value in earlier.items() if name not in _OF_FILES}
        return Options(**earlier | self.given)


class Rules(NamedTuple):
    """How a node table becomes features: the arguments of `read_graph` with these names."""

    columns: Mapping[str | int, str] | None = None
    feature_encoding: "FeatureEncoding | None" = None
    labels: "Labels | None" = None
    all_nodes: bool = True  # whether every node is expected to have features; only new ones are in `extend`
