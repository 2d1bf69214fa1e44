"""Says in sentences what a fit did."""

from typing import TYPE_CHECKING

from graphzoom.errors import warn

if TYPE_CHECKING:
    from graphzoom import GraphZoom

_SOURCES = {
    "both": "The vectors use both the edges and the features.",
    "undecided": "The features and the edges seem unrelated, so the vectors keep both side by side.",
    "features": "The edges look random beside the features, so the vectors follow the features.",
    "structure": "The features look like noise, so the vectors follow the edges.",
}
_PARTS = {
    "smooth": "communities",
    "hubs": "links to hubs",
    "targets": "outgoing links",
    "sources": "incoming links",
    "signature": "near neighbours",
    "roles": "roles",
}


def fit_summary(model: "GraphZoom") -> str:
    """What ran on how many nodes, and what the data decided."""
    choices, hierarchy = model.choices_, model.hierarchy_
    embedder = "the default method" if model.embedder == "auto" else choices["embedder"]
    text = (
        f"Embedded {hierarchy.finest.n_nodes:,} nodes with {embedder} in {sum(model.timings_.values()):.2f} s"
    )
    if hierarchy.n_levels:
        text += f", by way of a coarse graph of {hierarchy.coarsest.n_nodes:,}"
    lines = [f"{text}."]
    if "resumed" in choices:
        lines.append(f"The {choices['resumed']} came from an earlier run, in the work folder.")
    if "columns" in choices:
        shares = (part.split() for part in str(choices["columns"]).split(" + "))
        parts = ", ".join(f"{_PARTS.get(name, name)} ({count})" for count, name in shares)
        lines.append(f"The columns for the edges describe {parts}.")
    if "embedder_weight" in choices:
        lines.append("Its vectors were joined with the default's; with --levels 0 it runs alone.")
    if choices.get("fusion"):
        lines.append("Nodes with similar features were linked first.")
    if "trusted" in choices:
        lines.append(_SOURCES[str(choices["trusted"])])
    return "\n".join(lines)


def warn_of_zero_vectors(model: "GraphZoom") -> None:
    """A zero vector matches nothing, which users would otherwise find out late."""
    graph = model.graph_
    isolated = (graph.neighbor_counts == 0).nonzero()[0]
    zero = isolated[~model.embedding_.vectors[isolated].any(axis=1)]
    if len(zero):
        warn(f"nodes with no edges get a zero vector: {len(zero):,}, such as {str(graph.nodes[zero[0]])!r}")
