"""Delimited and aligned text, cut into blocks of whole rows."""

import codecs
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from linreg.base.errors import InputError
from linreg.reading import content
from linreg.reading.content import Origin
from linreg.reading.dialect import Dialect, find_dialect, split_aligned, split_rows
from linreg.reading.grid import Block, Grid, Loaded, columns_of
from linreg.reading.layout import HEAD_ROWS, find_layout
from linreg.reading.options import SPACES, ReadOptions
from linreg.reading.quotes import LONGEST_CELL, first_doubt, quoted_cells, strictly_quoted

_HEAD_BYTES = 2**14
_MOST_HEAD_LINES = 5_000
_LONGEST_LINE = 2**24
_EXTRA_COLUMNS = 4
_HIDDEN_POINT = "\x1e"
_LINE_END = re.compile(rb"\r+\n?")


@dataclass(frozen=True)
class Span:
    """A range of a text file's bytes that begins and ends between rows."""

    origin: Origin
    start: int
    size: int
    dialect: Dialect
    width: int
    encoding: str
    data: bytes | None = field(default=None, repr=False)

    def released(self) -> Block:
        return replace(self, data=None)

    def load(self, floats: Collection[int] = (), decimal: str = ".") -> pl.DataFrame:
        data = self.data
        if data is None:
            with content.opened(self.origin) as file:
                file.seek(self.start)
                data = file.read(self.size)
        separator, width = self.dialect.separator, self.width + _EXTRA_COLUMNS
        if separator != SPACES:
            data = strictly_quoted(data, self.dialect)
        if self.encoding != "utf-8":
            data = content.decode(data, self.encoding).encode()
        if _has_lone_returns(data):
            data = _LINE_END.sub(b"\n", data)
        if separator == SPACES:
            return _spread(split_aligned(content.decode(data, "utf-8"), self.dialect), width)
        if floats:
            with suppress(pl.exceptions.PolarsError):
                return _parse_floats(data, separator, self.width, floats, decimal)
        try:
            return _parse(data, separator, [pl.String] * width)
        except pl.exceptions.PolarsError as error:
            content.decode(data, "utf-8")
            raise InputError(f"The file does not split into cells: {error}.") from None


def _parse(data: bytes, separator: str, dtypes: Sequence[Any], decimal: str = ".") -> pl.DataFrame:
    ragged = pl.Float64 not in dtypes
    # Polars takes text that begins with "x^" for a zlib stream.
    padding = b"\n" if data.startswith(b"x") else b""
    return pl.read_csv(
        padding + data,
        has_header=False,
        separator=separator,
        schema={str(position): dtype for position, dtype in enumerate(dtypes)},
        decimal_comma=decimal == ",",
        truncate_ragged_lines=ragged,
        missing_columns="insert",
        extra_columns="ignore" if ragged else "raise",
    ).slice(len(padding))


def _parse_floats(
    data: bytes, separator: str, width: int, floats: Collection[int], decimal: str
) -> pl.DataFrame:
    """Parse numbers on the way in. Fails on any surprise, so that text rules can judge it."""
    dtypes = [pl.Float64 if position in floats else pl.String for position in range(width)]
    if decimal == "." or b"." not in data:
        return _parse(data, separator, dtypes, decimal)
    # With decimal commas Polars still reads 1.200 as 1.2, so points are hidden from it.
    hidden = data.replace(b".", _HIDDEN_POINT.encode())
    cells = _parse(hidden, separator, dtypes, decimal)
    text = pl.col(columns_of(cells, pl.String))
    return cells.with_columns(text.str.replace_all(_HIDDEN_POINT, ".", literal=True))


def _spread(rows: pl.Series, width: int) -> pl.DataFrame:
    padded = rows.list.head(width).list.to_struct(fields=[str(at) for at in range(width)])
    return padded.struct.unnest()


def _has_lone_returns(data: bytes) -> bool:
    if b"\r" not in data:
        return False
    codes = np.frombuffer(data, np.uint8)
    return bool((codes[np.flatnonzero(codes[:-1] == ord("\r")) + 1] != ord("\n")).any())


def _line(file: BinaryIO) -> bytes:
    line = file.readline(_LONGEST_LINE)
    if len(line) == _LONGEST_LINE and b"\r" not in line:
        raise InputError("The file has a line of more than 16 MB, so it is no table.")
    return line


def _whole_rows(file: BinaryIO, start: int, size: int, dialect: Dialect) -> bytes:
    """About `size` bytes from `start`, carried on to the end of a row."""
    file.seek(start + size - 1)
    size += len(_line(file)) - 1
    file.seek(start)
    data = file.read(size)
    size = len(data)
    if dialect.separator != SPACES and (doubt := first_doubt(data, dialect)) < size:
        data += file.read(2 * LONGEST_CELL) + _line(file)
        for begin, end, _ in quoted_cells(data, dialect, doubt):
            if begin >= size:
                break
            if end > size:
                size = data.find(b"\n", end) + 1 or len(data)
    return data[:size]


