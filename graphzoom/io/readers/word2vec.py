"""Vectors in word2vec text, as features."""

import numpy as np

from graphzoom.io.options import Options
from graphzoom.io.vectors import read_vectors
from graphzoom.runtime import FilePath


def features(path: FilePath, options: Options) -> tuple[np.ndarray, np.ndarray]:
    return read_vectors(path)
