"""Columns of categories or text as sparse blocks: one-hot, or TF-IDF as scikit-learn defines it."""

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from graphzoom.data.names import as_objects
from graphzoom.data.tables.arrow import as_text, to_numpy

_MOST_WORDS = 10_000


def fit_terms(cells: pa.ChunkedArray, kind: str) -> tuple[list[str], list[float], sp.csr_array]:
    """Return the sorted terms, the inverse document frequencies of words, and the encoded cells."""
    if kind == "category":
        terms = sorted(filter(None, cells.unique().to_pylist()))
        return terms, [], encode_terms(cells, kind, terms, [])
    # A word that only one node has relates it to no other, but a small table has few others.
    vectorizer = _vectorizer(min_df=1 + (len(cells) >= 50), max_features=_MOST_WORDS)
    try:
        block = sp.csr_array(vectorizer.fit_transform(cells.to_pylist()))
    except ValueError:  # no word is left
        return [], [], sp.csr_array((len(cells), 0))
    return vectorizer.get_feature_names_out().tolist(), vectorizer.idf_.tolist(), block


def encode_terms(cells: pa.ChunkedArray, kind: str, terms: list[str], idf: list[float]) -> sp.csr_array:
    """Return (rows, terms) for a result of `fit_terms`. Each row has the length 1, or 0 without a term."""
    if kind == "text" and terms:
        vectorizer = _vectorizer(vocabulary=terms)
        vectorizer.idf_ = np.array(idf)
        return sp.csr_array(vectorizer.transform(cells.to_pylist()))
    places = pc.index_in(cells, as_text(np.array(terms, object)))
    indptr = np.r_[0, np.cumsum(to_numpy(places.is_valid()))]
    return sp.csr_array((np.ones(indptr[-1]), to_numpy(places.drop_null()), indptr), (len(cells), len(terms)))


def decode_terms(block: sp.csr_array, terms: list[str], idf: list[float]) -> np.ndarray:
    """Return cells that `encode_terms` turns into this block, if some word of each row occurs just once."""
    counts, words = block.data / (np.array(idf)[block.indices] if idf else 1), np.array(terms, object)
    rows = (slice(*ends) for ends in pairwise(block.indptr))
    repeated = (
        np.repeat(words[block.indices[at]], np.rint(counts[at] / counts[at].min(initial=np.inf)).astype(int))
        for at in rows
    )
    return as_objects(list(map(" ".join, repeated)))


def _vectorizer(**settings: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer  # tables without text need no scikit-learn

    return TfidfVectorizer(token_pattern=r"\w+", **settings)
