"""Where models and heads that were pickled by release 0.2 look for their feature encoding."""

from graphzoom.tables.encoding import FeatureEncoding as FeatureEncoding
