"""From a table's rows to one value for each period, with the inputs' values past and future."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.forecasting.question import Per, Question
from linreg.forecasting.spacing import FILLED, Moments, Spacing, find_spacing
from linreg.reading import Part, Source, default_target, match_name
from linreg.rows.blocks import Block
from linreg.rows.filtering import filter_for, filtered
from linreg.terms.variables import Variable

FEWEST_DATES = 5
MOST_PERIODS = 50_000
"""Of history. Earlier ones are left out."""
MOST_COLUMNS = 60
YEARS = (1700, 2200)
"""A column of whole numbers within these may be years."""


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

    def dates(self, start: int, stop: int) -> Any:
        """As the table has them: dates, or years as whole numbers."""
        moments = self.moments(start, stop)
        return moments if self.date.kind == "date" else moments.astype("M8[Y]").astype(int) + 1970


def date_columns(source: Source) -> list[str]:
    """The columns of dates, and then those of years."""

    def holds_years(name: str) -> bool:
        cells = source.parts([name])[0]()[name].to_numpy()[:1_000]
        cells = np.unique(cells[~np.isnan(cells)])
        return _are_years(cells) and len(cells) > 1 and np.median(np.diff(cells)) in (1, 2, 5, 10)

    kinds = {name: column.kind for name, column in source.columns.items()}
    numbers = [name for name, kind in kinds.items() if kind == "number"][:100]
    return [name for name in kinds if kinds[name] == "date"] or list(filter(holds_years, numbers))


def columns_of(inputs: Sequence[Variable]) -> list[tuple[Variable, int | None]]:
    """A number is one column, and a category one for each level, which is that level's share."""
    return [(v, at) for v in inputs for at in (range(len(v.levels)) if v.levels else [None])]


def as_columns(inputs: Sequence[Variable], values: Mapping[str, Array]) -> list[Array]:
    return [
        x if level is None else np.where(np.isnan(x), np.nan, x == level)
        for variable, level in columns_of(inputs)
        for x in [values[variable.name]]
    ]


def series_of(source: Source, question: Question) -> Series:
    notes = [filter_for(source, question.only).sentence]
    date, target, *inputs = _variables(source := filtered(source, question.only), question)
    parts = source.parts([each.name for each in (date, target, *inputs)])
    found = list(map(partial(_summed_part, date, target, inputs, question.exclude), parts))
    moments, sums = _summed(*map(np.concatenate, zip(*found, strict=True)))
    if undated := int(sums[np.isnat(moments), 0].sum()):
        notes.append(f"Left out for a gap in “{date.name}”: {words.count(undated, 'row')}.")
    moments, sums = moments[~np.isnat(moments)], sums[~np.isnat(moments)]
    size = (sums.shape[1] - 1) // 2  # The rows; each column's known cells; each column's sum.
    events = question.combine == "sum" and _are_events(moments, sums[:, 1])
    if question.per:
        moments, sums, cut = _gathered(moments, sums, question)
        notes += cut
    dated = moments[sums[:, 1] > 0]
    if len(dated) < FEWEST_DATES:
        raise InputError(
            f"A forecast needs at least {FEWEST_DATES} {question.per or 'date'}s with a value of "
            f"“{target.name}”, and “{date.name}” has {len(dated)}."
        )
    if sums[:, 1].max() > 1:
        notes.append(_combined(question, date, moments, sums[:, 1]))
    spacing = find_spacing(dated, FILLED / 5 if question.per else FILLED)
    if spacing is None:
        raise _irregular(date, dated)

    periods = spacing.periods(moments)
    last = int(spacing.periods(dated[-1:])[0])
    first = max(int(spacing.periods(dated[:1])[0]), last - MOST_PERIODS + 1)
    rows = last - first + 1
    _check_periods(question.periods, rows, spacing, last)
    wanted = (periods >= first) & (periods <= last + question.periods)
    table = np.zeros((rows + question.periods, sums.shape[1]))
    np.add.at(table, periods[wanted].astype(int) - first, sums[wanted])
    known, totals = table[:, 1 : 1 + size], table[:, 1 + size :]
    means = totals / np.where(known, known, np.nan)
    y, empty = means[:rows, 0], table[:rows, 0] == 0
    if question.combine == "sum":
        y = np.where(events | _whole(table[:rows, 0], known[:rows, 0]), totals[:rows, 0], np.nan)
    series = Series(target, date, spacing, first, y, tuple(inputs), means[:, 1:])
    y = np.where(np.isnan(series.X[:rows]).any(axis=1), np.nan, y)
    if (~np.isnan(y)).sum() < FEWEST_DATES:
        named = words.quoted([each.name for each in (target, *inputs)])
        raise InputError(f"Fewer than {FEWEST_DATES} periods have no gap in {named}.")
    for lacking, text in ((np.isnan(y), "No value for"), (empty & (y == 0), "No rows, so 0, for")):
        if len(gaps := np.flatnonzero(lacking)):
            named = words.listing([series.name(at) for at in gaps[:3]], total=len(gaps))
            notes.append(f"{text} {spacing.count(len(gaps))}: {named}.")
    if rows == MOST_PERIODS:
        notes.append(f"Only the last {spacing.count(rows)} are used.")
    target = replace(target, low=float(np.nanmin(y)), high=float(np.nanmax(y)))
    return replace(series, target=target, y=y, notes=tuple(filter(None, notes)))


