"""The exact fit's predictions for a sample of rows, as one input takes each of its usual values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.checks.effects import judged_levels
from linreg.solving.optimum import Optimum
from linreg.terms.design import Factor
from linreg.terms.factors import Cases
from linreg.terms.pieces import POSITIONS, Calendar, Gap, position_in
from linreg.terms.variables import Variable

QUANTILES = np.linspace(0.01, 0.99, 50)
MOST_LEVELS = 40
TAIL = 0.1
"""A low value has this share of the rows below it, and a high one as many above."""

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Stops:
    """The values that an input is moved through. A date's month and a gap move on their own."""

    variable: Variable
    aspect: str
    """A period, "blank", or nothing for the input's own value."""
    values: Array
    rows: NDArray[np.intp]
    """For each of the sample's rows, the nearest stop; −1 if it is at none."""
    labels: Sequence[str] = ()
    """For levels, which have no order."""

    @property
    def name(self) -> str:
        period = self.aspect in POSITIONS
        return f"{self.aspect} of {self.variable.name}" if period else self.variable.name

    @cached_property
    def shares(self) -> Array:
        counts = np.bincount(self.rows[self.rows >= 0], minlength=len(self.values))
        return counts / counts.sum()

    @cached_property
    def middle(self) -> tuple[int, int]:
        """Of a number: its low stop and its high one."""
        low, high = (np.argmax(np.cumsum(s) >= TAIL) for s in (self.shares, self.shares[::-1]))
        return int(low), len(self.values) - 1 - int(high)

    def show(self, at: int) -> str:
        if self.labels:
            return self.labels[at]
        return self.variable.show(self.values[at], self._digits)

    @cached_property
    def _digits(self) -> int:
        size, width = np.abs(self.values).max(), np.ptp(self.values)
        return 2 + max(0, int(np.log10(size / width) + 0.5))


@dataclass(frozen=True)
class Groups:
    """The sample's rows by a partner: its levels, or the quarters of a number."""

    name: str
    codes: NDArray[np.intp]
    """For each row; −1 if it is in none."""
    labels: Sequence[str] = ()

    def averaged(self, values: Array) -> Array:
        """For each row, the mean of its group."""
        codes = self.codes + 1
        return np.bincount(codes, values)[codes] / np.bincount(codes)[codes]


@dataclass(frozen=True)
class Sweep:
    stops: Stops
    predictions: Array
    """For each stop and each row, in the target's units."""
    positions: list[int]
    """In θ, of the terms that move. Each is its `moving` part at a stop times a row's `still`."""
    moving: Array
    still: Array
    partners: list[tuple[str, str]]
    """The inputs and aspects that it is multiplied with."""


class Sweeper:
    def __init__(self, optimum: Optimum) -> None:
        self.optimum, self.design = optimum, optimum.design
        basis, self.values = optimum.problem.basis, optimum.problem.sample.values
        self.matrix = basis.matrix(self.values)
        self.fitted = basis.predict(self.matrix, optimum.exact.theta)
        self._rows = Cases(self.design.inputs, self.design.curves, self.values)
        self._positions: dict[tuple[str, str], list[int]] = {}
        for position, term in enumerate(self.design.kept, start=self.design.intercept):
            for key in set(map(_key, term.factors)):
                self._positions.setdefault(key, []).append(position)

    @cached_property
    def stops(self) -> dict[tuple[str, str], Stops]:
        """Of each input and aspect that has terms, and more than one value to judge."""
        found = {key: self.stops_of(*key) for key in sorted(self._positions)}
        return {key: stops for key, stops in found.items() if len(stops.values) > 1}

    def stops_of(self, name: str, aspect: str = "") -> Stops:
        variable, x = self.design.inputs[name], self.values[name]
        given = x != variable.fill
        if variable.levels:
            judged = judged_levels(self.optimum, variable)
            return _levels(variable, "", x, np.where(np.isin(x, judged), x, -1), variable.levels)
        if aspect in POSITIONS:
            codes = np.where(given, position_in(aspect, x), -1)
            return _levels(variable, aspect, x, codes, POSITIONS[aspect])
        if aspect or not given.any():
            return _levels(variable, aspect, x, ~given, ["given", "blank"])
        values = np.unique(np.quantile(x[given], QUANTILES, method="nearest"))
        if len(values) == 1:
            values = np.unique([x[given].min(), x[given].max()])
        nearest = np.searchsorted((values[1:] + values[:-1]) / 2, x)
        labels = [variable.show(value) for value in values] if len(values) == 2 else []
        return Stops(variable, "", values, np.where(given, nearest, -1), labels)

    def sweep(self, stops: Stops, along: Mapping[str, Array]) -> Sweep:
        """`along` has, at each stop, the value of any other input that must move with it."""
        design, moved = self.design, {stops.variable.name: stops.values, **along}
        cases, keys = Cases(design.inputs, design.curves, moved), {(n, stops.aspect) for n in moved}
        positions = sorted({at for key in keys for at in self._positions.get(key, ())})
        moving = np.empty((len(stops.values), len(positions)))
        still, partners = np.ones((len(positions), len(self.fitted))), dict[tuple[str, str], None]()
        theta, rest = self.optimum.exact.theta, self.fitted.copy()
        for j, position in enumerate(positions):
            factors = design.kept[position - design.intercept].factors
            moving[:, j] = cases.product([f for f in factors if _key(f) in keys])
            if others := [f for f in factors if _key(f) not in keys]:
                still[j] = self._rows.product(others)
                partners[_key(others[0])] = None
            rest -= theta[position] * self._rows.product(factors)
        predictions = design.target.restore(rest + (moving * theta[positions]) @ still)
        return Sweep(stops, predictions, positions, moving, still, list(partners))

    def splits(self, sweep: Sweep) -> Iterator[tuple[Groups, str, Mask]]:
        """The rows where an effect may be another: a partner, what it is there, and which rows."""
        for stops in filter(None, map(self.stops.get, sweep.partners)):
            if stops.labels:
                groups = Groups(stops.name, stops.rows, stops.labels)
                for at in np.flatnonzero(
                    stops.shares >= min(TAIL, stops.shares.max()) / 2
                ).tolist():
                    yield groups, stops.labels[at], stops.rows == at
                continue
            below = np.cumsum(stops.shares)[:-1]
            cuts = [int(np.argmin(np.abs(below - share))) for share in (0.25, 0.5, 0.75)]
            quarters = np.where(stops.rows < 0, -1, np.searchsorted(cuts, stops.rows))
            groups, at = Groups(stops.name, quarters), cuts[1]
            up, down = ("later", "earlier") if stops.variable.kind == "date" else ("more", "less")
            yield groups, f"{stops.show(at + 1)} or {up}", stops.rows > at
            yield groups, f"{stops.show(at)} or {down}", (stops.rows <= at) & (stops.rows >= 0)


def _key(factor: Factor) -> tuple[str, str]:
    if isinstance(factor, Calendar):
        return factor.input, factor.period
    return factor.input, "blank" if isinstance(factor, Gap) else ""


def _levels(
    variable: Variable, aspect: str, x: Array, codes: NDArray[np.generic], labels: Sequence[str]
) -> Stops:
    """The commonest codes but −1, each with a real value that has it."""
    found, first, rows, counts = np.unique_all(codes.astype(np.intp))
    common = np.argsort(-counts, kind="stable")
    common = np.sort(common[found[common] >= 0][:MOST_LEVELS])
    places = np.full(len(found), -1)
    places[common] = np.arange(len(common))
    names = [labels[code] for code in found[common]]
    return Stops(variable, aspect, x[first[common]], places[rows], names)
