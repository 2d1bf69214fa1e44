"""The default head: cheap models on shared propagation, blended by their loss on held-out labels."""

from classifiers.auto.estimator import AutoClassifier

__all__ = ["AutoClassifier"]
