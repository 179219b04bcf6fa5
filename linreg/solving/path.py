"""A penalised fit at every strength, and its error on held-out folds."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from linreg.base.threads import blas_for, in_threads
from linreg.base.values import Array
from linreg.solving.criterion import LASSO_SHARE
from linreg.solving.folds import plain_folds
from linreg.solving.penalised import Standardised
from linreg.solving.problem import Problem
lazy from linreg.solving.lasso import lasso

STRENGTHS = 100


@dataclass(frozen=True, eq=False)
class PenaltyPath:
    strengths: Array
    """Rising."""
    thetas: Array
    """A row for each strength, fitted to all the rows."""
    held_out: Array
    """The root mean square error at each, over ten folds."""

    @property
    def best(self) -> float:
        """The strongest of those with the lowest held-out error."""
        return float(self.strengths[::-1][np.argmin(self.held_out[::-1])])


def penalty_path(problem: Problem, terms: Standardised) -> PenaltyPath:
    summary, intercept = problem.summary, problem.design.intercept
    assert summary and problem.spec.penalty
    share = LASSO_SHARE[problem.spec.penalty]
    with blas_for(len(terms.spread)):
        folds = [terms.rows(fold) for fold in plain_folds(problem)]
        products = [rows.T @ rows for rows in folds]
        whole = _mean_products(sum(products[1:], products[0]), intercept)
        strengths = _strengths(whole, share, problem.rows)
        along = partial(_lasso_path, share) if share else _ridge_path

        def squares(fold: int) -> Array:
            seen = np.sum(products[:fold] + products[fold + 1 :], axis=0)
            w = along(_mean_products(seen, intercept), strengths, 1e-4)
            level = (seen[0, -1] - w @ seen[0, 1:-1]) / seen[0, 0] if intercept else 0 * strengths
            missed = np.column_stack([level, w]) @ folds[fold][:, :-1].T - folds[fold][:, -1]
            return np.sum(missed**2, axis=1)

        held_out = np.sqrt(sum(in_threads(squares, range(len(folds)))) / summary.weight)
        return PenaltyPath(strengths, terms.theta(along(whole, strengths, 1e-8), summary), held_out)


def _mean_products(products: Array, intercept: bool) -> Array:
    """Of [Z | y], centred if there is an intercept, from the sums of products of [1 | Z | y]."""
    mean = products / products[0, 0]
    return mean[1:, 1:] - np.outer(mean[0, 1:], mean[0, 1:]) if intercept else mean[1:, 1:]


def _strengths(products: Array, share: float, rows: int) -> Array:
    """From next to no penalty up to one that leaves next to nothing. Only λ₁ has y's units."""
    if not share:
        return np.geomspace(1e-8, 1e3, STRENGTHS)
    highest = (np.abs(products[-1, :-1]).max() or np.sqrt(products[-1, -1])) / share
    highest *= 1 + 1e-9  # So that rounding leaves no coefficient there.
    depth = 1e-5 if rows > len(products) else 1e-3
    return np.geomspace(depth * (highest if share == 1 else min(highest, 1)), highest, STRENGTHS)


def _ridge_path(products: Array, strengths: Array, tolerance: float) -> Array:
    """One eigendecomposition serves every strength, exactly."""
    sizes, directions = np.linalg.eigh(products[:-1, :-1])
    pulls = products[-1, :-1] @ directions
    return pulls / (np.maximum(sizes, 0) + strengths[:, None]) @ directions.T


def _lasso_path(share: float, products: Array, strengths: Array, tolerance: float) -> Array:
    """From the strongest down. Each starts where the last ended."""
    products, w = np.ascontiguousarray(products), np.zeros(len(products) - 1)
    found = np.empty((len(strengths), len(w)))
    for at, strength in reversed(list(enumerate(strengths.tolist()))):
        l2 = np.full(len(w), (1 - share) * strength)
        found[at] = w = lasso(products, share * strength, l2, w, tolerance)
    return found
