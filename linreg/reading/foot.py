"""Footnotes and totals at the foot of a table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.reading.body import Row
from linreg.reading.names import label_key
from linreg.reading.spellings import TOTAL, VALUES

FOOTNOTE = "a footnote"
SUMMARY = "a total or summary"

Floats = NDArray[np.float64]

_MOST_SUMMARY_ROWS = 12
_NOTE = re.compile(
    r"^[*†‡©¹²³(\[]|^\d\)? \w+ \w+ |:(?: |$)|\w+ \w+ \w+.*\.$|(?i:^(?:source|note)s?\b)"
)
_CREDIT = re.compile(r"(?i)^(?:sources?|notes?|quelle|fuente|fonte) ?:|^©|^copyright |:$")
_MEAN = r"(?i)\b(?:mean|average|avg|mittel(?:wert)?|durchschnitt|moyenne|m[eé]dia|promedio)\b"
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    r"(?i)\bmedian": np.median,
    r"(?i)\bmin(?:imum)?\b": np.min,
    r"(?i)\bmax(?:imum)?\b": np.max,
    r"(?i)\b(?:sd|std|st\.? ?dev|standard dev)": lambda values: np.std(values, ddof=1),
    r"(?i)\bcount\b": len,
}


def count_footnotes(rows: list[Row], values: tuple[int, ...], width: int) -> int:
    """How many of the last rows are notes. A row with a label and only gaps is still data."""
    if width == 1 or not values:
        return 0
    if summary := _titled_summary(rows):
        return summary
    data = [at for at, row in enumerate(rows) if _looks_like_data(row, values, width)]
    last = data[-1] if data else 0
    longest = max((len(rows[at].cells[rows[at].filled[0]]) for at in data), default=40)
    parted, count = False, 0
    for at in range(last + 1, len(rows)):
        row = rows[at]
        first = row.cells[row.filled[0]]
        parted |= row.number > rows[at - 1].number + 1
        found = [row.shape(position) for position in values]
        prose = bool(_NOTE.search(first)) or (len(first) > 2 * longest and first.count(" ") > 2)
        prose &= row.shapes[row.filled[0]] == "word"
        if not set(found) & set(VALUES):
            note = (
                prose or (parted and "word" in row.shapes) or (count > 0 and len(row.filled) == 1)
            )
        else:
            aside = bool(_CREDIT.search(first)) or (parted and "word" in found)
            note = aside and not _is_worded(first)
        count = count + 1 if note else 0
    return count


def _titled_summary(rows: list[Row]) -> int:
    """The length of a last paragraph that has a title and is narrower than all rows above it."""
    breaks = [at for at in range(1, len(rows)) if rows[at].number > rows[at - 1].number + 1]
    if not breaks:
        return 0
    above, (title, *rest) = rows[: breaks[-1]], rows[breaks[-1] :]
    narrow = all(len(row.filled) < min(len(each.filled) for each in above) for row in rest)
    return (
        len(rest) + 1 if rest and narrow and len(title.filled) == 1 and not title.has_values else 0
    )


def _looks_like_data(row: Row, values: tuple[int, ...], width: int) -> bool:
    found = [row.shape(position) for position in values]
    full = len(row.filled) > width / 2 and not _CREDIT.search(row.cells[row.filled[0]])
    return full and "word" not in found and bool(set(found) & set(VALUES))


def _is_worded(label: str) -> bool:
    return any(re.search(pattern, label) for pattern in (TOTAL, _MEAN, *_STATISTICS))


@dataclass(frozen=True)
class Foot:
    """The last rows of a table, with a way to add up all of its rows."""

    rows: list[Row]
    numbers: Floats
    """One row for each of `rows`, and one column for each numeric column."""
    row_count: int
    add_up: Callable[[], tuple[Floats, Floats]]
    """Each numeric column's sum and count over the whole table. This may read a large file."""

    @cached_property
    def whole(self) -> tuple[Floats, Floats]:
        return self.add_up()

    def above(self, at: int) -> tuple[Floats, Floats]:
        """Sums and counts of all rows before `rows[at]`."""
        if self.row_count == len(self.rows):
            return np.nansum(self.numbers[:at], axis=0), np.isfinite(self.numbers[:at]).sum(0)
        sums, counts = self.whole
        rest = self.numbers[at:]
        return sums - np.nansum(rest, axis=0), counts - np.isfinite(rest).sum(0)

    def announces(self, pattern: str, start: int, at: int) -> bool:
        """Whether a row's label has a word that the body lacks: "Average" can be a grade."""
        rows = (at, *range(start))
        first, *body = (re.search(pattern, self.label(row)) for row in rows)
        return bool(first) and not any(body)

    def label(self, at: int) -> str:
        row = self.rows[at]
        return " ".join(row.cells[place] for place in row.filled if row.shapes[place] == "word")


