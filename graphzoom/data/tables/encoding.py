"""How the columns of a node table become features, in a form that can be saved and applied again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Self

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from graphzoom.data.tables.arrow import to_numpy
from graphzoom.data.tables.dates import DATE_ORDERS
from graphzoom.data.tables.table import Table
from graphzoom.data.tables.terms import decode_terms, encode_terms, fit_terms
from graphzoom.errors import InputError
from graphzoom.linalg import Matrix, dense
from graphzoom.runtime import even_blocks, run

KINDS = ("number", "date", "category", "text")
BAD_NUMBER = "correct it, or give the column's kind with --column NAME=category, text or skip (columns=)"
_QUANTILES = 101
_WIDEST_DENSE = 64
_WIDE = 32  # columns, from which the stages take mostly-zero features for words


@dataclass
class FeatureEncoding:
    """What was learnt from a node table. Numbers and dates come first, then a block per other column.

    A table of numbers alone keeps its values. Beside other kinds, a number becomes its rank from 0 to 1, so
    that no scale drowns the rest; a category becomes a one among zeros, and text its TF-IDF of length 1.
    Among many words or categories one dense column is lost, so there each rank is also shared between the
    nearest two of five `levels`, which come last and act as frequent words do.

    Attributes
    ----------
    columns : the names of the table's columns that are used; their numbers from 1 if it had no header
    kinds : for each of them, one of `KINDS`
    named : whether the table had a header
    means : what replaces an empty cell, for each column of numbers or dates
    quantiles : for each of those columns, the values at even ranks; empty if values are kept
    terms : for each other column, its categories or words
    rarities : for each of those columns, the inverse document frequency of its words
    chosen : the columns whose kind the user gave, which are kept even if they repeat the labels
    day_first : for columns of dates such as 31/01/2024, whether the day comes first
    complete : the columns of numbers that had no empty cell, so that a value equal to their mean is real
    """

    columns: list[str]
    kinds: list[str]
    named: bool
    means: list[float] = field(default_factory=list, repr=False)
    quantiles: list[list[float]] = field(default_factory=list, repr=False)
    terms: list[list[str]] = field(default_factory=list, repr=False)
    rarities: list[list[float]] = field(default_factory=list, repr=False)
    chosen: list[str] = field(default_factory=list, repr=False, compare=False)
    day_first: dict[str, bool] = field(default_factory=dict, repr=False, compare=False)
    complete: list[str] = field(default_factory=list, repr=False, compare=False)

    @property
    def numeric(self) -> bool:
        """Whether the features are the table's own numbers."""
        return set(self.kinds) == {"number"}

    @property
    def levels(self) -> list[float]:
        """The ranks that get a feature of their own for each number or date."""
        n_terms = sum(map(len, self.terms))
        return [0, 0.25, 0.5, 0.75, 1] if n_terms and len(self.means) + n_terms >= _WIDE else []

    @property
    def width(self) -> int:
        return len(self.means) * (1 + len(self.levels)) + sum(map(len, self.terms))

    @property
    def feature_names(self) -> list[str]:
        """A name per feature, such as "age" or "town=Bern"."""
        measured, worded = self._parted(self.columns)
        blocks = zip(worded, self.terms, strict=True)
        names = measured + [f"{column}={term}" for column, terms in blocks for term in terms]
        return names + [f"{column}~{level:.0%}" for column, level in product(measured, self.levels)]

    def to_state(self) -> dict[str, Any]:
        """Return a tree of lists and scalars for a saved file."""
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        encoding = cls(**state)
        measured, worded = encoding._parted(encoding.columns)
        ranked = 0 if encoding.numeric else len(measured)
        sizes = [len(state[part]) for part in ("means", "quantiles", "terms", "rarities")]
        if set(encoding.kinds) - set(KINDS) or sizes != [len(measured), ranked, len(worded), len(worded)]:
            raise InputError("the parts of its feature encoding do not fit together")
        texts = [encoding.columns, encoding.chosen, encoding.complete, *encoding.terms]
        numbers = [encoding.means, *encoding.quantiles, *encoding.rarities]
        blocks = zip(encoding._parted(encoding.kinds)[1], encoding.terms, encoding.rarities, strict=True)
        if not (
            all(isinstance(part, list) for part in (*texts, *numbers, encoding.kinds))
            and all(isinstance(text, str) for part in texts for text in part)
            and all(isinstance(value, float) and np.isfinite(value) for part in numbers for value in part)
            and all(encoding.quantiles)
            and isinstance(encoding.day_first, dict)
            and all(
                len(set(terms)) == len(terms) == len(idf if kind == "text" else terms)
                for kind, terms, idf in blocks
            )
        ):
            raise InputError("its feature encoding is damaged")
        return encoding

    @classmethod
    def fit(cls, table: Table, kinds: Mapping[int, str]) -> tuple[Self, Matrix, list[str]]:
        """Learn from the columns of the given kinds. Also return what `transform` would."""
        names = [table.header[at] if table.header else str(at + 1) for at in kinds]
        encoding = cls(
            names,
            ["date" if kind in DATE_ORDERS else kind for kind in kinds.values()],
            table.header is not None,
        )
        for name, (at, kind) in zip(names, kinds.items(), strict=True):
            if (order := table.day_first(at) if kind == "date" else DATE_ORDERS.get(kind)) is not None:
                encoding.day_first[name] = order
        measured, worded = encoding._parted(list(kinds))
        found = {}
        for at in worded:
            terms, rarities, found[at] = fit_terms(table.texts(at), kinds[at])
            encoding.terms.append(terms)
            encoding.rarities.append(rarities)
        numbers = encoding._numbers(table, measured)
        if not encoding.numeric:
            encoding.quantiles = [_quantiles(values) for values in numbers.T]
        numbers = encoding._ranked(numbers)
        encoding.means = _means(numbers)
        gaps = zip(encoding._parted(names)[0], np.isnan(numbers).any(axis=0), strict=True)
        encoding.complete = [name for name, has_gaps in gaps if not has_gaps]
        return encoding, *encoding._joined(table, numbers, found)

    def find(self, table: Table, free: list[int]) -> list[int]:
        """Return where `columns` are among the `free` ones of another table."""
        if not (self.named and table.header):
            if len(free) != len(self.columns):
                raise InputError(
                    f"{table.origin} has {len(free):,} feature columns, but the model was fitted on "
                    f"{len(self.columns):,}. Columns are matched by name only if both tables have a header"
                )
            return free
        places: dict[str, list[int]] = {}
        for at in free:
            places.setdefault(table.header[at], []).append(at)
        spellings = {name.casefold(): name for name in sorted(places.keys() - self.columns)}
        found = []
        for name in self.columns:
            left = places.get(name) or places.get(spellings.get(name.casefold(), name))
            if not left:
                raise InputError(f"{table.origin} lacks the column {name!r}, which the model was fitted on")
            found.append(left.pop(0))
        return found

    def transform(self, table: Table, columns: list[int]) -> tuple[Matrix, list[str]]:
        """Return the features (rows, `width`) from the result of `find`, and remarks on what was lost."""
        measured, worded = self._parted(columns)
        return self._joined(table, self._ranked(self._numbers(table, measured)), self._terms(table, worded))

    def decode(self, features: Matrix) -> list[Any]:
        """Return cells for each column that `transform` would turn into these features, up to rounding."""
        if self.numeric:
            complete = set(self.complete)
            return [
                values if name in complete else _without_imputed(values, mean)
                for name, values, mean in zip(self.columns, dense(features).T, self.means, strict=True)
            ]
        matrix, start, blocks = sp.csr_array(features), len(self.means), []
        numbers = [
            np.interp(_without_imputed(values, mean), *_rank_marks(quantiles)[::-1])
            for values, mean, quantiles in zip(
                matrix[:, :start].toarray().T, self.means, self.quantiles, strict=True
            )
        ]
        for terms, rarities in zip(self.terms, self.rarities, strict=True):
            blocks.append(decode_terms(matrix[:, start : start + len(terms)], terms, rarities))
            start += len(terms)
        cells = [(blocks if kind in ("category", "text") else numbers).pop(0) for kind in self.kinds]
        return [
            each.astype("datetime64[s]") if kind == "date" else each
            for each, kind in zip(cells, self.kinds, strict=True)
        ]

    def _parted(self, items: list[Any]) -> tuple[list[Any], list[Any]]:
        """Split an item per column into those of numbers or dates, and the rest."""
        parts: tuple[list[Any], list[Any]] = ([], [])
        for item, kind in zip(items, self.kinds, strict=True):
            parts[kind in ("category", "text")].append(item)
        return parts

    def _terms(self, table: Table, columns: list[int]) -> dict[int, sp.csr_array]:
        each = zip(columns, self._parted(self.kinds)[1], self.terms, self.rarities, strict=True)
        return {at: encode_terms(table.texts(at), kind, terms, idf) for at, kind, terms, idf in each}

    def _numbers(self, table: Table, columns: list[int]) -> np.ndarray:
        if self.numeric:
            matrix = table.numbers(columns, np.float32, lambda row: BAD_NUMBER)
        else:
            matrix = np.empty((len(table), len(columns)), order="F")
            each = zip(
                matrix.T, columns, self._parted(self.kinds)[0], self._parted(self.columns)[0], strict=True
            )
            for values, at, kind, name in each:
                if kind == "date":
                    values[:] = table.seconds(
                        at, self.day_first[name] if name in self.day_first else table.day_first(at)
                    )
                else:
                    values[:] = table.numbers([at], np.float64, lambda _: BAD_NUMBER).T
        if (infinite := np.isinf(matrix)).any():
            row, at = divmod(int(infinite.argmax()), len(columns))
            cell = f"column {table.title(columns[at])} of node {str(table.cell(row, table.node_column))!r}"
            raise table.error(row, f"the feature in {cell} is not a finite 32-bit number")
        return matrix

    def _ranked(self, numbers: np.ndarray) -> np.ndarray:
        for values, quantiles in zip(numbers.T, self.quantiles, strict=False):
            values[:] = np.where(np.isnan(values), np.nan, np.interp(values, *_rank_marks(quantiles)))
        return numbers

    def _joined(
        self, table: Table, numbers: np.ndarray, worded: dict[int, sp.csr_array]
    ) -> tuple[Matrix, list[str]]:
        losses = []
        if (empty := np.isnan(numbers)).any():
            np.copyto(numbers, np.array(self.means, numbers.dtype), where=empty)
            losses.append(f"empty cells imputed with their column's mean: {np.count_nonzero(empty):,}")
        if not worded:
            return numbers.astype(np.float32, copy=False), losses
        blocks, gaps = [sp.csr_array(numbers)], 0
        for (column, block), kind in zip(worded.items(), self._parted(self.kinds)[1], strict=True):
            blocks.append(block)
            filled = to_numpy(pc.binary_length(table.texts(column))) > 0
            gaps += int(np.count_nonzero(~filled))
            if kind == "category" and len(rows := np.flatnonzero(filled & (np.diff(block.indptr) == 0))):
                example = f"{len(rows):,}, such as {table.cell(int(rows[0]), column)!r}"
                losses.append(f"unknown categories in column {table.title(column)} read as none: {example}")
        if gaps:
            losses.append(f"empty cells read as no category or no words: {gaps:,}")
        if levels := self.levels:
            distances = (np.abs(ranks[:, None] - levels) / levels[1] for ranks in numbers.T)
            blocks += [sp.csr_array(np.maximum(1 - distance, 0)) for distance in distances]
        matrix = sp.hstack(blocks, format="csr", dtype=np.float32)
        matrix.sort_indices()
        return matrix if self.width > _WIDEST_DENSE else matrix.toarray(), losses


