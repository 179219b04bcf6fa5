"""A forecast, with its total, its record and what it rests on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.forecasting.events import with_events
from linreg.forecasting.future import with_future
from linreg.forecasting.question import Question
from linreg.forecasting.series import FEWEST_DATES, Series, series_of
from linreg.forecasting.spacing import DAY, WEEK, YEAR
from linreg.forecasting.terms import CYCLES, Terms, terms_of
from linreg.forecasting.wandering import Prediction, Regression
from linreg.reading import Source
from linreg.terms.pieces import POSITIONS, Period, position_in

TRIALS = 4


class Estimate(NamedTuple):
    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Record:
    """Forecasts made from earlier periods. Misses are mean absolute errors."""

    trials: dict[int, Array]
    """By the first period that each had not seen: the forecast, and then the rival's."""
    miss: float
    rival: str
    miss_of_rival: float


@dataclass(frozen=True, eq=False)
class Outlook:
    question: Question
    series: Series
    terms: Terms
    regression: Regression

    @cached_property
    def table(self) -> pd.DataFrame:
        rows, periods = len(self.series.y), self.question.periods
        paths = [self._prediction.path(), *self._prediction.ends(self.question.level)]
        columns = dict(zip(("prediction", "lower", "upper"), map(self._cut, paths), strict=True))
        return pd.DataFrame({"date": self.series.dates(rows, rows + periods), **columns})

    @cached_property
    def total(self) -> Estimate:
        """Its range allows for errors that run the same way from one period to the next."""
        ends = self._prediction.ends(self.question.level, summed=True)
        return Estimate(*(float(self._cut(p).sum()) for p in (self._prediction.path(), *ends)))

    @property
    def held_at_zero(self) -> str:
        """Only the user knows whether a target that has never been negative can be."""
        target, path = self.series.target, self._prediction.path()[: self.question.periods]
        if target.low < 0 or path[-1] > -0.05 * target.high:
            return ""
        return (
            f"“{target.name}” has never been negative, so the forecast stops at 0. If it can be, "
            f"it is heading for about {target.show(path[-1], 2)}."
        )

    @cached_property
    def total_before(self) -> float:
        """Of the same periods a year earlier; NaN if there is a gap, or they overlap."""
        y, year = self.series.y, self.series.spacing.periods_in(YEAR)
        if not self.question.periods <= year <= len(y) or self.series.spacing.per_year < 1:
            return np.nan
        return float(y[-year:][: self.question.periods].sum())

    @cached_property
    def slopes(self) -> list[Estimate]:
        """At today's level: the trend for each period, and the effect of each input's column."""
        y, year = self.series.y, self.series.spacing.periods_in(YEAR)
        slopes, errors = self._prediction.slopes(float(y[~np.isnan(y)][-year:].mean()))
        units = np.array([1, *np.where(self.terms.spreads, self.terms.spreads, np.inf)])
        own = slice(1, 1 + len(units))
        pairs = zip((slopes[own] / units).tolist(), (2 * errors[own] / units).tolist(), strict=True)
        return [Estimate(slope, slope - margin, slope + margin) for slope, margin in pairs]

    @cached_property
    def seasons(self) -> dict[Period, pd.Series]:
        """For each season: how far each month, weekday or hour will lie above the average."""
        series, rows = self.series, len(self.series.y)
        own = slice(1, 2 + len(self.terms.spreads))
        ahead = self.terms.X[rows:, own] - self.terms.X[rows, own]
        path = self._prediction.path([-ahead @ f.beta[own] for f in self._prediction.forms])
        days = series.moments(rows, rows + len(path)).astype(np.int64) / DAY
        found = {}
        for period in self.terms.seasons:
            cycle = slice(series.spacing.periods_in(CYCLES[period]))
            positions = position_in(period, days[cycle]).astype(int)
            shape = pd.Series(path[cycle] - path[cycle].mean()).groupby(positions).mean()
            names = POSITIONS[period]
            if series.spacing.noun == "quarter":
                names = [f"Q{month // 3 + 1}" for month in range(12)]
            found[period] = shape.rename(names.__getitem__)
        return found

    @cached_property
    def level(self) -> Array:
        """History and forecast, averaged over the longest season; NaN where that runs out."""
        cycle = max((CYCLES[period] for period in self.terms.seasons), default=0)
        size = self.series.spacing.periods_in(cycle) if cycle else 3
        whole = pd.Series(np.concatenate([self.series.y, self._prediction.path()])).interpolate()
        smooth = whole.rolling(size, center=True).mean().to_numpy()
        return smooth[: len(self.series.y) + self.question.periods]

    @cached_property
    def record(self) -> Record | None:
        """None if the history is too short to hold any of it back."""
        y, spacing = self.series.y, self.series.spacing
        rows, ahead = len(y), min(self.question.periods, len(y) // 3)
        earliest = max(rows // 2, np.flatnonzero(~np.isnan(y))[FEWEST_DATES - 1] + 1)
        rivals = {"last year": YEAR, "last week": WEEK, "the day before": DAY}
        lags = {name: spacing.periods_in(s) for name, s in rivals.items() if s >= spacing.seconds}
        rival = next((n for n, lag in lags.items() if lag <= rows - ahead), "before")
        lag = lags.get(rival, 1)
        if (earliest := max(earliest, lag, rows - TRIALS * ahead)) > rows - ahead:
            return None
        trials, misses = {}, []
        for start in np.unique(np.linspace(earliest, rows - ahead, TRIALS).astype(int)).tolist():
            with blas_for(self.terms.X.shape[1]):
                own = self._cut(self.regression.predict(start, ahead, ahead).path())
            trials[start] = np.array([own, np.resize(y[start - lag : start], ahead)])
            misses.append(np.abs(trials[start] - y[start : start + ahead]))
        both = (every := np.hstack(misses))[:, ~np.isnan(every).any(axis=0)]
        return Record(trials, both[0].mean(), rival, both[1].mean()) if both.size else None

    @cached_property
    def _prediction(self) -> Prediction:
        rows = len(self.series.y)
        with blas_for(self.terms.X.shape[1]):
            return self.regression.predict(rows, len(self.terms.X) - rows, self.question.periods)

    def _cut(self, path: Array) -> Array:
        target = self.series.target
        ceiling = 1 if target.style.percent and target.high <= 1 else np.inf
        return np.minimum(target.possible(path[: self.question.periods]), ceiling)


def outlook(source: Source, question: Question, *, hold: bool = False) -> Outlook:
    """With `hold`, an input with no future value stays as it was. Otherwise that is refused."""
    series = with_future(series_of(source, question), question.future, hold)
    rows, spacing = len(series.y), series.spacing
    # A season's shape is read from the forecast, which must therefore reach over all of it.
    cycles = (spacing.periods_in(cycle) for cycle in CYCLES.values() if cycle > spacing.seconds)
    beyond = max((n - question.periods for n in cycles if question.periods < n < rows), default=0)
    terms = terms_of(spacing, series.first, rows, np.pad(series.X, ((0, beyond), (0, 0)), "edge"))
    with blas_for(terms.X.shape[1]):
        series, regression = with_events(series, terms)
    found = Outlook(question, series, terms, regression)
    return replace(found, series=series.noting(note)) if (note := found.held_at_zero) else found
