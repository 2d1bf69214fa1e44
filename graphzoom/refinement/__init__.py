"""Refinement: carry vectors from the coarsest level back to the finest."""

from graphzoom.refinement.run import refine

__all__ = ["refine"]
