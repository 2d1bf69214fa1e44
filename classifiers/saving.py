"""What a head of your own needs in order to be saved."""

from graphzoom.plugins import record

__all__ = ["record"]
