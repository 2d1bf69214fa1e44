"""GAMLP: attention over hops of features and of labels, which are computed once before training."""

from classifiers.gamlp.estimator import GAMLP

__all__ = ["GAMLP"]
