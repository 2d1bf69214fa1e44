"""The loop that applies a coarsener level by level, and the rules that end it."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphzoom.coarsening.hierarchy import Hierarchy, coarse_graph
from graphzoom.data import Graph, NameOrder
from graphzoom.default import Settings, deep_enough
from graphzoom.errors import PACKAGES, InputError, check_integer, check_number, warn
from graphzoom.io.convert import as_graph
from graphzoom.plugins import Adapter, Coarsener, part_errors, resolve, title_of
from graphzoom.runtime import Seed, generator, progress, threads

# A level that merges less than this share of the linked nodes has stalled. Going on could take a level for
# each node, as on a star.
_STALLED = 0.02


@dataclass(frozen=True)
class Depth:
    """How far to coarsen: a level count, a ratio, or neither for the automatic rule."""

    levels: int | None = None
    ratio: float | None = None

    @classmethod
    def checked(cls, levels: int | str, ratio: float | None) -> "Depth":
        if ratio is None:
            return (
                cls() if levels == "auto" else cls(levels=check_integer("levels, if not 'auto',", levels, 0))
            )
        if levels != "auto":
            raise InputError(f"give levels or ratio, not both: got levels={levels!r} and ratio={ratio!r}")
        return cls(ratio=check_number("ratio", ratio, 1, strict=True))

    def cut(self, hierarchy: Hierarchy) -> Hierarchy:
        """The part of a given hierarchy that is asked for: all of it under the automatic rule."""
        if self.levels is None and self.ratio is None:
            return hierarchy
        start = hierarchy.finest.n_linked
        for level, graph in enumerate(hierarchy.levels):
            if self.reached(None, level, start, start - hierarchy.finest.n_nodes + graph.n_nodes):
                return hierarchy.up_to(level)
        warn(f"the hierarchy ends short of {self} at level {hierarchy.n_levels} ({hierarchy.coarsest!r})")
        return hierarchy

    def __str__(self) -> str:
        return f"ratio={self.ratio:g}" if self.ratio else f"levels={self.levels}"

    def reached(self, coarsener: Any, levels: int, start: int, left: int) -> bool:
        """Whether `levels` steps from `start` nodes to `left` are enough. Isolated nodes are not counted."""
        if self.levels is not None:
            return levels >= self.levels
        if self.ratio is not None:
            return left < start // self.ratio
        if hasattr(coarsener, "enough"):
            return coarsener.enough(levels, left)
        return deep_enough(levels, left, Settings())


def coarsen(
    graph: Any,
    coarsener: str | Coarsener | type[Coarsener] = "auto",
    *,
    levels: int | str = "auto",
    ratio: float | None = None,
    random_state: Seed = 0,
    n_jobs: int | None = None,
) -> Hierarchy:
    """Coarsen whatever `as_graph` takes. Warns with the size reached if the graph will not shrink so far.

    Parameters
    ----------
    coarsener : a registered name (see `graphzoom list`), a class, instance or function
    levels : the number of coarsening steps, or "auto"
    ratio : instead of `levels`, add levels until fewer than ⌊n / ratio⌋ nodes are left. Isolated nodes
        cannot merge, and are not counted.
    """
    depth, part = Depth.checked(levels, ratio), resolve("coarsener", coarsener)
    with threads(n_jobs):
        return build_hierarchy(as_graph(graph).shared(), part, depth, generator(random_state, "coarsening"))


def build_hierarchy(
    graph: Graph, coarsener: Coarsener, depth: Depth, rng: np.random.Generator, quiet: bool = False
) -> Hierarchy:
    """`coarsen` for checked arguments. `quiet` drops the warning about falling short."""
    graphs: list[Graph] = [graph]
    assignments: list[np.ndarray] = []
    seconds = [0.0]
    start = left = graph.n_linked
    order = NameOrder(graph)
    with progress.task("coarsening", depth.levels) as advance:
        while graph.n_edges and not depth.reached(coarsener, len(assignments), start, left):
            began = time.perf_counter()
            by_name = not assignments and takes_name_order(coarsener)
            with part_errors("coarsener", coarsener):
                assignment = _numbered(
                    coarsener, graph, coarsener.assign(order.graph if by_name else graph, rng)
                )
            assignment = order.restored(assignment) if by_name else assignment
            merged = graph.n_nodes - int(assignment.max()) - 1
            if not merged:
                break
            stalled = merged < _STALLED * graph.n_linked
            graph, left = coarse_graph(graph, assignment, order), left - merged
            # Sum the edges now, in the form that the coarsener reads, so that the time counts here.
            getattr(coarsener, "prepare", lambda graph: graph.weights)(graph)
            graphs.append(graph)
            assignments.append(assignment)
            seconds.append(time.perf_counter() - began)
            advance(1)
            if stalled and depth.levels is None:
                break
    short = len(assignments) < (depth.levels or 0) or left * (depth.ratio or 0) > start
    if short and not quiet:
        reason = "the coarsener finds too little to merge" if graph.n_edges else "no edge is left"
        warn(f"coarsening stopped short of {depth} at level {len(assignments)} ({graph!r}): {reason}")
    return Hierarchy(graphs, assignments, seconds, order)


def takes_name_order(part: object) -> bool:
    """Whether a part is built in. A user's own gets the rows as given, since it may rely on their order."""
    return type(part).__module__.partition(".")[0] in PACKAGES and not isinstance(part, Adapter)


def _numbered(coarsener: Coarsener, graph: Graph, labels: Any) -> np.ndarray:
    """Check what a coarsener returned, and number its clusters 0 … k − 1."""
    labels, n = np.asarray(labels), graph.n_nodes
    if labels.shape != (n,) or labels.dtype.kind not in "iu":
        raise InputError(
            f"{title_of('coarsener', coarsener)} must return {n:,} integers, "
            f"but returned shape {labels.shape} and type {labels.dtype}"
        )
    if labels.min() < 0 or labels.max() >= n:
        return np.unique(labels, return_inverse=True)[1].astype(np.int32)
    used = np.zeros(n, bool)
    used[labels] = True
    return (np.cumsum(used, dtype=np.int32) - 1)[labels]
