"""Column names without their letter case, spaces and punctuation."""

import re
from collections.abc import Iterable
from functools import lru_cache

# Neo4j, Neptune and RecBole put the type of a column after its name, as in "rating:float".
_DATA_TYPE = re.compile(r"(?i)(?<=\w):(int|long|float|double|string|token)$")


def words(heading: str) -> list[str]:
    """Split "FromNodeId" or "from_node_id" into lower-case words and numbers."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", _DATA_TYPE.sub("", heading)).lower()
    return re.findall(r"\d+|[^\W\d_]+", spaced)


@lru_cache(1 << 12)
def key(heading: str) -> str:
    """The heading without its letter case, spaces and punctuation."""
    return "".join(words(heading))


def type_named(heading: str, types: Iterable[str]) -> str | None:
    """The node type that a heading names, if there is just one: "userId" and "users" both name "user_id"."""

    def bare(name: str) -> str:
        kept = "".join(word for word in words(name) if word not in ("id", "no", "key", "name", "code"))
        return kept.removesuffix("id").removesuffix("s")

    found = [kind for kind in map(str, set(types)) if bare(kind) == bare(heading)]
    return found[0] if len(found) == 1 else None
