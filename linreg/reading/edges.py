"""Footnotes and totals, which stand at the top or the foot of a table's rows."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from linreg.reading.body import Row
from linreg.reading.spellings import TOTAL, VALUES

FOOTNOTE = "a footnote"
SUMMARY = "a total or summary"

Floats = NDArray[np.float64]

_MOST_SUMMARY_ROWS = 12
_PROSE = re.compile(r"^[*†‡©¹²³(\[]|^\d\)? \w+ \w+ |:(?: |$)|\w+ \w+ \w+.*\.$|(?:\S+ ){8}")
_CREDIT = re.compile(r"(?i)^(?:sources?|notes?|quelle|fuente|fonte) ?:|^©|^copyright |:$")
_STATISTICS: dict[str, Callable[[Floats], Any]] = {
    "mean|average|avg|mittel(?:wert)?|durchschnitt|moyenne|m[eé]dia|promedio": np.mean,
    "median": np.median,
    "min(?:imum)?": np.min,
    "max(?:imum)?": np.max,
    r"sd|std|st[d. ]*dev|standard deviation": partial(np.std, ddof=1),
    "count": len,
}
_MEAN = next(iter(_STATISTICS))
_ALONE = r"(?i)\W*(?:(?:grand|overall) )?(?:{})(?: ?[:(].*|\W*)"
"""A label that says only this, perhaps with details: "Total: Account", but not "Total Recall"."""


def footnotes(rows: list[Row], values: tuple[int, ...]) -> list[Row]:
    """The last rows, from the first that reads as a note and has no complete row below it.

    A row is complete if it has a value, and as many cells as some row above the first empty one.
    """
    valued = [row for row in rows if any(row.shape(at) in VALUES for at in values)]
    data = [row for row in valued if not _CREDIT.search(row.cells[row.filled[0]])]
    if not data:
        return []
    least = min(len(row.filled) for at, row in enumerate(data) if row.number == data[0].number + at)
    last = rows.index([row for row in data if len(row.filled) >= least][-1])
    for at, row in enumerate(rows[last + 1 :], last + 1):
        first = row.cells[row.filled[0]]
        parted = row.number > rows[at - 1].number + 1
        if _CREDIT.search(first) or (row not in valued and (parted or _PROSE.search(first))):
            return rows[at:]
    return []


@dataclass(frozen=True)
class Edge:
    """The rows at one end of a table, the outermost last."""

    rows: list[Row]
    numbers: Floats
    """One row for each of `rows`, and one column for each numeric column."""
    sums: Floats
    counts: Floats
    """Each numeric column's sum and count over the whole table."""

    def totals(self) -> list[int]:
        """The places of the outermost rows, if they summarise all the others.

        One of them must prove it by its arithmetic. The rest are labelled as summaries too, or
        are parts that add up to it, such as the regions below a country.
        """
        count, sizes = len(self.rows), np.abs(self.numbers)
        first = max(count - _MOST_SUMMARY_ROWS, 2)
        large = (sizes > np.fmax.reduce(sizes[:first], initial=0)).any(axis=1)
        for start in range(first, count):
            outer = range(start, count)
            sums = [at for at in outer if large[at] and self._is_sum(start, [at])]
            proven = [at for at in outer if at in sums or self._is_as_labelled(start, at)]
            if not proven:
                continue
            named = [at for at, word in self._words.items() if word == TOTAL or at > proven[0]]
            parts = [at for at in outer if at not in proven and at not in named]
            if not parts or (sums and self._is_sum(start, parts)):
                return list(outer)
        return []

    @cached_property
    def _words(self) -> dict[int, str]:
        """The pattern by which a label names a summary. "Average" in several rows is a grade."""
        labels = [" ".join(row.words) for row in self.rows]
        found = {at: TOTAL for at, label in enumerate(labels) if label and re.search(TOTAL, label)}
        found = found if len(found) < len(labels) else {}
        for word in _STATISTICS:
            says = re.compile(_ALONE.format(word)).fullmatch
            if len(places := [at for at, label in enumerate(labels) if says(label)]) == 1:
                found[places[0]] = word
        return found

    def inner(self, start: int) -> tuple[Floats, Floats]:
        """Sums and counts of the whole table but for the rows from `start` outwards."""
        outer = self.numbers[start:]
        return self.sums - np.nansum(outer, axis=0), self.counts - np.isfinite(outer).sum(axis=0)

    def _is_as_labelled(self, start: int, at: int) -> bool:
        """Whether a row holds what its label says, to the digits that it shows."""
        word, label = self._words.get(at), " ".join(self.rows[at].words)
        if not (word and re.fullmatch(_ALONE.format(word.removeprefix("(?i)")), label)):
            return False
        claimed, (sums, counts) = self.numbers[at], self.inner(start)
        given, inner = np.isfinite(claimed) & (claimed != 0), self.numbers[:start]
        unit, expected = np.minimum(_last_digit(claimed[None]), 1), sums / counts
        if word not in (TOTAL, _MEAN):
            columns = (column[np.isfinite(column)] for column in inner.T)
            expected = np.array([_STATISTICS[word](c) if len(c) > 1 else np.nan for c in columns])
        agrees = given & (np.abs(claimed - expected) <= 0.501 * unit)
        if word != TOTAL:
            reach = np.fmax.reduce(inner) - np.fmin.reduce(inner) + unit
            chance = np.prod((unit / reach)[agrees])
            return bool(agrees.sum() > given.sum() / 2 and chance < 0.05)
        # Subtotals in the body double the sum, and a list of the largest falls short of it.
        equal = given & (np.abs(claimed - [sums, sums / 2]) <= 0.002 * np.abs(claimed))
        return bool(equal.any() or (agrees | (claimed > np.abs(sums))).sum() > given.sum() / 2)

    def _is_sum(self, start: int, places: list[int]) -> bool:
        """Whether the rows add up to the inner ones, in too many digits to be chance.

        A row marked by the word "total", or by lacking a label, may hold rates beside its sums.
        """
        claimed, inner = np.nansum(self.numbers[places], axis=0), self.numbers[:start]
        unlabelled = _lacks_a_cell(self.rows[places[0]], self.rows[:start])
        marked = unlabelled or self._words.get(places[0]) == TOTAL
        needed = 0 if marked else np.count_nonzero(claimed) / 2
        times = np.abs(claimed) / np.fmax.reduce(np.abs(inner))
        # In a series that doubles, every row is about the sum of those before it.
        if not marked and (start < 3 or (times > 2.1).sum() <= needed):
            return False
        (sums, counts), unit = self.inner(start), _last_digit(inner)
        miss, size = np.abs(claimed - sums), np.abs(sums)
        rounding = np.where(times > 2.1, np.minimum(unit * np.sqrt(counts), 0.01 * size), 0)
        equal = (times > (1 if marked else 2.1)) & (miss <= rounding + 1e-12 * size)
        chance = np.prod((2 * miss + unit)[equal] / size[equal])
        return bool(equal.sum() > needed and chance < (0.02 if marked else 0.001))


def _lacks_a_cell(row: Row, others: list[Row]) -> bool:
    """Whether the row has a gap, such as for its label or date, where no other row has one."""
    gaps = (at for at, shape in enumerate(row.shapes) if shape in ("blank", "gap"))
    return any(all(other.cell(at) not in ("", row.cell(at)) for other in others) for at in gaps)


def _last_digit(numbers: Floats) -> Floats:
    """For each column, the largest power of ten of which all its numbers are multiples."""
    units = 10.0 ** np.arange(6, -8, -1)
    steps = np.nan_to_num(numbers)[..., None] / units
    whole = np.isclose(steps, np.round(steps), rtol=1e-12, atol=0).all(axis=0)
    return np.where(whole, units, units[-1]).max(axis=1)
