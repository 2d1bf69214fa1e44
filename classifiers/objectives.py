"""What a head minimises: one class per node, several classes, or a number.

Every model gives logits (m, c), and an objective says what they mean. NumPy sums a few columns several times
faster in Fortran order, so the arrays are converted to it.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit, softmax

from graphzoom.data import Form
from graphzoom.tasks.classification import decide

_FLOOR = 1e-6  # keeps the logarithm of a probability finite


class Objective(ABC):
    """A loss with its link function, the score that users see, and the strata that folds keep even."""

    name: str
    torch_loss: str  # the same loss in `torch.nn.functional`
    exclusive = False  # whether the outputs compete, so that shifting all logits changes nothing

    @abstractmethod
    def expected(self, logits: np.ndarray) -> np.ndarray:
        """The expected targets (m, c). For classes, these are probabilities."""

    @abstractmethod
    def logits(self, expected: np.ndarray) -> np.ndarray:
        """The inverse of `expected`."""

    @abstractmethod
    def loss(self, logits: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's loss (m,), and its gradient by the logits (m, c), which is `expected` − y."""

    @abstractmethod
    def curvature(self, expected: np.ndarray) -> np.ndarray:
        """The second derivative of the loss by each logit."""

    @abstractmethod
    def score(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        """Accuracy, micro-F1 or R²."""

    @abstractmethod
    def strata(self, y: np.ndarray) -> np.ndarray:
        """(m,) the group of each node, which folds and samples keep in proportion."""

    @abstractmethod
    def prior(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(c,) the expected targets of a model without inputs."""

    def dispersion(self, loss: float) -> float:
        """What turns the loss into a negative log-likelihood, for a model with this mean `loss`."""
        return 1.0

    def centered(self, logits: np.ndarray) -> np.ndarray:
        """The logits without a shift that means nothing."""
        return logits - logits.mean(axis=1, keepdims=True) if self.exclusive else logits

    def calibrate(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Return the factor on held-out logits that gives the least mean loss, and that loss.

        This is temperature scaling (Guo et al., ICML 2017). The targets are smoothed by 1 / (m + 2), so that
        a small set without errors does not give probabilities of 1.
        """
        smoothing = np.float32(1 / (len(y) + 2))
        logits, soft = (
            np.asfortranarray(logits),
            np.asfortranarray((1 - smoothing) * y + smoothing * y.mean()),
        )

        shares = weights / weights.sum(dtype=float)

        def loss(exponent: float) -> float:
            return float(
                np.sum(self.loss(logits * np.float32(np.exp(exponent)), soft)[0] * shares, dtype=float)
            )

        best = minimize_scalar(loss, bounds=(-3, 7), method="bounded", options={"xatol": 0.02})
        return float(np.exp(best.x)), float(best.fun)


class _Classes(Objective):
    def curvature(self, expected: np.ndarray) -> np.ndarray:
        return expected * (1 - expected)

    def score(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        chosen = decide(self.expected(logits), not self.exclusive)
        hits, totals = (chosen * y).sum(axis=1), (chosen + y).sum(axis=1)
        return float(2 * np.sum(weights * hits, dtype=float) / np.sum(weights * totals, dtype=float))

    def prior(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (np.average(y, axis=0, weights=weights) * len(y) + 0.5) / (len(y) + 1)


class _OneClass(_Classes):
    name, torch_loss, exclusive = "one class", "cross_entropy", True

    def expected(self, logits: np.ndarray) -> np.ndarray:
        return softmax(np.asfortranarray(logits), axis=1)

    def logits(self, expected: np.ndarray) -> np.ndarray:
        """Rows need not sum to 1."""
        scores = np.maximum(expected, 0)
        return np.log(scores / np.maximum(scores.sum(axis=-1, keepdims=True), np.float32(1e-30)) + _FLOOR)

    def loss(self, logits: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits, y = np.asfortranarray(logits), np.asfortranarray(y)
        shifted = logits - logits.max(axis=1, keepdims=True)
        powers = np.exp(shifted)
        totals = powers.sum(axis=1)
        powers /= totals[:, None]
        return np.log(totals) - np.einsum("ij,ij->i", y, shifted), np.subtract(powers, y, out=powers)

    def strata(self, y: np.ndarray) -> np.ndarray:
        return y.argmax(axis=1)


class _SeveralClasses(_Classes):
    name, torch_loss = "several classes", "binary_cross_entropy_with_logits"

    def expected(self, logits: np.ndarray) -> np.ndarray:
        return expit(logits)

    def logits(self, expected: np.ndarray) -> np.ndarray:
        return logit(np.clip(expected, _FLOOR, 1 - _FLOOR))

    def loss(self, logits: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logits, y = np.asfortranarray(logits), np.asfortranarray(y)
        losses = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits))) - y * logits
        return losses.sum(axis=1), expit(logits) - y

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Each node's rarest class."""
        return np.where(y > 0, y.sum(axis=0), np.inf).argmin(axis=1)


class _Number(Objective):
    """The squared error of a standardised number."""

    name, torch_loss = "number", "mse_loss"

    def expected(self, logits: np.ndarray) -> np.ndarray:
        return logits

    def logits(self, expected: np.ndarray) -> np.ndarray:
        return expected

    def loss(self, logits: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        errors = logits - y
        return np.square(errors).sum(axis=1) / 2, errors

    def curvature(self, expected: np.ndarray) -> np.ndarray:
        return np.ones_like(expected)

    def score(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> float:
        error, spread = (np.sum(weights * self.loss(each, y)[0], dtype=float) for each in (logits, y.mean()))
        return float(1 - error / spread) if spread else 0.0

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Ten ranges with equally many nodes, or fewer if that would leave under ten in each."""
        ranks = np.argsort(np.argsort(y[:, 0], kind="stable"))
        return ranks * np.clip(len(y) // 10, 1, 10) // len(y)

    def prior(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.average(y, axis=0, weights=weights)

    def dispersion(self, loss: float) -> float:
        return max(2 * loss, _FLOOR)

    def calibrate(self, logits: np.ndarray, y: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Numbers are in the unit of their targets already."""
        return 1.0, float(np.average(self.loss(logits, y)[0].astype(float), weights=weights))


ONE_CLASS, SEVERAL_CLASSES, NUMBER = _OneClass(), _SeveralClasses(), _Number()
OBJECTIVES: dict[str, Objective] = {each.name: each for each in (ONE_CLASS, SEVERAL_CLASSES, NUMBER)}


def objective_for(form: Form) -> Objective:
    """The objective for targets that were given in this form."""
    return {"single": ONE_CLASS, "number": NUMBER}.get(form, SEVERAL_CLASSES)
