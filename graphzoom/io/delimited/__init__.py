"""The one reader of delimited text, under edge lists, features, labels and vectors."""

from graphzoom.io.delimited.reading import read_counted, read_delimited, read_edge_pieces

__all__ = ["read_counted", "read_delimited", "read_edge_pieces"]
