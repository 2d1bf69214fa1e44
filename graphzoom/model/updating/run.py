"""The steps of `GraphZoom.update`."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np

from graphzoom.coarsening.hierarchy import Hierarchy
from graphzoom.data import Graph
from graphzoom.errors import check_choice, check_number, warn
from graphzoom.linalg import add_scaled, gram, times, unit_rows
from graphzoom.model.embedding import Embedding
from graphzoom.model.extension.placement import Placer
from graphzoom.model.extension.rows import row_lengths
from graphzoom.model.updating.alignment import best_rotation
from graphzoom.model.updating.changes import find_changes
from graphzoom.model.updating.drift import Drift
from graphzoom.model.updating.levels import repaired_hierarchy
from graphzoom.model.updating.repair import Repair

_HALF_LIFE = 0.25  # the share of the graph that may change before a refresh, which then weighs a half


class History(NamedTuple):
    """What has become of a model since its fit."""

    since_fit: float = 0.0  # the share of the graph that has changed
    since_refresh: float = 0.0
    aligned: bool = False  # so the vectors have left their encoder's space

    @classmethod
    def from_state(cls, state: Any) -> Self:
        """Check what `_asdict` gave a file."""
        since_fit, since_refresh = (check_number("its change", state[name], 0, 1) for name in cls._fields[:2])
        return cls(since_fit, since_refresh, bool(state["aligned"]))

    def after(self, changed: float) -> Self:
        """Count one more update. What has changed already cannot change again."""
        since_fit, since_refresh = (min(share + changed * (1 - share), 1) for share in self[:2])
        return self._replace(since_fit=since_fit, since_refresh=since_refresh)


class Update(NamedTuple):
    hierarchy: Hierarchy
    vectors: np.ndarray
    drift: Drift
    history: History


def update(
    placer: Placer,
    hierarchy: Hierarchy,
    history: History,
    graph: Graph,
    refresh: bool | str,
    fresh: Callable[[Graph], np.ndarray],
) -> Update:
    """Bring the placer's vectors and their hierarchy to `graph`. `fresh` gives the vectors for a refresh."""
    check_choice("refresh", refresh, ("auto", True, False))
    old, changes = placer.graph, find_changes(placer.graph, graph)
    repair = Repair(placer, graph, changes)
    vectors, moved = repair.vectors, repair.moved
    changed = max(float(1 - repair.kept.sum() / (old.n_nodes + np.count_nonzero(changes.rows < 0))), 0)
    history = history.after(changed)
    if refresh == "auto":
        refresh = changed > 0 and history.since_refresh >= _HALF_LIFE
    if refresh := bool(refresh and history.since_refresh):
        share = 1 - 0.5 ** (history.since_refresh / _HALF_LIFE)
        vectors, moved = _refreshed(vectors, fresh(graph), share), np.ones_like(moved)
        history = history._replace(since_refresh=0.0)
    before, after = Embedding.unchecked(old.nodes, placer.vectors), Embedding.unchecked(graph.nodes, vectors)
    drift = Drift.between(
        before,
        after,
        changes.rows,
        moved,
        changed=changed,
        changed_since_fit=history.since_fit,
        refreshed=refresh,
    )
    if drift.refit_due and changed:
        warn(
            f"{drift.changed_since_fit:.0%} of the graph has changed since the last fit, so a fresh fit is "
            "due. To keep the space, call align on the new model, or give --align-to to graphzoom embed"
        )
    return Update(
        repaired_hierarchy(hierarchy, old, graph, changes.rows, repair.kept), vectors, drift, history
    )


def _refreshed(vectors: np.ndarray, fresh: np.ndarray, share: float) -> np.ndarray:
    """Rotate the `fresh` unit rows onto `vectors`, and mix in this `share` of them. Both are overwritten.

    Repairs only ever average what is there, so they cannot tell apart the parts of a region that has grown.
    """
    lengths = row_lengths(vectors)[:, None]
    times(fresh, best_rotation(gram(fresh, unit_rows(vectors))), out=fresh)
    unit_rows(add_scaled(vectors, fresh, share / (1 - share)))
    return np.multiply(vectors, lengths, out=vectors)
