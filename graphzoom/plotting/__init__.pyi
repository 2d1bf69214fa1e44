from .picture import Picture as Picture
from .picture import plot as plot
