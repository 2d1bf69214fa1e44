"""Linear algebra on float32 blocks, in parallel and with the same bits at any thread count."""

from graphzoom.linalg.dense import add_scaled, gram, random_block, times, unit_rows
from graphzoom.linalg.operators import normalized, smooth
from graphzoom.linalg.product import empty_block, product
from graphzoom.linalg.svd import leading_subspace, root_axes, working_width
from graphzoom.linalg.whitening import whiten

__all__ = [
    "add_scaled",
    "empty_block",
    "gram",
    "leading_subspace",
    "normalized",
    "product",
    "random_block",
    "root_axes",
    "smooth",
    "times",
    "unit_rows",
    "whiten",
    "working_width",
]
