"""Spreading rows over a graph: normalised operators, hop stacks, and personalised PageRank."""

from graphzoom.propagation.filters import (
    NORMALIZATIONS,
    exact_pagerank,
    hop_stack,
    hops,
    pagerank_coefficients,
    polynomial,
    transition,
    unit_columns,
)
from graphzoom.propagation.push import personalized_pagerank

__all__ = [
    "NORMALIZATIONS",
    "exact_pagerank",
    "hop_stack",
    "hops",
    "pagerank_coefficients",
    "personalized_pagerank",
    "polynomial",
    "transition",
    "unit_columns",
]
