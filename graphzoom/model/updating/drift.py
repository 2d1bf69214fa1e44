"""What an update or an alignment did to the vectors."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from graphzoom.errors import check_number
from graphzoom.io.storage.states import checked_array
from graphzoom.model.embedding import Embedding
from graphzoom.model.extension.rows import row_lengths, to_unit
from graphzoom.runtime import even_blocks, run

_REFIT_DUE = 1 / 3  # of the graph, changed since the fit


@dataclass(frozen=True, eq=False, repr=False)
class Drift:
    """How a model differs from the one that it was updated from or aligned to. Print it for a summary.

    Attributes
    ----------
    added, removed : the names of those nodes
    distances : for each node, 1 − the cosine of its old and its new vector. It is 0 if the vector is the
        same, and NaN for an added node.
    changed : the share of the graph that this update changed, from 0 to 1. An added or removed node counts
        in full, and another node by how much of its edges and features changed.
    changed_since_fit : the same for all updates since the last fit
    refreshed : whether this update also refreshed all vectors
    """

    added: np.ndarray
    removed: np.ndarray
    distances: np.ndarray
    changed: float = 0.0
    changed_since_fit: float = 0.0
    refreshed: bool = False

    @classmethod
    def between(
        cls, old: Embedding, new: Embedding, rows: np.ndarray, moved: np.ndarray, **fields: Any
    ) -> Self:
        """`rows` has the row in `old` of each node of `new`, or −1. Only the `moved` nodes may differ."""
        distances, gone = np.where(rows < 0, np.float32("nan"), np.float32(0)), np.ones(len(old), bool)
        gone[rows[rows >= 0]] = False
        compared = np.flatnonzero(moved & (rows >= 0))

        def measure(at: slice) -> None:
            before, after = to_unit(old.vectors[rows[compared[at]]]), to_unit(new.vectors[compared[at]])
            either = np.maximum(row_lengths(before), row_lengths(after)) > 0
            distances[compared[at]] = np.maximum(either - np.einsum("ij,ij->i", before, after), 0)

        run(measure, even_blocks(len(compared), 1024))
        return cls(new.nodes[rows < 0], old.nodes[gone], distances, **fields)

    @classmethod
    def from_state(cls, state: Any, n: int) -> Self:
        """Check what `vars` of a drift on `n` nodes gave a file."""
        added = np.isnan(state["distances"])
        distances = checked_array("distances", np.where(added, 0, state["distances"]), np.float32, (n,), 0)
        changed, since_fit = (
            check_number("its drift", state[key], 0, 1) for key in ("changed", "changed_since_fit")
        )
        names = np.array(state["added"]), np.array(state["removed"])
        return cls(*names, np.where(added, np.nan, distances), changed, since_fit, bool(state["refreshed"]))

    @property
    def mean_distance(self) -> float:
        """The mean of `distances` over the nodes that were kept."""
        return float(np.nanmean(self.distances))

    @property
    def refit_due(self) -> bool:
        """Whether a third of the graph differs from the one that the parts and the axes were fitted to."""
        return self.changed_since_fit >= _REFIT_DUE

    def __repr__(self) -> str:
        kept, moved = len(self.distances) - len(self.added), np.count_nonzero(self.distances > 0)
        summary = (
            f"{len(self.added):,} nodes were added and {len(self.removed):,} removed. Of the {kept:,} "
            f"others, {moved:,} moved. The mean cosine of old and new is {1 - self.mean_distance:.3f}."
        )
        summary += " All were refreshed." * self.refreshed
        if not self.changed_since_fit:
            return summary
        return (
            f"{summary}\n{self.changed:.1%} of the graph changed, and {self.changed_since_fit:.1%} since "
            f"the last fit. A fresh fit is due{'' if self.refit_due else f' at {_REFIT_DUE:.0%}'}."
        )
