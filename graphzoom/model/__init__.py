"""`GraphZoom`, which joins the stages, and the `Embedding` that it gives."""
