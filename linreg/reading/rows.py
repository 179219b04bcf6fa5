"""Rows within the body that are not data: empty rows, repeated headers, a second table."""

from bisect import bisect

import numpy as np
import polars as pl
from numpy.typing import NDArray

from linreg.reading.grid import Layout, as_text, columns_of, stacked, unstacked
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
    text = as_text(odd)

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
        HEADER: _repeats_header(text, filled, layout) & is_word.any(0),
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
    witness = cells.to_series(min(layout.values, key=lambda at: dtypes[at] == pl.String))
    if witness.dtype == pl.String:
        suspect = witness.cast(pl.Float64, strict=False).is_null()
        rows = suspect.arg_true()
        suspect = suspect.scatter(rows, ~_is_value(witness.gather(rows)))
    else:
        suspect = witness.is_null()
    first = cells.to_series(0)
    if first.dtype == pl.String:
        suspect |= first.str.contains("^[#/%]")
        for header in layout.headers:
            suspect |= first == header[0]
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


def _repeats_header(
    text: pl.Series, filled: NDArray[np.bool_], layout: Layout
) -> NDArray[np.bool_]:
    width, height = filled.shape
    repeats = np.zeros(height, dtype=bool)
    written = text.str.to_lowercase().fill_null("")
    for header in layout.headers:
        names = pl.Series(header).str.to_lowercase().gather(np.repeat(np.arange(width), height))
        repeats |= (written == names).to_numpy().reshape(width, height).all(0)
    return repeats


def cells_beside(raw: pl.DataFrame, layout: Layout) -> tuple[int, str] | None:
    """The first row with something outside the table's columns, and what that is."""
    inside = set(map(str, layout.positions))
    outside = [key for key in columns_of(raw, pl.String) if key not in inside]
    if not outside:
        return None
    text = stacked(raw, outside)
    found = (~text.str.strip_chars().str.contains(f"^$|{RULE}")).arg_true()
    return (found[0] % raw.height, text[found[0]].strip()) if len(found) else None


def sift(marks: pl.DataFrame, row_count: int) -> pl.DataFrame:
    """Settle, from the marks of a whole file, which of its rows are left out."""
    empty = marks.filter(pl.col("reason") == EMPTY)
    others = marks.filter(pl.col("reason") != EMPTY)
    # In a file with a blank line after every row, blank lines part nothing.
    parting = set(empty["row"]) if empty.height < max(4, row_count / 2 - 1) else set()
    titles = set(others.filter(pl.col("reason").is_in([_LONE_LABEL, TITLE, REMARK]))["row"])
    headers = others.filter(pl.col("reason") == HEADER)["row"].to_list()
    headings = others.filter(pl.col("reason").is_in([_HEADING, _LABELLED_HEADING]))["row"].to_list()

    def lead_in(row: int) -> range:
        """The titles and empty rows that stand directly above a row."""
        start = row
        while start - 1 in titles or start - 1 in parting:
            start -= 1
        return range(start, row)

    reason = pl.when(pl.col("reason") == _HEADING).then(pl.lit(TITLE)).otherwise("reason")
    introductions = [above for row in headers for above in lead_in(row) if above in titles]
    settled = marks.with_columns(
        reason=pl.when(pl.col("row").is_in(introductions)).then(pl.lit(TITLE)).otherwise(reason)
    ).filter(~pl.col("reason").is_in([_LABELLED_HEADING, _LONE_LABEL]))
    second, end = [], 0
    ends = [*headers, row_count]
    for row in headings:
        following, above = ends[bisect(headers, row)], lead_in(row)
        if row >= end and following > row + 1 and above.start and parting.intersection(above):
            end = following
            second.append(np.arange(above.start, end))
    if not second:
        return settled
    tables = pl.DataFrame({"row": np.concatenate(second), "reason": SECOND_TABLE})
    tables = tables.join(marks.drop("reason"), "row", "left").fill_null("")
    return pl.concat([empty, tables, settled]).unique("row", keep="first").sort("row")
