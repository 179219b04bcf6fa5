"""Which quotes enclose a cell, and which are only text, such as inches or ditto marks.

A quote at the start of a cell encloses it if the next single quote ends a cell, unless the lines
of the two quotes are whole rows as they stand. That depends on nothing above the row, so a file
gives the same rows wherever it is cut.
"""

import re
from collections.abc import Iterator

import numpy as np

from linreg.reading.dialect import Dialect, split_line
from linreg.reading.spellings import VALUES, shape

LONGEST_CELL = 2**20


def strictly_quoted(data: bytes, dialect: Dialect) -> bytes:
    """The same rows in the strict form that CSV parsers need."""
    pieces, done = [], 0
    for start, end, cell in quoted_cells(data, dialect, first_doubt(data, dialect)):
        pieces += [data[done:start], cell]
        done = end
    return b"".join([*pieces, data[done:]])


def quoted_cells(data: bytes, dialect: Dialect, at: int) -> Iterator[tuple[int, int, bytes]]:
    """From `at` on, each cell that has a quote: its start, its end and its strict form."""
    inside = b"[^%b\r\n]" % re.escape(dialect.separator.encode())
    plain = re.compile(b'(?<!%b)%b*?"%b*' % (inside, inside, inside))
    enclosed = re.compile(b' *("(?:[^"]+|"")*+") *(?!%b)' % inside)
    while cell := plain.search(data, at):
        whole = enclosed.match(data, cell.start())
        if whole and len(whole[1]) < LONGEST_CELL and _is_one_cell(data, *whole.span(1), dialect):
            at, strict = whole.end(), whole[1]
        else:
            at, strict = cell.end(), b'"%b"' % cell[0].replace(b'"', b'""')
        yield cell.start(), at, strict


def first_doubt(data: bytes, dialect: Dialect) -> int:
    """How far the text is strict CSV already, which for most files is to the end."""
    if b'"' not in data:
        return len(data)
    codes = np.frombuffer(b"\n%b\n" % data, np.uint8)
    edge = np.isin(np.arange(256), list(f"{dialect.separator}\r\n".encode()))
    quotes = np.flatnonzero(codes == ord('"'))
    opens, closes = quotes[::2], quotes[1::2]
    # A doubled quote closes and opens again at once.
    starts, ends = opens[codes[opens - 1] != ord('"')], closes[codes[closes + 1] != ord('"')]
    paired = starts[: len(ends)]
    sound = edge[codes[paired - 1]] & edge[codes[ends + 1]] & (ends - paired + 1 < LONGEST_CELL)
    unusual = edge[codes[paired + 1]]
    line_ends = np.searchsorted(quotes, np.flatnonzero(codes == ord("\n")))
    broken = np.searchsorted(starts, quotes[line_ends[line_ends % 2 == 1] - 1], "right") - 1
    unusual[broken[broken < len(ends)]] = True
    for at in np.flatnonzero(sound & unusual).tolist():
        sound[at] = _is_one_cell(data, int(starts[at]) - 1, int(ends[at]), dialect)
    count = len(sound) if sound.all() else int(sound.argmin())
    if count == len(starts):
        return len(data)
    return int(ends[count - 1]) if count else 0


def _is_one_cell(data: bytes, start: int, end: int, dialect: Dialect) -> bool:
    """Whether a pair of quotes encloses a cell, and does not swallow cells or rows."""
    text, separator = data[start + 1 : end - 1], dialect.separator.encode()
    edges = (separator, b"\r", b"\n")
    dittos = text.startswith(edges) and text.endswith(edges)
    if not dittos and (b"\n" not in text or text.count(separator) < dialect.width - 1):
        return True
    above = data[data.rfind(b"\n", 0, start) + 1 : start]
    below = data[end : data.find(b"\n", end) + 1 or None]
    lines = (above + text + below).removesuffix(b"\n").decode(errors="ignore").split("\n")
    ditto = '(?<![^{0}])"(?![^{0}\r])'.format(re.escape(dialect.separator))
    first, last = (split_line(re.sub(ditto, "", lines[at]), dialect.separator) for at in (0, -1))
    if not len(first) == len(last) == dialect.width:
        return True
    # Rows have values in the same places. Prose that happens to have enough commas does not.
    pairs = [{shape(one), shape(other)} for one, other in zip(first, last, strict=True)]
    alike = sum(pair <= {*VALUES} for pair in pairs)
    unlike = sum("word" in pair and not pair.isdisjoint(VALUES) for pair in pairs)
    return not dittos and alike <= unlike
