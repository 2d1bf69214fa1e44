"""Column names without their letter case, spaces and punctuation."""

import re
from functools import lru_cache


def words(heading: str) -> list[str]:
    """Split "FromNodeId" or "from_node_id" into lower-case words and numbers."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()
    return re.findall(r"\d+|[^\W\d_]+", spaced)


@lru_cache(1 << 12)
def key(heading: str) -> str:
    """The heading without its letter case, spaces and punctuation."""
    return "".join(words(heading))
