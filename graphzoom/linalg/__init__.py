"""Linear algebra on float32 blocks, in parallel and with the same bits at any thread count."""

from graphzoom.linalg.dense import gram, times, unit_rows
from graphzoom.linalg.operators import normalized, smooth
from graphzoom.linalg.product import empty_block, product
from graphzoom.linalg.svd import principal_axes, randomized_svd

__all__ = [
    "empty_block",
    "gram",
    "normalized",
    "principal_axes",
    "product",
    "randomized_svd",
    "smooth",
    "times",
    "unit_rows",
]
