"""Says what became of the rows of an edge list."""

from graphzoom.data import Changes, Edges


def edge_remarks(n_listed: int, edges: Edges, changes: Changes, asked: bool | None) -> list[str]:
    """Say how `n_listed` rows became the edges. `asked` is the user's `directed`."""
    kept, direction = len(edges), "read as undirected"
    if edges.arcs is not None:
        kept, direction = edges.arcs.nnz, "read as directed"
        if asked is None:
            direction += " (--no-directed ignores that)"
    elif asked is None and changes.one_way:
        direction += " (if each edge runs from its source to its target, use --directed)"
    counts = {
        "repeated or mirrored lines merged": n_listed - changes.loops - changes.zeros - kept,
        "self-loops dropped": changes.loops,
        "zero weights dropped": changes.zeros,
    }
    return [direction, *(f"{what}: {n:,}" for what, n in counts.items() if n)]
