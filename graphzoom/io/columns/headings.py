"""What the usual column names mean."""

from collections.abc import Collection, Sequence

from graphzoom.data.tables.keys import key as key
from graphzoom.data.tables.keys import words as words

# Each list is in order of preference.
SOURCE = ("source", "src", "from", "start", "head", "origin", "sender")
TARGET = ("target", "dst", "dest", "destination", "tgt", "trg", "to", "end", "tail", "receiver", "recipient")
WEIGHT = ("weight", "weights", "edgeweight", "wt", "w", "strength", "count", "value")
RELATION = ("relation", "relationtype", "edgetype", "relationship", "rel", "etype", "predicate", "type")
NODE = ("node", "nodeid", "id", "nodename", "nodes", "vertex", "name")
CLASS = ("class", "classes", "classid", "classname", "classlabel", "label", "labels", "labelid", "target")
LIKE_CLASS = ("category", "group")
TOTAL = ("total", "totals", "grandtotal", "sum")
SPLIT = ("split", "set", "subset", "partition")

_FILLER = {"id", "ids", "idx", "index", "name", "node", "vertex"}
# These tell the two ends of an edge apart without making them different kinds of thing.
_ROLES = {
    *SOURCE,
    *TARGET,
    *("left", "right", "first", "second", "parent", "child", "citing", "cited", "caller", "callee"),
    *("follower", "followee", "followed", "following", "col", "column", "row", "one", "two", "in", "out"),
}
_USUAL = {*SOURCE, *TARGET, *WEIGHT, *NODE, *CLASS, *SPLIT, "id1", "id2", "node1", "node2"}
# Words that are as likely to name a node as a column.
_USUAL -= {"w", "start", "end", "head", "tail", "origin", "set", "count", "value", "strength"}


def role(heading: str) -> str:
    """The key without words such as "node" and "id": "from" for "FromNodeId"."""
    return "".join(word for word in words(heading) if word not in _FILLER)


def is_id(heading: str) -> bool:
    """Whether the heading is like "user_id" or "userId"."""
    return words(heading)[-1:] == ["id"]


def is_usual(heading: str) -> bool:
    """Whether this is far more likely a column's name than a node's."""
    return key(heading) in _USUAL or is_id(heading)


def find(keys: Sequence[str], names: Sequence[str], taken: Collection[int | None] = ()) -> int | None:
    """Return the column, not yet taken, whose key comes earliest in `names`."""
    found = [(names.index(name), at) for at, name in enumerate(keys) if name in names and at not in taken]
    return min(found)[1] if found else None


def differ_in_kind(first: str, second: str) -> bool:
    """True for "user_id" and "item_id"; false for "user1" and "user2", or "from_user" and "to_user"."""
    one, other = (
        {word for word in words(heading) if len(word) > 1 and not word.isdigit()} - _FILLER - _ROLES
        for heading in (first, second)
    )
    return bool(one and other and not one & other)
