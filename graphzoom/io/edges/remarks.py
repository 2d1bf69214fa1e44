"""Says what became of the rows of an edge list."""

from graphzoom.data import Changes
from graphzoom.errors import warn


def edge_remarks(origin: str, n_listed: int, n_edges: int, changes: Changes) -> list[str]:
    """Say how `n_listed` edges became `n_edges`, and warn if they look directed."""
    # Every pair once, or every pair both ways, is how undirected graphs are written. A mixture is not.
    if changes.uneven or 0 < changes.one_way < n_edges:
        warn(
            f"{origin} looks directed ({changes.one_way + changes.uneven:,} of {n_edges:,} pairs "
            "are one-way or uneven) and is read as undirected; the larger direction of each pair counts"
        )
    counts = {
        "repeated or mirrored lines merged": n_listed - changes.loops - changes.zeros - n_edges,
        "self-loops dropped": changes.loops,
        "zero weights dropped": changes.zeros,
    }
    return ["read as undirected", *(f"{what}: {n:,}" for what, n in counts.items() if n)]
