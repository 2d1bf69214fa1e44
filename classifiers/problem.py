"""What a head is asked to learn: labelled rows, their weights, and which of them are held out."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from classifiers import scoring
from graphzoom.data import Targets

_FOLDS = 5
_MOST_FOR_ALL_FOLDS = 1500  # with more labels than this, one held-out fold is enough
_MOST_HELD_OUT = 4000  # more held-out nodes would cost time and change no choice


class Fold(NamedTuple):
    """Indices into the labelled nodes, which are called places here."""

    train: np.ndarray
    held: np.ndarray


class Held(NamedTuple):
    """Logits for labelled nodes, from models that did not train on them."""

    places: np.ndarray
    logits: np.ndarray


@dataclass(frozen=True)
class Problem:
    """m labelled nodes of c classes."""

    rows: np.ndarray  # (m,) rows of the graph
    y: np.ndarray  # (m, c)
    weights: np.ndarray  # (m,) with mean 1
    multilabel: bool
    train: np.ndarray  # the places that a final model may train on
    folds: list[Fold]  # empty if no label can be held out

    @classmethod
    def of(cls, targets: Targets, balanced: bool, rng: np.random.Generator) -> Self:
        """Hold out the validation nodes if there are any, and else stratified folds."""
        y, places, multilabel = targets.y, np.arange(len(targets.y)), targets.form != "single"
        train, weights = places[~targets.validates], np.ones(len(y), np.float32)
        if targets.validates.any():
            folds = [Fold(train, places[targets.validates])]
        else:
            numbers = _fold_numbers(y, multilabel, rng)
            used = range(min(numbers.max() + 1, _FOLDS if len(y) <= _MOST_FOR_ALL_FOLDS else 1))
            folds = [Fold(places[numbers != fold], places[numbers == fold]) for fold in used]
            # Folds that lack most classes would favour the model that always predicts the others. And among
            # so few labels, a class that has more is no sign of a larger class.
            if np.mean(numbers < 0) > 1 / 3 or np.count_nonzero(y[numbers >= 0].any(axis=0)) < 2:
                folds, balanced = [], True
        for part in (train, places[targets.validates]):
            if balanced and len(part):
                rarity = (y[part] / np.maximum(y[part].sum(axis=0), 1)).max(axis=1)
                weights[part] = rarity / rarity.mean()
        folds = [Fold(fold.train, subsample(fold.held, _MOST_HELD_OUT, rng)) for fold in folds]
        return cls(targets.rows, y, weights, multilabel, train, folds)

    @property
    def refits(self) -> bool:
        """Whether the folds hold out labels that a final model may then train on."""
        return bool(self.folds) and self.folds[0].train is not self.train

    @property
    def training_sets(self) -> list[np.ndarray]:
        """The training places of each fold and, last, of the final model. With validation, those are one."""
        return [fold.train for fold in self.folds if self.refits] + [self.train]

    @property
    def held(self) -> np.ndarray:
        """The held-out places of all folds."""
        return np.concatenate([fold.held for fold in self.folds])

    def with_copies(self, stride: int) -> Self:
        """This problem with a copy of the labelled nodes per training set, `stride` rows apart."""
        if not self.refits:
            return self
        m, count = len(self.rows), len(self.training_sets)
        rows = np.concatenate([self.rows + copy * stride for copy in range(count)])
        folds = [Fold(fold.train + copy * m, fold.held + copy * m) for copy, fold in enumerate(self.folds)]
        y, weights = np.tile(self.y, (count, 1)), np.tile(self.weights, count)
        return replace(self, rows=rows, y=y, weights=weights, train=self.train + (count - 1) * m, folds=folds)

    def only(self, fold: Fold) -> Self:
        """This problem with the fold's held-out nodes as its validation set."""
        return replace(self, train=fold.train, folds=[fold])

    def calibrate(self, held: Held) -> tuple[float, float]:
        """The best factor on the logits, and the loss with it."""
        return scoring.calibrate(held.logits, self.y[held.places], self.weights[held.places], self.multilabel)

    def score(self, held: Held) -> float:
        """Accuracy or micro-F1."""
        probabilities = scoring.to_probabilities(held.logits, self.multilabel)
        return scoring.score(probabilities, self.y[held.places], self.weights[held.places], self.multilabel)


def subsample(places: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """All of `places`, or a sorted sample of `most`."""
    return places if len(places) <= most else np.sort(rng.choice(places, most, replace=False))


def _fold_numbers(y: np.ndarray, multilabel: bool, rng: np.random.Generator) -> np.ndarray:
    """Spread each class evenly over the folds. The only node of a class gets −1, and always trains."""
    counts = y.sum(axis=0)
    rarest = np.where(y > 0, counts, np.inf).argmin(axis=1) if multilabel else y.argmax(axis=1)
    order = np.lexsort((rng.permutation(len(y)), rarest))
    order = order[counts[rarest[order]] > 1]
    numbers = np.full(len(y), -1)
    numbers[order] = np.arange(len(order)) % _FOLDS
    return numbers
