"""The default head: cheap models on shared propagation, blended by what held-out labels say."""

from classifiers.auto.estimator import AutoClassifier

__all__ = ["AutoClassifier"]
