"""What the reader hands to the rest of the program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import pandas as pd

from linreg.base.values import Kind, Style
from linreg.reading.options import ReadOptions

Part = Callable[[], pd.DataFrame]
"""Loads some rows. Numbers are float64, dates datetime64 and categories Categorical with text
labels; a gap is NaN or NaT. The index holds each row's number as its owner would count it."""


@dataclass(frozen=True)
class Column:
    """One column's name and meaning."""

    name: str
    kind: Kind
    style: Style = field(default_factory=Style)


@dataclass(frozen=True)
class LeftOut:
    """A row of the file that is not in the table."""

    row: int
    reason: str
    text: str = ""


class Source(Protocol):
    """Rows to fit: a table in memory, or files that are read a part at a time."""

    @property
    def name(self) -> str: ...

    @property
    def columns(self) -> Mapping[str, Column]: ...

    @property
    def row_count(self) -> int: ...

    @property
    def notes(self) -> tuple[str, ...]: ...

    @property
    def left_out(self) -> tuple[LeftOut, ...]: ...

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        """The named columns, in row order."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    """What the reader assumed, changed and left out."""

    notes: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    """The options as resolved. One that does not apply, or differs by column, stays None."""
    sheets: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    labels_merged: bool = False
    suspected_gap_codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """For each of a file's columns that has any, the values that look like a code for a gap."""


@dataclass(frozen=True, eq=False)
class Table(Report):
    """A whole table in memory."""

    name: str
    frame: pd.DataFrame
    columns: Mapping[str, Column]
    doubts: tuple[str, ...] = ()
    """For a DataFrame: those of the notes that say how its text was typed."""

    @property
    def row_count(self) -> int:
        return len(self.frame)

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        return [partial(self.frame.__getitem__, list(names))]


@dataclass(frozen=True, eq=False)
class Scan(Report):
    """Files that have been surveyed once, and are read again a part at a time."""

    name: str
    columns: Mapping[str, Column]
    row_count: int
    gaps: Mapping[str, int]
    distinct: Mapping[str, int]
    """How many labels a category has, free text counted short; 2 for other columns that vary."""
    loaders: Sequence[Callable[[Sequence[str]], pd.DataFrame]]

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        return [partial(loader, list(names)) for loader in self.loaders]
