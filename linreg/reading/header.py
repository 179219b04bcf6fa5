"""Which rows above the data name the columns, and which are remarks on them."""

import re
from collections.abc import Collection

from linreg.reading.body import Body, Row, is_year, names_in_figures
from linreg.reading.names import pair_names, tidy
from linreg.reading.spellings import CURRENCY, UNIT, VALUES

_REMARK = re.compile(
    rf"[(\[{{].*[)\]}}]|.*[?:]|(?:in )?(?:{UNIT}|{CURRENCY}|[%#ACF-])(?: ?/ ?\w+)?|<\w+>"
    r"|(?i:deg ?[cf]|count|percent|units?|thousands?|millions?|[dmy]{2,4}(?:[-/.][dmy]{2,4})+)"
)
"""A unit, a question or a code in brackets."""


def find_header(rows: list[Row], body: Body, known: Collection[str]) -> Row | None:
    """The row that holds the names, if any does. `known` are names to expect."""
    if known:
        matches = [len(pair_names(known, list(map(tidy, row.cells)))) for row in rows[:30]]
        best = rows[matches.index(max(matches))]
        enough = max(matches) >= min(len(known), len(best.filled)) / 2
        if max(matches) == len(best.filled) or (enough and not body.fits(best)):
            return best
    if not body.values:
        unnamed = known and all(re.fullmatch(r"column \d+", name) for name in known)
        return None if unnamed else next(r for r in rows if len(r.filled) >= len(body.columns))
    data_start = next(
        (at for at in range(body.start, len(rows)) if body.fits(rows[at])), len(rows) - 1
    )
    wide = [at for at in range(data_start + 1) if _covers(rows[at], body)]
    named = [
        at
        for at in wide
        if _words(rows[at], body) > body.count(rows[at], *VALUES)
        or names_in_figures(rows[at], rows[at + 1 :], body)
    ]
    if not named:
        top = next((rows[at] for at in wide if at >= body.start), None)
        measured = top and sum(bool(re.search(r"^-\d|^\d+[.,]\d+$", cell)) for cell in top.cells)
        return top if top and _words(top, body) > (measured or 0) else None
    lowest = named[-1]
    paragraph = [rows[at] for at in named if rows[lowest].number - rows[at].number == lowest - at]
    ranks = {
        row.number: (_is_complete(row, body), not _is_remark(row, body), not row.has_values)
        for row in paragraph
    }
    best = max(reversed(paragraph), key=lambda row: ranks[row.number])
    # Of equals on top of each other the first has the names, unless it may be a key and its value.
    if _is_complete(best, body) and not len(body.columns) == len(body.values) == 2:
        while ranks.get(best.number - 1) == ranks[best.number]:
            best = paragraph[paragraph.index(best) - 1]
    return best


def _words(row: Row, body: Body) -> int:
    """How many columns of values have a word here. The name "x" is also a mark for a gap."""
    return sum(row.shape(at) == "word" or row.cell(at) in ("x", "X") for at in body.values)


def _covers(row: Row, body: Body) -> bool:
    """Whether the row is wide enough to be a header rather than a title."""
    if len(row.filled) == 1:
        return len(body.columns) <= 2 and row.filled[0] == body.columns[-1]
    return sum(bool(row.cell(position)) for position in body.columns) >= len(body.columns) / 2


def _is_complete(row: Row, body: Body) -> bool:
    names = [row.cell(position) for position in body.columns]
    return all(names[1:] or names) and len(set(names)) == len(names)


def _is_remark(row: Row, body: Body) -> bool:
    cells = [cell for position in body.values if (cell := row.cell(position))]
    remarks = sum(bool(_REMARK.fullmatch(cell)) for cell in cells)
    return remarks >= max(len(cells) / 2, 1) or row.cells[0].endswith(":")


def complete_header(row: Row, rows: list[Row], body: Body) -> tuple[list[str], list[Row]]:
    """The names, with help from groups above or names below, and every row of the header."""
    names, members = list(map(tidy, row.cells)), [row]
    if row.is_comment:
        names[0] = re.sub(r"^(?:#+|//|%) ?(?!of\b)(?=.)", "", names[0])
    above = next((other for other in rows if other.number == row.number - 1), None)
    if above and not _is_complete(row, body) and above.filled[-1] > body.columns[0]:
        joined = _joined(above, names, body)
        if joined != names and len(above.filled) + above.filled[0] > 1:
            names, members = joined, [above, row]
    tiered = len(members) > 1 or all(is_year(row.cell(at)) for at in body.values)
    below = [other for other in rows if other.number > row.number and body.values]
    data_start = next((at for at, other in enumerate(below) if body.fits(other)), 0)
    for at, other in enumerate(below[:data_start]):
        names += [""] * (len(other.cells) - len(names))
        only_labels = body.count(other, "blank") == len(body.values)
        if only_labels and tiered and not all(names[place] for place in other.filled):
            names = [tidy(other.cell(place)) or name for place, name in enumerate(names)]
        elif not _is_text(other, body):
            continue
        members = [*members[: members.index(row) + 1], *below[: at + 1]]
    return names, members


def _is_text(row: Row, body: Body) -> bool:
    """Whether a row is all words. One with a label, such as "A, tbd, tbd", may yet get numbers."""
    words = {row.cell(at) for at in body.values if row.shape(at) == "word"}
    labelled = any(row.cell(at) for at in body.columns if at not in body.values)
    wordy = len(words) > 1 or (bool(words) and (_is_remark(row, body) or not labelled))
    return wordy and not body.count(row, *VALUES)


def _joined(above: Row, names: list[str], body: Body) -> list[str]:
    """Blank and repeated names, told apart by the merged cell over them."""
    names = names + [""] * (len(above.cells) - len(names))
    given = list(filter(None, names))
    repeats = len(set(given)) < len(given)
    group, joined = "", []
    for position, name in enumerate(names):
        group = tidy(above.cell(position)) or group
        if not name:
            joined.append(tidy(above.cell(position)) if position in body.columns else "")
        else:
            joined.append(f"{group} {name}".strip() if repeats else name)
    return joined
