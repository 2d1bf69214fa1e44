"""Graph neural networks on torch. Torch is imported only when one of them runs."""

from embedders.neural.estimators import DGI, GraphSAGE

__all__ = ["DGI", "GraphSAGE"]
