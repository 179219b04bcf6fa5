"""The target and the inputs to use when the user names none."""

import re

import numpy as np
import pandas as pd

from linreg.base.errors import InputError
from linreg.base.words import quoted
from linreg.reading.names import match_name
from linreg.reading.table import Scan, Source, Table

IDENTIFIER = "an ID or row number"
CONSTANT = "the same in every row"
FREE_TEXT = "free text, with too many different labels"
EMPTY = "empty"

_MOST_GAPS = 0.05
_MOST_LABELS = 200
_FEWEST_IDS = 10
"""Fewer labels than this are a category, whatever the column is called."""
_SAMPLE_ROWS = 256
"""A column with 5% gaps shows none in a sample of this size about twice in a million."""

_ID_NAME = re.compile(r"(?:^|.* )(?:id|uuid|guid|identifier)|id .*")
_COUNTER_NAME = re.compile(
    r"#|№|n°|s no|sl no|sr no|s n|idx|index|level 0|row|rows|row ?(?:names?|num|number|no|id)"
    r"|obs|observation|record|case|serial|seq|key|(?:.* )?(?:no|nr|num|number|#)"
)


def default_target(source: Source) -> str:
    """The last column of numbers that is no ID, constant or mostly gaps."""
    numeric = [name for name, column in source.columns.items() if column.kind == "number"]
    if not numeric:
        raise InputError(
            f"No column holds numbers to predict; the columns are {quoted(list(source.columns))}. "
            "Check the separator, the decimal mark and the header row, or set a column's kind."
        )
    fallback = None
    for name in reversed(numeric):
        gaps, distinct = _profile(source, [name], None)[name]
        if distinct > 1 and gaps <= 0.5 and not _is_identifier(source, name):
            return name
        fallback = fallback or (name if gaps < 1 else None)
    if fallback is None:
        raise InputError(f"There are no numbers to predict: {quoted(numeric)} hold only gaps.")
    return fallback


def default_inputs(
    source: Source, target: str, with_gaps: bool = False
) -> tuple[list[str], dict[str, str]]:
    """The inputs in table order, and a short reason for each column that is left out."""
    target = match_name(target, source.columns)
    names = [name for name in source.columns if name != target]
    profile = _profile(source, names, target)
    left_out = {}
    for name in names:
        gaps, distinct = profile[name]
        labels = distinct if source.columns[name].kind == "category" else 0
        filled = source.row_count * (1 - gaps)
        if distinct == 0:
            left_out[name] = EMPTY
        elif _is_identifier(source, name):
            left_out[name] = IDENTIFIER
        elif distinct == 1 and gaps <= _MOST_GAPS:
            left_out[name] = CONSTANT
        elif labels > _MOST_LABELS or labels > max(0.5 * filled, min(filled - 0.5, 5)):
            left_out[name] = FREE_TEXT
        elif gaps > _MOST_GAPS and gaps * source.row_count > 1.5 and not with_gaps:
            left_out[name] = f"its gaps would cost {gaps:.0%} of the rows"
    if len(left_out) == len(names) > 0:
        useless = (IDENTIFIER, CONSTANT, FREE_TEXT, EMPTY)
        usable = [name for name in names if left_out[name] not in useless or len(names) == 1]
        if usable:
            del left_out[min(usable, key=profile.__getitem__)]
    return [name for name in names if name not in left_out], left_out


def _profile(source: Source, names: list[str], target: str | None) -> dict[str, tuple[float, int]]:
    """Each column's share of gaps in rows with a target, and how many values it has.

    Numbers and dates are counted only up to 2, and gaps too few to matter may count as none.
    """
    profile = _known(source, names, target)
    rest = [name for name in names if name not in profile]
    if not rest:
        return profile
    gaps, rows = dict.fromkeys(rest, 0), 0
    seen: dict[str, set[object]] = {name: set() for name in rest}
    for part in source.parts(rest if target is None else [*rest, target]):
        frame = part()
        used = frame[target].notna().to_numpy() if target else np.ones(len(frame), dtype=bool)
        rows += int(used.sum())
        for name in rest:
            column = frame[name]
            present = column.notna().to_numpy()
            gaps[name] += int((used & ~present).sum())
            if len(seen[name]) > _MOST_LABELS or not present.any():
                continue
            if source.columns[name].kind == "category":
                seen[name].update(column.dropna().unique()[: _MOST_LABELS + 1])
            else:
                seen[name].update((column.min(), column.max()))
    return profile | {name: (gaps[name] / max(rows, 1), len(seen[name])) for name in rest}


def _known(source: Source, names: list[str], target: str | None) -> dict[str, tuple[float, int]]:
    """The profile of the columns with few gaps that need no pass over all rows."""
    if isinstance(source, Scan):
        most_gaps = _MOST_GAPS * (source.row_count - (source.gaps[target] if target else 0))
        full = (name for name in names if source.gaps[name] <= most_gaps)
        return {name: (0.0, source.distinct[name]) for name in full if name in source.distinct}
    if not isinstance(source, Table) or not source.row_count:
        return {}
    numeric = [name for name in names if source.columns[name].kind == "number"]
    # A stride could fall in step with periodic gaps; multiples of the golden ratio cannot.
    rows = np.arange(_SAMPLE_ROWS) * 0.6180339887498949 % 1 * source.row_count
    frame = source.frame[numeric] if len(numeric) == 1 else source.frame
    values = frame.take(np.unique(rows.astype(int)))[numeric].to_numpy()
    varies = values.min(axis=0) < values.max(axis=0)
    return {name: (0.0, 2) for name, plain in zip(numeric, varies, strict=True) if plain}


def _first_cells(source: Source, name: str, most: int) -> pd.Series:
    pieces = []
    for part in source.parts([name]):
        pieces.append(part()[name].head(most))
        if sum(map(len, pieces)) >= most:
            break
    return pd.concat(pieces).head(most)


def _words_of(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+°?|[#№]", spaced)).lower()


def is_named_like_an_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(_words_of(name)))


def _is_identifier(source: Source, name: str) -> bool:
    """Known by its header as well as its values: years and x = 1, 2, 3 are data."""
    words = _words_of(name)
    unnamed = words == "unnamed 0" or (name == "column 1" and "column 2" not in source.columns)
    named = is_named_like_an_id(name)
    if not (unnamed or named or _COUNTER_NAME.fullmatch(words)):
        return False
    column: pd.Series = _first_cells(source, name, 10_000).dropna()
    kind = source.columns[name].kind
    if kind != "number" or column.empty:
        return kind == "category" and (
            column.is_unique or (named and column.nunique() >= _FEWEST_IDS)
        )
    values = column.to_numpy()
    if not (np.isfinite(values).all() and (values == np.floor(values)).all()):
        return False
    if named:
        return words != "id" or column.nunique() > len(column) / 2 or values.min() in (0, 1)
    years = values.min() >= 1800 and values.max() <= 2200
    counts = values.min() in (0, 1) or values.max() - values.min() < 2 * source.row_count
    serial = " " in words and values.min() >= 1000
    return column.is_unique and not years and bool(counts or serial)
