"""Text that repeats, held as an Enum, so that each distinct text is looked at only once.

Every label of such a column occurs in it.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

type Change = Callable[[pl.Series], pl.Series]


def coded(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.Enum:
        return cells
    found = cells.to_arrow(compat_level=pl.CompatLevel.newest()).dictionary_encode()
    return pl.Series(cells.name, found.indices).cat.to(pl.Enum(pl.Series(found.dictionary)))


def from_codes(labels: pl.Series, codes: pl.Series) -> pl.Series:
    """The label of each code. Labels may be null, alike or unused."""
    used = labels.set(pl.Series(_counts(codes, len(labels)) == 0), None)
    return _enum(used).gather(codes).alias(codes.name)


def labels_of(cells: pl.Series) -> pl.Series:
    """The distinct texts of a coded column. Any other column is returned as it is."""
    return dtype.categories if isinstance(dtype := cells.dtype, pl.Enum) else cells


def spread(results: pl.Series, cells: pl.Series) -> pl.Series:
    """A result for each cell, from one for each of `labels_of(cells)`."""
    by_cell = results.gather(cells.to_physical()) if cells.dtype == pl.Enum else results
    return by_cell.alias(cells.name)


def relabelled(columns: Sequence[pl.Series], change: Change) -> list[pl.Series]:
    """`change` sees the labels of all columns at once, so that a wide table costs one call."""
    labels = list(map(labels_of, columns))
    if not labels or (changed := change(every := pl.concat(labels))).equals(every):
        return list(columns)
    spans = pairwise(accumulate(map(len, labels), initial=0))
    return [
        spread(_enum(changed[start:end]), cells)
        for cells, (start, end) in zip(columns, spans, strict=True)
    ]


def label_counts(columns: Sequence[pl.Series]) -> pl.DataFrame:
    """One row for each label of each column."""
    labels = list(map(labels_of, columns))
    sizes = list(map(len, labels))
    keys = np.repeat([int(cells.name) for cells in columns], sizes)
    counts = list(map(_counts, (cells.to_physical() for cells in columns), sizes, strict=True))
    return pl.DataFrame(
        {"column": keys, "text": pl.concat(labels), "count": np.concatenate(counts)}
    )


def _enum(labels: pl.Series) -> pl.Series:
    return labels.cast(pl.Enum(labels.drop_nulls().unique(maintain_order=True)))


def _counts(codes: pl.Series, size: int) -> NDArray[np.int64]:
    return np.bincount(codes.drop_nulls().to_numpy(), minlength=size)
