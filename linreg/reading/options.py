"""The choices that a user can take over from the reader."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, Literal, get_args

from linreg.errors import InputError

Kind = Literal["number", "date", "category"]
DateOrder = Literal["dmy", "mdy", "ymd"]

SPACES = " "
"""The separator of columns that are aligned with any run of spaces and tabs."""

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": SPACES}
_SEPARATOR_SPELLINGS = {**SEPARATORS, "\\t": "\t", "pipe": "|", "spaces": SPACES}
_DECIMAL_SPELLINGS = {"point": ".", "dot": ".", "comma": ","}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Whatever is left at its default is decided from the content."""

    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    """The header's row number in the file, or 0 for a file with no header."""
    encoding: str | None = None
    sheet: str | None = None
    date_order: DateOrder | None = None
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    gap_codes: tuple[float, ...] = ()
    merge_labels: bool = True
    keep_rows: tuple[int, ...] = ()
    """Numbers of rows to read as data, whatever they look like."""

    def __post_init__(self) -> None:
        for name, value in {
            "separator": _separator(self.separator),
            "decimal": _decimal(self.decimal),
            "kinds": _kinds(self.kinds),
            "gap_codes": _gap_codes(self.gap_codes),
            "keep_rows": _rows(self.keep_rows),
        }.items():
            object.__setattr__(self, name, value)
        row = self.header_row
        if row is not None and (isinstance(row, bool) or not isinstance(row, Integral) or row < 0):
            raise InputError(f"The header row is a row number, or 0 for no header, not {row!r}.")
        if self.date_order not in (None, *get_args(DateOrder)):
            raise InputError(f"The date order is dmy, mdy or ymd, not {self.date_order!r}.")
        if not isinstance(self.sheet, str | None):
            raise InputError(f"The sheet is given by its name, as text, not {self.sheet!r}.")
        if not isinstance(self.merge_labels, bool):
            raise InputError(f"merge_labels is True or False, not {self.merge_labels!r}.")
        _check_encoding(self.encoding)

    def __hash__(self) -> int:
        return hash(repr({**vars(self), "kinds": sorted(self.kinds.items())}))


def _separator(given: str | None) -> str | None:
    if given is None:
        return None
    separator = _SEPARATOR_SPELLINGS.get(str(given).lower(), str(given))
    if len(separator.encode()) != 1 or separator.isalnum() or separator in '"\r\n\0':
        raise InputError(
            f"The separator is one sign, or one of {', '.join(SEPARATORS)}, not {given!r}."
        )
    return separator


def _decimal(given: str | None) -> str | None:
    if given is None:
        return None
    decimal = _DECIMAL_SPELLINGS.get(str(given).lower(), given)
    if decimal not in (".", ","):
        raise InputError(f"The decimal mark is '.' or ',', not {given!r}.")
    return decimal


def _kinds(given: Mapping[str, Kind] | None) -> dict[str, Kind]:
    if not isinstance(given, Mapping | None):
        raise InputError(f"Kinds map a column to number, date or category, not {given!r}.")
    kinds = {str(name): kind for name, kind in (given or {}).items()}
    for name, kind in kinds.items():
        if kind not in get_args(Kind):
            raise InputError(f"The kind of '{name}' is number, date or category, not {kind!r}.")
    return kinds


def _gap_codes(given: tuple[float, ...] | float | None) -> tuple[float, ...]:
    listed = [given] if isinstance(given, int | float | str) else given
    try:
        codes = tuple(float(code) for code in (() if listed is None else listed))
    except (TypeError, ValueError):
        codes = (math.nan,)
    if not all(map(math.isfinite, codes)):
        raise InputError(f"Gap codes are numbers, such as -999, not {given!r}.")
    return codes


def _rows(given: Any) -> tuple[int, ...]:
    rows = tuple(given) if isinstance(given, Iterable) else (given,)
    if not all(isinstance(row, Integral) and int(row) > 0 for row in rows):
        raise InputError(f"Rows to keep are row numbers, from 1, not {given!r}.")
    return tuple(sorted(set(map(int, rows))))


def _check_encoding(name: str | None) -> None:
    try:
        "".encode("utf-8" if name is None else name)
    except (LookupError, TypeError, ValueError):
        raise InputError(
            f"{name!r} is not a known encoding. Try utf-8, utf-16, cp1252, cp1251 or shift_jis."
        ) from None
