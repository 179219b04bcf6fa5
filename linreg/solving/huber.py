"""Huber's regression, whose threshold follows the scale of its own residuals. It needs the rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import psutil
from scipy.special import ndtri

from linreg.base.errors import InputError
from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.rows.blocks import Block
from linreg.solving.criterion import Criterion
from linreg.solving.least_squares import Solution
from linreg.solving.problem import Problem

TUNING = 1.345
"""In standard deviations. On bell-shaped errors it keeps 95% of least squares' efficiency."""
TOLERANCE = 1e-8
"""Of the last step's change to the predictions, as a share of the threshold."""
MOST_STEPS = 1_000


class Rows(NamedTuple):
    """Some rows, measured from the basis's origin."""

    X: Array
    y: Array


def rows_in_memory(problem: Problem) -> list[Rows]:
    """A part for each of the problem's blocks."""
    basis, target = problem.basis, problem.design.target
    needed = 2 * 8 * problem.rows * (len(problem.design.kept) + 4)
    if needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"The Huber loss needs the rows in memory, about {needed / 1e9:.1f} GB, and "
            f"{free / 1e9:.1f} GB is free. Use fewer rows or inputs, or the squared loss."
        )

    def of_block(block: Block, start: int) -> Rows:
        y = target.transform(block.values[target.name]) - basis.origin[-1]
        return Rows(basis.matrix(block.values), y)

    return problem.on_blocks(of_block)


def huber(parts: Sequence[Rows], start: Solution) -> tuple[Solution, Criterion, float]:
    """The optimum, its criterion and its cost, from the least-squares solution of the same rows.

    The first steps take the curvature to be XᵀX times the share of rows within the threshold,
    which costs no new cross-products. If they stop shrinking quickly, the rest are those of
    iteratively reweighted least squares. The solution keeps the factor of X, for leverage.
    """
    inverse, theta = start.inverse_factor, start.theta
    # Where most rows fit exactly, the scale would shrink for ever.
    floor = 1e-12 * float(np.linalg.norm(start.factor @ theta) / np.sqrt(start.rows)) + 1e-150
    last, reweighting = np.inf, False

    with blas_for(len(theta)):
        for _ in range(MOST_STEPS):
            residuals = [part.y - part.X @ theta for part in parts]
            sizes = np.abs(np.concatenate(residuals))
            scale = np.median(sizes, overwrite_input=True) / ndtri(0.75)
            criterion = Criterion("huber", threshold := max(TUNING * float(scale), floor))
            pulls = (criterion.slope(r) @ part.X for part, r in zip(parts, residuals, strict=True))
            pull = sum(pulls) @ inverse
            step = pull / np.mean(sizes <= threshold)
            reweighting = reweighting or bool(np.linalg.norm(step) > 0.7 * last)
            if reweighting:
                step = np.linalg.lstsq(_reweighted(parts, residuals, threshold, inverse), pull)[0]
            last = float(np.linalg.norm(step))
            if last / np.sqrt(start.rows) <= TOLERANCE * threshold + floor / 100:
                break
            theta = theta + inverse @ step
    solution = replace(start, theta=theta, residual_squares=float(sizes @ sizes))
    return solution, criterion, float(criterion.cost(sizes))


def _reweighted(
    parts: Sequence[Rows], residuals: Sequence[Array], threshold: float, inverse: Array
) -> Array:
    """The weighted cross-products of X·R⁻¹: the identity, less what the far rows lose."""
    products = np.eye(len(inverse))
    for part, missed in zip(parts, residuals, strict=True):
        far = np.abs(missed) > threshold
        lost = part.X[far] @ inverse * np.sqrt(1 - threshold / np.abs(missed[far]))[:, None]
        products -= lost.T @ lost
    return products
