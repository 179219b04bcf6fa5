"""Values that the terms and the wandering errors do not explain: one-offs, steps and dates."""

from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.values import Array
from linreg.forecasting.series import Series
from linreg.forecasting.spacing import DAY
from linreg.forecasting.terms import FREE, Terms, wandering_lag
from linreg.forecasting.wandering import Regression

WILD = 6
"""An error this many times the usual size calls for an explanation."""
MOST_WILD = 3
"""With more than this, or than one in 500 periods, wild values are the way of the series."""


def with_events(series: Series, terms: Terms) -> tuple[Series, Regression]:
    """The series with notes on what was found, and the regression that allows for it."""
    y, rows, spacing = series.y, len(series.y), series.spacing
    columns = np.empty((len(terms.X), 0))

    def fitted(y: Array, columns: Array) -> Regression:
        priors = np.pad(terms.priors, ((0, 0), (0, columns.shape[1])), constant_values=FREE)
        X, lag = np.hstack([terms.X, columns]), wandering_lag(spacing, rows)
        return Regression(X, y, priors, lag, spacing.per_year)

    wild, limit = _wild(regression := fitted(y, columns), y)
    if len(wild) and spacing.seconds == DAY and (dates := _dates(series, wild, len(terms.X))):
        columns = np.column_stack(list(dates.values()))
        series = series.noting(f"Expected to stand out again: {words.listing(list(dates))}.")
        wild, limit = _wild(regression := fitted(y, columns), y)
    if not 0 < len(wild) <= max(MOST_WILD, rows // 500):
        return series, regression

    # The next value comes back after a one-off, stays after a step, and else goes its own way.
    known = np.flatnonzero(~np.isnan(y))
    following = np.append(known, known[-1])[np.searchsorted(known, wild) + 1]
    alone = ~(np.abs(fitted(_blanked(y, wild), columns).surprises()[following]) > limit / 2)
    y, steps = _blanked(y, wild[alone]), wild[~alone]
    stairs = np.arange(len(terms.X))[:, None] >= steps
    if len(steps):
        lasts = ~(
            np.abs(fitted(y, np.hstack([columns, stairs])).surprises()[following[~alone]])
            > limit / 2
        )
        steps, stairs = steps[lasts], stairs[:, lasts]
    latest, earlier = wild[wild == known[-1]], wild[alone & (wild < known[-1])]
    notes = {
        "Far from the rest, and not expected again: {}.": earlier,
        "A step in {} is taken to last.": steps,
        "{} is far from what came before, and is left out as incomplete or wrong. If it is the new "
        "normal, this forecast is off by as much.": latest,
    }
    said = (text.format(series.names(at)) for text, at in notes.items() if len(at))
    return series.noting(*said), fitted(y, np.hstack([columns, stairs]))


def _wild(regression: Regression, y: Array) -> tuple[Any, float]:
    """The first of each run of wild errors, and the size from which one is wild."""
    sizes, mostly_equal = np.abs(regression.surprises()), np.mean(np.diff(y) == 0) > 0.5
    limit = np.inf if mostly_equal else WILD * np.nanquantile(sizes, 0.9) / 1.645
    return np.flatnonzero((sizes[1:] > limit) & ~(sizes[:-1] > limit)) + 1, limit


def _dates(series: Series, wild: Any, periods: int) -> dict[str, Array]:
    """A column for each day of the month or the year that is wild at least half of the time."""
    days, found = pd.DatetimeIndex(series.moments(0, periods)), {}
    seen, is_wild = np.flatnonzero(~np.isnan(series.y)), np.isin(np.arange(periods), wild)
    of_month = np.where(days.is_month_end, "the last day", "day " + days.day.astype(str))
    for names in (of_month + " of each month", np.asarray(days.strftime("%d %b"))):
        for name in dict.fromkeys(names[is_wild]):
            if is_wild[own := names == name].sum() >= max(2, own[seen].sum() / 2):
                found[name.lstrip("0")], is_wild[own] = own.astype(float), False
    return found


def _blanked(y: Array, periods: Any) -> Array:
    return np.where(np.isin(np.arange(len(y)), periods), np.nan, y)
