"""A file's cells before their meaning is known, whatever its format."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from linreg.base.values import Kind, Style
from linreg.reading.coding import relabelled
from linreg.reading.table import LeftOut


class Block(Protocol):
    """Some consecutive rows of a file."""

    @property
    def size(self) -> int:
        """About how many of the file's bytes these rows take."""

    def load(self, floats: Collection[int] = (), decimal: str = ".") -> pl.DataFrame:
        """The cells, in columns named "0", "1" and so on. `floats` may come already parsed."""

    def released(self) -> Block:
        """The same block without what it can read again."""


@dataclass(frozen=True)
class Loaded:
    """A block that is in memory already."""

    cells: pl.DataFrame
    size: int = 0

    def load(self, floats: Collection[int] = (), decimal: str = ".") -> pl.DataFrame:
        return self.cells

    def released(self) -> Block:
        return self


@dataclass(frozen=True)
class Layout:
    """Where the table lies among a file's cells. Positions count from 0, and rows from 1."""

    names: tuple[str, ...]
    positions: tuple[int, ...]
    first_row: int = 1
    header_row: int = 0
    headers: tuple[tuple[str, ...], ...] = ()
    """The rows of the header as written, at `positions`, to know them when they come again."""
    values: tuple[int, ...] = ()
    """Which of the table's columns begin with numbers or dates."""
    overflow: int | None = None
    """The position at which a number shows that a row has split into too many cells."""
    aligned: bool = False
    """Whether spaces part the cells, so that a missing cell shifts those after it."""
    stored: Mapping[str, Kind | None] | None = None
    """For a DataFrame or Parquet file, whose rows are all data: the kind each dtype gives."""
    shown: Mapping[str, Style] = field(default_factory=dict)
    """For a workbook: the percent sign or currency that a column is formatted with."""
    exact_floats: bool = False
    """For a workbook: its floats never were text, so none may have had a thousands mark."""
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Grid:
    """One file: its layout, a sample of its body, and the whole body in blocks."""

    layout: Layout
    sample: pl.DataFrame
    blocks: Iterable[Block]
    settings: dict[str, str] = field(default_factory=dict)
    """The options that opening the file settled. The encoding may be met in a late block."""
    sheets: tuple[str, ...] = ()


def table_cells(raw: pl.DataFrame, positions: Iterable[int]) -> pl.DataFrame:
    """The columns at `positions`, renamed "0", "1" and so on, with null for a blank."""
    wanted = [str(position) for position in positions]
    cells = raw if wanted == raw.columns else raw[wanted]
    keys = [str(key) for key in range(len(wanted))]
    if keys != wanted:
        cells = cells.rename(dict(zip(wanted, keys, strict=True)))
    changed = relabelled([cells[key] for key in columns_of(cells, pl.Enum)], _stripped)
    if text := columns_of(cells, pl.String):
        written = stacked(cells, text)
        if (stripped := _stripped(written)) is not written:
            changed += unstacked(stripped, text)
    return cells.with_columns(changed) if changed else cells


def _stripped(text: pl.Series) -> pl.Series:
    if not text.str.contains(r"^[\s\x00]|[\s\x00]$|^$").any():
        return text
    return text.str.strip_chars().str.strip_chars("\0 ").replace("", None)


def columns_of(cells: pl.DataFrame, dtype: type[pl.DataType]) -> list[str]:
    return [key for key, found in zip(cells.columns, cells.dtypes, strict=True) if found == dtype]


def stacked(cells: pl.DataFrame, keys: list[str]) -> pl.Series:
    """Columns end to end, so that a wide table costs one call and not one for each column."""
    return pl.concat(cells[keys].get_columns(), rechunk=True).alias("text")


def unstacked(values: pl.Series, keys: list[str]) -> list[pl.Series]:
    height = len(values) // len(keys)
    return [values.slice(at * height, height).alias(key) for at, key in enumerate(keys)]
