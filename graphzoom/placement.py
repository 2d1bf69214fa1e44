"""Where models that were pickled by release 0.2 look for what places new nodes."""

from graphzoom.extension.placement import FeatureMap as FeatureMap
from graphzoom.extension.placement import Placer as Placer