def _variables(source: Source, question: Question) -> list[Variable]:
    """The date, the target and the inputs."""
    columns = source.columns
    if question.date is not None:
        date = match_name(question.date, columns)
    elif not (date := next(iter(date_columns(source)), "")):
        raise InputError(
            f"A forecast needs a column of dates or years, and {words.quoted(list(columns), 10)} "
            "hold neither. Add one, or name it with --date."
        )
    target = match_name(question.target, columns) if question.target else default_target(source)
    if columns[date].kind == "category":
        raise InputError(f"“{date}” holds text, not dates or years. Write dates like 2024-01-31.")
    if columns[target].kind != "number" or target == date:
        raise InputError(f"The target must be numeric and not the date, but it is “{target}”.")
    names = dict.fromkeys(match_name(name, columns) for name in question.features)
    if target in names:
        raise InputError(f"“{target}” is the target, so it cannot be an input as well.")
    found = []
    for name in (date, target, *(name for name in names if name != date)):
        kind, labels = columns[name].kind, set[str]()
        for part in source.parts([name]) if kind == "category" else ():
            labels.update(part()[name].dropna().unique()[: MOST_COLUMNS + 1])
        found.append(Variable(name, kind, columns[name].style, levels=tuple(sorted(labels))))
    if len(columns_of(found[2:])) > MOST_COLUMNS:
        raise InputError(f"A forecast takes up to {MOST_COLUMNS} inputs and levels. Choose fewer.")
    return found


def _are_years(cells: Array) -> bool:
    return bool(np.all((cells >= YEARS[0]) & (cells <= YEARS[1]) & (cells == np.floor(cells))))


def _summed_part(
    date: Variable, target: Variable, inputs: list[Variable], exclude: Sequence[int], part: Part
) -> tuple[Moments, Array]:
    frame = part()
    frame = frame[~frame.index.isin(exclude)] if exclude else frame
    cells = frame[date.name].to_numpy()
    if date.kind == "number":
        if not _are_years(cells[~np.isnan(cells)]):
            raise InputError(
                f"“{date.name}” holds numbers that are not years. A forecast needs dates, or "
                f"whole years from {YEARS[0]} to {YEARS[1]}."
            )
        years = (np.nan_to_num(cells) - 1970).astype("M8[Y]")
        cells = np.where(np.isnan(cells), np.datetime64("NaT", "Y"), years)
    every = [target, *inputs]
    values = {variable.name: variable.encode(frame[variable.name]) for variable in every}
    Block(frame.index, values).complete(every, None, values)  # Refuses what no fit can use.
    columns = np.column_stack(as_columns(every, values))
    known = ~np.isnan(columns)
    stacked = np.hstack([np.ones((len(frame), 1)), known, np.where(known, columns, 0)])
    return _summed(cells.astype("M8[s]"), stacked)


