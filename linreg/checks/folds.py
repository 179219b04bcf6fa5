"""Fits that are made on some groups of rows and tried on others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.checks.units import FORECAST_FROM
from linreg.solving.folds import Grouping
from linreg.solving.huber import Rows, huber, rows_in_memory
from linreg.solving.least_squares import Solution, least_squares, redundant_terms
from linreg.solving.optimum import Optimum
from linreg.solving.penalised import penalised
from linreg.solving.problem import Problem
from linreg.solving.summary import Summary, merge


@dataclass(frozen=True)
class Trial:
    """A fit on some rows, and the summary of the rows it has not seen, from the same origin."""

    solution: Solution
    kept: list[int]
    """The parameters that those rows could settle. The others count as zero."""
    unseen: Summary
    intercept: bool
    mean: float
    """Of the target in the rows it has seen, from the origin."""

    def squares(self, theta: Array | None = None) -> float:
        """The sum of squared errors on the unseen rows."""
        factor = self.unseen.factor if self.intercept else self.unseen.factor[:, 1:]
        theta = self.solution.theta if theta is None else theta
        return float(np.sum((factor[:, :-1] @ self.padded(theta) - factor[:, -1]) ** 2))

    def padded(self, values: Array) -> Array:
        """Along the first axis, with zeros for the parameters that are not kept."""
        every = np.zeros((len(self.unseen.origin) - (not self.intercept), *values.shape[1:]))
        every[self.kept] = values
        return every

    def squares_of_mean(self) -> float:
        return float(
            np.sum((self.unseen.factor[:, 0] * self.mean - self.unseen.factor[:, -1]) ** 2)
        )

    def squares_without(self, parameters: Sequence[int]) -> float:
        """The same for the best fit in which those parameters are zero.

        For lasso and Huber, the others make up for them as they would near the optimum.
        """
        zero, theta = np.isin(self.kept, parameters), self.solution.theta
        if 2 * zero.sum() > len(zero):  # Then it is quicker to fit the others.
            factor, refitted = self.solution.factor, np.zeros(len(zero))
            sizes = np.linalg.norm(factor[:, ~zero], axis=0)
            refitted[~zero] = np.linalg.lstsq(factor[:, ~zero] / sizes, factor @ theta)[0] / sizes
            return self.squares(refitted)
        inverse = self.solution.inverse_factor
        shortest = np.linalg.lstsq(*_unit_rows(inverse[zero], theta[zero]))[0]
        return self.squares(theta - inverse @ shortest)


def trial_of(
    optimum: Optimum, seen: Summary, unseen: Summary, rows: Callable[[], list[Rows]]
) -> Trial:
    """Under the optimum's own criterion. Only the Huber loss asks for the `rows` seen."""
    basis = optimum.problem.basis
    if optimum.spec.penalty:
        solution, _ = penalised(optimum.standardised, seen, optimum.criterion)
        every, mean = list(range(len(solution.theta))), float(seen.mean[-1] - basis.origin[-1])
        return Trial(
            solution, every, unseen.measured_from(basis.origin), basis.design.intercept, mean
        )
    found = trial(seen, unseen, basis.origin, basis.design.intercept)
    if optimum.spec.loss == "huber" and found.kept:
        parts = [Rows(X[:, found.kept], y) for X, y in rows()]
        return replace(found, solution=huber(parts, found.solution)[0])
    return found


def rows_by_group(problem: Problem, grouping: Grouping) -> Callable[[Iterable[int]], list[Rows]]:
    """A way to the rows of some groups. They are read once, when first asked for."""

    @cache
    def labelled() -> list[tuple[Rows, NDArray[Any]]]:
        labels = problem.on_blocks(lambda block, at: grouping(block, at + np.arange(len(block))))
        return list(zip(rows_in_memory(problem), labels, strict=True))

    def of(groups: Iterable[int]) -> list[Rows]:
        chosen = ((rows, np.isin(labels, list(groups))) for rows, labels in labelled())
        return [Rows(X[own], y[own]) for (X, y), own in chosen]

    return of


def trial(seen: Summary, unseen: Summary, origin: Array, intercept: bool) -> Trial:
    seen, unseen = seen.measured_from(origin), unseen.measured_from(origin)
    mean = float(seen.mean[-1] - origin[-1])
    redundant = redundant_terms(seen, intercept)
    terms = [j for j in range(len(origin) - 1) if j not in redundant]
    solution = least_squares(seen.select(terms) if redundant else seen, intercept)
    kept = [0, *(j + 1 for j in terms)] if intercept else terms
    return Trial(solution, kept, unseen, intercept, mean)


def leave_one_out(folds: Sequence[Summary | None]) -> dict[int, tuple[Summary, Summary]]:
    """For each fold with rows: the summary of all the other folds, and its own."""
    before: list[Summary | None] = [None]
    for fold in folds[:-1]:
        before.append(merge([before[-1], fold]))
    pairs, after = {}, None
    for number, fold in reversed(list(enumerate(folds))):
        if fold and (others := merge([before[number], after])):
            pairs[number] = others, fold
        after = merge([after, fold])
    return pairs


def later_from_earlier(periods: Sequence[Summary | None]) -> dict[int, tuple[Summary, Summary]]:
    """For each start of a forecast: the summary of all before it, and of the next two periods."""
    pairs = {at: (merge(periods[:at]), merge(periods[at : at + 2])) for at in FORECAST_FROM}
    return {at: (past, future) for at, (past, future) in pairs.items() if past and future}


def _unit_rows(matrix: Array, values: Array) -> tuple[Array, Array]:
    sizes = np.linalg.norm(matrix, axis=1)
    return matrix / sizes[:, None], values / sizes
