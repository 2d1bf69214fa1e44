"""The head for links. docs/recommending.md describes the method."""

from classifiers.recommender.estimator import Recommender

__all__ = ["Recommender"]