def _summed(moments: Moments, columns: Array) -> tuple[Moments, Array]:
    """The distinct moments in order, and each column's sum for each."""
    which, distinct = pd.factorize(moments.view(np.int64), sort=True)
    sums = [np.bincount(which, column, len(distinct)) for column in columns.T]
    return distinct.view("M8[s]"), np.column_stack(sums)


def _are_events(moments: Moments, rows: Array) -> bool:
    """Rows that come at any time, or in any number, as sales do. No row then means nothing sold."""
    moments, counts = moments[rows > 0], np.unique(rows[rows > 0], return_counts=True)[1]
    return len(moments) > 1 and bool(counts.max() < 0.6 * counts.sum() or not find_spacing(moments))


def _whole(rows: Array, known: Array) -> Any:
    """Whether each period has all its parts: no blank, and about as many rows as its neighbours."""
    around = np.pad(rows, 1, mode="reflect")
    return (known == rows) & (rows > 0.75 * np.minimum(around[:-2], around[2:]))


def _gathered(
    moments: Moments, sums: Array, question: Question
) -> tuple[Moments, Array, list[str]]:
    """By the start of each longer period. One that the rows fill only in part has no sum."""
    per: Per = question.per or "day"
    periods = pd.DatetimeIndex(moments).to_period(per[0].upper())
    starts, ends = (each.start_time.to_numpy("M8[s]") for each in (periods, periods + 1))
    keep, notes, dated = np.ones(len(moments), bool), [], np.flatnonzero(sums[:, 1])
    if question.combine == "sum" and len(dated) > 1:
        first, last = dated[[0, -1]]
        # As much room as the dates often leave between them, such as a weekend, is no shortfall.
        room = np.quantile(np.diff(moments[dated]).astype(int), 0.9, method="higher")
        late = (moments[first] - starts[first]).astype(int) >= room
        for at, cut in ((first, late), (last, (ends[last] - moments[last]).astype(int) > room)):
            if cut:
                keep &= starts != starts[at]
                since = starts[at].astype("M8[D]")
                notes.append(f"The {per} from {since} is only partly there, so it is left out.")
    return *_summed(starts[keep], sums[keep]), notes


def _combined(question: Question, date: Variable, moments: Moments, rows: Array) -> str:
    what = question.per or "date"
    if question.combine:
        return f"Rows that share a {what} are combined by their {question.combine}."
    shown = str(moments[np.argmax(rows)]).removesuffix("T00:00:00").replace("T", " ")
    raise SharedDates(
        f"Several rows share a {what} in “{date.name}”: {rows.max():,.0f} have "
        f"{shown if date.kind == 'date' else shown[:4]}. Choose --combine sum or --combine mean, "
        "or pick one series with --only COL=LEVEL."
    )


def _irregular(date: Variable, moments: Moments) -> InputError:
    steps = np.diff(moments)
    at = int(np.argmax(steps))
    usual, longest = (
        words.number(s / np.timedelta64(1, "D"), 2) for s in (np.median(steps), steps[at])
    )
    return InputError(
        f"“{date.name}” has no regular spacing: its dates are typically {usual} days apart, but "
        f"{longest} between {moments[at].astype('M8[D]')} and {moments[at + 1].astype('M8[D]')}. "
        "Correct any mistyped date, or gather the rows into weeks or months (--per month)."
    )


def _check_periods(periods: int, rows: int, spacing: Spacing, last: int) -> None:
    years_left = 9_999 - spacing.moments(np.array([last])).astype("M8[Y]").astype(int)[0] - 1_970
    most = int(min(max(3 * rows, 36), MOST_PERIODS, (years_left - 1) * spacing.per_year))
    if periods > most:
        raise InputError(
            f"{spacing.count(periods)} is too far ahead for a history of {spacing.count(rows)}. "
            f"Ask for {most:,} or fewer."
        )
