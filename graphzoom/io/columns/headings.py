"""What the usual column names mean."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import permutations, product

from graphzoom.data.tables.keys import key, words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _pairs(text: str) -> frozenset[tuple[str, str]]:
    """The pairs of words in "a|b>c d>e": (a, c), (b, c) and (d, e)."""
    sides = (pair.split(">") for pair in text.split())
    return frozenset(pair for left, right in sides for pair in product(left.split("|"), right.split("|")))


# Each list is in order of preference.
SURE_WEIGHT = ("weight", "weights", "edgeweight", "wt", "w")
RELATION = ("relation", "relationtype", "edgetype", "relationship", "rel", "etype", "predicate", "type")
LIKE_RELATION = ("interaction", "label", "metaedge", "p", "r")
NODE = ("node", "nodeid", "nodename", "nodes", "vertex")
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
    " winner>loser origin|orig>dest|destination orig>resp"
)
_TWINS = _pairs("1>2 0>1 a>b x>y u>v i>j")
_FILLER = _set("id ids idx index name node vertex key no nr num number code")
_COUNTERS = _set("no nr num number idx index sno slno srno")
_ROLES = frozenset(word for pair in _ENDS | _DIRECTED_ENDS for word in pair) | _set("in out")
# More of these means a stronger tie.
_STRENGTHS = _set(
    "weight weights edgeweight wt strength count value amount amt freq frequency counts cnt n score rating "
    "stars similarity affinity confidence probability quantity qty volume total sum flow minutes seconds "
    "hours duration calls messages trips passengers plays clicks views visits purchases bytes packets"
)
_SIGNIFICANCE = _set("p q pvalue pval qvalue padj fdr evalue")  # less of these does
# These are what a table is about, whatever other numbers it has.
MAIN_QUANTITY = _set("amount rating combinedscore")
# These are quantities too, but nothing says that more is stronger.
_MEASURES = _set(
    "distance dist length cost price fee km miles rank age level hour step lat lon lng latitude longitude "
    "port balance goals points size rate percent share"
)
_TIMES = _set("time timestamp ts date datetime year month day week created updated since epoch when")
_ROW_IDS = _set(
    "edge link row action record txn tx transaction trans event order interaction call message trip unnamed"
)
_QUANTITIES = _STRENGTHS | _MEASURES | _TIMES | (_SIGNIFICANCE - {"p", "q"})
# What the nodes of a graph often are.
_THINGS = _set(
    "user item person friend customer client visitor member employee manager student teacher course author "
    "paper actor movie film book song artist track product account company owner gene protein drug disease "
    "player team page site character hero comic department shop store supplier"
)
_USUAL = (
    frozenset([*SURE_WEIGHT, *NODE, *CLASS, *SPLIT])
    | _ROLES
    | _set("id name id1 id2 node1 node2 vertex1 vertex2")
)
# Words that are as likely to name a node as a column.
_USUAL -= _set(
    "w y start end head tail origin orig resp set left right first second one two home away"
    " row col column ego alter in out parent child subject object buyer seller predator prey winner loser"
    " called following"
)


@lru_cache(1 << 12)
def _words(heading: str) -> tuple[str, ...]:
    """`words`, which also parts "userid" and "USERID"."""
    found: list[str] = []
    for word in words(heading):
        start = word.removesuffix("id")
        known = start != word and any(start in each for each in (_THINGS, _ROW_IDS, _ROLES))
        found += [start, "id"] if known else [word]
    return tuple(found)


def stem(heading: str) -> frozenset[str]:
    """The words that say what kind of thing a column holds: {"user"} for "from_user_id" and for "user2"."""
    kept = (word for word in _words(heading) if len(word) > 1 and not word.isdigit())
    return frozenset(kept) - _FILLER - _ROLES


def is_id(heading: str) -> bool:
    """Whether the heading is like "user_id" or "userId"."""
    return _words(heading)[-1:] == ("id",)


def has_id(heading: str) -> bool:
    """Whether the heading is like "user_id" or "ID of the user"."""
    return "id" in _words(heading)


def names_things(heading: str) -> bool:
    """Whether the heading is like "id", "employee_no" or "account code". A bare "No" may count the rows."""
    if key(heading) in _COUNTERS:
        return False
    return not _FILLER.isdisjoint(_words(heading)[-1:]) or _words(heading)[:1] == ("id",)


def is_row_id(heading: str) -> bool:
    """Whether the heading is like "id", "txn_id" or that of a data frame's index."""
    names_end = not _ROLES.isdisjoint(set(_words(heading)) - {"row"})
    is_letter = re.fullmatch(r"[a-z]\d*|(column|field|var)\d+", key(heading))  # programs name columns so
    return stem(heading) <= _ROW_IDS and not names_end and not is_letter


