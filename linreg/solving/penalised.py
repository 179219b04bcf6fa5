"""Ridge, lasso and elastic net, solved on the summary. There may be more terms than rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import solve_triangular

from linreg.base.errors import InputError
from linreg.base.threads import blas_for
from linreg.base.values import EPSILON, Array
from linreg.solving.criterion import Criterion
from linreg.solving.least_squares import Solution
from linreg.solving.summary import Summary, absorb, invert
from linreg.terms.basis import Basis
from linreg.terms.design import Design
lazy from linreg.solving.lasso import lasso

PINNED, FREE = 1e12, 1e-12
"""For leverage, a lasso is like a ridge with these strengths on its zeros and on the rest."""


@dataclass(frozen=True, eq=False)
class Standardised:
    """The terms as named, each divided by its spread: the coordinates w that a penalty acts on.

    A searched model has a penalty for each group of terms, whose root takes the spread's place.
    """

    basis: Basis
    spread: Array
    from_theta: Array
    """P, with w = P·θ."""
    to_slopes: Array
    """Gives θ, less any intercept, from w."""

    def rows(self, summary: Summary) -> Array:
        """The factor of [1 | Z | y] for the standardised columns Z, from the basis's origin."""
        rows = np.array(summary.measured_from(self.basis.origin).factor, order="F")
        if self.basis.design.powers:
            rows[:, 1:-1] = rows[:, 1:-1] @ self.to_slopes
        else:
            rows[:, 1:-1] /= self.spread
        return rows

    def theta(self, w: Array, summary: Summary) -> Array:
        """For w along the last axis, with the intercept that suits these rows best."""
        slopes = w @ self.to_slopes.T
        if not self.basis.design.intercept:
            return slopes
        mean = summary.factor[0, 1:] / summary.factor[0, 0] + (summary.origin - self.basis.origin)
        return np.insert(slopes, 0, mean[-1] - slopes @ mean[:-1], axis=-1)

    def coefficients(self, theta: Array, w: Array) -> Array:
        """In the user's units, with a lasso's zeros exact."""
        user = self.basis.to_user(theta)
        user[int(self.basis.design.intercept) :] = w / self.spread
        return user


def standardised(basis: Basis, summary: Summary) -> Standardised:
    design, first = basis.design, int(basis.design.intercept)
    identity = np.eye(len(design.parameter_names))
    spread, size, named = _named_columns(design, summary)
    # Without an intercept a constant is a term like any other, and has only its size to go by.
    spread = np.where(_is_constant(spread, size), size, spread)
    if design.searched:
        spread = np.sqrt(np.array([term.strength for term in design.kept]) / summary.weight)
    from_theta = spread[:, None] * design.to_user(identity)[first:]
    return Standardised(basis, spread, from_theta, named / spread)


def constant_terms(design: Design, summary: Summary) -> dict[int, list[int]]:
    """The only terms that a penalty cannot settle, in the form of `redundant_terms`."""
    spread, size, _ = _named_columns(design, summary)
    empty = _is_constant(spread, size) if design.intercept else size == 0
    return {int(j): [] for j in np.flatnonzero(empty)}


def penalised(
    terms: Standardised, summary: Summary, criterion: Criterion
) -> tuple[Solution, Array]:
    """The optimum on these rows, and its w.

    The solution's factor includes the penalty's curvature. So for ridge, a residual over one less
    its leverage is exactly the error of the fit without that row; for lasso it is while the same
    terms stay in.
    """
    intercept, size = terms.basis.design.intercept, len(terms.spread)
    with blas_for(size):
        every = terms.rows(summary)
        rows = every[1:, 1:] if intercept else every[:, 1:]
        curvature = criterion.ridge
        if criterion.lasso:
            w = lasso(rows.T @ rows / summary.weight, criterion.lasso, criterion.ridge)
            curvature = curvature + np.where(w == 0, PINNED, FREE)
        # Ridge is least squares with one more row for each term.
        extra = np.sqrt(summary.weight * curvature)
        stacked = absorb(np.asfortranarray(np.diag([*extra, 0.0])), rows)
        factor = stacked[:-1, :-1]
        if not criterion.lasso:
            w = solve_triangular(factor, stacked[:-1, -1], check_finite=False)
        theta = terms.theta(w, summary)
        squares = float(np.sum((rows[:, :-1] @ w - rows[:, -1]) ** 2))
        effective = size - float(np.sum((extra[:, None] * invert(factor)) ** 2))
        factor = factor @ terms.from_theta
    if intercept:
        factor = np.vstack([summary.measured_from(terms.basis.origin).factor[0, :-1], factor])
    return Solution(theta, factor, squares, summary.rows, max(effective, 0) + intercept), w


def _named_columns(design: Design, summary: Summary) -> tuple[Array, Array, Array]:
    """Each term's spread and its root mean square, and its weights on the design's columns."""
    first = int(design.intercept)
    with np.errstate(all="ignore"), blas_for(len(design.kept)):
        named = design.from_user(np.eye(len(design.parameter_names)))[:, first:]
        factor = summary.measured_from(np.zeros_like(summary.origin)).factor[:, 1 - first : -1]
        columns = factor @ named / np.sqrt(summary.weight)
        spread, size = np.linalg.norm(columns[1:], axis=0), np.linalg.norm(columns, axis=0)
    if not np.isfinite(size).all():
        name = design.kept[int(np.argmin(np.isfinite(size)))].name
        raise InputError(f"“{name}” is too large to standardise. Lower its degree, or rescale it.")
    return spread, size, named[first:]


def _is_constant(spread: Array, size: Array) -> NDArray[np.bool_]:
    return spread <= 8 * EPSILON * size
