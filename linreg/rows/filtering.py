"""A source with only the rows that a filter keeps. They keep their numbers."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.values import Style
from linreg.reading import Column, Part, Source, Table, match_name
from linreg.reading.dates import parse_date
from linreg.reading.names import pair_names
from linreg.reading.numbers import parse_number
from linreg.terms.filter import Cell, Filter, Only, Range
from linreg.terms.spec import Spec

Executor = Callable[[Callable[[Any], Any], Sequence[Part]], Iterable[Any]]
"""Applies a picklable function to each part and yields the results in order, as `map` does."""

_MOST_LABELS = 1_000
_LAST: WeakKeyDictionary[Source, tuple[Filter, list[int]]] = WeakKeyDictionary()
"""Each source's latest filter and what it keeps of each part. The checks refit many times."""


@dataclass(frozen=True)
class FilteredPart:
    load: Part
    keep: Callable[[pd.DataFrame], pd.DataFrame]

    def __call__(self) -> pd.DataFrame:
        return self.keep(self.load())


class _Filtered:
    """For rows that are not in memory. A part with no row to keep is never read again."""

    def __init__(self, whole: Source, kept: Filter, counts: Sequence[int]) -> None:
        self._whole, self._kept, self._counts = whole, kept, counts
        self.name, self.columns, self.row_count = whole.name, whole.columns, sum(counts)
        self.notes, self.left_out = whole.notes, whole.left_out

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        parts = self._whole.parts(list(dict.fromkeys([*names, *self._kept.only])))
        keep = partial(_kept_rows, self._kept, list(names))
        return [FilteredPart(part, keep) for part in compress(parts, self._counts)]


def filtered(source: Source, only: Any, executor: Executor = map) -> Source:
    """`only` is as the API takes it. A `Table` stays a `Table`."""
    kept, counts = _surveyed(source, only, executor)
    if not kept:
        return source
    if isinstance(source, Table):
        return replace(source, frame=source.frame[kept.keeps(source.frame)])
    return _Filtered(source, kept, counts)


def filter_for(source: Source, only: Any, executor: Executor = map) -> Filter:
    """`only` as this table spells it. Its `str` is the filter in words."""
    return _surveyed(source, only, executor)[0]


def part_met(source: Source, only: Only) -> Only:
    """As much of another table's filter as finds rows in this one."""

    def finds(conditions: Only) -> bool:
        try:
            return bool(filter_for(source, conditions))
        except InputError:
            return False

    if not only or finds(only):
        return only
    met: Only = {}
    for name, wanted in only.items():
        if not isinstance(wanted, Range):
            wanted = [level for level in wanted if finds({name: [level]})]
        if finds(wider := {**met, name: wanted}):
            met = wider
    return met


def _surveyed(source: Source, only: Any, executor: Executor) -> tuple[Filter, list[int]]:
    if not (only := Spec.declared()["only"].checked({} if only is None else only)):
        return Filter(), []
    if (last := _LAST.get(source)) and last[0].only == only:
        return last
    named = {match_name(name, source.columns): wanted for name, wanted in only.items()}
    matched = {n: _matched(source, source.columns[n], w, executor) for n, w in named.items()}
    matched = {name: wanted for name, wanted in matched.items() if wanted != Range()}
    if not (kept := Filter(matched, {name: source.columns[name] for name in matched})):
        return kept, []
    counts = list(executor(partial(_count, kept), source.parts(list(matched))))
    if not any(counts):
        raise InputError(f"There is no row where {kept}. Widen the filter.")
    _LAST[source] = kept, counts
    return kept, counts


def _count(kept: Filter, part: Part) -> int:
    return int(kept.keeps(part()).sum())


def _kept_rows(kept: Filter, names: list[str], frame: pd.DataFrame) -> pd.DataFrame:
    return frame.loc[kept.keeps(frame), names]


