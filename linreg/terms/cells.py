"""Ways to sort rows into cells, within each of which an input's factors are flat or straight."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

from linreg.base.values import Array
from linreg.terms.factors import Cases, Level
from linreg.terms.pieces import POSITIONS, Calendar, Label, Period, Ramp, position_in
from linreg.terms.variables import Variable

Indices = NDArray[np.intp]
type Sparse = sparse.csr_array
"""Named lazily, so that a model with no cells does not import it."""


@dataclass(frozen=True, eq=False)
class Cells:
    """In cell c, factor f is heights[c, f] + slopes[c, f] × how far a row lies along the cell."""

    locate: Callable[[Array], tuple[Indices, Array | None]]
    """Each value's cell and, where there are slopes, its way along it. There must be no NaN."""
    heights: Sparse
    slopes: Sparse | None = None

    @property
    def count(self) -> int:
        return self.heights.shape[0]


def kind_of_cells(factor: Any) -> Hashable | None:
    """Factors of the same kind share their cells. None for a factor that has no cells."""
    match factor:
        case Level() | Label() | Ramp():
            return factor.input, type(factor).__name__
        case Calendar():
            return factor.input, factor.period
    return None


def cells_of(variable: Variable, factors: Sequence[Any]) -> Cells:
    """For factors of one kind. A piece's table is read off its own column."""

    def at(points: Array) -> Sparse:
        cases = Cases({variable.name: variable}, {}, {variable.name: points})
        return sparse.csr_array(np.array([factor.column(cases) for factor in factors]).T)

    match factors[0]:
        case Ramp():
            knots = np.unique([(ramp.low, ramp.high) for ramp in factors])
            # The outer cells run on for ever, and so does what is straight in them.
            edges = np.array([knots[0] - np.ptp(knots), *knots, knots[-1] + np.ptp(knots)])
            low = knots[0] if all(ramp.from_low for ramp in factors) else -np.inf
            high = knots[-1] if all(ramp.held for ramp in factors) else np.inf
            heights = at(edges)
            return Cells(_Stretches(edges, low, high), heights[:-1], heights[1:] - heights[:-1])
        case Calendar(period=period):
            hours = np.arange(365 * 24) / 24
            days = hours[np.unique(position_in(period, hours), return_index=True)[1]]
            gap = [] if variable.fill is None else [variable.fill]
            return Cells(_Dates(period, variable.fill), at(np.array([*days, *gap])))
        case Level():
            codes = [factor.position for factor in factors]
            heights = sparse.eye_array(len(codes) + 1, len(codes), k=-1, format="csr")
        case _:
            labels = {factor.label for factor in factors}
            codes = [code for code, level in enumerate(variable.levels) if level in labels]
            heights = at(np.array([np.inf, *codes]))
    # The levels that have no factor share the first cell.
    cells = np.zeros(len(variable.levels), np.intp)
    cells[codes] = np.arange(len(codes)) + 1
    return Cells(_Levels(cells), heights)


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
