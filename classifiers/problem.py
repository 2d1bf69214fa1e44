"""What a head is asked to learn: labelled rows, their weights, and which of them are held out."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from classifiers.objectives import Objective, objective_for
from graphzoom.data import Targets

_FOLDS = 5
_MOST_FOR_ALL_FOLDS = 1500  # with more labels than this, one held-out fold is enough
_MOST_FOR_REFIT = 50_000  # with more labels, a second fit that adds the held-out ones gains nothing
# More held-out nodes than this would cost time and change no choice. With few classes, more are affordable.
_MOST_HELD_OUT, _HELD_OUT_CELLS = 4000, 50_000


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
    """m labelled nodes of c classes. For a number, c is 1."""

    rows: np.ndarray  # (m,) rows of the graph
    y: np.ndarray  # (m, c)
    weights: np.ndarray  # (m,) with mean 1
    objective: Objective
    train: np.ndarray  # the places that a final model may train on
    folds: list[Fold]  # empty if no label can be held out

    @classmethod
    def of(cls, targets: Targets, balanced: bool, rng: np.random.Generator) -> Self:
        """Hold out the validation nodes if there are any, and else stratified folds."""
        y, places, objective = targets.y, np.arange(len(targets.y)), objective_for(targets.form)
        train, weights = places[~targets.validates], np.ones(len(y), np.float32)
        most = max(_MOST_HELD_OUT, _HELD_OUT_CELLS // y.shape[1])
        if targets.validates.any():
            folds = [Fold(train, places[targets.validates])]
        else:
            strata = objective.strata(y)
            numbers = _fold_numbers(strata, rng)
            used = range(min(numbers.max() + 1, _FOLDS if len(y) <= _MOST_FOR_ALL_FOLDS else 1))
            folds = [Fold(places[numbers != fold], places[numbers == fold]) for fold in used]
            # Folds that lack most classes would favour the model that always predicts the others. And among
            # so few labels, a class that has more is no sign of a larger class.
            if np.mean(numbers < 0) > 1 / 3 or not np.ptp(y[numbers >= 0], axis=0).any():
                folds, balanced = [], targets.form != "number"
            elif len(y) > _MOST_FOR_REFIT:
                held = subsample(folds[0].held, min(most, len(y) // 10), rng)
                train = np.setdiff1d(places, held, True)
                folds = [Fold(train, held)]
        for part in (places[~targets.validates], places[targets.validates]):
            if balanced and len(part):
                rarity = (y[part] / np.maximum(y[part].sum(axis=0), 1)).max(axis=1)
                weights[part] = rarity / rarity.mean()
        folds = [Fold(fold.train, subsample(fold.held, most, rng)) for fold in folds]
        return cls(targets.rows, y, weights, objective, train, folds)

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

    def thinned(self, most: int, rng: np.random.Generator) -> Self:
        """This problem with about `most` training nodes. Rare classes stay whole, at a lower weight."""
        if len(self.train) <= most or self.refits:
            return self
        strata = self.objective.strata(self.y)[self.train]
        sizes = np.bincount(strata)
        shares = np.maximum(most / len(strata), np.minimum(most / 4 / len(sizes) / sizes[strata], 1))
        kept = rng.random(len(strata)) < shares
        train, weights = self.train[kept], self.weights.copy()
        weights[train] /= shares[kept]
        weights[train] /= weights[train].mean()
        places = np.union1d(train, self.held) if self.folds else train
        train = np.searchsorted(places, train)
        folds = [Fold(train, np.searchsorted(places, fold.held)) for fold in self.folds]
        y, rows = self.y[places], self.rows[places]
        return replace(self, rows=rows, y=y, weights=weights[places], train=train, folds=folds)

    def calibrate(self, held: Held) -> tuple[float, float]:
        """The best factor on the logits, and the loss with it."""
        return self.objective.calibrate(held.logits, self.y[held.places], self.weights[held.places])

    def loss(self, held: Held) -> float:
        """The mean loss."""
        losses = self.objective.loss(held.logits, self.y[held.places])[0]
        return float(np.average(losses, weights=self.weights[held.places]))

    def score(self, held: Held) -> float:
        """Accuracy, micro-F1 or R²."""
        return self.objective.score(held.logits, self.y[held.places], self.weights[held.places])


def subsample(places: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """All of `places`, or a sorted sample of `most`."""
    return places if len(places) <= most else np.sort(rng.choice(places, most, replace=False))


def _fold_numbers(strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spread each stratum evenly over the folds. The only node of a class gets −1, and always trains."""
    order = np.lexsort((rng.permutation(len(strata)), strata))
    order = order[np.bincount(strata)[strata[order]] > 1]
    numbers = np.full(len(strata), -1)
    numbers[order] = np.arange(len(order)) % _FOLDS
    return numbers
