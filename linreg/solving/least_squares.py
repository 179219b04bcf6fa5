"""The normal equation, solved on the summary: XᵀXθ = Xᵀy becomes the triangular Rθ = Qᵀy."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import stdtrit

from linreg.base.threads import blas_for
from linreg.base.values import EPSILON, Array
from linreg.solving.summary import Summary, invert, lengths, triangular
from linreg.terms.sparse import SparseMatrix

RANK_TOLERANCE = 1e-10
"""A column is redundant when the earlier ones leave less than this share of it unexplained."""


@dataclass(frozen=True)
class Solution:
    """The exact answer, for columns and target measured from an origin.

    The origin is the summary's with an intercept, and zero without one.
    """

    theta: Array
    factor: Array
    """R, with RᵀR = XᵀX, plus the curvature of any penalty."""
    residual_squares: float
    rows: int
    effective_parameters: float | None = None
    """Under a penalty: the sum of the rows' leverages, which is below the number of parameters."""

    @property
    def cost(self) -> float:
        return self.residual_squares / (2 * self.rows)

    @property
    def degrees_of_freedom(self) -> int:
        if self.effective_parameters is None:
            return self.rows - len(self.theta)
        return max(round(self.rows - self.effective_parameters), 1)

    @property
    def residual_error(self) -> float:
        """s; NaN when there are no more rows than parameters."""
        spare = self.degrees_of_freedom
        return float(np.sqrt(self.residual_squares / spare)) if spare > 0 else np.nan

    @cached_property
    def inverse_factor(self) -> Array:
        """R⁻¹: the covariance of θ is s² R⁻¹R⁻ᵀ, and a row's leverage is ‖xᵀR⁻¹‖²."""
        return invert(self.factor)

    def whitened(self, matrix: Array | SparseMatrix) -> Array:
        """X · R⁻¹."""
        with blas_for(len(self.theta)):
            if isinstance(matrix, SparseMatrix):
                return matrix @ self.inverse_factor
            return (self.inverse_factor.T @ matrix.T).T

    def leverage(self, matrix: Array) -> Array:
        whitened = self.whitened(matrix)
        return np.einsum("ij,ij->i", whitened, whitened)


def critical_t(degrees_of_freedom: Any, level: float) -> Any:
    """How many standard errors a range at this level reaches to either side."""
    return stdtrit(degrees_of_freedom, (1 + level) / 2)


def origin_of(summary: Summary, intercept: bool) -> Array:
    return summary.origin if intercept else np.zeros_like(summary.origin)


def least_squares(summary: Summary, intercept: bool) -> Solution:
    """The best θ for a summary with no redundant term."""
    factor = _factor(summary, intercept)
    theta = solve_triangular(factor[:-1, :-1], factor[:-1, -1], check_finite=False)
    return Solution(theta, factor[:-1, :-1], float(factor[-1, -1] ** 2), summary.rows)


def redundant_terms(summary: Summary, intercept: bool) -> dict[int, list[int]]:
    """Each term that earlier ones already determine, and which ones do (none for a constant).

    Every test is relative to the column's own size, so units never change the answer.
    """
    first = int(intercept)
    factor = _factor(summary, intercept)[first:-1, first:-1]
    sizes = lengths(factor.T)
    if (np.abs(np.diagonal(factor)) > 1e-3 * sizes).all():
        return {}
    # The cells were rounded relative to their size before centring, offset and all.
    rounding = 2 * EPSILON * np.hypot(summary.mean, summary.spread)[:-1] * np.sqrt(summary.rows)
    factor = np.array(factor)
    kept: list[int] = []
    redundant = {}
    for j in range(len(factor)):
        k = len(kept)
        unexplained = float(np.linalg.norm(factor[k : j + 1, j]))
        if unexplained <= 1e-3 * sizes[j]:
            weights = np.abs(solve_triangular(factor[:k, :k], factor[:k, j], check_finite=False))
            if unexplained <= RANK_TOLERANCE * sizes[j] + rounding[j] + weights @ rounding[kept]:
                needed = weights * sizes[kept] > 1e-7 * sizes[j]
                redundant[j] = [kept[i] for i in np.flatnonzero(needed)]
                continue
        if j > k:
            _reflect(factor[k : j + 1, j:])
            factor[:, k] = factor[:, j]
        kept.append(j)
    return redundant


def _reflect(rows: Array) -> None:
    """Householder's reflection, in place, that clears the first column below its top."""
    v = rows[:, 0].copy()
    v[0] += np.copysign(np.linalg.norm(v), v[0])
    rows -= np.outer(v * (2 / (v @ v)), v @ rows)


def _factor(summary: Summary, intercept: bool) -> Array:
    if intercept:
        return summary.factor
    return triangular(summary.measured_from(origin_of(summary, intercept)).factor[:, 1:])
