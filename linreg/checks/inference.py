"""Standard errors, tests and intervals. They always belong to the exact solution."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from linreg.base import words
from linreg.base.threads import blas_for, in_threads
from linreg.base.values import Array
from linreg.checks.diagnostics import ALONE, residuals
from linreg.checks.sample import SampleFit
from linreg.checks.units import left_out
from linreg.rows.blocks import Block
from linreg.solving.least_squares import critical_t
from linreg.solving.optimum import Optimum
from linreg.solving.summary import Summary, invert, merge, summarise, triangular
from linreg.terms.design import INTERCEPT
from linreg.terms.variables import Variable


@dataclass(frozen=True)
class Covariance:
    """The covariance of θ is root · rootᵀ. It is undefined along the columns of `unknown`."""

    kind: str
    """How its standard errors are called."""
    degrees_of_freedom: int
    root: Array
    unknown: Array

    def std_errors(self, contrasts: Array) -> Array:
        """Of each row of `contrasts` times θ."""
        errors = np.linalg.norm(contrasts @ self.root, axis=1)
        undefined = np.linalg.norm(contrasts @ self.unknown, axis=1)
        scale = np.abs(contrasts) @ np.abs(self.unknown).max(axis=1, initial=0)
        return np.where(undefined > 1e-6 * np.maximum(scale, errors), np.nan, errors)


def classical_covariance(optimum: Optimum) -> Covariance:
    solution = optimum.exact
    root = solution.residual_error * solution.inverse_factor
    return Covariance("classical", solution.degrees_of_freedom, root, root[:, :0])


def withheld_covariance(optimum: Optimum) -> Covariance:
    root = classical_covariance(optimum).root
    return Covariance("withheld", optimum.exact.degrees_of_freedom, root * np.nan, root)


def jackknife_covariance(optimum: Optimum, units: Sequence[Summary | None]) -> Covariance:
    """CR3: from how θ moves as each unit is left out. A summary's factor stands for its rows."""
    solution, origin = optimum.exact, optimum.problem.basis.origin
    inverse, shifts, alone = solution.inverse_factor, [], []
    with blas_for(len(inverse)):
        for unit in filter(None, units):
            rows = unit.measured_from(origin).factor[:, 0 if optimum.design.intercept else 1 :]
            X, y = rows[:, :-1], rows[:, -1]
            shift, directions = left_out(X @ inverse, y - X @ solution.theta)
            shifts.append(shift)
            alone.append(directions)
    unknown = solution.residual_error * inverse @ np.hstack(alone)
    return Covariance("clustered (CR3)", len(shifts) - 1, inverse @ np.transpose(shifts), unknown)


def robust_covariance(optimum: Optimum) -> Covariance:
    """MacKinnon and White's HC3, which allows for uneven spread."""
    problem, solution = optimum.problem, optimum.exact
    inverse, scale = (
        solution.inverse_factor,
        solution.residual_error if solution.residual_error > 0 else 1,
    )
    # The sandwich's filling is the summary of the rows, each weighted by its held-out error².
    name = words.unused("weight", list(problem.source.columns))
    design = replace(optimum.design, weights=Variable(name, typical=1.0))

    def weighted(block: Block) -> tuple[Block, Array]:
        matrix, _, missed = residuals(optimum, block)
        leverage, roots = optimum.leverage(matrix), problem.root_weights(block)
        usable = leverage < ALONE
        errors = missed / scale / np.where(usable, 1 - leverage, np.inf)
        weights = (errors if roots is None else errors * roots) ** 2
        own = solution.whitened(matrix[~usable]) if not usable.all() else inverse[:0]
        return Block(block.index, {**block.values, name: weights}), own

    filling, alone = None, []
    for part in problem.selection.parts:
        blocks = problem.selection.blocks_of(part, problem.design, problem.rows, compact=True)
        with blas_for(len(inverse)):
            found = list(in_threads(weighted, blocks))
        filling = merge([filling, summarise(design, [block for block, _ in found])])
        alone += [own for _, own in found]
    root = np.zeros_like(inverse)
    if filling:
        rows = filling.measured_from(problem.basis.origin).factor[:-1, :-1]
        root = scale * inverse @ (rows[:, 0 if design.intercept else 1 :] @ inverse).T
    # A row of leverage 1 says nothing of its own error, so what rests on it has no standard error.
    unknown = solution.residual_error * inverse @ np.vstack(alone).T
    return Covariance("robust (HC3)", solution.degrees_of_freedom, root, unknown)


