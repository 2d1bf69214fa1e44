"""Coarsening: shrink a graph while keeping its low frequencies."""

from graphzoom.coarsening.build import coarsen
from graphzoom.coarsening.hierarchy import Hierarchy

__all__ = ["Hierarchy", "coarsen"]
