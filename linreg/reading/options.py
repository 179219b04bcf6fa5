"""The choices that a user can take over from the reader."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from linreg.base.declared import Declared, Finite, FromOne, FromZero, setting
from linreg.base.errors import InputError
from linreg.base.values import DateOrder, Kind

SPACES = " "
"""The separator of columns that are aligned with any run of spaces and tabs."""

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": SPACES}
_SEPARATOR_SPELLINGS = {**SEPARATORS, "\\t": "\t", "pipe": "|", "spaces": SPACES}
_MARKS = {"point": ".", "dot": ".", "comma": ","}


def _separator(given: str) -> str:
    separator = _SEPARATOR_SPELLINGS.get(str(given).lower(), str(given))
    if len(separator.encode()) != 1 or separator.isalnum() or separator in '"\r\n\0':
        raise InputError(
            f"The separator is one sign, or one of {', '.join(SEPARATORS)}, not {given!r}."
        )
    return separator


def _decimal(given: str) -> str:
    return _MARKS.get(str(given).lower(), given)


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError, TypeError, ValueError:
        raise InputError(
            f"{name!r} is not a known encoding. Try utf-8, utf-16, cp1252, cp1251 or shift_jis."
        ) from None
    return name


@dataclass(frozen=True)
class ReadOptions(Declared):
    """How to read a table. Whatever is left at its default is decided from the content."""

    sheet: str | None = setting(
        None, "Sheet", "A workbook's sheet; by default the largest visible one."
    )
    separator: str | None = setting(
        None, "Separator", "comma, semicolon, tab, bar, space or a sign.", parse=_separator
    )
    decimal: Literal[".", ","] | None = setting(
        None, "Decimal mark", "Of numbers that are written as text.", parse=_decimal
    )
    header_row: FromZero | None = setting(None, "Header row", "The header's row; 0 for none.")
    encoding: str | None = setting(None, "Encoding", "Such as utf-8 or cp1251.", parse=_encoding)
    date_order: DateOrder | None = setting(None, "Date order", "Of day, month and year.")
    kinds: Mapping[str, Kind] = setting(
        {}, "Kinds", "number, date or category.", flag="--kind", metavar="COL=KIND"
    )
    gap_codes: tuple[Finite, ...] = setting(
        (), "Gap codes", "Treat this number as a gap.", flag="--gap-code"
    )
    merge_labels: bool = setting(
        True, "Merge labels", "Keep apart labels that differ by case.", flag="--keep-labels"
    )
    keep_rows: tuple[FromOne, ...] = setting(
        (), "Rows to keep", "Read this row as data, whatever it looks like.", flag="--keep-row"
    )
