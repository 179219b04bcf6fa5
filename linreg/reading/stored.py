"""Tables whose columns have types already: DataFrames and Parquet files."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from linreg.base.errors import InputError
from linreg.base.values import Kind
from linreg.base.words import quoted
from linreg.reading import content
from linreg.reading.coding import from_codes
from linreg.reading.content import Origin
from linreg.reading.dates import MOMENT
from linreg.reading.grid import Block, Grid, Layout, Loaded
from linreg.reading.names import tidy, unique_names
from linreg.reading.numbers import DOUBTFUL

_NUMERIC_OBJECTS = {"floating", "integer", "mixed-integer-float", "decimal", "boolean"}
SAMPLE_ROWS = 200
_INDEX = "__index_level_"
_MALFORMED = (ValueError, KeyError, TypeError, StopIteration)
_PART_CELLS = 2**22
"""A row group with more cells than this is read in slices."""


def names_of(labels: pd.Index) -> list[str]:
    if isinstance(labels, pd.MultiIndex):
        return unique_names([tidy(" ".join(map(str, levels))) for levels in labels])
    return unique_names(list(map(str, labels.tolist())))


def stored_kind(dtype: Any) -> Kind | None:
    """The kind that a dtype settles. Text is left to the evidence of its cells."""
    if isinstance(dtype, pd.CategoricalDtype):
        return "category"
    return "number" if dtype.kind in "fiubm" else "date" if dtype.kind == "M" else None


def as_floats(column: pd.Series) -> np.ndarray:
    """A numeric column as float64. Spans of time are in days, like the slope of a date."""
    if column.dtype.kind == "m":
        column = column / pd.Timedelta(days=1)
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def as_moments(column: pd.Series) -> np.ndarray:
    """A column of dates in microseconds. Those with a time zone are given in UTC."""
    moments = pd.DatetimeIndex(column)
    return (moments.tz_convert(None) if moments.tz else moments).as_unit("us").to_numpy()


def cells_of(frame: pd.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(
        [_cells(column).alias(str(at)) for at, (_, column) in enumerate(frame.items())]
    )


def _cells(column: pd.Series) -> pl.Series:
    kind = stored_kind(column.dtype)
    if kind == "category":
        each = pd.Categorical.from_codes(np.arange(len(column.cat.categories)), dtype=column.dtype)
        codes = pl.Series(column.cat.codes.to_numpy())
        return from_codes(_text(pd.Series(each, name=column.name)), codes.set(codes < 0, None))
    if kind == "date":
        return pl.Series(as_moments(column)).cast(MOMENT)
    objects = pd.api.types.infer_dtype(column) if column.dtype == object else ""
    if kind == "number" or objects in _NUMERIC_OBJECTS:
        return pl.Series(as_floats(column))
    return _text(column.map(_beyond_doubt) if objects.startswith("mixed") else column)


def _text(column: pd.Series) -> pl.Series:
    try:
        return pl.Series(column.astype("str")).cast(pl.String)
    except (ValueError, TypeError) as error:
        raise InputError(f"The column “{column.name}” is not text or numbers: {error}") from None


def _beyond_doubt(cell: object) -> object:
    """A fourth decimal shows that the float 1.234 among text is not 1234."""
    return f"{cell}0" if isinstance(cell, float) and re.match(DOUBTFUL, str(cell)) else cell


def stored_layout(names: list[str], dtypes: Collection[Any], first_row: int) -> Layout:
    content.check_width(len(names))
    if not names:
        raise InputError("The table has no columns.")
    kinds = dict(zip(names, map(stored_kind, dtypes), strict=True))
    return Layout(tuple(names), tuple(range(len(names))), first_row, stored=kinds)


@dataclass(frozen=True)
class RowGroup:
    """A Parquet file's row group, or one slice of a very large one."""

    origin: Origin
    columns: list[str]
    group: int
    rows_a_slice: int
    slice: int
    size: int
    rows: pd.DataFrame | None = field(default=None, repr=False)

    def released(self) -> Block:
        return replace(self, rows=None)

    def load(self, floats: Collection[int] = (), decimal: str = ".") -> pl.DataFrame:
        return cells_of(self.frame())

    def frame(self) -> pd.DataFrame:
        if self.rows is not None:
            return self.rows
        with _parquet(self.origin) as file:
            batches = file.iter_batches(self.rows_a_slice, [self.group], self.columns)
            return _to_pandas(next(islice(batches, self.slice, None)))


@contextmanager
def _parquet(origin: Origin, coded: Sequence[str] = ()) -> Iterator[Any]:
    """The text columns in `coded` stay as the file has them: a code for each distinct text."""
    with content.opened(origin) as stream:
        try:
            # Nanoseconds, the default for Spark's times, wrap around after the year 2262.
            yield pq.ParquetFile(
                stream,
                read_dictionary=coded,
                buffer_size=2**16,
                pre_buffer=False,
                coerce_int96_timestamp_unit="us",
            )
        except InputError:
            raise
        except (pa.ArrowException, OSError, *_MALFORMED) as error:
            raise InputError(f"The Parquet file is damaged or cut short: {error}") from None


def _is_binary(column: pd.Series) -> bool:
    """Some programs store text as plain bytes, so only bytes that are no text count."""
    cells = (cell for cell in column if isinstance(cell, bytes))
    return any(re.search("[\0-\x08\ufffd]", cell.decode(errors="replace")) for cell in cells)


def _to_pandas(rows: Any) -> pd.DataFrame:
    return rows.replace_schema_metadata().to_pandas(date_as_object=False, split_blocks=True)


def parquet_bytes(origin: Origin) -> int:
    """About how much memory the file's table takes, however well it is compressed."""
    with _parquet(origin) as file:
        facts = file.metadata
        groups = map(facts.row_group, range(facts.num_row_groups))
        uncompressed = sum(group.total_byte_size for group in groups)
        return int(max(8 * facts.num_rows * facts.num_columns, uncompressed))


def open_parquet(origin: Origin) -> Grid:
    with _parquet(origin) as file:
        content.check_width(file.metadata.num_columns)
        columns = [name for name in file.schema_arrow.names if not name.startswith(_INDEX)]
        first = next(file.iter_batches(SAMPLE_ROWS, columns=columns), None)
        empty = file.schema_arrow.empty_table().select(columns)
        text = [each.name for each in empty.schema if each.type in (pa.string(), pa.large_string())]
        head = _to_pandas(empty if first is None else first)
    binary = [name for name, cells in head.items() if cells.dtype == object and _is_binary(cells)]
    head = head.drop(columns=binary)
    layout = stored_layout(names_of(head.columns), head.dtypes, first_row=1)
    if binary:
        layout = replace(layout, notes=(f"Left out the binary data in {quoted(binary)}.",))
    sample, columns = cells_of(head), [name for name in columns if name not in binary]
    blocks = _row_groups(origin, columns, text) if len(head) else [Loaded(sample)]
    return Grid(layout, sample, blocks)


def _row_groups(origin: Origin, columns: list[str], text: list[str]) -> Iterator[Block]:
    with _parquet(origin, text) as file:
        rows_a_slice = _PART_CELLS // len(columns)
        bytes_a_row = content.size_of(origin) / max(file.metadata.num_rows, 1)
        for group in range(file.metadata.num_row_groups):
            for at, rows in enumerate(file.iter_batches(rows_a_slice, [group], columns)):
                size = int(len(rows) * bytes_a_row)
                yield RowGroup(origin, columns, group, rows_a_slice, at, size, _to_pandas(rows))
