"""Sheets of xlsx, xls and ods workbooks, as text cells."""

import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import polars as pl
lazy import fastexcel

from linreg.base.errors import InputError
from linreg.base.values import Style
from linreg.base.words import quoted
from linreg.reading import xlsx
from linreg.reading.grid import Grid, Loaded, stacked, unstacked
from linreg.reading.layout import HEAD_ROWS, find_layout
from linreg.reading.names import pair_names
from linreg.reading.numbers import DOUBTFUL
from linreg.reading.options import ReadOptions

_DAMAGED = (
    "The workbook is damaged, has a password or stray cells far from the table, or is no workbook. "
    "Open it in a spreadsheet program and save it again as xlsx or CSV."
)
_MALFORMED = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, KeyError)
_TRIAL = """
import sys, fastexcel
data = sys.stdin.buffer.read()
if sys.platform == "linux":
    import contextlib, resource
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (min(2**28 + 200 * len(data), 2**32),) * 2)
book = fastexcel.read_excel(data)
for name in book.sheet_names:
    book.load_sheet(name, header_row=None, dtypes="string")
"""


def open_workbook(data: bytes, options: ReadOptions, known: Collection[str]) -> Grid:
    try:
        unpacked, is_xlsx = xlsx.unpacked(data) if data.startswith(b"PK") else (data, False)
        if not is_xlsx:
            _try_elsewhere(data)
        book = fastexcel.read_excel(unpacked)
        sheets = tuple(book.sheet_names)
        wanted = sheets if options.sheet is None else pair_names([options.sheet], sheets)
        if options.sheet is not None and not wanted:
            listed = quoted(sheets, most=12)
            raise InputError(f"There is no sheet “{options.sheet}”. The sheets are {listed}.")
        sheet, cells, left, notes = _largest(book, wanted)
        cells = _exact_cells(book, sheet, cells, options.decimal or ".")
        xml, styles = xlsx.sheet_xml(unpacked, sheet) if is_xlsx else (b"", None)
        merged = list(xlsx.merged_cells(unpacked, sheet, xml)) if data.startswith(b"PK") else []
    except InputError:
        raise
    except BaseException as error:
        # A panic in the Rust reader arrives as a class that cannot be imported.
        panic = type(error).__name__ == "PanicException"
        if panic or isinstance(error, (fastexcel.FastExcelError, SyntaxError, *_MALFORMED)):
            raise InputError(_DAMAGED) from None
        raise
    head_rows = (options.header_row or 0) + max(24, min(HEAD_ROWS, 50_000 // cells.width))
    head = [[cell or "" for cell in row] for row in cells.head(head_rows).rows()]
    layout = find_layout(head, options, known, separator=None)
    placed = {left + at: name for at, name in zip(layout.positions, layout.names, strict=True)}
    xlsx.check_formulas(xml, layout.first_row, placed)
    if re.search(rb'hidden="(?:1|true)"', xml):
        notes.append("The sheet's hidden rows and columns are read like the others.")
    by_column = xlsx.shown_styles(xml, styles, layout.first_row) if styles is not None else {}
    shown = {name: by_column.get(at, Style()) for at, name in placed.items()}
    layout = replace(layout, shown=shown, notes=(*notes, *layout.notes))
    body = xlsx.filled_down(cells, merged, layout.first_row, left).slice(layout.first_row - 1)
    return Grid(layout, body.head(head_rows), [Loaded(body, len(data))], {"sheet": sheet}, sheets)


def _try_elsewhere(data: bytes) -> None:
    """A damaged size in an xls or ods file aborts the process that reads it, so let another."""
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], input=data, capture_output=True)
    if trial.returncode:
        raise InputError(_DAMAGED)


def _largest(book: Any, sheets: Collection[str]) -> tuple[str, pl.DataFrame, int, list[str]]:
    """The visible sheet with the most filled cells: its name, cells, first column and notes."""
    ranks, best = {}, None
    for name in sheets:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        cells = sheet.to_polars()
        if size := cells.width and sum(cells.count().row(0)):
            ranks[name] = sheet.visible == "visible", size
            if name == max(ranks, key=ranks.__getitem__):
                best = name, cells, sheet.selected_columns[0].absolute_index
    if not best:
        raise InputError(f"There are no cells in the sheet {quoted(list(sheets), word='or')}.")
    others = [name for name in ranks if name != best[0]]
    which = "largest" if all(visible for visible, _ in ranks.values()) else "largest visible one"
    note = f"Read the sheet “{best[0]}”, the {which}. Set the sheet to read "
    return *best, [f"{note}{quoted(others, word='or')}."] if others else []


def _exact_cells(book: Any, sheet: str, cells: pl.DataFrame, decimal: str) -> pl.DataFrame:
    """The cells with every digit of each stored number, which the reader's own text rounds."""

    def stored_as(dtype: str) -> pl.Series:
        loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)
        return stacked(loaded.to_polars(), cells.columns)

    text, numbers = stacked(cells, cells.columns), stored_as("float")
    exact = numbers.cast(pl.String).str.strip_suffix(".0")
    stored = numbers.is_not_null() & text.str.contains(r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?$")
    doubtful = stored & exact.str.contains(DOUBTFUL)
    if doubtful.any():
        # Only stored numbers convert to booleans. A fourth decimal shows that 1.234 is not 1234.
        is_number = stored_as("boolean").is_not_null()
        stored &= is_number | ~doubtful
        exact = (exact + "0").zip_with(doubtful, exact)
    if decimal != ".":
        exact = exact.str.replace(".", decimal, literal=True)
    if text.str.contains(r"^(?:1899|19[01][0-9])-[0-9-]{5} ").any():
        text = _with_times(text, stored_as("duration"), cells.height)
    text = text.str.replace(r"^([0-9-]{10}) 00:00:00$", "${1}")
    keys = [str(position) for position in range(cells.width)]
    return pl.DataFrame(unstacked(exact.zip_with(stored.fill_null(False), text), keys))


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
