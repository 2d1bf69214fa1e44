"""Where graphs and models that were pickled by release 0.2 look for their node table."""

from graphzoom.tables.table import Table as Table
