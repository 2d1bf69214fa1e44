"""Vectors for nodes that a fit has not seen."""