def _means(numbers: np.ndarray) -> list[float]:
    """The mean of the known values of each column, or 0. The order of the rows changes no bit of it."""
    parts = [numbers[block] for block in even_blocks(len(numbers), (1 << 17) // (numbers.shape[1] + 1) + 1)]
    tops = np.max(run(lambda part: np.fmax.reduce(np.abs(part), initial=0), parts), axis=0)
    # Sums of integers are exact, so values are scaled to the largest integers whose sum cannot overflow.
    scales = np.ldexp(1.0, 62 - len(numbers).bit_length() - np.frexp(tops)[1])

    def totals(part: np.ndarray) -> np.ndarray:
        scaled, empty = part * scales, np.isnan(part)
        scaled[empty] = 0
        return np.array([scaled.sum(axis=0, dtype=np.int64), len(part) - empty.sum(axis=0, dtype=np.int32)])

    sums, counts = np.sum(run(totals, parts), axis=0)
    return (sums / scales / np.maximum(counts, 1)).tolist()


def _without_imputed(values: np.ndarray, mean: float) -> np.ndarray:
    """The mean stands for an empty cell. Where a cell really held it, imputing gives it back."""
    return np.where(values == np.float32(mean), np.nan, values)


def _rank_marks(quantiles: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """The distinct quantiles and their ranks. Equal ones share their middle rank; the ends are 0 and 1."""
    marks, counts = np.unique(quantiles, return_counts=True)
    ranks = (counts.cumsum() - (counts + 1) / 2) / max(len(quantiles) - 1, 1)
    ranks[-1], ranks[0] = 1, 0
    return marks, ranks


def _quantiles(values: np.ndarray) -> list[float]:
    known = values[~np.isnan(values)]
    ranks = np.linspace(0, 1, min(len(known), _QUANTILES))
    return np.quantile(known, ranks, method="nearest").tolist() if len(known) else [0.0]
