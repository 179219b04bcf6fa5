"""DataFrames in and out."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from linreg.base.threads import claim_polars
from linreg.base.values import Style
from linreg.reading.convert import Merges, to_pandas
from linreg.reading.grid import Block, Grid, Loaded
from linreg.reading.meaning import given_for
from linreg.reading.notes import report
from linreg.reading.options import ReadOptions
from linreg.reading.stored import (
    SAMPLE_ROWS,
    as_floats,
    as_moments,
    cells_of,
    names_of,
    stored_layout,
)
from linreg.reading.study import Study, study
from linreg.reading.table import Column, Table

_KEY = "linreg"
_PLAIN = Style()
_FLOAT = np.dtype(np.float64)


def to_frame(table: Table) -> pd.DataFrame:
    """The table as a DataFrame that remembers its notes and how its cells were written."""
    frame = table.frame.reset_index(drop=True)
    # pandas copies attrs at every step, so only what differs from the usual is kept.
    styles = {
        name: {**asdict(column.style), "gap_codes": list(column.style.gap_codes)}
        for name, column in table.columns.items()
        if column.style != _PLAIN
    }
    remembered = {
        "notes": list(table.notes),
        "styles": styles,
        "merge_labels": table.options.merge_labels,
    }
    frame.attrs = {_KEY: remembered}
    return frame


def read_frame(
    given: pd.DataFrame, options: ReadOptions, name: str, like: Mapping[str, Column]
) -> Table:
    table, untyped, chosen = by_dtypes(given, options, name, like)
    frame = table.frame
    others = {key for key, dtype in frame.dtypes.items() if dtype != _FLOAT}.difference(untyped)
    plain = {"number": as_floats, "date": as_moments}
    arrays: dict[str, Any] = {key: plain[table.columns[key].kind](frame[key]) for key in others}
    if untyped:
        blocks = [Loaded(cells_to_type(frame[untyped], chosen))]
        table, found, merges = studied(table, untyped, chosen, like, blocks, keep=True)
        typed = to_pandas(found.typed(), found.columns, merges, frame.index)
        arrays |= {key: _in_own_order(typed[key], frame[key].dtype).array for key in untyped}
    if arrays:
        whole = {key: arrays[key] if key in arrays else frame[key].to_numpy() for key in frame}
        table = replace(table, frame=pd.DataFrame(whole, frame.index, copy=False))
    return table


def by_dtypes(
    given: pd.DataFrame, options: ReadOptions, name: str, like: Mapping[str, Column]
) -> tuple[Table, list[str], ReadOptions]:
    """The table as its dtypes have it, the columns that they leave open, and options for those."""
    notes, styles, merge_labels = _remembered(given.attrs.get(_KEY))
    options = options if merge_labels else replace(options, merge_labels=False)
    names = names_of(given.columns)
    layout = stored_layout(names, given.dtypes.tolist(), first_row=0)
    frame = given.copy(deep=False)
    frame.attrs = {}
    if names != frame.columns.tolist():
        frame.columns = pd.Index(names)
    if not (frame.index.dtype.kind in "iu" and frame.index.is_unique and not frame.index.hasnans):
        frame.index = pd.RangeIndex(len(frame))
    known, stored = given_for(layout, options, like), layout.stored or {}
    columns, untyped = {}, {}
    for key, kind, trained in zip(names, known.kinds, known.styles, strict=True):
        columns[key] = Column(key, stored[key] or "category", trained or styles.get(key, _PLAIN))
        coded = options.gap_codes or (trained and trained.gap_codes)
        if coded or stored[key] != kind or kind not in ("number", "date"):
            untyped[key] = kind
    chosen = replace(options, kinds={key: kind for key, kind in untyped.items() if kind})
    return Table(name, frame, columns, notes=notes, options=options), list(untyped), chosen


def cells_to_type(frame: pd.DataFrame, options: ReadOptions) -> pl.DataFrame:
    """Booleans that stand for labels are spelled out, as they would be in a file."""
    claim_polars()
    flags = (name for name, dtype in frame.dtypes.items() if dtype.kind == "b")
    labels = {name: "str" for name in flags if options.kinds.get(name) == "category"}
    return cells_of(frame.astype(labels) if labels else frame)


def studied(
    table: Table,
    names: list[str],
    options: ReadOptions,
    like: Mapping[str, Column],
    blocks: Sequence[Block],
    keep: bool,
) -> tuple[Table, Study, Merges]:
    """Put the named columns through the same typing as a file's. `keep` if the table has rows."""
    layout = stored_layout(names, table.frame.dtypes[names], first_row=0)
    given = given_for(layout, options, like)
    found = study([Grid(layout, blocks[0].load().head(SAMPLE_ROWS), blocks)], given, keep)
    outcome, merges = report(found, options.merge_labels, table.frame.index if keep else None)
    columns = dict(table.columns)
    for column in found.columns:
        if layout.stored and layout.stored[column.name] == column.kind:
            codes = (*columns[column.name].style.gap_codes, *column.style.gap_codes)
            style = replace(columns[column.name].style, gap_codes=tuple(dict.fromkeys(codes)))
            column = replace(column, style=style)
        columns[column.name] = column
    notes = tuple(dict.fromkeys((*table.notes, *outcome.notes)))
    return replace(table, columns=columns, notes=notes, doubts=tuple(found.notes)), found, merges


def _in_own_order(values: pd.Series, before: Any) -> pd.Series:
    if not isinstance(before, pd.CategoricalDtype) or values.dtype != "category":
        return values
    place = {str(label): at for at, label in enumerate(before.categories.tolist())}
    order = sorted(values.cat.categories.tolist(), key=lambda label: place.get(label, len(place)))
    return values.cat.reorder_categories(order)


def _remembered(saved: Any) -> tuple[tuple[str, ...], dict[str, Style], bool]:
    """What `to_frame` stored. Anyone can change attrs, so anything else is ignored."""
    try:
        styles = {
            name: Style(**{**style, "gap_codes": tuple(style["gap_codes"])})
            for name, style in saved["styles"].items()
        }
        return tuple(map(str, saved["notes"])), styles, bool(saved["merge_labels"])
    except AttributeError, KeyError, TypeError:
        return (), {}, True
