"""The cost, its gradient and its curvature."""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from linreg.design import Array
from linreg.threads import blas_for


@dataclass(frozen=True, eq=False)
class Objective:
    """Least squares on rows of [X | y]: the real rows, or a summary's few that stand for them."""

    rows: Array

    def residuals(self, points: Array) -> Array:
        """h(x) − y of each row, for each point along the last axis."""
        with blas_for(self.rows.shape[1]) if points.size > 1000 else nullcontext():
            return points @ self.rows[:, :-1].T - self.rows[:, -1]

    def cost(self, points: Array) -> Array:
        """J = Σ(h(x) − y)² / 2m."""
        return np.mean(self.residuals(points) ** 2, axis=-1) / 2

    def gradient(self, point: Array) -> Array:
        """mean((h(x) − y) · x)."""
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