def _matched(
    source: Source, column: Column, wanted: list[Cell] | Range, executor: Executor
) -> list[Cell] | Range:
    name = column.name
    if wanted == Range():
        return wanted
    if not wanted:
        raise InputError(f"The filter on “{name}” has no level. Give it one or more.")
    if column.kind == "category":
        if isinstance(wanted, Range):
            raise InputError(f"“{name}” is a category and has no range. Give levels as a list.")
        return _levels(source, name, list(map(_text, wanted)), executor)
    value = partial(_date if column.kind == "date" else _number, column)
    if not isinstance(wanted, Range):
        if not any(".." in str(cell) for cell in wanted):
            return list(dict.fromkeys(map(value, wanted)))
        if len(set(wanted)) > 1:
            raise InputError(f"Give “{name}” one range, or else single values.")
        wanted = Range(*(end.strip() or None for end in str(wanted[0]).split("..", 1)))
    low, high = (
        None if end in (None, unbounded) else value(end)
        for end, unbounded in ((wanted.low, -math.inf), (wanted.high, math.inf))
    )
    if low is not None and high is not None and _reversed(low, high):
        given = Filter({name: Range(low, high)}, {name: column})
        raise InputError(f"The range runs backwards: {given}. Put the lower end first.")
    return Range(low, high)


def _reversed(low: Any, high: Any) -> bool:
    if isinstance(low, str):
        return bool(pd.Period(low).start_time > pd.Period(high).end_time)
    return bool(low > high)


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")


def _levels(source: Source, name: str, wanted: list[str], executor: Executor) -> list[Cell] | Range:
    found = executor(partial(_labels, name, wanted), source.parts([name]))
    labels = sorted({label for part in found for label in part})
    if wanted == [".."] and ".." not in labels:
        return Range()
    levels: list[Cell] = []
    for level in wanted:
        try:
            levels.append(match_name(level, labels))
        except InputError:
            raise InputError(
                f"“{level}” is not a level of “{name}”. Its levels are {words.quoted(labels, 10)}."
            ) from None
    return list(dict.fromkeys(levels))


def _labels(name: str, wanted: list[str], part: Part) -> list[str]:
    """Those that are wanted, and enough others for a message."""
    labels = part()[name].dropna().unique().tolist()
    return [*pair_names(wanted, labels), *labels[:_MOST_LABELS]]


def _number(column: Column, cell: Any) -> Cell:
    value, name = cell, column.name
    if isinstance(cell, str):
        readings = (parse_number(cell.strip(), style) for style in (column.style, Style()))
        value = next((each for each in readings if each is not None), math.nan)
        if column.style.percent and abs(value) > 1 and not re.search("[%％]", cell):
            raise InputError(f"“{name}” is a percentage, so write “{cell}” like 10% or 0.1.")
        if column.style.time and abs(value) >= 1 and ":" not in cell:
            raise InputError(f"“{name}” is a time, so write “{cell}” like 8:00.")
    if not math.isfinite(value):
        raise InputError(f"“{name}” holds numbers, and “{cell}” is not one. A range is LOW..HIGH.")
    return float(value)


def _date(column: Column, cell: Any) -> Cell:
    """In ISO form, and as exact as it was written: a year, quarter, month, day or second."""
    text = _text(cell).strip()
    moment = parse_date(text, column.style)
    if moment is None:
        raise InputError(
            f"“{column.name}” holds dates, and “{text}” is not one. Write it like 2024-01-31."
        )
    fields = re.findall(r"\d+|[^\W\d]+", text.lower())
    if ":" in text or moment != moment.replace(hour=0, minute=0, second=0):
        return f"{moment:%Y-%m-%d %H:%M:%S}"
    if re.fullmatch(r"\d{4}", text):
        return text
    if "q" in fields:
        return str(pd.Period(moment, "Q"))
    month = moment.day == 1 and (len(fields) == 2 or re.fullmatch(r"\d{6}", text))
    return f"{moment:%Y-%m}" if month else f"{moment:%Y-%m-%d}"
