"""Rows within the body that are not data: empty rows, repeated headers, a second table."""

from bisect import bisect
from collections.abc import Collection

import numpy as np
import polars as pl
from numpy.typing import NDArray

from linreg.reading.coding import labels_of, spread
from linreg.reading.grid import Layout, stacked, unstacked
from linreg.reading.numbers import plain_signs
from linreg.reading.spellings import COMMENT, DATE, GAP, INFINITY, NUMBER, RULE

EMPTY = "empty"
HEADER = "a repeat of the header"
REMARK = "a comment"
RAGGED = "not as many cells as the header"
TITLE = "a title or note"
SECOND_TABLE = "a second table"
_HEADING = "heading"
_LABELLED_HEADING = "heading or a real row whose numbers are all stray words"
_LONE_LABEL = "lone label"
_NO_NUMBER_YET = r"(?i)^(?:tb[acd]|pending|closed)$"
_CONTINUED = r"(?i)\b(?:(?:page|part|seite|teil) \d|cont(?:inued|'d|\.))"
_PAGE_ROWS = 40

MARKS = pl.Schema({"row": pl.Int64, "reason": pl.String, "text": pl.String})


def mark_rows(raw: pl.DataFrame, cells: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    """The rows of one block that may not be data, each with a reason and its text."""
    if layout.stored is not None or not cells.height:
        return MARKS.to_frame()
    ragged = _ragged(raw, cells, layout)
    rows = np.flatnonzero(_suspects(cells, layout) | ragged)
    if not len(rows):
        return MARKS.to_frame()
    odd = cells[rows]
    text = stacked(odd.cast(pl.String), odd.columns).str.strip_suffix(".0")

    def where(found: pl.Series) -> NDArray[np.bool_]:
        return found.fill_null(False).to_numpy().reshape(odd.width, -1)

    filled = where(text.is_not_null())
    is_value = where(_is_value(text))
    is_word = filled & ~is_value & ~where(text.str.contains(GAP))
    count, values = filled.sum(0), is_value[list(layout.values)].sum(0)
    words = is_word[list(layout.values)].sum(0)
    hashed = where(text.str.contains("^(?:#(?:[^0-9]|$)|//)"))[0] & is_word[0]
    labels = np.delete(filled, layout.values, axis=0).sum(0)
    wide = odd.width > 1
    heading = (values == 0) & (count > 1) & (words >= max(1, min(2, len(layout.values))))
    # Names differ from each other; "closed, closed" or "tbd" is a real row with no numbers yet.
    first = text.slice(min(layout.values, default=0) * odd.height, odd.height)
    like_first = where(text == pl.concat([first] * odd.width))
    repeats = like_first[list(layout.values)].all(0) & (len(layout.values) > 1)
    waiting = where(text.str.contains(_NO_NUMBER_YET))[list(layout.values)].any(0)
    heading &= (labels == 0) | ~(repeats | waiting)
    tests = {
        EMPTY: (filled == where(text.str.contains(RULE))).all(0),
        HEADER: _repeats_header(text, odd.width, layout) & is_word.any(0),
        REMARK: (where(text.str.contains(COMMENT))[0] & is_word[0] & (wide | bool(layout.values)))
        | (hashed & (count == 1) & bool(layout.values)),
        _HEADING: heading & (labels == 0),
        _LABELLED_HEADING: heading,
        TITLE: (values == 0) & (words > 0) & (labels == 0) & wide,
        RAGGED: ragged[rows] & (values > 0),
        _LONE_LABEL: (count == 1) & is_word.any(0) & wide,
    }
    choice = np.select(list(tests.values()), range(len(tests)), len(tests))
    reasons = pl.Series([*tests, None]).gather(choice)
    shown = pl.DataFrame(unstacked(text.head(12 * odd.height), odd.columns[:12]))
    joined = pl.concat_str(pl.all(), separator=", ", ignore_nulls=True).str.head(60)
    return shown.select(row=pl.Series(rows), reason=reasons, text=joined).drop_nulls("reason")


def _is_value(text: pl.Series) -> pl.Series:
    plain = plain_signs(pl.col("text"))
    number = plain.str.contains(NUMBER) | plain.str.contains(INFINITY)
    date = plain.str.to_lowercase().str.contains(DATE)
    return text.to_frame("text").select(number | date).to_series().fill_null(False)


def _suspects(cells: pl.DataFrame, layout: Layout) -> NDArray[np.bool_]:
    """A quick test that passes every ordinary row, so that few are looked at closely."""
    if not layout.values:
        return np.ones(cells.height, dtype=bool)
    dtypes = cells.dtypes
    column = cells.to_series(min(layout.values, key=lambda at: dtypes[at] != pl.Float64))
    if column.dtype == pl.Float64:
        suspect = column.is_null()
    else:
        text = labels_of(column)
        suspect = text.cast(pl.Float64, strict=False).is_null()
        rows = suspect.arg_true()
        suspect = spread(suspect.scatter(rows, ~_is_value(text.gather(rows))), column)
    first = cells.to_series(0)
    if first.dtype != pl.Float64:
        text = labels_of(first)
        marked = text.str.contains("^[#/%]")
        for header in layout.headers:
            marked |= text == header[0]
        suspect |= spread(marked, first)
    return (suspect.fill_null(True) if suspect.has_nulls() else suspect).to_numpy()


def _ragged(raw: pl.DataFrame, cells: pl.DataFrame, layout: Layout) -> NDArray[np.bool_]:
    """Rows whose cells have slipped: one too many, or with spaces for separators, one too few."""
    ragged = np.zeros(cells.height, dtype=bool)
    if layout.aligned:
        ragged |= raw[str(layout.positions[-1])].is_null().to_numpy()
    if layout.overflow is not None and layout.overflow < raw.width:
        extra = raw[str(layout.overflow)].str.strip_chars().replace("", None)
        rows = extra.is_not_null().arg_true()
        ragged[rows.to_numpy()] |= _is_value(extra.gather(rows)).to_numpy()
    return ragged


def _repeats_header(text: pl.Series, width: int, layout: Layout) -> NDArray[np.bool_]:
    height = len(text) // width
    repeats = np.zeros(height, dtype=bool)
    written = text.str.to_lowercase().fill_null("")
    for header in layout.headers:
        names = pl.Series(header).str.to_lowercase().gather(np.repeat(np.arange(width), height))
        repeats |= (written == names).to_numpy().reshape(width, height).all(0)
    return repeats


def cells_beside(raw: pl.DataFrame, layout: Layout) -> tuple[int, str] | None:
    """The first row with something outside the table's columns, and what that is."""
    inside = set(map(str, layout.positions))
    outside = [key for key in raw.columns if key not in inside]
    text = stacked(raw, outside)
    found = (~text.str.strip_chars().str.contains(f"^$|{RULE}")).arg_true()
    return (found[0] % raw.height, text[found[0]].strip()) if len(found) else None


def sift(marks: pl.DataFrame, row_count: int, own_titles: Collection[str]) -> pl.DataFrame:
    """Settle, from the marks of a whole file, which of its rows are left out.

    A heading that is set apart begins a second table. So does the table's own header under a new
    title, unless the title or the length of the first shows them to be pages of one listing.
    """

    def marked(*reasons: str) -> list[int]:
        return marks.filter(pl.col("reason").is_in(reasons))["row"].to_list()

    empty, headers = set(marked(EMPTY)), marked(HEADER)
    # In a file with a blank line after every row, blank lines part nothing.
    parting = empty if len(empty) < max(4, row_count / 2 - 1) else set()
    titles, found = set(marked(_LONE_LABEL, _HEADING, TITLE, REMARK)), dict[int, str]()
    same_listing = pl.col("text").str.contains(_CONTINUED) | pl.col("text").is_in(own_titles)
    continued = set(marks.filter(same_listing)["row"])
    for row in marked(HEADER, _HEADING, _LABELLED_HEADING):
        start = row
        while start - 1 in titles or start - 1 in parting:
            start -= 1
        following = bisect(headers, row)
        end = headers[following] if following < len(headers) else row_count
        second = not parting.isdisjoint(range(start, row))
        if following and headers[following - 1] == row:
            title = dict.fromkeys(titles.intersection(range(start, row)), TITLE)
            paged = headers[0] >= _PAGE_ROWS or title.keys() <= continued
            second = bool(title) and (second or bool(own_titles)) and not paged
            found |= title
        if second and start and end > row + 1 and row not in found:
            found |= dict.fromkeys(set(range(start, end)) - empty, SECOND_TABLE)
    texts = dict(marks.filter(pl.col("row").is_in(list(found)))["row", "text"].iter_rows())
    settled = pl.DataFrame([(r, found[r], texts.get(r, "")) for r in found], MARKS, orient="row")
    rest = marks.filter(~pl.col("reason").is_in([_LABELLED_HEADING, _LONE_LABEL]))
    rest = rest.with_columns(pl.col("reason").replace(_HEADING, TITLE))
    return pl.concat([settled, rest]).unique("row", keep="first").sort("row")
