"""Finding the table among the first rows of a file."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby
from statistics import median_high

from linreg.base.errors import InputError
from linreg.base.words import clipped
from linreg.reading.body import Body, Row, filled_rows, find_body, is_year, row_of
from linreg.reading.content import check_width
from linreg.reading.grid import Layout
from linreg.reading.header import complete_header, find_header
from linreg.reading.names import unique_names
from linreg.reading.options import SPACES, ReadOptions
from linreg.reading.spellings import VALUES
from linreg.reading.table import LeftOut

HEAD_ROWS = 300
_ABOVE = "above the table"
_UNDER = "units, remarks or more of the header"


def find_layout(
    cells: list[list[str]], options: ReadOptions, known: Collection[str], separator: str | None
) -> Layout:
    """The layout of a file that begins with `cells`. A workbook has no separator."""
    header_row = options.header_row
    check_width(max((len(row) - row.count("") for row in cells), default=0))
    every_row = filled_rows(cells)
    rows = [row for row in every_row if not row.is_comment]
    below = [row for row in rows if row.number > (header_row or 0)]
    if not rows:
        raise InputError("The file is empty: it has no rows of a table.")
    body = find_body(below or rows)
    if header_row is None:
        named = find_header(rows, body, known)
        if named and separator == SPACES and not _fits_width(named, body):
            named = None
        named = named or _commented_header(every_row, rows, body, separator)
    else:
        named = next((row for row in every_row if row.number == header_row), None)
        if header_row and not named:
            raise InputError(f"Row {header_row} cannot be the header: it is empty or past the end.")
    if named and named.number in options.keep_rows:
        named = None
    if named and separator == SPACES and named.cells[0] == "#" and not _fits_width(named, body):
        named = row_of(named.number, named.cells[1:])
    names, header = complete_header(named, rows, body) if named else ([], [])
    members = {row.number for row in header}
    first_row = max(members) + 1 if header else _first_data_row(rows, body)
    data = [row for row in rows if row.number >= first_row]
    layout = _columns(names, header, _own_rows(data, body), body, separator)
    check_width(len(layout.names))
    left_out = (
        LeftOut(row.number, _UNDER if row.number in members else _ABOVE, clipped(row.text))
        for row in every_row
        if row.number < first_row and not (named and named.number == row.number)
    )
    doubts = _doubts(named, every_row, first_row, body) if header_row is None and not known else []
    return replace(
        layout,
        first_row=min([first_row, *options.keep_rows]),
        header_row=named.number if named else 0,
        left_out=tuple(left_out),
        notes=(*doubts, *layout.notes),
    )


def _fits_width(row: Row, body: Body) -> bool:
    """Split at spaces, a title has many cells too; a header has about as many as the data."""
    last = row.filled[-1]
    return -1 <= last - body.columns[-1] <= 0 or last <= max(body.values, default=0)


def _commented_header(
    every_row: list[Row], rows: list[Row], body: Body, separator: str | None
) -> Row | None:
    """A header that begins with #. Among spaced comments, words could be any sentence."""
    above = [row for row in every_row if row.number < _first_data_row(rows, body)]
    if not above or not above[-1].is_comment or (separator == SPACES and len(above) > 1):
        return None
    marked = separator == SPACES and above[-1].cells[0] == "#"
    names = above[-1].filled[1:] if marked else above[-1].filled
    return above[-1] if len(names) == len(body.columns) > 1 else None


def _first_data_row(rows: list[Row], body: Body) -> int:
    for row in rows:
        values, words = body.count(row, *VALUES), body.count(row, "word")
        if not body.values or values > words or (len(row.filled) > 1 and not words):
            return row.number
    return rows[0].number


def _own_rows(data: list[Row], body: Body) -> list[Row]:
    """The rows of data as far as a second table, without titles and footnotes."""
    own: list[Row] = []
    for row in data:
        if row.has_values or not body.values:
            own.append(row)
        elif own and row.number > own[-1].number + 1 and body.count(row, "word"):
            break
    return own or data


