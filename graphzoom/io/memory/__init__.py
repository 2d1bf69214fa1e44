"""Graphs and tables of other libraries: pandas, polars, Arrow, networkx and PyG."""