def is_flag(heading: str) -> bool:
    """Whether the heading is like "is_fraud" or "hasChildren"."""
    return _words(heading)[:1] in (("is",), ("has",))


def says(heading: str, meanings: Collection[str]) -> bool:
    """Whether the heading has one of these words, and is not that of an id."""
    return not is_id(heading) and any(word in meanings for word in (key(heading), *words(heading)))


def is_strength(heading: str) -> bool:
    """Whether more of what the heading names means a stronger tie."""
    return says(heading, _STRENGTHS) and not says(heading, _SIGNIFICANCE)


def is_time(heading: str) -> bool:
    """Whether the heading is that of a point in time. "time" alone may also be a length of time."""
    return says(heading, _TIMES - {"time"}) and not says(heading, _STRENGTHS)


def is_measure(heading: str) -> bool:
    """Whether the heading is that of a quantity or a time."""
    return says(heading, _QUANTITIES) or key(heading) in ("w", "p")


def is_usual(heading: str) -> bool:
    """Whether this is far more likely a column's name than a node's."""
    return key(heading) in _USUAL or words(heading)[-1:] == ["id"]


def find(keys: Sequence[str], names: Sequence[str], taken: Collection[int | None] = ()) -> int | None:
    """Return the column, not yet taken, whose key comes earliest in `names`."""
    found = [(names.index(name), at) for at, name in enumerate(keys) if name in names and at not in taken]
    return min(found)[1] if found else None


def are_ends(first: str, second: str) -> bool:
    """Whether the headings name a source and then a target, as from_user and to_user or id1 and id2 do."""
    return _are_twins(first, second) or _has_pair(first, second, _ENDS) or have_direction(first, second)


def name_ends(row: Sequence[str]) -> bool:
    """Whether two of the cells are words for the ends of edges: head and tail, or actor and movie."""
    cells = row[:20]
    if sum(key(cell) in _THINGS for cell in cells) > 1:
        return True
    return any(_has_pair(*pair, _ENDS) or have_direction(*pair) for pair in permutations(cells, 2))


def are_numbered_ends(row: Sequence[str]) -> bool:
    """Whether two of the cells are like gene1 and gene2. Nodes may have such names too."""
    known = [cell for cell in row[:20] if len(_words(cell)) > 1 and stem(cell) <= _THINGS]
    return any(_are_twins(*pair) for pair in permutations(known, 2))


def are_parallel(first: str, second: str) -> bool:
    """True for "winner_id" beside "loser_id", and false for it beside "loser_name"."""
    return _FILLER.intersection(_words(first)) == _FILLER.intersection(_words(second))


def have_direction(first: str, second: str) -> bool:
    """Whether the headings, such as payer and payee, say that an edge runs from the first to the second."""
    return _has_pair(first, second, _DIRECTED_ENDS)


def _are_twins(first: str, second: str) -> bool:
    one, other = _words(first), _words(second)
    differing = {pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]}
    return len(one) == len(other) and len(differing) == 1 and differing <= _TWINS


def _has_pair(first: str, second: str, pairs: frozenset[tuple[str, str]]) -> bool:
    """Beside "source_port", the other end is "target_port" or "target", but not "target_type"."""
    return not pairs.isdisjoint(product(_words(first), _words(second))) and stem(first) == stem(second)


def differ_in_kind(first: str, second: str) -> bool:
    """True for "user_id" beside "item_id" or "id"; false for "user1" and "user2", or "id" and "parent_id"."""
    one, other = stem(first), stem(second)
    if one and other:
        return bool(one - other and other - one)
    return bool(one or other) and not {"id", "targetid"}.isdisjoint([key(first), key(second)])