def _columns(
    names: list[str], header: list[Row], data: list[Row], body: Body, separator: str | None
) -> Layout:
    written, notes = len(names), []
    extent = median_high(row.filled[-1] for row in data) + 1 if data else 0
    if header and separator and extent == written + 1 and _are_row_names(data):
        names, written = ["", *names], written + 1
        notes.append("The header is one name short, so the first column is taken as row names.")
    elif header and separator and extent > written:
        notes.append(
            f"The header has {written} names, but rows have {extent} cells. "
            "Check the separator and the header row."
        )
    width = max([len(names), *(row.filled[-1] + 1 for row in data)])
    names += [""] * (width - len(names))
    fill = Counter(position for row in data for position in row.filled)
    used = [position for position in range(width) if names[position] or fill[position]]
    if header:
        positions = _main_group(used, names, data, body)
        while positions[1:] and not names[positions[-1]] and fill[positions[-1]] < len(data) / 2:
            positions.pop()
    else:
        written = median_high(len(row.cells) for row in data)
        last = max((position for position in used if position < written), default=used[0])
        positions = list(range(used[0], last + 1))
    padded = bool(header) and written > positions[-1] + 1
    return Layout(
        names=tuple(unique_names([names[position] for position in positions])),
        positions=tuple(positions),
        headers=tuple(tuple(map(row.cell, positions)) for row in header),
        values=tuple(at for at, position in enumerate(positions) if position in body.values),
        overflow=positions[-1] + 1 if separator and not padded else None,
        aligned=separator == SPACES,
        notes=tuple(notes),
    )


def _are_row_names(data: list[Row]) -> bool:
    first = [row.cells[0] for row in data]
    decimals = any(row.shapes[0] == "number" and not row.cells[0].isdigit() for row in data)
    return all(first) and len(set(first)) == len(first) and not decimals


def _main_group(used: list[int], names: list[str], data: list[Row], body: Body) -> list[int]:
    """Leave out what stands across an empty column, unless it runs row for row with the table."""
    runs = groupby(enumerate(used), lambda pair: pair[1] - pair[0])
    groups = [[position for _, position in run] for _, run in runs]
    if len(groups) == 1:
        return used
    rows = [{row.number for row in data if any(map(row.cell, group))} for group in groups]
    tables = (
        at for at, group in enumerate(groups) if len(group) > 1 and body.values.keys() & group
    )
    main = next(tables, None)
    if main is None:
        return used
    taken = {names[position] for position in groups[main]} - {""}
    positions = []
    for at, (group, filled) in enumerate(zip(groups, rows, strict=True)):
        sparse = len(filled) < len(rows[main]) / 2
        other_length = len(group) > 1 and max(filled, default=0) != max(rows[main], default=0)
        repeats = len(group) > 1 and taken >= {names[position] for position in group}
        if at == main or not (sparse or (at > main and (other_length or repeats))):
            positions += group
    return positions


def _doubts(header: Row | None, rows: list[Row], first_row: int, body: Body) -> list[str]:
    if header is None:
        above = [row for row in rows if row.number < first_row]
        if above and len(above[-1].filled) >= len(body.columns) > 1:
            return [
                f"The columns are numbered, as no header was found. If row {above[-1].number} "
                f"(“{clipped(' '.join(above[-1].cells))}”) names them, set it as the header row."
            ]
        return []
    figures = [header.cell(at) for at in body.values if header.shape(at) == "number"]
    alone = len(figures) == len(body.values) == 1 or len(figures) == len(body.columns)
    if figures and (alone or not all(map(is_year, figures))):
        return [
            f"Row {header.number} is taken as the header although it holds numbers. "
            "If it is data, set the header row to 0."
        ]
    if len(body.columns) == 1 and all("," in row.cells[0] for row in rows[1:]) and body.values:
        return ["The file is read as one column. If its commas part columns, set the separator."]
    return []
