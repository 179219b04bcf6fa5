"""Factors that take one piece of an input: a stretch of it, a gap, a label, a month.

Each is measured from its `centre`, which in a searched model is its average. They are saved as they
stand, so a field is never renamed.
"""

from typing import Any, ClassVar, Literal

import numpy as np
from msgspec import Struct

from linreg.base.declared import Finite, FromZero
from linreg.base.values import Array, Kind
from linreg.terms.factors import Cases
from linreg.terms.variables import Variable

Period = Literal["month", "weekday", "hour"]
POSITIONS: dict[Period, list[str]] = {
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    "weekday": ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    "hour": [f"{hour}:00" for hour in range(24)],
}
FEWEST_DAYS: dict[Period, int] = {"month": 540, "weekday": 14, "hour": 2}
"""Over a shorter time, a period would only stand in for the trend."""
FEWEST_ROWS = 3
TAIL, FENCE = 0.001, 0.01
"""The share of rows beyond each end knot: as a rule, and at most where the tail is long."""


class _Piece(Struct, frozen=True, kw_only=True, tag_field="kind"):
    input: str
    centre: Finite = 0.0
    degree: ClassVar[int] = 0
    kinds: ClassVar[tuple[Kind, ...]] = ("number", "date")

    def height(self, x: Any, cases: Cases) -> Any:
        raise NotImplementedError

    def expression(self, cases: Cases) -> Any:
        return self.height(cases.values[self.input], cases) - self.centre

    def column(self, cases: Cases) -> Any:
        return cases.lift(self.expression(cases))


class Ramp(_Piece, frozen=True, kw_only=True, tag="ramp"):
    """Rises from 0 at `low` to 1 at `high`. A run of them is a linear spline."""

    low: Finite
    high: Finite
    held: bool = True
    """Whether it is flat beyond `high`. A trend is not."""
    from_low: bool = True
    """Whether it is flat before `low`."""

    def __post_init__(self) -> None:
        if not self.low < self.high:
            raise ValueError("Expected a ramp to end above its start")

    def name(self, variable: Variable) -> str:
        return f"{variable.name}[{variable.span(self.low, self.high)}]"

    def height(self, x: Any, cases: Cases) -> Any:
        share = (x - self.low) / (self.high - self.low)
        share = np.maximum(share, 0) if self.from_low else share
        return np.minimum(share, 1) if self.held else share


class Gap(_Piece, frozen=True, kw_only=True, tag="gap"):
    """1 where a number or a date was filled in."""

    def name(self, variable: Variable) -> str:
        return f"{variable.name}[blank]"

    def height(self, x: Any, cases: Cases) -> Any:
        return x == cases.inputs[self.input].fill


class Label(_Piece, frozen=True, kw_only=True, tag="label"):
    """1 where a category has this label. Labels with no term of their own are pooled."""

    label: str
    kinds: ClassVar[tuple[Kind, ...]] = ("category",)

    def name(self, variable: Variable) -> str:
        return f"{variable.name}[{self.label}]"

    def height(self, x: Any, cases: Cases) -> Any:
        levels = cases.inputs[self.input].levels
        return x == (levels.index(self.label) if self.label in levels else -1)


class Calendar(_Piece, frozen=True, kw_only=True, tag="calendar"):
    """1 where a date falls in one month, on one weekday or in one hour."""

    period: Period
    position: FromZero
    kinds: ClassVar[tuple[Kind, ...]] = ("date",)

    def __post_init__(self) -> None:
        if self.position >= len(POSITIONS[self.period]):
            raise ValueError(f"Expected a {self.period}")

    def name(self, variable: Variable) -> str:
        return f"{variable.name}[{POSITIONS[self.period][self.position]}]"

    def height(self, x: Any, cases: Cases) -> Any:
        key = (self.input, self.period)
        if key not in cases.shared:
            cases.shared[key] = position_in(self.period, x)
        found, fill = cases.shared[key] == self.position, cases.inputs[self.input].fill
        # A gap is on no particular day.
        return found if fill is None else found + (x == fill) * (self.centre - found)


Piece = Ramp | Gap | Label | Calendar


def position_in(period: Period, days: Any) -> Any:
    """From days since 1970, in arithmetic that a spreadsheet can follow."""
    if period == "hour":
        return np.floor(days * 24 + 1e-6) % 24
    if period == "weekday":
        return (np.floor(days) + 3) % 7
    # The day within 400 years, within a century and within a year, each beginning on 1 March.
    day = (np.floor(days) + 719_468) % 146_097
    day = np.floor((4 * day + 3) % 146_097 / 4)
    day = np.floor((4 * day + 3) % 1_461 / 4)
    return (np.floor((5 * day + 2) / 153) + 2) % 12


def calendar_of(variable: Variable, days: Array) -> dict[Period, list[int]]:
    """The periods that these dates come round in, and the positions that they take in each."""
    found = {
        period: np.unique(position_in(period, days)).astype(int).tolist()
        for period, fewest in FEWEST_DAYS.items()
        if variable.high - variable.low >= fewest
    }
    return {period: positions for period, positions in found.items() if len(positions) > 1}


def knots(x: Array, pieces: int) -> list[float]:
    """Real values at even quantiles, short of any wild ones; every value if there are few."""
    ordered, spare = np.sort(x), int(TAIL * len(x) + 0.8)
    at = np.round(np.array([FENCE, 0.25, 0.75, 1 - FENCE]) * (len(x) - 1)).astype(int)
    first, lower, upper, last = ordered[at]
    low = max(ordered[spare], min(first, lower - 3 * (upper - lower)))
    high = min(ordered[-1 - spare], max(last, upper + 3 * (upper - lower)))
    x = np.clip(ordered, low, high)
    if low == high and (ordered != low).sum() >= FEWEST_ROWS:  # A rare flag is not a wild value.
        x = ordered
    if len(values := np.unique(x)) <= pieces + 1:
        return values.tolist()
    inner = x[(x > x[0]) & (x < x[-1])]  # So that a heap of zeros takes no knots.
    return np.unique([x[0], *inner[np.arange(1, pieces) * len(inner) // pieces], x[-1]]).tolist()
