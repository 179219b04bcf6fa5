"""One line about each column, for a person to check the reading by."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg import words
from linreg.reading.names import clipped
from linreg.reading.table import Style, Table

_BINS = 12


def describe(table: Table) -> pd.DataFrame:
    """Columns `column`, `kind`, `gaps`, `range` and `histogram`, with a row for each column."""
    rows = []
    for name, cells in table.frame.items():
        column = table.columns[str(name)]
        if column.kind == "category":
            summary = _labels(cells)
        elif column.kind == "date":
            summary = _dates(cells)
        else:
            summary = _numbers(cells.to_numpy(), column.style)
        rows.append((name, column.kind, *summary))
    return pd.DataFrame(rows, columns=["column", "kind", "gaps", "range", "histogram"])


def _labels(cells: pd.Series) -> tuple[int, str, list[int]]:
    counts = np.bincount(cells.cat.codes.to_numpy().astype(np.intp) + 1, minlength=1)
    commonest = np.argsort(-counts[1:], kind="stable")[: min(_BINS, np.count_nonzero(counts[1:]))]
    shown = ", ".join(clipped(label, 20) for label in cells.cat.categories[commonest[:3]])
    more = np.count_nonzero(counts[1:]) - 3
    text = f"{shown} and {more:,} more" if more > 0 else shown
    return int(counts[0]), text, counts[1:][commonest].tolist()


def _dates(cells: pd.Series) -> tuple[int, str, list[int]]:
    dates = cells.dropna()
    if dates.empty:
        return len(cells), "", []
    ends = [f"{end:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for end in (dates.min(), dates.max())]
    ticks = dates.to_numpy().astype(np.int64).astype(np.float64)
    return len(cells) - len(dates), _span(ends), _histogram(ticks, ticks.min(), ticks.max())


def _numbers(values: NDArray[np.float64], style: Style) -> tuple[int, str, list[int]]:
    gaps = 0
    low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if np.isnan(low):
        present = values[~np.isnan(values)]
        gaps, values = len(values) - len(present), present
        low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    if not len(values):
        return gaps, "", []
    text = _span([words.amount(float(end), style, 5, (low, high)) for end in (low, high)])
    if np.isinf([low, high]).any():
        values = values[np.isfinite(values)]
        low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
    return gaps, text, _histogram(values, low, high)


def _span(ends: list[str]) -> str:
    return " to ".join(dict.fromkeys(ends))


def _histogram(values: NDArray[np.float64], low: float, high: float) -> list[int]:
    # Halves keep the width finite for values near the largest float.
    width = (high / 2 - low / 2) / _BINS
    if not width > 0:
        return [len(values)]
    counts = np.zeros(_BINS + 1, dtype=np.int64)
    for start in range(0, len(values), 2**15):
        bins = (values[start : start + 2**15] / 2 - low / 2) / width
        counts += np.bincount(np.minimum(bins.astype(np.intp), _BINS), minlength=_BINS + 1)
    counts[-2] += counts[-1]
    return list(counts[:-1].tolist())
