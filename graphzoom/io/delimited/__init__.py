"""The one reader of delimited text, under edge lists, features, labels and vectors."""

from graphzoom.io.delimited.reading import Content, read_counted, read_delimited, read_edge_pieces

__all__ = ["Content", "read_counted", "read_delimited", "read_edge_pieces"]
