"""Summaries of groups of rows, and fits that are made on some and tried on others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.threads import in_threads
from linreg.base.values import Array
from linreg.checks.units import FORECAST_FROM
from linreg.rows.blocks import Block
from linreg.rows.selection import PlacedPart, complete_blocks
from linreg.solving.least_squares import Solution, least_squares, redundant_terms
from linreg.solving.problem import Problem
from linreg.solving.summary import Summary, merge, summarise
from linreg.terms.design import Design

FOLDS = 10

Grouping = Callable[[Block, NDArray[Any]], NDArray[Any]]
"""The group of each row of a block, given the rows' positions among those used."""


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
        return float(np.sum((factor[:, self.kept] @ theta - factor[:, -1]) ** 2))

    def squares_of_mean(self) -> float:
        return float(
            np.sum((self.unseen.factor[:, 0] * self.mean - self.unseen.factor[:, -1]) ** 2)
        )

    def squares_without(self, parameters: Sequence[int]) -> float:
        """The same for the best fit in which those parameters are zero."""
        positions = np.flatnonzero(np.isin(self.kept, parameters))
        inverse, theta = self.solution.inverse_factor, self.solution.theta
        shortest = np.linalg.lstsq(*_unit_rows(inverse[positions], theta[positions]))[0]
        return self.squares(theta - inverse @ shortest)


def fold_of(seed: int, block: Block, positions: NDArray[Any]) -> NDArray[Any]:
    """Each run of ten rows is dealt across the ten folds from a random first fold."""
    runs, places = np.divmod(positions.astype(np.uint64), np.uint64(FOLDS))
    mixed = (runs + np.uint64(seed + 1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0xBF58476D1CE4E5B9)
    return (((mixed >> np.uint64(40)) + places) % np.uint64(FOLDS)).astype(np.uint8)


def summarise_groups(problem: Problem, grouping: Grouping, groups: int) -> list[Summary | None]:
    function = partial(_summarise_part, problem.design, problem.spec.exclude, grouping, groups)
    totals: list[Summary | None] = [None] * groups
    for found in problem.selection.map_placed(function, problem.starts):
        totals = [merge(pair) for pair in zip(totals, found, strict=True)]
    return totals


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


def _summarise_part(
    design: Design, exclude: Sequence[int], grouping: Grouping, groups: int, part: PlacedPart
) -> list[Summary | None]:
    def deal(block: Block, start: int) -> list[Block]:
        labels = grouping(block, np.arange(start, start + len(block)))
        dealt = block.take(np.argsort(labels, kind="stable"))
        edges = np.searchsorted(np.sort(labels, kind="stable"), np.arange(groups + 1))
        return [dealt.take(slice(*edges[g : g + 2])) for g in range(groups)]

    blocks = list(complete_blocks(design, exclude, part))
    starts = accumulate(map(len, blocks), initial=part.start)
    shares = list(in_threads(lambda pair: deal(*pair), zip(blocks, starts, strict=False)))
    return [summarise(design, [share[g] for share in shares]) for g in range(groups)]


def _unit_rows(matrix: Array, values: Array) -> tuple[Array, Array]:
    sizes = np.linalg.norm(matrix, axis=1)
    return matrix / sizes[:, None], values / sizes
