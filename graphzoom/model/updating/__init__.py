"""Brings a fitted model to a changed graph, and keeps its space."""
