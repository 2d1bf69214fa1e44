"""Plain text tables."""

from collections.abc import Sequence


def tabulate(rows: Sequence[Sequence[str]]) -> str:
    """Align the columns on the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.rjust, row, widths)).rstrip() for row in rows)
