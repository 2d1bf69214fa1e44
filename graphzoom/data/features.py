"""The features of a graph, together with the node table that they came from."""

from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from graphzoom.data.adjacency import as_csr
from graphzoom.errors import InputError
from graphzoom.linalg import Matrix, position, take_rows
from graphzoom.runtime import even_blocks, run

if TYPE_CHECKING:  # they load pyarrow, which a matrix does not need
    from graphzoom.data.tables.encoding import FeatureEncoding
    from graphzoom.data.tables.table import Table


class Features:
    """A checked float32 matrix with a row per node. If a node table gave it, also how, and the table.

    Attributes
    ----------
    encoding : how the table became the matrix, or None if the matrix was given as such
    table : that table, with a column of names and perhaps rows for other nodes. None if it was not kept,
        since the matrix and the encoding say as much.
    """

    def __init__(
        self, matrix: Matrix, encoding: "FeatureEncoding | None" = None, table: "Table | None" = None
    ) -> None:
        self.matrix, self.encoding, self.table = matrix, encoding, table

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def take(self, rows: np.ndarray) -> "Features":
        """The features of these rows."""
        return Features(self.matrix[rows], self.encoding, self.table)


def checked_matrix(features: Any, nodes: np.ndarray, copy: bool = True) -> Matrix:
    """Return a finite float32 matrix with a row per node."""
    # A value beyond 32 bits becomes infinite here and is refused below.
    with np.errstate(over="ignore"):
        if sp.issparse(features):
            matrix = as_csr(features, "the features", copy).astype(np.float32, copy=False)
            matrix.eliminate_zeros()
        else:
            try:
                matrix = np.array(features, np.float32, order="C", copy=None)
            except (TypeError, ValueError) as error:
                raise InputError(f"the features must be a matrix of numbers: {error}") from None
            matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise InputError(f"the features must have the shape (nodes, columns), not {matrix.shape}")
    if matrix.shape[0] != len(nodes):
        raise InputError(
            f"the features have {matrix.shape[0]:,} rows, but the graph has {len(nodes):,} nodes"
        )
    values = matrix.data if sp.issparse(matrix) else matrix.ravel()
    if not all(run(lambda at: np.isfinite(values[at]).all(), even_blocks(len(values), 1 << 18))):
        entry = int(np.isfinite(values).argmin())
        row, column = position(matrix, entry) if sp.issparse(matrix) else divmod(entry, matrix.shape[1])
        raise InputError(
            f"the feature in column {column} of node {str(nodes[row])!r} is {matrix[row, column]}; "
            "features must be finite 32-bit numbers"
        )
    # A large copy is much faster on all threads. A converted array is our own already.
    converted = isinstance(features, np.ndarray) and not np.may_share_memory(matrix, features)
    return (
        take_rows(matrix, np.arange(len(nodes)))
        if copy and not (converted or sp.issparse(matrix))
        else matrix
    )
