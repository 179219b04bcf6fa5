"""The cost, its gradient and the update.

    J(θ) = Σ(h(x) − y)² / 2m        ∇J = mean((h(x) − y) · x)        θ ← θ − α · ∇J

`Objective` works on whole arrays, to judge and to draw a run. `descend` takes the steps, compiled.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from linreg.base.compiling import compiled, prefetch_row
from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.descent.scattering import shuffled
from linreg.solving.criterion import LEAST_SQUARES, Criterion

ROWS_AHEAD = 8


@dataclass(frozen=True, eq=False)
class Objective:
    """Least squares on rows of [X | y]: the real rows, or a summary's few that stand for them."""

    rows: Array
    criterion: Criterion = LEAST_SQUARES

    def residuals(self, points: Array) -> Array:
        """h(x) − y of each row, for each point along the last axis."""
        with blas_for(self.rows.shape[1]) if points.size > 1000 else nullcontext():
            return points @ self.rows[:, :-1].T - self.rows[:, -1]

    def cost(self, points: Array) -> Array:
        return self.criterion.cost(self.residuals(points))

    def gradient(self, point: Array) -> Array:
        return self.residuals(point) @ self.rows[:, :-1] / len(self.rows)

    def slice(self, through: Array, axes: tuple[int, int]) -> "Objective":
        """The cost of moving two parameters away from a point while the others stay."""
        columns = np.column_stack([self.rows[:, list(axes)], -self.residuals(through)])
        factor = np.linalg.qr(columns, mode="r")
        return Objective(factor * np.sqrt(len(factor) / len(self.rows)))

    @cached_property
    def curvature(self) -> tuple[float, float]:
        """λmin and λmax of XᵀX / m. On many real rows only λmax is found, and λmin reads 0."""
        X = self.rows[:, :-1]
        if len(X) <= X.shape[1] + 2 and X.size < 1e7:
            with blas_for(len(X)):
                values = np.linalg.eigvalsh(X.T @ X) / len(X)
            return max(float(values[0]), 0.0), float(values[-1])
        from scipy.sparse.linalg import LinearOperator, eigsh

        n = X.shape[1]
        hessian = LinearOperator((n, n), lambda v: X @ v.ravel() @ X / len(X), dtype=float)
        start = np.random.default_rng(0).normal(size=n)
        return 0.0, float(eigsh(hessian, 1, v0=start, ncv=10, tol=1e-2)[0][0])


class Batches(NamedTuple):
    """How an epoch visits the rows: in the order `shuffled(rows, run_length, seed + epoch)`."""

    size: int
    even: bool
    """Whether a short last batch takes a shorter step, so that all rows weigh the same."""
    run_length: int
    seed: int


@numba.njit(inline="always")
def residual(row: Array, theta: Array) -> float:
    """h(x) − y for a row of [X | y]."""
    total = -row[len(theta)]
    for j in range(len(theta)):
        total += row[j] * theta[j]
    return total


@numba.njit(inline="always")
def update(theta: Array, gradient: Array, rate: float) -> None:
    """θ ← θ − α · ∇J."""
    for j in range(len(theta)):
        theta[j] -= rate * gradient[j]


@compiled
def descend(
    rows: Array, theta: Array, rates: Array, batches: Batches, marks: NDArray[np.int64]
) -> Array:
    """An update for each batch of the rows, and an epoch for each rate.

    Changes `theta`, and returns a copy of it after each update whose number is in `marks`.
    """
    count, n = len(rows), len(theta)
    recorded, total = np.empty((len(marks), n)), np.zeros(n)
    order = np.arange(count if batches.size >= count else 0).astype(np.uint32)
    updates = marked = 0
    for epoch, rate in enumerate(rates):
        if batches.size < count:
            order = shuffled(count, batches.run_length, batches.seed + epoch)
        for start in range(0, count, batches.size):
            size = min(batches.size, count - start)
            for i in range(start, start + size):
                if n >= 8 and batches.run_length > 1 and i + ROWS_AHEAD < count:
                    prefetch_row(rows, order[i + ROWS_AHEAD])
                row = rows[order[i]]
                error = residual(row, theta)
                if batches.size == 1:
                    update(theta, row, rate * error)
                else:
                    for j in range(n):
                        total[j] += error * row[j]
            if batches.size > 1:
                update(theta, total, rate / (batches.size if batches.even else size))
                for j in range(n):
                    total[j] = 0.0
            updates += 1
            if marked < len(marks) and marks[marked] == updates:
                for j in range(n):
                    recorded[marked, j] = theta[j]
                marked += 1
    return recorded
