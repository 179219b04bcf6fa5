"""A sheet's cells. The library that reads them gives each as one type at a time."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import polars as pl

from linreg.reading.grid import Block, stacked, unstacked
from linreg.reading.numbers import DOUBTFUL


@dataclass(frozen=True)
class SheetCells:
    """Some rows of a sheet. Its stored numbers are written out only where text is asked for."""

    text: pl.DataFrame
    """The library's own text, which rounds numbers."""
    numbers: pl.DataFrame
    """Null where a cell is no stored number."""
    decimal: str
    size: int = 0

    def load(self, floats: Collection[int] = (), decimal: str = ".") -> pl.DataFrame:
        text, numbers = self.text, self.numbers
        wanted = [key for key in map(str, floats) if decimal == self.decimal]
        ready = {key for key in wanted if numbers[key].count() == text[key].count()}
        if keys := [key for key in text.columns if key not in ready]:
            exact = _written(stacked(numbers, keys), self.decimal)
            text = text.with_columns(unstacked(exact.fill_null(stacked(text, keys)), keys))
        return text.with_columns(map(numbers.get_column, ready))

    def released(self) -> Block:
        return self

    def rows(self, start: int, end: int, size: int = 0) -> SheetCells:
        return SheetCells(self.text[start:end], self.numbers[start:end], self.decimal, size)


def sheet_cells(
    strings: pl.DataFrame,
    floats: pl.DataFrame,
    stored_as: Callable[[str], pl.DataFrame],
    decimal: str,
) -> SheetCells:
    """From the sheet as strings and as floats. `stored_as` reads it again as another type."""
    names = strings.columns
    text, numbers = stacked(strings, names), stacked(floats, names)
    stored = numbers.is_not_null() & text.str.contains(r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?$")
    doubtful = stored & text.str.contains(DOUBTFUL)
    if doubtful.any():
        # Only stored numbers convert to booleans.
        stored &= stacked(stored_as("boolean"), names).is_not_null() | ~doubtful
    numbers = numbers.set(~stored.fill_null(False), None)
    if text.str.contains(r"^(?:1899|19[01][0-9])-[0-9-]{5} ").any():
        text = _with_times(text, stacked(stored_as("duration"), names), strings.height)
    midnight = text.str.ends_with(" 00:00:00").arg_true()
    text = text.scatter(midnight, text[midnight].str.replace(r"^([0-9-]{10}) 00:00:00$", "${1}"))
    keys = [str(position) for position in range(len(names))]
    return SheetCells(
        pl.DataFrame(unstacked(text, keys)), pl.DataFrame(unstacked(numbers, keys)), decimal
    )


def _written(numbers: pl.Series, decimal: str) -> pl.Series:
    """With every digit. A fourth decimal shows that 1.234 is not 1234."""
    exact = numbers.cast(pl.String).str.strip_suffix(".0")
    exact = exact.str.replace(DOUBTFUL, "${0}0")
    return exact if decimal == "." else exact.str.replace(".", decimal, literal=True)


def _with_times(text: pl.Series, spans: pl.Series, height: int) -> pl.Series:
    """Times and durations as H:MM:SS. The reader gives them as dates, counted from 1900.

    A column of true dates reaches beyond the calendar's first ten years, or has only whole days.
    """
    days = pl.col("span").dt.total_milliseconds() / 86_400_000
    early = (days.max() < 3653) & (days % 1 != 0).any()
    is_time = (days.abs() < 1) | early.over(pl.int_range(pl.len()) // height)
    size = pl.col("span").abs()
    rest = (pl.datetime(2000, 1, 1) + size).dt.to_string(":%M:%S%.f")
    sign = pl.when(days < 0).then(pl.lit("-")).otherwise(pl.lit(""))
    times = pl.when(is_time).then(pl.concat_str(sign, size.dt.total_hours(), rest))
    cells = pl.DataFrame({"text": text, "span": spans})
    return cells.select(pl.coalesce(times, "text")).to_series()
