"""Sheets of xlsx, xls and ods workbooks."""

import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise, repeat
from typing import Any

import polars as pl
lazy import fastexcel

from linreg.base.errors import InputError
from linreg.base.threads import in_threads
from linreg.base.values import Style
from linreg.base.words import quoted
from linreg.reading import xlsx
from linreg.reading.grid import Grid
from linreg.reading.layout import HEAD_ROWS, find_layout
from linreg.reading.names import pair_names
from linreg.reading.options import ReadOptions
from linreg.reading.sheet_cells import SheetCells, sheet_cells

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
        # A sheet is read as text and as numbers at once, and a reader serves one thread.
        books = list(in_threads(fastexcel.read_excel, [unpacked] * 2))
        sheets = tuple(books[0].sheet_names)
        wanted = sheets if options.sheet is None else pair_names([options.sheet], sheets)
        if options.sheet is not None and not wanted:
            listed = quoted(sheets, most=12)
            raise InputError(f"There is no sheet “{options.sheet}”. The sheets are {listed}.")
        sheet, cells, left, notes = _largest(books, wanted, options.decimal or ".")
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
    head_rows = (options.header_row or 0) + max(24, min(HEAD_ROWS, 50_000 // cells.text.width))
    head = [[cell or "" for cell in row] for row in cells.rows(0, head_rows).load().rows()]
    layout = find_layout(head, options, known, separator=None)
    placed = {left + at: name for at, name in zip(layout.positions, layout.names, strict=True)}
    xlsx.check_formulas(xml, layout.first_row, placed)
    if re.search(rb'hidden="(?:1|true)"', xml):
        notes.append("The sheet's hidden rows and columns are read like the others.")
    by_column = xlsx.shown_styles(xml, styles, layout.first_row) if styles is not None else {}
    shown = {name: by_column.get(at, Style()) for at, name in placed.items()}
    layout = replace(layout, shown=shown, exact_floats=True, notes=(*notes, *layout.notes))
    start, end = layout.first_row - 1, cells.text.height
    filled = xlsx.filled_down([cells.text, cells.numbers], merged, layout.first_row, left)
    cells = replace(cells, text=filled[0], numbers=filled[1])
    # The foot gets a small block of its own, as it is read again as text and may hold footnotes.
    cuts = [start, end - head_rows, end] if end - start > 2 * head_rows else [start, end]
    blocks = [cells.rows(*cut, len(data) // (len(cuts) - 1)) for cut in pairwise(cuts)]
    sample = cells.rows(start, start + head_rows).load()
    return Grid(layout, sample, blocks, {"sheet": sheet}, sheets)


def _try_elsewhere(data: bytes) -> None:
    """A damaged size in an xls or ods file aborts the process that reads it, so let another."""
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], input=data, capture_output=True)
    if trial.returncode:
        raise InputError(_DAMAGED)


def _largest(
    books: list[Any], sheets: Collection[str], decimal: str
) -> tuple[str, SheetCells, int, list[str]]:
    """The visible sheet with the most filled cells: its name, cells, first column and notes."""

    def load(name: str, book: Any, dtype: str) -> tuple[pl.DataFrame, bool, list[Any]]:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)
        return sheet.to_polars(), sheet.visible == "visible", sheet.selected_columns

    ranks, best = {}, None
    for name in sheets:
        readings = zip(repeat(name), books, ("string", "float"))
        (text, visible, columns), (floats, _, _) = in_threads(lambda each: load(*each), readings)
        if size := text.width and sum(text.count().row(0)):
            ranks[name] = visible, size
            if name == max(ranks, key=ranks.__getitem__):
                best = name, text, floats, columns[0].absolute_index
    if not best:
        raise InputError(f"There are no cells in the sheet {quoted(list(sheets), word='or')}.")
    name, text, floats, left = best
    cells = sheet_cells(text, floats, lambda dtype: load(name, books[0], dtype)[0], decimal)
    others = [other for other in ranks if other != name]
    which = "largest" if all(visible for visible, _ in ranks.values()) else "largest visible one"
    note = f"Read the sheet “{name}”, the {which}. Set the sheet to read "
    return name, cells, left, [f"{note}{quoted(others, word='or')}."] if others else []
