"""Penalised linear or logistic regression, with the penalty chosen on held-out nodes. It needs no torch."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.sparse.linalg import LinearOperator

from classifiers.problem import Held, Problem
from graphzoom.linalg import gram, principal_axes, times
from graphzoom.plugins import record
from graphzoom.runtime import even_blocks, run_blas

Design: TypeAlias = np.ndarray | LinearOperator  # (nodes, f) inputs, which need not be formed

# Inverse penalties C, as in scikit-learn, for centred rows of mean length 1.
_PATH = (0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 1e4)
_DEFAULT_C = 10.0
_ITERATIONS = 100
_KRYLOV_WIDTH, _FEWEST_KRYLOV_STEPS, _MOST_KRYLOV_STEPS = 256, 4, 12


@record
class Linear(NamedTuple):
    """logits = x · coefficients + intercept."""

    coefficients: np.ndarray
    intercept: np.ndarray
    decay: float

    def __call__(self, x: Design) -> np.ndarray:
        return (
            times(x, self.coefficients) if isinstance(x, np.ndarray) else x @ self.coefficients
        ) + self.intercept


def regress(
    design: Callable[[np.ndarray], Design], problem: Problem, decay: float | None = None
) -> tuple[list[Linear], Held | None]:
    """Return a model for each of the problem's `training_sets`. `design` gives the inputs of any places.

    Without a weight `decay`, the penalty is relaxed until the calibrated held-out loss stops falling.
    """

    def solve(solver: Solver, C: float) -> Linear:
        return solver.solve(decay or solver.unit / C / len(solver.y))

    def work(path: Sequence[float]) -> tuple[list[Linear], Held | None]:
        if not problem.folds:
            return [solve(Solver(design(problem.train), problem, problem.train), _DEFAULT_C)], None
        solvers = [Solver(design(fold.train), problem, fold.train) for fold in problem.folds]
        inputs, trials = [design(fold.held) for fold in problem.folds], []
        for C in path:
            models = [solve(solver, C) for solver in solvers]
            held = Held(problem.held, np.vstack([model(x) for model, x in zip(models, inputs, strict=True)]))
            trials.append((problem.calibrate(held)[1], C, models, held))
            if len(trials) > 2 and trials[-1][0] > 0.999 * min(trial[0] for trial in trials[:-1]):
                break
        C, models, held = min(trials, key=lambda trial: trial[0])[1:]
        if problem.refits:
            models.append(solve(Solver(design(problem.train), problem, problem.train), C))
        return models, held

    return run_blas(work, [_PATH[:1] if decay else _PATH])[0]  # L-BFGS calls BLAS too


class Solver:
    """Minimises the mean weighted loss + λ‖W‖²/2 by L-BFGS. Each solution starts from the last.

    A dense design is rotated onto its principal axes. That leaves the problem as it is, makes it no wider
    than it is tall, and lets a diagonal scaling even out the curvature. An operator that says it is `costly`
    is first projected on the few directions that the solution needs.
    """

    def __init__(self, x: Design, problem: Problem, places: np.ndarray) -> None:
        self.y, self.weights, self.objective = problem.y[places], problem.weights[places], problem.objective
        n, self.axes, basis = len(places), None, None
        if getattr(x, "costly", False):
            basis, x = _krylov_projection(x, self.y, self.weights)
        if isinstance(x, np.ndarray):
            self.mean = x.mean(axis=0, dtype=float).astype(np.float32)
            x = x - self.mean
            values, axes = principal_axes(gram(x if n >= x.shape[1] else x.T))
            self.axes = axes.astype(np.float32) if n >= x.shape[1] else times(x.T, axes / values)
            x = times(x, self.axes)
            squares, self.offset = np.einsum("ij,ij->j", x, x, dtype=float), np.zeros(x.shape[1], np.float32)
        else:
            self.mean = self.offset = (x.T @ np.full((n, 1), 1 / n, np.float32))[:, 0]
            signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (n, 32))
            squares = np.mean((x.T @ (signs - signs.mean(axis=0))).astype(float) ** 2, axis=1)
        self.x, self.squares, self.basis = x, squares, basis
        self.unit = max(squares.sum() / n, 1e-12 * float(np.sum(self.mean**2))) or 1.0
        self.solution = np.zeros((x.shape[1] + 1, self.y.shape[1]))
        prior = self.objective.prior(self.y, self.weights)
        self.solution[-1] = self.objective.logits(prior)
        self.curvature = float(np.mean(self.objective.curvature(prior))) / 2

    def solve(self, decay: float) -> Linear:
        """The model for the weight decay λ."""
        n, penalty = len(self.y), decay * len(self.y)
        penalties = np.r_[np.full(len(self.squares), penalty), 1e-3][:, None]
        steps = np.sqrt(n / (self.curvature * np.r_[self.squares, n][:, None] + penalties))

        def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
            solution = flat.reshape(self.solution.shape) * steps
            loss, gradient = self._loss(solution.astype(np.float32))
            shrinkage = penalties * solution
            return (loss + np.vdot(shrinkage, solution) / 2) / n, (
                (gradient + shrinkage) * (steps / n)
            ).ravel()

        options = {"maxiter": _ITERATIONS, "ftol": 1e-5, "gtol": 1e-4, "maxcor": 5}
        found = minimize(
            objective, (self.solution / steps).ravel(), jac=True, method="L-BFGS-B", options=options
        )
        self.solution = found.x.reshape(self.solution.shape) * steps
        solution = self.solution.astype(np.float32)
        coefficients = solution[:-1] if self.axes is None else self.axes @ solution[:-1]
        intercept = solution[-1] - self.mean @ coefficients
        return Linear(
            coefficients if self.basis is None else self.basis @ coefficients, intercept, float(decay)
        )

    def _loss(self, solution: np.ndarray) -> tuple[float, np.ndarray]:
        """The summed loss of coefficients with the intercept as their last row, and its gradient."""
        coefficients, intercept = solution[:-1], solution[-1] - self.offset @ solution[:-1]

        def part(rows: slice) -> tuple[float, np.ndarray]:
            x = self.x[rows] if isinstance(self.x, np.ndarray) else self.x
            losses, residuals = self.objective.loss(x @ coefficients + intercept, self.y[rows])
            residuals *= self.weights[rows, None]
            total = residuals.sum(axis=0)
            gradient = np.vstack([x.T @ residuals - np.outer(self.offset, total), total])
            return float(np.sum(losses * self.weights[rows], dtype=float)), gradient

        if not isinstance(self.x, np.ndarray) or len(self.y) <= 4096:
            return part(slice(None))
        losses, gradients = zip(*run_blas(part, even_blocks(len(self.y), 2048)), strict=True)
        return sum(losses), np.sum(gradients, axis=0)


def _krylov_projection(
    x: LinearOperator, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return an orthonormal basis B (f, k) of XᵀY, (XᵀX)XᵀY, … for centred X and Y, and X·B.

    Conjugate gradients find the ridge solution for any penalty in this space, and the logistic one is close
    to it. So a dozen products serve for all penalties, where L-BFGS would take hundreds.
    """
    steps = int(np.clip(_KRYLOV_WIDTH // y.shape[1], _FEWEST_KRYLOV_STEPS, _MOST_KRYLOV_STEPS))
    basis, images, image = np.empty((x.shape[1], 0), np.float32), list[np.ndarray](), y
    for _ in range(steps):
        block = x.T @ ((image - np.average(image, axis=0, weights=weights)) * weights[:, None])
        size = np.linalg.norm(block)
        for _ in range(2):  # the second pass removes what rounding left
            block -= basis @ (basis.T @ block)
        directions, values, _ = np.linalg.svd(block, full_matrices=False)
        block = np.ascontiguousarray(directions[:, : max(int(np.sum(values > 1e-4 * size)), not images)])
        if not block.shape[1]:
            break
        basis, image = np.hstack([basis, block]), x @ block
        images.append(image)
    return basis, np.hstack(images)
