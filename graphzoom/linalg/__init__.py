"""Linear algebra on float32 blocks, in parallel and with the same bits at any thread count."""

from graphzoom.linalg.dense import gram, random_block, times, unit_rows
from graphzoom.linalg.operators import normalized, smooth
from graphzoom.linalg.product import empty_block, product
from graphzoom.linalg.svd import leading_subspace, whiten, working_width

__all__ = [
    "empty_block",
    "gram",
    "leading_subspace",
    "normalized",
    "product",
    "random_block",
    "smooth",
    "times",
    "unit_rows",
    "whiten",
    "working_width",
]
