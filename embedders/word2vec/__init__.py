"""Embedders that train word2vec's skip-gram on random walks."""

from embedders.word2vec.estimators import DeepWalk, Node2Vec
from embedders.word2vec.walks import random_walks

__all__ = ["DeepWalk", "Node2Vec", "random_walks"]
