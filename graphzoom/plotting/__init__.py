"""Pictures of vectors: a layout in the plane, colours, and a figure or a page that shows both."""

from typing import TYPE_CHECKING

from graphzoom.lazy import exports

if TYPE_CHECKING:
    from graphzoom.plotting.picture import Picture as Picture
    from graphzoom.plotting.picture import plot as plot

_HOMES = {"Picture": "picture", "plot": "picture"}
__all__ = list(_HOMES)
__getattr__, __dir__ = exports(__name__, _HOMES)
