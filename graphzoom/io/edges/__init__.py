"""From the rows of an edge table to a graph, one piece at a time."""
