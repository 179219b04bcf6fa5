"""What the errors do over time: a season that the model lacks, and how far they may wander."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.checks.findings import SIGNIFICANT, Finding, Fix, p_value
from linreg.checks.sample import SampleFit
from linreg.checks.series import is_sorted
from linreg.checks.units import Dependence
from linreg.forecasting.dated import YEARS
from linreg.forecasting.series import FEWEST_DATES
from linreg.forecasting.wandering import Regression
from linreg.model.ranges import Errors, Piecewise, Position
from linreg.solving.optimum import Optimum
from linreg.terms.pieces import FEWEST_DAYS, Period, position_in
from linreg.terms.variables import Variable

WORTH_NAMING = 0.1
"""The share of the errors' squares that a season must account for."""
CYCLES: dict[Period, str] = {"month": "year", "weekday": "week", "hour": "day"}
BINS = 120
REACH = 10
"""A range stops widening this many times the history's length beyond its end."""


def season(optimum: Optimum, fit: SampleFit, dependence: Dependence | None) -> Iterator[Finding]:
    """Judged within each cycle, so that a level which wanders neither hides nor feigns one."""
    spec, columns = optimum.spec, optimum.problem.source.columns
    dates = [n for n in fit.block.values if columns[n].kind == "date" and n not in spec.calendar]
    if dependence and dependence.cause == "wandering":  # Then unrelated inputs are the worry.
        dates = [name for name in dates if name in optimum.design.inputs]
    for name in dates:
        dated = ~np.isnan(fit.block.values[name])
        days, which = np.unique(fit.block.values[name][dated], return_inverse=True)
        if len(days) < 12:
            continue
        errors = np.bincount(which, fit.residuals[dated]) / np.bincount(which)
        found = [
            cycle
            for period, cycle in CYCLES.items()
            if np.ptp(days) >= FEWEST_DAYS[period] and _repeats(period, days, errors)
        ]
        if found:
            with_date = spec.with_features(list(dict.fromkeys([*(spec.features or ()), name])))
            fix = replace(with_date, calendar=(*spec.calendar, name))
            yield Finding(
                "season",
                f"“{spec.target}” has a season that the model misses: its errors repeat every "
                f"{words.listing(found)} of “{name}”.",
                (Fix(f"Add the season of “{name}”", fix),),
            )
            return


def _repeats(period: Period, days: Array, errors: Array) -> bool:
    """An F test of the changes from one month, day or hour to the next, by their position."""
    positions = position_in(period, days).astype(int)
    steps = np.cumsum(np.diff(positions, prepend=-1) != 0) - 1
    changes = np.diff(np.bincount(steps, errors) / np.bincount(steps))
    _, groups = np.unique(positions[1:][np.diff(positions) != 0], return_inverse=True)
    count = int(groups.max(initial=0)) + 1
    if count < 2 or len(changes) < 1.5 * count:
        return False
    means = np.bincount(groups, changes) / np.bincount(groups)
    before, after = np.sum((changes - changes.mean()) ** 2), np.sum((changes - means[groups]) ** 2)
    by_position = np.bincount(positions, errors) / np.bincount(positions).clip(1)
    matters = np.var(by_position[positions]) > WORTH_NAMING**2 * np.var(errors)
    # Changes in noise are correlated, which the stricter level allows for.
    beyond_chance = p_value(before, after, count - 1, len(changes) - count) < SIGNIFICANT / 10
    return bool(matters and beyond_chance and after < (1 - WORTH_NAMING) * before)


def with_horizon(
    errors: Errors, optimum: Optimum, fit: SampleFit, dependence: Dependence | None
) -> Errors:
    """Beyond the last date, ranges widen as far as a forecast of the errors says they may stray."""
    clock = _clock(optimum, fit, bool(dependence and dependence.in_order))
    if clock is None or optimum.perfect:
        return errors
    x, residuals = fit.block.values[clock.name], fit.residuals / fit.roots
    x, residuals = x[x != clock.fill], residuals[x != clock.fill]
    count = min(len(np.unique(x)), BINS)
    width = np.ptp(x) / (count - 1)
    bins = np.round((x - x.min()) / width).astype(int)
    sizes = np.bincount(bins).astype(float)
    means = np.bincount(bins, residuals) / np.where(sizes, sizes, np.nan)
    rows = (1 + REACH) * count
    trend = np.column_stack([np.ones(rows), np.arange(rows, dtype=float)])
    priors = np.array([[1e8, variance] for variance in (1e-4, 0.01, 1)])
    ahead = Regression(trend, means, priors, 1).predict(count, rows - count, 1)
    lower, upper = ahead.ends(0.95)
    within = 1.96 * np.std(residuals - means[bins])
    needed = np.abs(ahead.path()) + np.hypot((upper - lower) / 2, within)
    latest = fit.take(np.argsort(fit.block.values[clock.name])[-(len(x) // 10 + 1) :])
    low, high = errors.case_range(Position(latest.fitted, 0, latest.block.values), 0.95)
    if not (given := np.mean(high - low) / 2) > 0:
        return errors
    steps = np.unique(np.geomspace(1, rows - count, 12).astype(int))
    factors = np.maximum.accumulate(np.maximum(needed[steps - 1] / given, 1))
    knots = (clock.high, *(clock.high + width * steps).tolist())
    return replace(errors, clock=clock.name, horizon=Piecewise(knots, (1.0, *factors.tolist())))


def _clock(optimum: Optimum, fit: SampleFit, serial: bool) -> Variable | None:
    """The input that tells the time: a date, or else years, or for `serial` rows a count."""
    inputs = [v for v in optimum.design.active_inputs if not v.levels]
    for variable in sorted(inputs, key=lambda variable: variable.kind != "date"):
        x, dated = fit.block.values[variable.name], variable.kind == "date"
        if not (dated or serial or YEARS[0] <= variable.low < variable.high <= YEARS[1]):
            continue
        steps = np.diff(np.unique(x[x != variable.fill]))
        if len(steps) >= FEWEST_DATES and (dated or (is_sorted(x, 0) and _are_even(steps))):
            return variable
    return None


def _are_even(steps: Array) -> bool:
    return bool(np.quantile(steps, 0.75) < 1.1 * steps.min())
