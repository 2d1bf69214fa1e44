"""What the usual column names mean."""

from collections.abc import Collection, Sequence
from itertools import permutations

from graphzoom.data.tables.keys import key, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> list[tuple[str, str]]:
    return [
        (first, second)
        for pair in text.split()
        for first in pair.split(">")[0].split("|")
        for second in pair.split(">")[1].split("|")
    ]


# Each list is in order of preference.
WEIGHT = ("weight", "weights", "edgeweight", "wt", "w", "strength", "count", "value")
RELATION = ("relation", "relationtype", "edgetype", "relationship", "rel", "etype", "predicate", "type")
NODE = ("node", "nodeid", "id", "nodename", "nodes", "vertex", "name")
CLASS = (
    "class",
    "classes",
    "classid",
    "classname",
    "classlabel",
    "label",
    "labels",
    "labelid",
    "target",
    "y",
)
LIKE_CLASS = ("category", "group")
TOTAL = ("total", "totals", "grandtotal", "sum")
SPLIT = ("split", "set", "subset", "partition")

# Words that tell the two ends of an edge apart. Undirected graphs are written under the first kind too.
_ENDS = _pairs(
    "source|src|from|start|origin|orig>target|dst|dest|destination|tgt|trg|to|end "
    "left>right first>second one>two home>away row>col|column ego>alter"
)
_DIRECTED_ENDS = _pairs(
    "payer|payor>payee|beneficiary sender>receiver|recipient|beneficiary originator>beneficiary"
    " caller>callee|called citing>cited follower>followee|followed|following parent>child head>tail"
    " subject>object buyer>seller lender>borrower exporter>importer debtor>creditor rater>ratee predator>prey"
    " winner>loser"
)
_TWINS = _pairs("1>2 0>1 a>b x>y u>v i>j")
_FILLER = _set("id ids idx index name node vertex key no nr num number code")
_ROLES = frozenset(word for pair in _ENDS + _DIRECTED_ENDS for word in pair) | _set("in out")
# More of these means a stronger tie.
STRENGTHS = frozenset(WEIGHT) - {"w"} | _set(
    "amount amt freq frequency counts cnt n score rating stars similarity affinity confidence probability "
    "quantity qty volume total sum flow minutes seconds hours duration calls messages trips passengers "
    "plays clicks views visits purchases bytes packets"
)
# These are quantities too, but nothing says that more is stronger.
_MEASURES = _set(
    "distance dist length cost price fee km miles rank age level hour step lat lon lng latitude longitude "
    "port balance goals points size rate percent share"
)
TIMES = _set("time timestamp ts date datetime year month day week created updated since epoch when")
_ROW_IDS = _set(
    "edge link row record txn tx transaction trans event order interaction call message trip unnamed"
)
_USUAL = frozenset([*WEIGHT, *NODE, *CLASS, *SPLIT, "id1", "id2", "node1", "node2"]) | _ROLES
# Words that are as likely to name a node as a column.
_USUAL -= _set(
    "w y start end head tail origin orig set count value strength left right first second one two home away"
    " row col column ego alter in out parent child subject object buyer seller predator prey winner loser"
    " called following"
)


def stem(heading: str) -> frozenset[str]:
    """The words that say what kind of thing a column holds: {"user"} for "from_user_id" and for "user2"."""
    kept = (word for word in words(heading) if len(word) > 1 and not word.isdigit())
    return frozenset(kept) - _FILLER - _ROLES


def is_id(heading: str) -> bool:
    """Whether the heading is like "user_id" or "userId"."""
    return words(heading)[-1:] == ["id"]


def names_things(heading: str) -> bool:
    """Whether the heading is like "id", "employee_no" or "account code"."""
    return not _FILLER.isdisjoint(words(heading)[-1:]) or words(heading)[:1] == ["id"]


def is_row_id(heading: str) -> bool:
    """Whether the heading is like "id", "txn_id" or that of a data frame's index."""
    return (
        stem(heading) <= _ROW_IDS
        and _ROLES.isdisjoint(set(words(heading)) - {"row"})
        and len(key(heading)) != 1
    )


def says(heading: str, meanings: Collection[str]) -> bool:
    """Whether the heading has one of these words, and is not that of an id."""
    return not is_id(heading) and any(word in meanings for word in (key(heading), *words(heading)))


def is_measure(heading: str) -> bool:
    """Whether the heading is that of a quantity or a time."""
    return says(heading, STRENGTHS | _MEASURES | TIMES) or key(heading) == "w"


def is_usual(heading: str) -> bool:
    """Whether this is far more likely a column's name than a node's."""
    return key(heading) in _USUAL or is_id(heading)


def find(keys: Sequence[str], names: Sequence[str], taken: Collection[int | None] = ()) -> int | None:
    """Return the column, not yet taken, whose key comes earliest in `names`."""
    found = [(names.index(name), at) for at, name in enumerate(keys) if name in names and at not in taken]
    return min(found)[1] if found else None


def are_ends(first: str, second: str) -> bool:
    """Whether the headings name a source and then a target, as from_user and to_user or id1 and id2 do."""
    one, other = words(first), words(second)
    for start, end in _TWINS:
        if start in one and [end if word == start else word for word in one] == other:
            return True
    return _has_pair(one, other, _ENDS + _DIRECTED_ENDS)


def name_ends(row: Sequence[str]) -> bool:
    """Whether two of the cells are words for a source and a target, such as head and tail."""
    cells = list(map(words, row[:20]))
    return any(_has_pair(one, other, _ENDS + _DIRECTED_ENDS) for one, other in permutations(cells, 2))


def have_direction(first: str, second: str) -> bool:
    """Whether the headings, such as payer and payee, say that an edge runs from the first to the second."""
    return _has_pair(words(first), words(second), _DIRECTED_ENDS)


def _has_pair(one: list[str], other: list[str], pairs: list[tuple[str, str]]) -> bool:
    """Beside "source_port", the other end is "target_port" or "target", but not "target_type"."""
    stems = stem(" ".join(one)), stem(" ".join(other))
    return any(start in one and end in other for start, end in pairs) and stems[0] == stems[1]


def differ_in_kind(first: str, second: str) -> bool:
    """True for "user_id" beside "item_id" or "id"; false for "user1" and "user2", or "id" and "parent_id"."""
    one, other = stem(first), stem(second)
    if one and other:
        return not one & other
    return bool(one or other) and "id" in (key(first), key(second))
