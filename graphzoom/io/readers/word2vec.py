"""Vectors in word2vec text, as features."""

import numpy as np

from graphzoom.convert.options import Options
from graphzoom.io.atomic import FilePath
from graphzoom.io.vectors import read_vectors


def features(path: FilePath, options: Options) -> tuple[np.ndarray, np.ndarray]:
    return read_vectors(path)
