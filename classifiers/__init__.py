"""Classifier heads. GraphZoom finds them through entry points, as it finds anybody's plug-in."""

from typing import TYPE_CHECKING

from graphzoom.lazy import exports

if TYPE_CHECKING:
    from classifiers.auto import AutoClassifier as AutoClassifier
    from classifiers.base import Head as Head
    from classifiers.correct_and_smooth import CorrectAndSmooth as CorrectAndSmooth
    from classifiers.gamlp import GAMLP as GAMLP
    from classifiers.gcn import GCN as GCN
    from classifiers.linear import S2GC as S2GC
    from classifiers.linear import SGC as SGC
    from classifiers.linear import Logistic as Logistic
    from classifiers.pagerank import APPNP as APPNP
    from classifiers.pagerank import PPNP as PPNP
    from classifiers.pprgo import PPRGo as PPRGo

_HOMES = {
    "APPNP": "pagerank",
    "AutoClassifier": "auto",
    "CorrectAndSmooth": "correct_and_smooth",
    "GAMLP": "gamlp",
    "GCN": "gcn",
    "Head": "base",
    "Logistic": "linear",
    "PPNP": "pagerank",
    "PPRGo": "pprgo",
    "S2GC": "linear",
    "SGC": "linear",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)
