"""Joins labels to vectors by name."""

import numpy as np

from graphzoom.data import Labels
from graphzoom.errors import InputError
from graphzoom.model.embedding import Embedding


def labelled_rows(embedding: Embedding, labels: Labels) -> tuple[np.ndarray, np.ndarray]:
    """The rows, in the embedding and in the labels, of the nodes that have both. In the embedding's order."""
    used = np.flatnonzero(labels.labelled)
    if not len(used):
        raise InputError("no node has a label")
    if np.array_equal(labels.nodes, embedding.nodes):
        return used, used
    rows = embedding.find(labels.nodes[used])
    if rows.max() < 0:
        example = f"have names such as {str(embedding.nodes[0])!r}" if len(embedding) else "are empty"
        raise InputError(
            f"no labelled node has a vector: the labels name {str(labels.nodes[used[0]])!r}, "
            f"and the vectors {example}"
        )
    order = np.argsort(rows)[np.count_nonzero(rows < 0) :]
    return rows[order], used[order]
