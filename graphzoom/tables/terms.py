"""Columns of categories or text as sparse blocks: a one among zeros, or TF-IDF as scikit-learn defines it.

Each distinct cell is split once, for learning and for encoding alike, which scikit-learn's classes cannot do.
"""

import re
from itertools import count, repeat

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from graphzoom.tables.arrow import distinct_cells

_MOST_WORDS = 10_000
_WORD = re.compile(r"\w+")


class Terms:
    """The categories or the words in a column.

    Attributes
    ----------
    terms : those that occur, sorted
    counts : (distinct cells, terms) how often each occurs in each
    codes : (rows,) the distinct cell of each row
    filled : (rows,) whether the cell holds anything
    """

    def __init__(self, column: pa.ChunkedArray, kind: str) -> None:
        distinct, self.codes = distinct_cells(column)
        cells, self.is_text = distinct.to_pylist(), kind == "text"
        self.filled = np.fromiter(map(bool, cells), bool)[self.codes]
        found: list[str] = []
        indptr = [0]
        for cell in cells:
            found += _WORD.findall(cell.lower()) if self.is_text else filter(None, [cell])
            indptr.append(len(found))
        self.terms = sorted(set(found))
        indices = np.fromiter(map(dict(zip(self.terms, count())).get, found), np.int64, len(found))
        self.counts = sp.csr_array(
            (np.ones(len(found)), indices, indptr), shape=(len(cells), len(self.terms))
        )
        self.counts.sum_duplicates()

    def learn(self) -> tuple[list[str], list[float]]:
        """Return the terms to keep, and for words their rarity, 1 + ln((1 + rows) / (1 + rows with it))."""
        if not self.is_text:
            return self.terms, []
        repeats, n = np.bincount(self.codes), len(self.codes)
        rows, totals = repeats @ self.counts.sign(), repeats @ self.counts
        # A word that only one node has relates it to no other, but a small table has few others.
        shared = np.flatnonzero(rows > (n >= 50))
        kept = np.sort(shared[np.argsort(-totals[shared], kind="stable")[:_MOST_WORDS]])
        return [self.terms[at] for at in kept], (1 + np.log((1 + n) / (1 + rows[kept]))).tolist()

    def encode(self, terms: list[str], rarities: list[float]) -> sp.csr_array:
        """Return (rows, terms) for a result of `learn`. Each row has the length 1, or 0 without a term."""
        places = np.fromiter(map(dict(zip(terms, count())).get, self.terms, repeat(-1)), np.int64)
        own = np.flatnonzero(places >= 0)
        weights = np.array(rarities)[places[own]] if self.is_text else np.ones(len(own))
        block = self.counts @ sp.csr_array((weights, (own, places[own])), shape=(len(places), len(terms)))
        block.sort_indices()
        block.data /= np.repeat(np.sqrt(block.power(2).sum(axis=1)), np.diff(block.indptr))
        return block[self.codes]
