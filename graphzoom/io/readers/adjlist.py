"""Adjacency lists: a node and its neighbours on each line."""

import re
from itertools import chain

import numpy as np
import scipy.sparse as sp

from graphzoom.data import Graph
from graphzoom.errors import InputError
from graphzoom.io.memory.matrices import in_ascending_order
from graphzoom.io.memory.networks import numbered
from graphzoom.io.options import Options
from graphzoom.io.source import check_separator, parsing, read_lines
from graphzoom.runtime import FilePath


def graph(path: FilePath, options: Options) -> Graph:
    lines = [line for line in read_lines(path, options.encoding) if line and not line.startswith("#")]
    with parsing(path, "an adjacency list"):
        options.allow("sep")
        sep = check_separator(options.sep or " ")
        split = (
            line.split() if sep == " " else list(filter(None, map(str.strip, line.split(sep))))
            for line in lines
        )
        rows = list(filter(None, split))
        (names, places), sizes = numbered(list(chain.from_iterable(rows))), np.fromiter(map(len, rows), int)
        if len(places) == len(rows) or (
            options.sep is None and all(re.search("[,;:]( |$)", line) for line in lines)
        ):
            raise InputError("each line must hold a node and its neighbours; is the separator (--sep) right?")
        heads = np.cumsum(sizes) - sizes
        ends = np.repeat(places[heads], sizes - 1), np.delete(places, heads)
        # A pair weighs 1, however often and from whichever end it is listed.
        matrix = sp.csr_array((np.ones(len(ends[0]), bool), ends), shape=(len(names),) * 2)
        matrix = matrix if options.directed else matrix + matrix.T
        return in_ascending_order(Graph(matrix, None, names, notes=["adjacency list; no weights"]))