def find_totals(foot: Foot) -> tuple[list[int], list[int]]:
    """Row numbers of the totals, and of rows that add up but have no label and so stay."""
    count = len(foot.rows)
    starts = range(max(count - _MOST_SUMMARY_ROWS, 2 - (foot.row_count - count), 1), count)
    with np.errstate(all="ignore"):
        for start in starts:
            if (_is_worded(foot.label(start)) and _summarises(foot, start, start)) or (
                foot.label(start) and _adds_up(foot, start)
            ):
                found = _summary_rows(foot, start)
                # Only rows at the very foot go: a subtotal with data below it stays.
                if len(found) == count - start or (len(found) > 1 and found[-1] == count - 1):
                    return [foot.rows[at].number for at in found], []
        last = count - 1
        unlabelled = last in starts and not foot.label(last) and _could_be_sum(foot, last, count)
        if unlabelled and _is_sum(foot, last, last, count):
            return [], [foot.rows[last].number]
    return [], []


def _summary_rows(foot: Foot, start: int) -> list[int]:
    found: list[int] = []
    at = start
    while at < len(foot.rows):
        ends = (end for end in range(at + 1, len(foot.rows) + 1) if _is_sum(foot, start, at, end))
        if _is_worded(foot.label(at)) and _summarises(foot, start, at):
            end = at + 1
        else:
            end = next(ends, at) if foot.label(at) else at
        found += range(at, end)
        at = max(end, at + 1)
    return found


def _adds_up(foot: Foot, start: int) -> bool:
    """Whether a total with no telling word, or subtotals and then their total, begin here."""
    count = len(foot.rows)
    if label_key(foot.label(start)) in {label_key(foot.label(at)) for at in range(start)}:
        return False
    if not _could_be_sum(foot, start, count):
        return False
    return _is_sum(foot, start, start, start + 1) or any(
        _is_sum(foot, start, start, end) and _is_sum(foot, start, end, end + 1)
        for end in range(start + 2, count)
    )


def _could_be_sum(foot: Foot, start: int, end: int) -> bool:
    """A test on the last rows alone, which spares most tables a pass to add them up."""
    above = np.abs(np.nansum(foot.numbers[:start], axis=0))
    large = np.nansum(np.abs(foot.numbers[start:end]), axis=0) >= 0.99 * above
    return bool(large.size and large.mean() >= 0.5)


def _is_sum(foot: Foot, start: int, at: int, end: int) -> bool:
    """Whether rows `at` to `end` add up to the body, by too many digits to be chance."""
    sums, counts = foot.above(start)
    claimed = np.nansum(foot.numbers[at:end], axis=0)
    given = (claimed != 0) & (counts >= 3)
    equal = given & (np.abs(claimed - sums) <= 1e-4 * np.abs(sums))
    if equal.sum() < given.sum() / 2 or not equal.any():
        return False
    digits = sum(len(f"{abs(value):.4e}"[:6].replace(".", "").rstrip("0")) for value in sums[equal])
    rows = int(counts[equal].max())
    return bool(equal.sum() > 1 and (rows >= 4 or digits >= 5)) or (rows >= 6 and digits >= 3)


def _summarises(foot: Foot, start: int, at: int) -> bool:
    """Whether a row holds what its label says, to the digits that it shows."""
    label, claimed = foot.label(at), foot.numbers[at]
    sums, counts = foot.above(start)
    body = foot.numbers[:start]
    candidates = []
    if re.search(TOTAL, label):
        # Subtotals in the body double the sum, and the last subtotal covers only its own rows.
        earlier = [row for row in range(start) if re.search(TOTAL, foot.label(row))]
        candidates = [sums, sums - np.nansum(body[earlier], axis=0), sums / 2]
        if earlier and at == start:
            candidates.append(np.nansum(body[earlier[-1] + 1 :], axis=0))
    if foot.announces(_MEAN, start, at) or re.search(TOTAL, label):
        candidates.append(sums / counts)
    columns = [column[np.isfinite(column)] for column in body.T]
    for pattern, statistic in _STATISTICS.items():
        if foot.announces(pattern, start, at):
            candidates.append(np.array([statistic(c) if len(c) > 1 else np.nan for c in columns]))
    slack = np.array([max(_last_digit(value) / 2, 0.002 * abs(value)) for value in claimed])
    equal = [(np.abs(claimed - value) <= slack) & (claimed != 0) for value in candidates]
    given = (np.isfinite(claimed) & (claimed != 0)).sum()
    if re.search(TOTAL, label) and any(found.any() for found in equal[:3]):
        return True
    return bool(given) and np.any(equal, axis=0).sum() > given / 2


def _last_digit(value: float) -> float:
    places = next((places for places in range(7) if round(value, places) == value), 7)
    return min(10.0**-places, 0.1 * abs(value))
