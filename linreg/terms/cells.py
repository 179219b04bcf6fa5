"""Ways to sort rows into cells, within each of which an input's factors are flat or straight."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.terms.factors import Cases, Level
from linreg.terms.pieces import POSITIONS, Calendar, Label, Period, Ramp, position_in
from linreg.terms.variables import Variable

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Cells:
    """In cell c, factor f is heights[c, f] + slopes[c, f] × how far a row lies along the cell."""

    locate: Callable[[Array], tuple[Indices, Array | None]]
    """Each value's cell and, where there are slopes, its way along it. There must be no NaN."""
    heights: Array
    slopes: Array | None = None


def kind_of_cells(factor: Any) -> Hashable | None:
    """Factors of the same kind share their cells. None for a factor that has no cells."""
    match factor:
        case Level() | Label():
            return factor.input, "levels"
        case Calendar():
            return factor.input, factor.period
        case Ramp():
            return factor.input, "stretches"
    return None


def cells_of(variable: Variable, factors: Sequence[Any]) -> Cells:
    """For factors of one kind. The tables are read off the factors' own columns."""

    def at(points: Array) -> Array:
        cases = Cases({variable.name: variable}, {}, {variable.name: points})
        return np.array([factor.column(cases) for factor in factors]).T

    match factors[0]:
        case Ramp():
            knots = np.unique([(ramp.low, ramp.high) for ramp in factors])
            # The outer cells run on for ever, and so does what is straight in them.
            edges = np.array([knots[0] - np.ptp(knots), *knots, knots[-1] + np.ptp(knots)])
            low = knots[0] if all(ramp.from_low for ramp in factors) else -np.inf
            high = knots[-1] if all(ramp.held for ramp in factors) else np.inf
            heights = at(edges)
            return Cells(_Stretches(edges, low, high), heights[:-1], np.diff(heights, axis=0))
        case Calendar(period=period):
            hours = np.arange(365 * 24) / 24
            days = hours[np.unique(position_in(period, hours), return_index=True)[1]]
            gap = [] if variable.fill is None else [variable.fill]
            return Cells(_Dates(period, variable.fill), at(np.array([*days, *gap])))
    # The levels that have no factor share the first cell, which is read at a code of no level.
    heights = at(np.array([-2.0, *range(len(variable.levels))]))
    own = (heights[1:] != heights[0]).any(axis=1)
    return Cells(_Levels(np.cumsum(own) * own), heights[np.append(True, own)])


@dataclass(frozen=True, eq=False)
class _Levels:
    cells: Indices

    def __call__(self, codes: Array) -> tuple[Indices, None]:
        return self.cells.take(codes.astype(np.intp)), None


@dataclass(frozen=True)
class _Dates:
    period: Period
    fill: float | None

    def __call__(self, days: Array) -> tuple[Indices, None]:
        # An infinite date has no position.
        cells = position_in(self.period, days.clip(-1e12, 1e12)).astype(np.intp)
        if self.fill is not None:
            cells[days == self.fill] = len(POSITIONS[self.period])
        return cells, None


@dataclass(frozen=True, eq=False)
class _Stretches:
    edges: Array
    low: float
    high: float

    def __call__(self, x: Array) -> tuple[Indices, Array]:
        x = x.clip(self.low, self.high)
        cells = np.searchsorted(self.edges[1:-1], x, side="right")
        return cells, (x - self.edges.take(cells)) / np.diff(self.edges).take(cells)
