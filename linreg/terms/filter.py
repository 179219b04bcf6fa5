"""Which rows a model is for: some levels or a range in each of some columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct
from numpy.typing import NDArray

from linreg.base import words
from linreg.base.errors import InputError
from linreg.reading import Column, label_key

Cell = str | float


class Range(Struct, frozen=True, forbid_unknown_fields=True):
    """Both ends are included. None leaves an end open."""

    low: Cell | None = None
    high: Cell | None = None


Only = Mapping[str, list[Cell] | Range]


def parse_only(given: Any) -> Any:
    """A tuple is a range, and is saved as a mapping. Anything else is one level or several."""
    if not isinstance(given, Mapping):
        return given
    return {str(name): _condition(name, wanted) for name, wanted in given.items()}


def _condition(name: object, wanted: Any) -> Any:
    if isinstance(wanted, Range | Mapping):
        return wanted
    if isinstance(wanted, tuple):
        if len(wanted) != 2:
            raise InputError(
                f"A tuple is a range, (low, high), but “{name}” is given "
                f"{words.count(len(wanted), 'value')}. Give levels as a list."
            )
        return {"low": _cell(wanted[0]), "high": _cell(wanted[1])}
    several = isinstance(wanted, Iterable) and not isinstance(wanted, str)
    return [_cell(level) for level in (wanted if several else [wanted])]


def _cell(value: Any) -> Any:
    if isinstance(value, date | np.datetime64):
        moment: datetime = pd.Timestamp(value)
        return str(moment).removesuffix(" 00:00:00")
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, int) and (isinstance(value, bool) or abs(value) > 2**53):
        return str(value)
    return value


@dataclass(frozen=True)
class Filter:
    """`only`, matched to a table: labels as it spells them, numbers, and dates in ISO form."""

    only: Only = field(default_factory=dict)
    columns: Mapping[str, Column] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.only)

    def __str__(self) -> str:
        """Such as 'region is North or South; year is 2020 to 2024'."""
        return "; ".join(map(self.clause, self.only))

    @property
    def sentence(self) -> str:
        return f"Only rows where {self}." if self else ""

    def clause(self, name: str) -> str:
        wanted, column = self.only[name], self.columns[name]

        def show(cell: Cell) -> str:
            if isinstance(cell, str):
                return words.clipped(cell)
            return words.amount(cell, column.style, 10, (cell, cell))

        less, more = ("earlier", "later") if column.kind == "date" else ("less", "more")
        if not isinstance(wanted, Range):
            return f"{name} is {words.listing(list(map(show, wanted)), 6, word='or')}"
        ends = [show(end) for end in (wanted.low, wanted.high) if end is not None]
        if len(ends) == 1:
            return f"{name} is {ends[0]} or {less if wanted.low is None else more}"
        return f"{name} is {' to '.join(dict.fromkeys(ends))}"

    def keeps(self, frame: pd.DataFrame) -> NDArray[np.bool_]:
        """For each row of a typed frame. A gap meets no condition."""
        kept = np.ones(len(frame), dtype=bool)
        for name in self.only:
            kept &= self.meets(name, frame[name])
        return kept

    def meets(self, name: str, cells: pd.Series, loosely: bool = False) -> NDArray[np.bool_]:
        """`loosely` is for another table, whose labels may differ by case or spacing."""
        wanted, kind = self.only[name], self.columns[name].kind
        if isinstance(wanted, Range):
            return _within(cells, wanted)
        if kind == "date":
            return np.any([_within(cells, Range(day, day)) for day in wanted], axis=0)
        if kind == "category" and loosely:
            keys = set(map(label_key, wanted))
            wanted = [label for label in cells.cat.categories if label_key(label) in keys]
        return cells.isin(wanted).to_numpy()


def _within(cells: pd.Series, ends: Range) -> NDArray[np.bool_]:
    """A date stands for the whole of its day, month, quarter or year."""
    inside = cells.notna()
    if (low := ends.low) is not None:
        inside &= cells >= (pd.Period(low).start_time if isinstance(low, str) else low)
    if isinstance(high := ends.high, str):
        inside &= cells < (pd.Period(high) + 1).start_time
    elif high is not None:
        inside &= cells <= high
    return inside.to_numpy()
