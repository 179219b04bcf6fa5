"""How the lines of a text file split into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from linreg.base.errors import InputError
from linreg.reading.names import pair_names
from linreg.reading.options import SPACES
from linreg.reading.spellings import COMMENT, VALUES, is_rule, shape

_TOKEN = r'"[^"]*"|[^ \t\r]+'
_PHRASE = rf"{_TOKEN}(?: [^ \t\r]+)*"
_CANDIDATES = ("\t", ";", "|", ",", SPACES)
"""The less often a sign occurs inside cells, the earlier it stands."""
_RUN_OF_NUMBERS = re.compile(r"[-+\d.,]+(?:[ \t;]+[-+\d.,?]+)+")
_SNIFFED_LINES = 60


@dataclass(frozen=True)
class Dialect:
    separator: str
    cuts: tuple[int, ...] = ()
    """Where aligned columns begin, if blank cells or spaces in labels defeat splitting."""
    token: str = _TOKEN
    """What one cell looks like in a line that is split at its spaces."""
    width: int = 0
    """How many cells most rows have, which tells a ditto mark from an opening quote."""


def split_rows(text: str, separator: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and how many lines have been read by its end."""
    reader = csv.reader(io.StringIO(text, newline="\n"), delimiter=separator, skipinitialspace=True)
    try:
        yield from ((row, reader.line_num) for row in reader)
    except csv.Error as error:
        raise InputError(f"The file does not split into cells: {error}.") from None


def split_line(line: str, separator: str) -> list[str]:
    if separator == SPACES:
        return [token.strip('"') for token in re.findall(_TOKEN, line)]
    if line.count('"') < 2:
        return line.split(separator)
    return next(split_rows(line.replace("\r", ""), separator))[0]


def split_aligned(text: str, dialect: Dialect) -> pl.Series:
    """Each line's cells, split at the cuts or, if the line runs across one, at its spaces."""
    line, cuts = pl.col("line"), dialect.cuts
    cells = line.str.extract_all(dialect.token)
    if cuts:
        edges = pairwise([0, *cuts, 2**30])
        placed = pl.concat_list(line.str.slice(start, end - start) for start, end in edges)
        clear = pl.all_horizontal(line.str.slice(cut, 1).is_in([" ", ""]) for cut in cuts)
        cells = pl.when(clear).then(placed).otherwise(cells)
    lines = pl.Series("line", [text.removesuffix("\n")]).str.split("\n").explode()
    return (
        lines.to_frame().select(cells.list.eval(pl.element().str.strip_chars('" \r'))).to_series()
    )


def find_dialect(head: str, separator: str | None, known: Collection[str]) -> Dialect:
    """The dialect of a file that begins with `head`. `known` are column names to expect."""
    if separator is None and (stated := re.match(r'(?i)"?sep=([,;\t|:^~])"?\W*\n', head)):
        separator = stated[1]
    lines = [
        line.rstrip("\r")
        for line in head.split("\n")
        if not is_rule([line.strip()]) and not re.match(COMMENT, line)
    ]
    separator = separator or _find_separator(lines, known)
    if separator == SPACES:
        return _aligned_dialect(lines)
    cells = Counter[int]()
    with suppress(InputError):  # A quote that is never closed runs into the limit on a cell.
        for row, _ in split_rows("\n".join(lines), separator):
            if len(row) > 1 and not any(cell.startswith((separator, "\n")) for cell in row):
                cells[len(row)] += len(row)
    return Dialect(separator, width=max(cells, key=cells.__getitem__, default=0))


@dataclass(frozen=True)
class _Trial:
    """How some lines look when split at one separator."""

    valued: int
    """Lines that give several cells, a number or date among them, and no run of numbers."""
    headed: bool
    agreeing: float


