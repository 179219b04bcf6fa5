"""Cells to typed columns, and typed columns to pandas."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from linreg.base.values import Kind, Style
from linreg.reading.coding import coded, labels_of, relabelled, spread
from linreg.reading.dates import MOMENT, dates_from_numbers, parse_dates
from linreg.reading.grid import stacked, unstacked
from linreg.reading.numbers import parse_numbers
from linreg.reading.spellings import SHEET_ERROR
from linreg.reading.table import Column

Merges = Mapping[str, Mapping[str, str]]
"""For each column, the spellings of a label that give way to another."""


def convert(cells: pl.DataFrame, columns: Sequence[Column]) -> pl.DataFrame:
    """Numbers as floats, dates as moments and labels coded, with null or NaN for a gap."""
    alike, labels, converted = defaultdict(list), [], []
    for key, dtype, column in zip(cells.columns, cells.dtypes, columns, strict=True):
        if column.kind == "category":
            labels.append(coded(_as_text(cells[key])))
        elif dtype == pl.Enum:
            values = _convert(labels_of(cells[key]), column.kind, column.style)
            converted.append(spread(values, cells[key]))
        elif column.style.gap_codes or dtype != (pl.Float64 if column.kind == "number" else MOMENT):
            alike[dtype, column.kind, column.style].append(key)
    converted += relabelled(labels, _plain_labels)
    for (_, kind, style), keys in alike.items():
        converted += unstacked(_convert(stacked(cells, keys), kind, style), keys)
    return cells.with_columns(converted) if converted else cells


def _convert(cells: pl.Series, kind: Kind, style: Style) -> pl.Series:
    if kind == "date":
        numeric = cells.dtype == pl.Float64
        return dates_from_numbers(cells) if numeric else parse_dates(cells, style)
    if cells.dtype != pl.Float64:
        cells = parse_numbers(cells.cast(pl.String), style)
    if not style.gap_codes:
        return cells
    return cells.set(cells.is_in(style.gap_codes).fill_null(False), np.nan)


def _as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == MOMENT:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    return cells.fill_nan(None).cast(pl.String) if cells.dtype == pl.Float64 else cells


def _plain_labels(text: pl.Series) -> pl.Series:
    # The code 20 is one label, whether a program wrote it as 20 or as 20.0.
    if text.str.ends_with(".0").any():
        text = text.str.replace(r"^(-?[0-9]+)\.0$", "${1}")
    if text.str.starts_with("#").any():
        text = text.set(text.str.contains(f"^{SHEET_ERROR}$").fill_null(False), None)
    return text


def to_pandas(
    blocks: Sequence[pl.DataFrame], columns: Sequence[Column], merges: Merges, rows: pd.Index
) -> pd.DataFrame:
    """Typed blocks, one below the other."""
    pairs = list(zip(blocks[0].columns, columns, strict=True))
    numbers = {key: column.name for key, column in pairs if column.kind == "number"}
    matrix = np.empty((len(rows), 0))
    if numbers:
        whole = pl.concat(block[list(numbers)] for block in blocks)
        matrix = whole.to_numpy(order="fortran", writable=True)
    if len(numbers) == len(columns):
        return pd.DataFrame(matrix, rows, list(numbers.values()), copy=False)
    others = {
        column.name: np.concatenate([block[key].to_numpy() for block in blocks])
        if column.kind == "date"
        else _categorical([block[key] for block in blocks], merges.get(column.name, {}))
        for key, column in pairs
        if column.kind != "number"
    }
    arrays = {**dict(zip(numbers.values(), matrix.T, strict=True)), **others}
    return pd.DataFrame({column.name: arrays[column.name] for column in columns}, rows, copy=False)


def _categorical(parts: Sequence[pl.Series], merges: Mapping[str, str]) -> pd.Categorical:
    labels = list(map(labels_of, parts))
    spelled = pl.concat(labels).replace(merges) if merges else pl.concat(labels)
    levels = spelled.unique().sort()
    as_numbers = levels.cast(pl.Float64, strict=False)
    if not as_numbers.null_count():
        levels = levels.gather(as_numbers.arg_sort())
    places = spelled.cast(pl.Enum(levels)).to_physical().to_numpy()
    codes, start = [], 0
    for own, part in zip(labels, parts, strict=True):
        lookup = np.append(places[start : start + len(own)], -1).astype(np.int32)
        codes.append(lookup.take(part.to_physical().fill_null(len(own)).to_numpy()))
        start += len(own)
    categories = pd.Index(levels.to_arrow(), dtype="str")
    return pd.Categorical.from_codes(np.concatenate(codes), categories, validate=False)


def row_index(rows: NDArray[np.int64]) -> pd.Index:
    """Rising row numbers as an index, which takes no memory if none is skipped."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return pd.RangeIndex(rows[0], rows[-1] + 1)
    return pd.Index(rows)
