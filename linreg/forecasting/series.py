"""One value for each period, with the inputs' values past and future."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.forecasting.dated import Dated, by_date, variables_of
from linreg.forecasting.question import Question
from linreg.forecasting.spacing import FILLED, Moments, Spacing, find_spacing
from linreg.reading import Source
from linreg.rows.filtering import filter_for, filtered
from linreg.terms.variables import Variable

FEWEST_DATES = 5
MOST_PERIODS = 50_000
"""Of history. Earlier ones are left out."""


class Irregular(InputError):
    """The dates have no regular spacing, and the question does not gather them into periods."""


class SharedDates(InputError):
    """Several rows fall in one period, and the question does not say what to make of them."""


@dataclass(frozen=True, eq=False)
class Series:
    target: Variable
    date: Variable
    spacing: Spacing
    first: int
    """The number of the first period."""
    y: Array
    """Up to the last period that has a value, with NaN for any that has none."""
    inputs: tuple[Variable, ...]
    X: Array
    """`columns_of` the inputs, for those periods and as many to come as were asked for."""
    notes: tuple[str, ...] = ()

    def moments(self, start: int, stop: int) -> Moments:
        return self.spacing.moments(self.first + np.arange(start, stop))

    def name(self, period: int) -> str:
        return self.spacing.show(self.moments(period, period + 1)[0])

    def names(self, periods: Any) -> str:
        return words.listing([self.name(at) for at in periods[:3]], total=len(periods))

    def noting(self, *notes: str) -> Series:
        return replace(self, notes=(*self.notes, *filter(None, notes)))

    def dates(self, start: int, stop: int) -> Any:
        """As the table has them: dates, or years as whole numbers."""
        moments = self.moments(start, stop)
        return moments if self.date.kind == "date" else moments.astype("M8[Y]").astype(int) + 1970


def series_of(source: Source, question: Question) -> Series:
    kept = filter_for(source, question.only).sentence
    date, target, *inputs = variables = variables_of(
        source := filtered(source, question.only), question
    )
    dated, summed = (
        by_date(source, variables, question).without_placeholders(),
        question.combine == "sum",
    )
    events = summed and dated.are_events
    if question.per:
        dated = dated.gathered(question.per, summed)
    if len(dated.known) < FEWEST_DATES:
        raise InputError(
            f"A forecast needs at least {FEWEST_DATES} {question.per or 'date'}s with a value of "
            f"“{target.name}”, and “{date.name}” has {len(dated.known)}."
        )
    if dated.rows.max() > 1:
        dated = dated.noting(_combined(question, date, dated))
    if not (spacing := find_spacing(dated.known, FILLED / 5 if question.per else FILLED)):
        raise _irregular(date, dated.known)
    periods = spacing.periods(dated.moments)
    if shut := int(np.isnan(own := periods[dated.rows > 0]).sum()):
        dated = dated.noting(
            f"Left out, as such times are now rarely open: {words.count(shut, 'date')}."
        )
    last = int(np.nanmax(own))
    first = max(int(np.nanmin(own)), last - MOST_PERIODS + 1)
    if (rows := last - first + 1) == MOST_PERIODS:
        dated = dated.noting(f"Only the last {spacing.count(rows)} are used.")
    _check_periods(question.periods, rows, spacing, last)

    wanted = (periods >= first) & (periods <= last + question.periods)
    table = np.zeros((rows + question.periods, dated.sums.shape[1]))
    np.add.at(table, periods[wanted].astype(int) - first, dated.sums[wanted])
    known, totals = np.hsplit(table, 2)
    means, counts = totals / np.where(known, known, np.nan), known[:rows, 0]
    y = totals[:rows, 0] if events else means[:rows, 0] * (counts if summed else 1)
    partial = _partial(counts, 0.75 if question.per else 1) & (summed and not events)
    y = np.where(partial | np.isnan(means[:rows, 1:]).any(axis=1), np.nan, y)
    if (~np.isnan(y)).sum() < FEWEST_DATES:
        named = words.quoted([each.name for each in (target, *inputs)])
        raise InputError(f"Fewer than {FEWEST_DATES} periods have no gap in {named}.")
    target = replace(target, low=float(np.nanmin(y)), high=float(np.nanmax(y)))
    series = Series(target, date, spacing, first, y, tuple(inputs), means[:, 1:])
    lacking = {
        "No value for": np.isnan(y) & ~partial,
        "Fewer rows than usual, so no sum, for": partial,
        "No rows, so 0, for": (counts == 0) & (y == 0),
    }
    said = (
        f"{text} {spacing.count(len(at))}: {series.names(at)}."
        for text, which in lacking.items()
        if len(at := np.flatnonzero(which))
    )
    return series.noting(kept, *dated.notes, *said)


def _partial(counts: Array, share: float) -> Any:
    """The periods with fewer rows than those before them, as when a shop has not reported."""
    usual = pd.Series(counts).where(counts > 0).rolling(9, min_periods=1).median().to_numpy()
    return (counts > 0) & (counts < share * np.floor(usual))


def _combined(question: Question, date: Variable, dated: Dated) -> str:
    what = question.per or "date"
    if question.combine:
        return f"Rows that share a {what} are combined by their {question.combine}."
    shown = str(dated.moments[np.argmax(dated.rows)]).removesuffix("T00:00:00").replace("T", " ")
    raise SharedDates(
        f"Several rows share a {what} in “{date.name}”: {dated.rows.max():,.0f} have "
        f"{shown if date.kind == 'date' else shown[:4]}. Choose --combine sum or --combine mean, "
        "or pick one series with --only COL=LEVEL."
    )


def _irregular(date: Variable, moments: Moments) -> Irregular:
    days = np.diff(moments) / np.timedelta64(1, "D")
    usual, longest = (
        f"{words.number(span, 2)} days" if span >= 2 else f"{words.clock(span, 1)} hours"
        for span in (np.median(days), days.max())
    )
    before, after = moments[np.argmax(days) :][:2].astype("M8[D]")
    return Irregular(
        f"“{date.name}” has no regular spacing: its dates are typically {usual} apart, but "
        f"{longest} between {before} and {after}. Gather the rows into periods, as with "
        "--per month, or correct any mistyped date."
    )


def _check_periods(periods: int, rows: int, spacing: Spacing, last: int) -> None:
    years_left = 9_999 - spacing.moments(np.array([last])).astype("M8[Y]").astype(int)[0] - 1_970
    most = int(min(max(3 * rows, 36), MOST_PERIODS, (years_left - 1) * spacing.per_year))
    if periods > most:
        raise InputError(
            f"{spacing.count(periods)} is too far ahead for a history of {spacing.count(rows)}. "
            f"Ask for {most:,} or fewer."
        )
