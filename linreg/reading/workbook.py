"""Sheets of xlsx, xls and ods workbooks, as text cells."""

import io
import re
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import polars as pl

from linreg.errors import InputError
from linreg.reading import content
from linreg.reading.formats import shown_styles
from linreg.reading.grid import Grid, Loaded, stacked, unstacked
from linreg.reading.layout import HEAD_ROWS, find_layout
from linreg.reading.names import listed, pair_names
from linreg.reading.numbers import DOUBTFUL
from linreg.reading.options import ReadOptions
from linreg.reading.table import Style

_DAMAGED = (
    "The workbook is damaged, has a password, or is no workbook. "
    "Open it in a spreadsheet program and save it again as xlsx or CSV."
)
_MAX_AREA = 50_000_000
"""A sheet is held in memory as a full rectangle, however few of its cells are filled."""
_TRIAL = """
import sys, fastexcel
if sys.platform == "linux":
    import contextlib, resource
    with contextlib.suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))
book = fastexcel.read_excel(sys.stdin.buffer.read())
for name in book.sheet_names:
    book.load_sheet(name, header_row=None, dtypes="string")
"""


def open_workbook(data: bytes, options: ReadOptions, known: Collection[str]) -> Grid:
    import fastexcel

    try:
        if not (is_xlsx := data.startswith(b"PK") and _is_sound_xlsx(data)):
            _try_elsewhere(data)
        book = fastexcel.read_excel(data)
        sheets = tuple(book.sheet_names)
        wanted = sheets if options.sheet is None else [_match_sheet(options.sheet, sheets)]
        sheet, text, others = _largest(book, wanted)
        cells = _exact_cells(book, sheet, text)
    except InputError:
        raise
    except (
        fastexcel.FastExcelError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        OSError,
        RuntimeError,
        ValueError,
    ):
        raise InputError(_DAMAGED) from None
    except BaseException as error:
        # A panic in the Rust reader arrives as a class that cannot be imported.
        if type(error).__name__ == "PanicException":
            raise InputError(_DAMAGED) from None
        raise
    head_rows = (options.header_row or 0) + max(24, min(HEAD_ROWS, 50_000 // cells.width))
    head = [[cell or "" for cell in row] for row in cells.head(head_rows).rows()]
    layout = find_layout(head, options, known, separator=None)
    if others:
        note = (
            f"Read the sheet '{sheet}', the largest. Set the sheet to read {listed(others, 'or')}."
        )
        layout = replace(layout, notes=(note, *layout.notes))
    if is_xlsx and (styles := shown_styles(data, sheet, layout.first_row)):
        top = book.load_sheet(sheet, header_row=None, n_rows=1, dtypes="string")
        first = top.selected_columns[0].absolute_index
        placed = zip(layout.names, layout.positions, strict=True)
        layout = replace(
            layout, shown={name: styles.get(first + at, Style()) for name, at in placed}
        )
    body = cells.slice(layout.first_row - 1)
    return Grid(layout, body.head(head_rows), [Loaded(body, len(data))], {"sheet": sheet}, sheets)


def _try_elsewhere(data: bytes) -> None:
    """A damaged size in an xls or ods file aborts the process that reads it, so let another."""
    trial = subprocess.run([sys.executable, "-P", "-c", _TRIAL], input=data, capture_output=True)
    if trial.returncode:
        raise InputError(_DAMAGED)


def _is_sound_xlsx(data: bytes) -> bool:
    """Refuse an archive that is too large or no workbook. False for ods and xlsb."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
        if not any(name.startswith("xl/") or name == "content.xml" for name in names):
            raise InputError("The file is a zip archive but no workbook. Unpack the table first.")
        content.check_size(sum(entry.file_size for entry in archive.infolist()), "expands to")
        sheets = [name for name in names if re.fullmatch(r"xl/worksheets/.*\.xml", name)]
        for name in sheets:
            _check_area(archive, name)
    return bool(sheets)


def _check_area(archive: zipfile.ZipFile, name: str) -> None:
    with archive.open(name) as sheet:
        stated = re.findall(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(2**12))
    # The stated size counts cells that are only formatted, so a large one is checked.
    if stated and 1 < _area(stated) <= _MAX_AREA:
        return
    if _area(re.findall(rb'<c r="([A-Z]+)(\d+)"[^>/]*>', archive.read(name))) > _MAX_AREA:
        raise InputError(
            f"A sheet spans more than {_MAX_AREA:,} cells. "
            "Delete stray cells far from the table, or save the sheet as CSV."
        )


def _area(references: list[tuple[bytes, bytes]]) -> int:
    letters = max({name for name, _ in references}, key=lambda name: (len(name), name), default=b"")
    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
    return columns * max((int(row) for _, row in references), default=0)


def _match_sheet(wanted: str, sheets: tuple[str, ...]) -> str:
    for sheet in pair_names([wanted], sheets):
        return sheet
    raise InputError(f"There is no sheet '{wanted}'. The sheets are {listed(sheets, most=12)}.")


def _load(book: Any, sheet: str, dtype: str) -> pl.DataFrame:
    cells = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
    return cells.rename({name: str(position) for position, name in enumerate(cells.columns)})


def _largest(book: Any, sheets: Collection[str]) -> tuple[str, pl.DataFrame, list[str]]:
    """The sheet with the most filled cells, its cells, and the other sheets that have any."""
    best, largest, sizes = "", pl.DataFrame(), {"": 0}
    for sheet in sheets:
        cells = _load(book, sheet, "string")
        sizes[sheet] = cells.width and sum(cells.count().row(0))
        if sizes[sheet] > sizes[best]:
            best, largest = sheet, cells
    if not best:
        raise InputError(f"There are no cells in the sheet {listed(list(sheets), 'or')}.")
    return best, largest, [sheet for sheet, size in sizes.items() if size and sheet != best]


def _exact_cells(book: Any, sheet: str, cells: pl.DataFrame) -> pl.DataFrame:
    """The cells with every digit of each stored number, which the reader's own text rounds."""
    keys = cells.columns
    text = stacked(cells, keys)
    numbers = stacked(_load(book, sheet, "float"), keys)
    exact = numbers.cast(pl.String).str.strip_suffix(".0")
    stored = numbers.is_not_null() & text.str.contains(r"^-?(?:0|[1-9][0-9]*)(?:\.[0-9]*[1-9])?$")
    doubtful = stored & exact.str.contains(DOUBTFUL)
    if doubtful.any():
        # Only stored numbers convert to booleans. A fourth decimal shows that 1.234 is not 1234.
        doubtful &= stacked(_load(book, sheet, "boolean"), keys).is_not_null()
        exact = (exact + "0").zip_with(doubtful, exact)
    text = text.str.replace(r"^([0-9-]{10}) 00:00:00$", "${1}").str.strip_prefix("1899-12-31 ")
    return pl.DataFrame(unstacked(exact.zip_with(stored.fill_null(False), text), keys))
