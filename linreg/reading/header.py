"""Which rows above the data name the columns."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from linreg.reading.body import Body, Row, is_year, names_in_figures
from linreg.reading.names import pair_names, tidy
from linreg.reading.spellings import CURRENCY, UNIT, VALUES

_UNIT_CELL = re.compile(
    rf"[(\[].*[)\]]|(?:in )?(?:{UNIT}|{CURRENCY}|[%#ACF-])(?: ?/ ?\w+)?|<\w+>"
    r"|(?i:deg ?[cf]|count|percent|units?|thousands?|millions?|[dmy]{2,4}(?:[-/.][dmy]{2,4})+)"
)


@dataclass(frozen=True)
class Header:
    row: Row
    names: list[str]
    rows: list[Row]
    """Every row that belongs to the header, a row of units included."""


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
    solid = next((at for at in range(body.start, len(rows)) if body.fits(rows[at])), len(rows) - 1)
    for at in range(solid, -1, -1):
        row, below = rows[at], rows[at + 1 :]
        if not _covers(row, body):
            continue
        if not body.count(row, *VALUES) and body.count(row, "word"):
            return _best_of_stack(rows, at, body)
        named_above = at and _is_complete(rows[at - 1], body) and not rows[at - 1].has_values
        if not named_above and names_in_figures(row, below, body):
            return row
    # The name "x" is also a mark for a gap, and some names are numbers.
    top = next((row for row in rows[body.start : solid + 1] if _covers(row, body)), None)
    if top is None:
        return None
    cells = [top.cell(position).lower() for position in body.values]
    words = body.count(top, "word") + cells.count("x")
    measured = sum(bool(re.search(r"^-\d|^\d+[.,]\d+$", cell)) for cell in cells)
    return top if words > measured else None


def _covers(row: Row, body: Body) -> bool:
    """Whether the row is wide enough to be a header rather than a title."""
    named = sum(bool(row.cell(position)) for position in body.columns)
    if len(row.filled) == 1:
        return len(body.columns) <= 2 and row.filled[0] == body.columns[-1]
    return named >= len(body.columns) / 2


def _is_complete(row: Row, body: Body) -> bool:
    names = [row.cell(position) for position in body.columns[1:] or body.columns]
    return all(names) and len({row.cell(at) for at in body.columns}) == len(body.columns)


def _is_units(row: Row, body: Body) -> bool:
    cells = [cell for position in body.values if (cell := row.cell(position))]
    return sum(bool(_UNIT_CELL.fullmatch(cell)) for cell in cells) >= max(len(cells) / 2, 1)


def _best_of_stack(rows: list[Row], lowest: int, body: Body) -> Row:
    """Among rows of words directly on top of each other, the one that names every column."""
    stack = [rows[lowest]]
    for row in reversed(rows[max(lowest - 3, 0) : lowest]):
        if row.number != stack[-1].number - 1 or body.count(row, *VALUES):
            break
        stack.append(row)
    complete = [row for row in stack if _is_complete(row, body)]
    names = [row for row in complete if not _is_units(row, body) and not row.cells[0].endswith(":")]
    # With one column of values, a first row with a word in it looks like a header too.
    if names and len(body.values) == 1:
        return names[-1]
    plain = [row for row in stack if _covers(row, body) and not _is_units(row, body)]
    return (names or complete or plain or stack)[0]


def complete_header(row: Row, rows: list[Row], body: Body) -> Header:
    """The header's names, with help from a row of groups above it or of further names below."""
    names = list(map(tidy, row.cells))
    if row.is_comment:
        names[0] = re.sub(r"^(?:#+|//|%) ?(?!of\b)(?=.)", "", names[0])
    by_number = {other.number: other for other in rows}
    members = [row]
    above = by_number.get(row.number - 1)
    if above and not _is_complete(row, body) and above.filled[-1] > body.columns[0]:
        joined = _joined(above, names, body)
        if joined != names and len(above.filled) + above.filled[0] > 1:
            names, members = joined, [above, row]
    while (below := by_number.get(members[-1].number + 1)) and _continues(
        below, names, body, len(members) > 1
    ):
        members.append(below)
        names += [""] * (len(below.cells) - len(names))
        if not body.count(below, "word", *VALUES) and not _is_units(below, body):
            names = [tidy(below.cell(at)) or name for at, name in enumerate(names)]
        elif not _is_units(below, body):
            names = [name or tidy(below.cell(at)) for at, name in enumerate(names)]
    return Header(row, names, members)


def _joined(above: Row, names: list[str], body: Body) -> list[str]:
    """Blank and repeated names, told apart by the merged cell over them."""
    names = names + [""] * (len(above.cells) - len(names))
    repeats = any(count > 1 for name, count in Counter(names).items() if name)
    group, joined = "", []
    for position, name in enumerate(names):
        group = tidy(above.cell(position)) or group
        if not name:
            joined.append(tidy(above.cell(position)) if position in body.columns else "")
        else:
            joined.append(f"{group} {name}".strip() if repeats else name)
    return joined


def _continues(row: Row, names: list[str], body: Body, tiered: bool) -> bool:
    """Whether a row directly under the header is more of the header, and not yet data."""
    if not body.values or row.has_values or "word" not in row.shapes:
        return False
    if not body.count(row, "word"):
        unnamed = [at for at in row.filled if at >= len(names) or not names[at]]
        figures = all(is_year(names[at]) for at in body.values if at < len(names))
        return bool(unnamed) and (tiered or figures) and not body.count(row, "gap")
    labels = [position for position in body.columns if position not in body.values]
    return _is_units(row, body) or (len(row.filled) > 1 and not any(map(row.cell, labels)))
