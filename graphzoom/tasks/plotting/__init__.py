"""Pictures of vectors: a layout in the plane, colours, and a figure or a page that shows both."""
