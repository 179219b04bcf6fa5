"""One line about each column, for a person to check the reading by."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg.base import words
from linreg.base.words import clipped
from linreg.reading.table import Column, Table

_BINS = 12


def describe(table: Table) -> pd.DataFrame:
    """Columns `column`, `kind`, `gaps`, `range` and `histogram`, with a row for each column."""
    rows = []
    for name, cells in table.frame.items():
        column = table.columns[str(name)]
        summary = _labels(cells) if column.kind == "category" else _values(cells, column)
        rows.append((name, column.kind, *summary))
    return pd.DataFrame(rows, columns=["column", "kind", "gaps", "range", "histogram"])


def _labels(cells: pd.Series) -> tuple[int, str, list[int]]:
    counts = np.bincount(cells.cat.codes.to_numpy().astype(np.intp) + 1, minlength=1)
    commonest = np.argsort(-counts[1:], kind="stable")[: min(_BINS, np.count_nonzero(counts[1:]))]
    shown = ", ".join(clipped(label, 20) for label in cells.cat.categories[commonest[:3]])
    more = np.count_nonzero(counts[1:]) - 3
    text = f"{shown} and {more:,} more" if more > 0 else shown
    return int(counts[0]), text, counts[1:][commonest].tolist()


def _values(cells: pd.Series, column: Column) -> tuple[int, str, list[int]]:
    present = cells.dropna() if cells.hasnans else cells
    if present.empty:
        return len(cells), "", []
    values, ends = present.to_numpy(), (present.min(), present.max())
    if column.kind == "date":
        shown = [f"{end:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for end in ends]
        values = values.astype(np.int64)
    else:
        shown = [words.amount(end, column.style, 5, ends) for end in ends]
        values = values[np.isfinite(values)] if np.isinf(ends).any() else values
    return len(cells) - len(present), " to ".join(dict.fromkeys(shown)), _histogram(values)


def _histogram(values: NDArray[np.float64]) -> list[int]:
    low, high = (values.min(), values.max()) if len(values) else (0, 0)
    # Halves keep the width finite for values near the largest float.
    width = (high / 2 - low / 2) / _BINS
    if not width > 0:
        return [len(values)]
    bins = ((values / 2 - low / 2) / width).astype(np.uint8)
    return list(np.bincount(np.minimum(bins, _BINS - 1), minlength=_BINS).tolist())
