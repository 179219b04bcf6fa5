"""DataFrames in and out."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from linreg.reading.convert import to_pandas
from linreg.reading.grid import Grid, Loaded
from linreg.reading.meaning import given_for
from linreg.reading.names import match_name, pair_names
from linreg.reading.options import ReadOptions
from linreg.reading.report import report
from linreg.reading.stored import (
    SAMPLE_ROWS,
    as_floats,
    cells_of,
    names_of,
    stored_kind,
    stored_layout,
)
from linreg.reading.study import study
from linreg.reading.table import Column, Style, Table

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
    notes, styles, merge_labels = _remembered(given.attrs.get(_KEY))
    options = options if merge_labels else replace(options, merge_labels=False)
    names, dtypes = names_of(given.columns), given.dtypes.tolist()
    kinds = stored_layout(names, dtypes, first_row=0).stored or {}
    frame = given.copy(deep=False)
    frame.attrs = {}
    if names != frame.columns.tolist():
        frame.columns = pd.Index(names)
    if not (frame.index.dtype.kind in "iu" and frame.index.is_unique and not frame.index.hasnans):
        frame.index = pd.RangeIndex(len(frame))
    models = {key: like[trained] for key, trained in pair_names(like, names).items()}
    wanted = {key: column.kind for key, column in models.items()}
    wanted |= {match_name(key, names): kind for key, kind in options.kinds.items()}
    columns, untyped, arrays = {}, [], {}
    for key, dtype in zip(names, dtypes, strict=True):
        style = models[key].style if key in models else styles.get(key, _PLAIN)
        columns[key] = Column(key, kinds[key] or "category", style)
        coded = options.gap_codes or (key in models and style.gap_codes)
        if kinds[key] != "number" or wanted.get(key, "number") != "number" or coded:
            untyped.append(key)
        elif dtype != _FLOAT:
            arrays[key] = as_floats(frame[key])
    table = Table(name, frame, columns, notes, options)
    if untyped:
        chosen = replace(options, kinds={key: wanted[key] for key in untyped if key in wanted})
        table, typed = _typed(table, untyped, chosen, like)
        arrays |= typed
    if arrays:
        whole = {key: arrays[key] if key in arrays else frame[key].to_numpy() for key in names}
        table = replace(table, frame=pd.DataFrame(whole, frame.index, copy=False))
    return table


def _typed(
    table: Table, names: list[str], options: ReadOptions, like: Mapping[str, Column]
) -> tuple[Table, dict[str, Any]]:
    """Put the named columns through the same typing as a file's."""
    frame = table.frame[names].copy(deep=False)
    for name in names:
        # Booleans that stand for labels are spelled out, as they would be in a file.
        if frame[name].dtype.kind == "b" and options.kinds.get(name) == "category":
            frame[name] = frame[name].astype("str")
    layout, cells = stored_layout(names, frame.dtypes, first_row=0), cells_of(frame)
    given = given_for(names, options, like, layout.stored or {})
    found = study([Grid(layout, cells.head(SAMPLE_ROWS), [Loaded(cells)])], given, keep=True)
    told = report(found, options.merge_labels, frame.index)
    typed = to_pandas(found.typed(), found.columns, told.merges, frame.index)
    columns, arrays = dict(table.columns), {}
    for column in found.columns:
        before, values = frame[column.name].dtype, typed[column.name]
        if stored_kind(before) == column.kind:
            codes = (*columns[column.name].style.gap_codes, *column.style.gap_codes)
            style = replace(columns[column.name].style, gap_codes=tuple(dict.fromkeys(codes)))
            column = replace(column, style=style)
        if isinstance(before, pd.CategoricalDtype) and column.kind == "category":
            place = {str(label): at for at, label in enumerate(before.categories)}
            order = sorted(values.cat.categories, key=lambda label: place.get(label, len(place)))
            values = values.cat.reorder_categories(order)
        columns[column.name], arrays[column.name] = column, values.array
    notes = tuple(dict.fromkeys((*table.notes, *told.notes)))
    table = replace(table, labels_merged=told.labels_merged, doubts=tuple(found.notes))
    return replace(table, columns=columns, notes=notes), arrays


def _remembered(saved: Any) -> tuple[tuple[str, ...], dict[str, Style], bool]:
    """What `to_frame` stored. Anyone can change attrs, so anything else is ignored."""
    try:
        styles = {
            name: Style(**{**style, "gap_codes": tuple(style["gap_codes"])})
            for name, style in saved["styles"].items()
        }
        return tuple(map(str, saved["notes"])), styles, bool(saved["merge_labels"])
    except (AttributeError, KeyError, TypeError):
        return (), {}, True
