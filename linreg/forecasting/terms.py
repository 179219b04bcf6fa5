"""A series' terms: intercept, trend, seasons and other inputs, with the penalties to try."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from linreg.base.values import Array
from linreg.forecasting.spacing import DAY, HOUR, WEEK, YEAR, Spacing
from linreg.terms.pieces import FEWEST_DAYS, Period

CYCLES: dict[Period, int] = {"month": YEAR, "weekday": WEEK, "hour": DAY}
TREND = (0.001, 0.1, 3)
"""The variances to try for β, as multiples of the errors': next to none, some, and plenty."""
SEASONS: dict[Period, list[tuple[float, int]]] = {
    "month": [(1e-6, 1), (0.3, 1), (30, 1), (100, 5)],
    "weekday": [(1e-6, 1), (0.3, 1), (30, 1)],
    "hour": [(10, 1)],
}
"""The same for a season's first wave, and the power by which it falls off for quicker ones."""
INPUT, SHARP, FREE = 1e3, 3e3, 1e8
"""The last two are for a trend, a season or a whole series that has hardly any noise."""
LONGEST_LAG = 96


@dataclass(frozen=True)
class Terms:
    X: Array
    """The intercept, the trend, the other inputs, and then the seasons."""
    priors: Array
    seasons: list[Period]
    spreads: Array
    """Of the other inputs, by which they were divided."""


def wandering_lag(spacing: Spacing, rows: int) -> int:
    """The periods in the shortest season, which is the one that may change its shape."""
    seconds = DAY if spacing.seconds < DAY else WEEK if spacing.seconds < WEEK else YEAR
    lag = spacing.periods_in(seconds)
    fits = (12 % spacing.step if spacing.unit == "M" else 52 * WEEK % spacing.step) == 0
    return lag if fits and lag <= LONGEST_LAG and rows > lag else 1


def terms_of(spacing: Spacing, first: int, rows: int, inputs: Array) -> Terms:
    """For as many periods as `inputs` has rows, of which the first `rows` are the history."""
    periods = np.arange(len(inputs))
    seasons = _seasons(spacing, spacing.ticks(spacing.moments(first + periods)), rows)
    spreads = inputs[:rows].std(axis=0)
    standardised = (inputs - inputs[:rows].mean(axis=0)) / np.where(spreads, spreads, np.inf)
    waves, orders = ([own[at] for own in seasons.values()] for at in (0, 1))
    X = np.column_stack([np.ones(len(periods)), periods, standardised, *waves])
    trends, others = np.array(TREND) / max(spacing.per_year, 4), np.full(len(spreads), INPUT)
    options = [
        [variance / own**power for variance, power in SEASONS[period]]
        for period, own in zip(seasons, orders, strict=True)
    ]
    priors = list(map(np.hstack, product([FREE], trends, [others], *options)))
    for trend, season in ((trends[1], SHARP), (FREE, 1e-6), (FREE, 30), (FREE, FREE)):
        priors.append(np.hstack([FREE, trend, others, *(season / own for own in orders)]))
    return Terms(X, np.unique(priors, axis=0), list(seasons), spreads)


def _seasons(spacing: Spacing, ticks: Array, rows: int) -> dict[Period, tuple[Array, Array]]:
    """Sines and cosines, and their orders, for each cycle that the history more than covers."""
    span, hourly = (ticks[rows - 1] - ticks[0]) * spacing.seconds, spacing.seconds < DAY
    most = {"month": 4 if hourly else 20, "weekday": 21, "hour": 12}
    found = {}
    for period, seconds in CYCLES.items():
        length, harmonics = seconds / spacing.seconds, most[period]
        orders = np.arange(1, min(harmonics, int(length / 2 + 1e-9)) + 1)
        orders = orders[orders % 7 > 0] if period == "weekday" else orders  # Those are the day's.
        fewest = YEAR * 1.05 if spacing.unit == "M" else FEWEST_DAYS[period] * DAY - HOUR
        if len(orders) and span >= fewest:
            angles = 2 * np.pi * np.outer(ticks % length / length, orders)
            waves = np.hstack([np.cos(angles), np.sin(angles)])
            seen = np.abs(waves).max(axis=0) > 1e-6
            found[period] = waves[:, seen], np.tile(orders, 2)[seen].astype(float)
    return found
