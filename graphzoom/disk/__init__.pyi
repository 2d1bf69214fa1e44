from .pieces import store_pieces as store_pieces
from .store import store_graph as store_graph