def _try(lines: list[str], separator: str) -> _Trial:
    rows = [split_line(line, separator) for line in lines if separator in line or separator == " "]
    valued, wordy, widths = 0, set(), Counter(len(row) for row in rows if len(row) > 1)
    for row in rows:
        shapes = [shape(cell) for cell in row[:30]]
        words = [cell.strip() for cell, kind in zip(row, shapes, strict=False) if kind == "word"]
        if len(row) < 2 or any(map(_RUN_OF_NUMBERS.fullmatch, words)):
            continue
        if any(kind in VALUES for kind in shapes):
            valued += 1
        else:
            wordy.add(len(row))
    usual = max(widths, key=widths.__getitem__, default=0)
    return _Trial(valued, usual in wordy, widths[usual] / len(lines))


def _find_separator(lines: list[str], known: Collection[str]) -> str:
    if len(lines) > _SNIFFED_LINES:
        lines = lines[:10] + lines[10 :: len(lines) // _SNIFFED_LINES]
    present = [sign for sign in _CANDIDATES if any(sign in line for line in lines)]
    unused = next((sign for sign in ",\t|;" if sign not in present), "\t")
    if not present or pair_names(known, [lines[0].strip('" ')]):
        return unused
    trials = {sign: _try(lines, sign) for sign in present}
    best = max(trial.valued for trial in trials.values())
    good = [
        sign
        for sign, trial in trials.items()
        if trial.valued >= max((0.5 if trial.headed else 0.7) * best, 1)
    ]
    # Numbers among the words of a label must not outvote a separator that every line agrees on.
    steady = [sign for sign in present if sign != SPACES and trials[sign].agreeing == 1]
    preferred = [
        *(sign for sign in steady if trials[sign].headed and (sign in good or good == [SPACES])),
        *(sign for sign in good if sign not in (",", SPACES) or trials[sign].headed),
    ]
    if preferred:
        return preferred[0]
    shapes = [shape(line) for line in lines]
    named = len(shapes) > 1 and shapes[0] not in VALUES
    if set(shapes) == {"date"} or (named and set(shapes[1:]) <= {*VALUES, "gap"}):
        return unused
    if good and (good[0] != SPACES or best > len(lines) / 3):
        return good[0]
    common = (sign for sign in present if sign != SPACES and trials[sign].agreeing > 0.5)
    return next(common, unused)


def _aligned_dialect(lines: list[str]) -> Dialect:
    rows = [split_line(line, SPACES) for line in lines]
    values = [sum(shape(cell) in VALUES for cell in row[:30]) for row in rows]
    if not any(values):
        return Dialect(SPACES)
    usual = np.median([count for count in values if count])
    first = next(at for at, count in enumerate(values) if count >= usual / 2)
    body = [line for line, count in zip(lines, values, strict=True) if count >= usual / 2]
    headed = [lines[first - 1], *body] if first else body
    for token in (_TOKEN, _PHRASE):
        counts = {len(re.findall(token, line)) for line in headed}
        if len(counts) == 1 and min(counts) >= max(usual, 2):
            return Dialect(SPACES, token=token)
    if any("\t" in line for line in body) or not any("  " in line for line in body):
        return Dialect(SPACES)
    cuts, with_header = _gutters(body), _gutters(headed)
    # A header may close the space inside "New York"; a title closes the gutters themselves.
    inside = all(cut < max(map(len, body)) for cut in with_header)
    if inside and len(with_header) + 1 >= max(usual, 2, len(cuts) - 1):
        cuts = with_header
    return Dialect(SPACES, cuts if len(cuts) + 1 >= usual else ())


def _gutters(lines: list[str]) -> tuple[int, ...]:
    """The first position of each stretch that is blank in every line."""
    occupied = np.zeros(max(map(len, lines)), dtype=bool)
    for line in lines:
        occupied[: len(line)] |= np.frombuffer(line.encode("utf-32-le"), np.uint32) != ord(" ")
    occupied = np.trim_zeros(occupied, "b")
    return tuple((np.flatnonzero(occupied[:-1] & ~occupied[1:]) + 1).tolist())
