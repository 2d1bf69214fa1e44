"""Base embedders. GraphZoom finds them through entry points, as it finds anybody's plug-in."""

from typing import TYPE_CHECKING

from graphzoom.lazy import exports

if TYPE_CHECKING:
    from embedders.factorization import AutoEmbedder as AutoEmbedder
    from embedders.factorization import NetMF as NetMF
    from embedders.factorization import ProNE as ProNE
    from embedders.neural import DGI as DGI
    from embedders.neural import GraphSAGE as GraphSAGE
    from embedders.word2vec import DeepWalk as DeepWalk
    from embedders.word2vec import Node2Vec as Node2Vec
    from embedders.word2vec import random_walks as random_walks

# Names load on first use, so that one family never pays for the imports of another.
_HOMES = {
    "AutoEmbedder": "factorization",
    "NetMF": "factorization",
    "ProNE": "factorization",
    "DGI": "neural",
    "GraphSAGE": "neural",
    "DeepWalk": "word2vec",
    "Node2Vec": "word2vec",
    "random_walks": "word2vec",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)