def _spans(first: Span, part_bytes: int, settings: dict[str, str]) -> Iterator[Span]:
    start, dialect = first.start, first.dialect
    # The foot gets a small block of its own, as it is read again and may hold footnotes.
    foot = content.size_of(first.origin) - max(part_bytes // 64, first.size)
    with content.opened(first.origin) as file:
        while data := _whole_rows(
            file, start, min(part_bytes, foot - start) if start < foot else part_bytes, dialect
        ):
            encoding = first.encoding or _encoding(data, settings)
            yield replace(first, start=start, size=len(data), encoding=encoding, data=data)
            start += len(data)


def _encoding(data: bytes, settings: dict[str, str]) -> str:
    """The file's encoding. The first lines that are not ASCII settle it, in `settings`."""
    if "encoding" not in settings and not data.isascii():
        first = int(np.argmax(np.frombuffer(data, np.uint8) > 127))
        start, end = data.rfind(b"\n", 0, first) + 1, data.find(b"\n", first + 2**16) + 1
        settings["encoding"] = content.detect_encoding(data[start : end or None])
    return settings.get("encoding", "utf-8")


def _head(origin: Origin, least_rows: int) -> bytes:
    """The first lines: enough to get past titles and comments, and few if the lines are long."""
    lines, size, rows = [], 0, 0
    with content.opened(origin) as file:
        while line := _line(file):
            lines.append(line)
            if line.strip(b",;\t \r\n") and not line.startswith(b"#") and len(lines) > least_rows:
                size, rows = size + len(line), rows + 1
            enough = rows >= HEAD_ROWS or (size > _HEAD_BYTES and rows >= 24)
            if enough or len(lines) > least_rows + _MOST_HEAD_LINES:
                break
    return b"".join(lines)


def is_seekable_text(origin: Origin, encoding: str | None) -> bool:
    """Whether rows can be found by their bytes: not so in UTF-16 or with old Mac line ends."""
    with content.opened(origin) as file:
        start = file.read(2**16)
    wide = start.count(b"\0") >= max(start.count(b"\n"), 1)
    return not (
        wide or _has_lone_returns(start) or b"\n".decode(encoding or "ascii", "ignore") != "\n"
    )


def open_delimited(
    origin: Origin, options: ReadOptions, known: Collection[str], part_bytes: int
) -> Grid:
    settings = {"encoding": codecs.lookup(options.encoding).name} if options.encoding else {}
    encoding = ""
    if not is_seekable_text(origin, options.encoding):
        data = content.bytes_of(origin)
        if not settings:
            settings["encoding"] = content.detect_encoding(data)
        origin = _LINE_END.sub(b"\n", content.decode(data, settings["encoding"]).encode())
        encoding = "utf-8"
    head = _head(origin, options.header_row or 0)
    head_encoding = encoding or _encoding(head, settings)
    text = content.decode(head, head_encoding).removeprefix("\ufeff")
    content.check_is_text(text)
    dialect = find_dialect(text.replace("\r", ""), options.separator, known)
    settings["separator"] = dialect.separator
    skipped = len(codecs.BOM_UTF8) if head.startswith(codecs.BOM_UTF8) else 0
    with content.opened(origin) as file:
        head = _whole_rows(file, skipped, max(len(head) - skipped, 1), dialect)
    if dialect.separator == SPACES:
        text = content.decode(head, head_encoding).replace("\r", "")
        rows = split_aligned(text, dialect).to_list()
        ends = list(range(1, len(rows) + 1))
    else:
        text = content.decode(strictly_quoted(head, dialect), head_encoding).replace("\r", "")
        numbered = list(split_rows(text, dialect.separator))
        rows, ends = [row for row, _ in numbered], [end for _, end in numbered]
    layout = find_layout(rows, options, known, dialect.separator)
    lines_above = [0, *ends][layout.first_row - 1]
    start = skipped + sum(len(line) + 1 for line in head.split(b"\n")[:lines_above])
    body = rows[layout.first_row - 1 :]
    width = max(layout.positions) + 1
    width = min(max([width, *map(len, body)]), width + 256)
    sample = _spread(pl.Series(body, dtype=pl.List(pl.String)), width)
    first = Span(origin, start, len(head), dialect, width, encoding)
    # Blocks grow with the width, because every column of every block has a fixed cost.
    spans = _spans(first, min(max(part_bytes, part_bytes * width // 512), 2**26), settings)
    return Grid(layout, sample, spans if body else [Loaded(sample)], settings)
