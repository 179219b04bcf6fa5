"""How far apart a series' dates are, and which dates come next."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg.base import words

Moments = NDArray[np.datetime64]
Whole = NDArray[np.int64]

HOUR, DAY, WEEK, YEAR = 3_600, 86_400, 604_800, 31_556_952
FILLED = 0.5
"""At least this share of the periods must have a date."""
_ROUND_STEPS = np.array(
    [*(60 * np.array([1, 5, 10, 15, 30, 60, 120, 180, 240, 360, 480, 720])), DAY, WEEK, 2 * WEEK]
)
_MONTH = np.timedelta64(1, "M")
_NOUNS = {
    "M": {12: "year", 3: "quarter", 1: "month"},
    "s": {WEEK: "week", DAY: "day", HOUR: "hour", 60: "minute", 1: "second"},
}


@dataclass(frozen=True)
class Spacing:
    """Tick t falls `step` · t months or seconds after `origin`. The periods are the open ticks."""

    unit: Literal["M", "s"]
    step: int
    origin: int
    day: int = 1
    """Of the month. One that a month lacks stands for its last."""
    open: tuple[bool, ...] = (True,)
    """For each tick of a week or a year. A shop may be shut at night, or on Sundays."""

    @property
    def seconds(self) -> float:
        """Of one tick."""
        return self.step * (YEAR / 12 if self.unit == "M" else 1)

    @property
    def per_year(self) -> float:
        return YEAR / self.seconds * sum(self.open) / len(self.open)

    @property
    def noun(self) -> str:
        size, name = next(each for each in _NOUNS[self.unit].items() if self.step % each[0] == 0)
        if self.step > size:
            return f"{self.step // size}-{name} period"
        return name if all(self.open) or self.unit == "M" else f"working {name}"

    def periods_in(self, seconds: int) -> int:
        """In a day, a week or a year, as a rule. Where weekdays matter, a year is 52 weeks."""
        if seconds == DAY:
            ticks = max(DAY // round(self.seconds), 1)
            return int(np.resize(self.open, 7 * ticks).reshape(7, -1).any(axis=0).sum())
        seconds = 52 * WEEK if seconds == YEAR and self.unit == "s" else seconds
        return max(round(self.per_year * seconds / YEAR), 1)

    def ticks(self, moments: Moments) -> NDArray[np.float64]:
        return (moments.astype(f"M8[{self.unit}]").astype(np.int64) - self.origin) / self.step

    def periods(self, moments: Moments) -> NDArray[np.float64]:
        """The number of each date's period; NaN where that is shut."""
        # A month belongs to its calendar quarter or year, and any other moment to the nearest tick.
        share = self.origin % self.step / self.step + 1e-9 if self.unit == "M" else 0.5
        cycles, at = np.divmod(
            np.floor(self.ticks(moments) + share).astype(np.int64), len(self.open)
        )
        ranks = np.where(self.open, np.cumsum(self.open) - 1, np.nan)
        return cycles * sum(self.open) + ranks[at]

    def moments(self, periods: Whole) -> Moments:
        cycles, rank = np.divmod(periods, sum(self.open))
        ticks = cycles * len(self.open) + np.flatnonzero(self.open)[rank]
        starts = (self.origin + self.step * ticks).astype(f"M8[{self.unit}]")
        if self.unit == "s":
            return starts
        days = np.minimum(_days(starts) + self.day - 1, _days(starts + _MONTH) - 1)
        return (days * DAY).astype("M8[s]")

    def show(self, moment: np.datetime64) -> str:
        """A period, as people name it."""
        at = pd.Timestamp(moment)
        if self.unit == "s":
            return f"{at.day} {at:%b %Y}" + (f", {at:%H:%M}" if self.step % DAY else "")
        quarter = f"Q{at.quarter} {at.year}"
        return {"year": str(at.year), "quarter": quarter}.get(self.noun, f"{at:%b %Y}")

    def count(self, periods: int) -> str:
        return words.count(periods, self.noun)


def find_spacing(moments: Moments, filled: float = FILLED) -> Spacing | None:
    """For distinct dates in order. None if no spacing gives most periods exactly one of them."""
    seconds, months = moments.astype(np.int64), moments.astype("M8[M]")
    day, left = _days(moments) - _days(months) + 1, _days(months + _MONTH) - _days(moments) - 1
    by_month = Spacing(
        "M",
        int(np.gcd.reduce(np.diff(months).astype(int))) or 1,
        int(months[-1].astype(int)),
        31 if np.median(left) == 0 else int(np.median(day)),
    )
    # Dates may stray a little, as a reading taken a few minutes late or a day before a holiday.
    usual = np.quantile(np.diff(seconds), 0.25, method="lower")
    nearest = int(_ROUND_STEPS[np.argmin(np.abs(np.log(_ROUND_STEPS / usual)))])
    steps = (int(np.gcd.reduce(np.diff(seconds))), nearest)
    by_seconds = [Spacing("s", step, _on_the_beat(seconds, step)) for step in sorted(steps)[::-1]]
    same_day = min(np.ptp(day), np.ptp(left)) <= 4
    for spacing in [by_month, *by_seconds] if same_day else [*by_seconds, by_month]:
        ticks = spacing.ticks(moments)
        whole = np.round(ticks).astype(np.int64)
        if np.diff(whole).all() and np.quantile(np.abs(ticks - whole), 0.9) < 0.2:
            spacing = replace(spacing, open=_open(spacing, whole))
            periods = spacing.periods(moments)
            if np.isfinite(periods).sum() >= filled * (np.nanmax(periods) - np.nanmin(periods) + 1):
                return spacing
    return None


def _days(moments: Moments) -> Whole:
    return moments.astype("M8[D]").astype(np.int64)


def _on_the_beat(seconds: Whole, step: int) -> int:
    """A moment that is a whole number of steps from as many of these as can be."""
    offsets, counts = np.unique(seconds % step, return_counts=True)
    return int(offsets[np.argmax(counts)])


def _open(spacing: Spacing, ticks: Whole) -> tuple[bool, ...]:
    """The months, or the hours and weekdays, that are not rare in the latest years or weeks."""
    cycle, rest = divmod(12 if spacing.unit == "M" else WEEK, spacing.step)
    if rest or spacing.seconds < 60 or np.ptp(ticks) < 2 * cycle:
        return (True,)
    latest = ticks[ticks > ticks[-1] - (4 if spacing.unit == "M" else 20) * cycle]
    counts = np.bincount(latest % cycle, minlength=cycle)
    seen = counts >= counts.max() / 4
    if spacing.unit == "s" and DAY % spacing.step == 0:
        by_day = seen.reshape(7, -1)  # Tick 0 is the first of a day.
        seen = np.outer(by_day.any(axis=1), by_day.any(axis=0)).ravel()
    return (True,) if seen.all() else tuple(seen.tolist())
