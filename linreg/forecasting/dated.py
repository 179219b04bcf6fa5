"""A table's rows, summed by date."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.forecasting.question import Per, Question
from linreg.forecasting.spacing import Moments, find_spacing
from linreg.reading import Part, Source, default_target, match_name
from linreg.reading.spellings import TOTAL
from linreg.rows.blocks import Block
from linreg.terms.variables import Variable

MOST_COLUMNS = 60
YEARS = (1700, 2200)
"""A column of whole numbers within these may be years."""
_AS_DATES = "If numbers such as 202401 are dates, set that column's kind (--kind COL=date)."


@dataclass(frozen=True)
class Dated:
    """For distinct moments in order. The columns are the target and `columns_of` the inputs."""

    moments: Moments
    sums: Array
    """Each column's count of known cells, and then each one's sum."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, moments: Moments, columns: Array, notes: Sequence[str] = ()) -> Dated:
        which, distinct = pd.factorize(moments.view(np.int64), sort=True)
        sums = [np.bincount(which, column, len(distinct)) for column in columns.T]
        return cls(distinct.view("M8[s]"), np.column_stack(sums), tuple(notes))

    @property
    def rows(self) -> Array:
        """How many have a target."""
        return self.sums[:, 0]

    @property
    def known(self) -> Moments:
        return self.moments[self.rows > 0]

    @property
    def are_events(self) -> bool:
        """Rows at any time, or in any number, as sales come. No row then means nothing sold."""
        changes = np.diff(self.rows[self.rows > 0]) != 0
        return len(changes) > 0 and bool(changes.mean() > 0.3 or not find_spacing(self.known))

    def noting(self, note: str) -> Dated:
        return replace(self, notes=(*self.notes, note))

    def without_placeholders(self) -> Dated:
        """Zeros at the end of a series that has no others stand for what is not in yet."""
        at = np.flatnonzero(self.rows)
        zero = self.sums[at, self.sums.shape[1] // 2] == 0
        start = len(np.trim_zeros(~zero, "b"))
        if start in (0, len(zero)) or zero[:start].any():
            return self
        sums = self.sums.copy()
        sums[at[start:], 0] = 0
        since = self.moments[at[start]].astype("M8[D]")
        return replace(self, sums=sums).noting(f"The zeros from {since} on are read as blank.")

    def gathered(self, per: Per, summed: bool) -> Dated:
        """By the start of each longer period. One that the rows fill only in part has no sum."""
        periods = pd.DatetimeIndex(self.moments).to_period(per[0].upper())
        starts, ends = (each.start_time.to_numpy("M8[s]") for each in (periods, periods + 1))
        sums, notes, at = self.sums.copy(), list(self.notes), np.flatnonzero(self.rows)
        if len(at) > 1:
            steps = np.diff(self.known).astype(int)
            if np.quantile(steps, 0.1) > 1.2 * (ends[0] - starts[0]).astype(int):
                raise InputError(f"The dates are more than a {per} apart. Choose a longer period.")
            # As much room as the dates often leave, such as a weekend, is no shortfall.
            room, (first, last) = np.quantile(steps, 0.9, method="higher"), at[[0, -1]]
            late = (self.moments[first] - starts[first]).astype(int) >= room
            early = (ends[last] - self.moments[last]).astype(int) > room
            for start in starts[[first, last]][np.array([late, early]) & summed]:
                sums[starts == start, 0] = 0
                notes.append(
                    f"The {per} from {start.astype('M8[D]')} is only partly there, and left out."
                )
        return Dated.of(starts, sums, notes)


def by_date(source: Source, variables: Sequence[Variable], question: Question) -> Dated:
    date, *columns = variables
    totals = _totals(source, columns[0].name) if question.combine else {}
    parts = source.parts(list(dict.fromkeys([*(each.name for each in variables), *totals])))
    found = list(map(partial(_of_part, date, columns, question.exclude, totals), parts))
    every = Dated.of(np.concatenate([f.moments for f in found]), np.vstack([f.sums for f in found]))
    dated = ~np.isnat(every.moments)
    notes = [
        f"Rows where {name} is {words.quoted(labels, word='or')} are left out, as totals."
        for name, labels in totals.items()
    ]
    if undated := int(every.rows[~dated].sum()):
        notes.append(f"Left out for a gap in “{date.name}”: {words.count(undated, 'row')}.")
    return Dated(every.moments[dated], every.sums[dated], tuple(notes))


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


def variables_of(source: Source, question: Question) -> list[Variable]:
    """The date, the target and the inputs."""
    columns = source.columns
    if question.date is not None:
        date = match_name(question.date, columns)
    elif not (date := next(iter(date_columns(source)), "")):
        raise InputError(
            f"A forecast needs a column of dates or years, and {words.quoted(list(columns), 10)} "
            f"hold neither. {_AS_DATES}"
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
        kind, style = columns[name].kind, columns[name].style
        levels = _labels(source, name) if kind == "category" else ()
        found.append(Variable(name, kind, style, levels=levels))
    if len(columns_of(found[2:])) > MOST_COLUMNS:
        raise InputError(f"A forecast takes up to {MOST_COLUMNS} inputs and levels. Choose fewer.")
    return found


def _are_years(cells: Array) -> bool:
    return bool(np.all((cells >= YEARS[0]) & (cells <= YEARS[1]) & (cells == np.floor(cells))))


def _labels(source: Source, name: str) -> tuple[str, ...]:
    found = (part()[name].dropna().unique()[: MOST_COLUMNS + 1] for part in source.parts([name]))
    return tuple(sorted({label for labels in found for label in labels}))


def _totals(source: Source, target: str) -> dict[str, list[str]]:
    """The labels that stand for the others in their column: by name, or as their exact sum."""
    found = {}
    for name in (name for name, column in source.columns.items() if column.kind == "category"):
        parts = (part().groupby(name)[target].sum() for part in source.parts([name, target]))
        sums = pd.concat(parts).groupby(level=0).sum()
        named = np.array([re.fullmatch(TOTAL, label) for label in sums.index], dtype=bool)
        totals = sums.index[named | (np.isclose(2 * sums, sums.sum(), 1e-6, 0) & (len(sums) > 2))]
        if 0 < len(totals) < len(sums):
            found[name] = totals.tolist()
    return found


def _of_part(
    date: Variable,
    variables: list[Variable],
    exclude: Sequence[int],
    totals: Mapping[str, list[str]],
    part: Part,
) -> Dated:
    frame = part()
    frame = frame[~frame.index.isin(exclude)] if exclude else frame
    for name, labels in totals.items():
        frame = frame[~frame[name].isin(labels)]
    cells = frame[date.name].to_numpy()
    if date.kind == "number":
        if not _are_years(cells[~np.isnan(cells)]):
            raise InputError(f"“{date.name}” holds numbers that are not years. {_AS_DATES}")
        years = (np.nan_to_num(cells) - 1970).astype("M8[Y]")
        cells = np.where(np.isnan(cells), np.datetime64("NaT", "Y"), years)
    values = {variable.name: variable.encode(frame[variable.name]) for variable in variables}
    Block(frame.index, values).complete(variables, None, values)  # Refuses what no fit can use.
    columns = np.column_stack(as_columns(variables, values))
    known = ~np.isnan(columns)
    return Dated.of(cells.astype("M8[s]"), np.hstack([known, np.where(known, columns, 0)]))