def rough_error(optimum: Optimum, fit: SampleFit, contrast: Array) -> float:
    """The sandwich estimate from a sample, for a fit that has no standard errors of its own.

    It ignores a penalty's bias, so it only tells an effect from noise, and is never shown.
    """
    limit = optimum.criterion.threshold or np.inf
    pulls = fit.span @ (contrast @ optimum.exact.inverse_factor) * fit.residuals.clip(-limit, limit)
    rows = optimum.problem.rows
    scale = rows / len(pulls) * rows / optimum.exact.degrees_of_freedom
    return float(np.sqrt(scale * pulls @ pulls))


def term_table(optimum: Optimum, spread: Covariance, level: float) -> pd.DataFrame:
    """A row for the intercept, if any, and for each term; NaN where a statistic is undefined."""
    design, degrees_of_freedom = optimum.design, spread.degrees_of_freedom
    estimate = optimum.coefficients
    error = spread.std_errors(optimum.problem.basis.directions_to_user(np.eye(len(estimate))))
    t = estimate / np.where(optimum.perfect, np.nan, error)
    margin = critical_t(degrees_of_freedom, level) * error
    table = pd.DataFrame(
        {
            "estimate": estimate,
            "std_error": error,
            "t": t,
            "p": 2 * stdtr(degrees_of_freedom, -np.abs(t)),
            "lower": estimate - margin,
            "upper": estimate + margin,
            "vif": inflation(optimum) if optimum.spec.least_squares else np.nan,
        },
        index=np.flatnonzero(design.is_kept),
    )
    names = [term.name for term in design.terms]
    names = [INTERCEPT, *names] if design.intercept else names
    return table.reindex(range(len(names))).set_axis(pd.Index(names, name="term"))


def inflation(optimum: Optimum) -> Array:
    """Each parameter's variance inflation: 1 / (1 − R²) of its term on the others."""
    solution, first = optimum.exact, int(optimum.design.intercept)
    rows = optimum.problem.basis.directions_to_user(solution.inverse_factor)[first:]
    columns = (solution.factor @ optimum.design.from_user(np.eye(len(solution.theta))))[first:]
    found = np.sum(rows**2, axis=1) * np.sum(columns[:, first:] ** 2, axis=0)
    return np.concatenate([[np.nan] * first, found])


def model_table(optimum: Optimum, spread: Covariance) -> dict[str, float]:
    solution, first = optimum.exact, int(optimum.design.intercept)
    degrees_of_freedom, terms = solution.degrees_of_freedom, len(optimum.design.kept)
    unexplained = solution.cost / optimum.problem.baseline_cost
    f = np.nan
    testable = spread.root.shape[1] > terms or spread.root.shape[1] == len(solution.theta)
    if degrees_of_freedom and testable and not optimum.perfect and not spread.unknown.size:
        # Wald's test that every term is zero; with classical errors it is the usual F.
        root = triangular(spread.root[first:].T)
        if np.diagonal(root).all():
            f = float(np.sum((solution.theta[first:] @ invert(root)) ** 2) / terms)
    found = {
        "rows": optimum.problem.rows,
        "degrees_of_freedom": degrees_of_freedom,
        "r_squared": 1 - unexplained,
        "adjusted_r_squared": 1 - unexplained * (optimum.problem.rows - first) / degrees_of_freedom
        if degrees_of_freedom
        else np.nan,
        "f": f,
        "f_p": float(fdtrc(terms, spread.degrees_of_freedom, f)),
        "residual_error": solution.residual_error,
    }
    if optimum.spec.least_squares:
        return found
    return dict.fromkeys(found, np.nan) | {name: found[name] for name in ("rows", "r_squared")}
