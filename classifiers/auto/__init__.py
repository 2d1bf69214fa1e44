"""The default heads: several models on shared propagation, blended by their loss on held-out labels."""

from classifiers.auto.estimator import AutoClassifier, AutoRegressor, BoostedTrees

__all__ = ["AutoClassifier", "AutoRegressor", "BoostedTrees"]
