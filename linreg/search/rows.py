"""The rows that a search works on, and their columns and cross-products."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.threads import in_threads
from linreg.base.values import Array
from linreg.checks.units import FORECAST_FROM, PERIODS, Dependence
from linreg.rows.blocks import Block
from linreg.solving.problem import Problem
from linreg.terms.design import Design
from linreg.terms.factors import Cases
from linreg.terms.searched import Group

MOST_ROWS = 20_000
ENOUGH_HELD_OUT = 6_000
FOLDS = 5
SLICE_ROWS = 2_000

Mask = NDArray[np.bool_]
Split = tuple[Mask, Mask]
"""The rows to train on, and those to predict."""


@dataclass(frozen=True, eq=False)
class Rows:
    design: Design
    """Of the straight line. Only its variables matter here."""
    block: Block
    units: NDArray[Any]
    """Rows with the same number are held out together."""
    in_order: bool
    """Whether the units follow each other in time."""

    @property
    def y(self) -> Array:
        return self.block.values[self.design.target.name]

    def take(self, rows: slice | NDArray[Any]) -> Rows:
        return replace(self, block=self.block.take(rows), units=self.units[rows])

    def splits(self) -> list[Split]:
        """Folds, or later periods from earlier ones; only as many as it takes to judge by."""
        units, found, held_out = self.units, list[Split](), 0
        if self.in_order:
            starts = np.array(FORECAST_FROM) - (PERIODS - 1 - int(units.max()))
            splits = [(units < at, (units >= at) & (units < at + 2)) for at in starts]
        else:
            splits = [(units % FOLDS != fold, units % FOLDS == fold) for fold in range(FOLDS)]
        for train, test in reversed(splits):
            if held_out < ENOUGH_HELD_OUT and train.any() and test.any():
                held_out += int(test.sum())
                found.append((train, test))
        return found

    def cases(self) -> Cases:
        return Cases(self.design.inputs, {}, self.block.values)

    def matrix(self, groups: Iterable[Group], *more: Array) -> Array:
        """[1 | the groups' columns | more]."""
        cases, terms = self.cases(), (term for group in groups for term in group.terms)
        return np.array([np.ones(len(self.block)), *map(cases.product, terms), *more]).T

    def cross_products(self, groups: Sequence[Group], targets: Array) -> Array:
        """Of [1 | the groups' columns | targets], a slice of rows at a time."""

        def of_slice(start: int) -> Array:
            rows = slice(start, start + SLICE_ROWS)
            matrix = self.take(rows).matrix(groups, *targets[rows].T)
            return matrix.T @ matrix

        first, rest = of_slice(0), range(SLICE_ROWS, len(targets), SLICE_ROWS)
        return sum(in_threads(of_slice, rest), first)


def draw(problem: Problem, dependence: Dependence | None, seed: int) -> Rows:
    """All the rows or a seeded sample."""
    random = np.random.default_rng(seed)
    positions = np.sort(random.choice(problem.rows, min(problem.rows, MOST_ROWS), replace=False))
    block = problem.carrying(dependence.key if dependence else ()).take(positions)
    units = dependence.units(block, positions) if dependence else random.permutation(len(block))
    return Rows(problem.design, block, units, bool(dependence and dependence.in_order))
