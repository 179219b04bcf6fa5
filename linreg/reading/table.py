"""What the reader hands to the rest of the program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import pandas as pd

from linreg.reading.options import DateOrder, Kind, ReadOptions

Part = Callable[[], pd.DataFrame]
"""Loads some rows. Numbers are float64, dates datetime64 and categories Categorical with text
labels; a gap is NaN or NaT. The index holds each row's number as its owner would count it."""


@dataclass(frozen=True)
class Style:
    """How a column's cells were written. Saved with a model, so new cells are read alike."""

    decimal: str = "."
    percent: bool = False
    currency: str = ""
    date_order: DateOrder | None = None
    gap_codes: tuple[float, ...] = ()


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

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        """The named columns, in row order."""


@dataclass(frozen=True, eq=False)
class Table:
    """A whole table in memory."""

    name: str
    frame: pd.DataFrame
    columns: Mapping[str, Column]
    notes: tuple[str, ...] = ()
    options: ReadOptions = field(default_factory=ReadOptions)
    """The options as resolved. One that does not apply, or differs by column, stays None."""
    sheets: tuple[str, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    suspected_gap_codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    labels_merged: bool = False

    @property
    def row_count(self) -> int:
        return len(self.frame)

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        return [partial(self.frame.__getitem__, list(names))]
