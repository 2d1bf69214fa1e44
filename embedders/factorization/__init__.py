"""Embedders that factorise a matrix, with no training."""

from embedders.factorization.auto import AutoEmbedder
from embedders.factorization.netmf import NetMF
from embedders.factorization.prone import ProNE

__all__ = ["AutoEmbedder", "NetMF", "ProNE"]
