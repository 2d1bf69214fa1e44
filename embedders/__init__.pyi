from .factorization import AutoEmbedder as AutoEmbedder
from .factorization import NetMF as NetMF
from .factorization import ProNE as ProNE
from .neural import DGI as DGI
from .neural import GraphSAGE as GraphSAGE
from .word2vec import DeepWalk as DeepWalk
from .word2vec import Node2Vec as Node2Vec
from .word2vec import random_walks as random_walks
