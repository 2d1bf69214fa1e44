"""Node vectors as a step of a scikit-learn pipeline."""

import copy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from graphzoom.errors import InputError, check_choice
from graphzoom.model.embedding import Embedding, as_embedding


class NodeVectors(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer from node names to their vectors. It learns nothing.

    X is a list of names, or a table with a name in each cell. Several columns, such as a user and an item,
    give their vectors side by side.

    Parameters
    ----------
    embedding : an `Embedding`, a fitted `GraphZoom`, or a DataFrame of vectors that is indexed by name
    unknown : "error" refuses a name that has no vector, and "zero" gives it zeros
    """

    def __init__(self, embedding: Any, *, unknown: str = "error") -> None:
        self.embedding = embedding
        self.unknown = unknown

    def fit(self, X: Any, y: Any = None) -> Self:
        """Note the columns of X."""
        check_choice("unknown", self.unknown, ("error", "zero"))
        self.n_features_in_ = len(_columns(X))
        self.__dict__.pop("feature_names_in_", None)
        if hasattr(X, "columns") and all(isinstance(name, str) for name in X.columns):
            self.feature_names_in_ = np.array(X.columns, object)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Return float32 (rows of X, columns of X × width)."""
        embedding, columns = self._embedding(), _columns(X)
        if len(columns) != getattr(self, "n_features_in_", len(columns)):
            raise InputError(f"X has {len(columns)} columns of names, but had {self.n_features_in_} in fit")
        rows = np.stack([embedding.find(names) for names in columns], axis=1)
        if self.unknown != "zero" and (rows < 0).any():
            row, column = np.argwhere(rows < 0)[0]
            raise InputError(
                f"there is no vector for {str(columns[column][row])!r}, in row {row} of X; the vectors have "
                f"names such as {str(embedding.nodes[0])!r}. unknown='zero' gives zeros to such names"
            )
        vectors = embedding.vectors[rows]
        vectors[rows < 0] = 0
        return vectors.reshape(len(rows), len(columns) * embedding.vectors.shape[1])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """dim_0, dim_1, … for one column of names. With several, each starts with its column's heading."""
        names, count = self._embedding().column_names, getattr(self, "n_features_in_", 1)
        if count > 1:
            if input_features is None:
                input_features = getattr(self, "feature_names_in_", [f"x{at}" for at in range(count)])
            names = [f"{column}_{name}" for column in input_features for name in names]
        return np.array(names, object)

    def __sklearn_clone__(self) -> Self:
        """Clones share the vectors. `clone` would copy an `Embedding` for each fold, and unfit a model."""
        twin = copy.copy(self)
        for name in ("n_features_in_", "feature_names_in_"):
            twin.__dict__.pop(name, None)
        return copy.deepcopy(twin, {id(self.embedding): self.embedding})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit, tags.input_tags.string, tags.input_tags.one_d_array = False, True, True
        return tags

    def _embedding(self) -> Embedding:
        if isinstance(self.embedding, BaseEstimator) and not hasattr(self.embedding, "embedding_"):
            raise InputError("NodeVectors needs vectors, and this model is not fitted; call its fit first")
        return as_embedding(getattr(self.embedding, "embedding_", self.embedding))


def _columns(X: Any) -> list[np.ndarray]:
    """The names in each column. Whole-number ids may have become floats beside other numbers."""
    table = np.asarray(X, None if isinstance(X, np.ndarray) else object)
    if table.ndim not in (1, 2) or 0 in table.shape[1:]:
        raise InputError(
            f"NodeVectors takes a list or a table of node names, not a {type(X).__name__} like this"
        )
    if table.dtype.kind in "fO":
        whole = np.frompyfunc(
            lambda cell: int(cell) if isinstance(cell, float) and cell.is_integer() else cell, 1, 1
        )
        table = whole(table)
    return [table] if table.ndim == 1 else list(table.T)
