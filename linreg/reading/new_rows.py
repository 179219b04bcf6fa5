"""New rows for a model: every row comes back, typed and as it was written."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
import polars as pl

from linreg.base.values import Style
from linreg.base.words import quoted
from linreg.reading.clutter import EMPTY, HEADER
from linreg.reading.convert import row_index
from linreg.reading.edges import SUMMARY
from linreg.reading.examining import Job
from linreg.reading.names import pair_names
from linreg.reading.opening import origins_of
from linreg.reading.options import ReadOptions
from linreg.reading.reader import Readable, read, read_through
from linreg.reading.stored import RowGroup
from linreg.reading.study import File
from linreg.reading.table import Column


@dataclass(frozen=True)
class NewRows:
    """Some consecutive rows."""

    typed: pd.DataFrame
    written: Callable[[], pd.DataFrame]
    """The same rows as text."""
    doubts: Mapping[int, str]
    """Why a fit would leave a row out. A total keeps its values; the others are typed as gaps."""
    notes: tuple[str, ...] = ()
    """What was assumed about the model's columns, in the whole file."""
    options: ReadOptions = field(default_factory=ReadOptions)
    """The options as resolved for a file."""
    shown: Mapping[str, Style] = field(default_factory=dict)
    """How a workbook shows the numbers that it stores."""


def read_for_scoring(
    source: Readable, options: ReadOptions | None, like: Mapping[str, Column]
) -> Iterator[NewRows]:
    if isinstance(source, pd.DataFrame):
        table = read(source, options, like=like)
        notes = _about(table.doubts, like, table.columns)
        yield NewRows(table.frame, partial(_labelled, lambda: source, table.frame), {}, notes)
        return
    options = options or ReadOptions()
    study, outcome, merges = read_through(origins_of(source), options, like, keep=False)
    notes = _about(study.notes, like, study.by_name)
    for file in study.files:
        unread = _unread_rows(file)
        for found in file.blocks:
            first = found.job.first_row
            inside = unread.filter(pl.col("row").is_between(first, first + found.height - 1))
            totals = inside.filter(pl.col("reason") == SUMMARY)["row"].to_numpy() - first
            job = replace(found.job, dropped=np.setdiff1d(found.job.dropped, totals))
            typed = job.part(merges, list(study.by_name))
            if inside.height:
                typed = typed.reindex(row_index(np.union1d(typed.index, inside["row"])))
            doubts = {
                row: f"not read as data: {why}" for row, why in inside.iter_rows() if why != EMPTY
            }
            doubts |= dict.fromkeys((totals + first).tolist(), f"looks like {SUMMARY}")
            if len(typed):
                written = partial(_labelled, partial(_as_written, job, typed.index), typed)
                yield NewRows(typed, written, doubts, notes, outcome.options, file.layout.shown)


def _about(
    notes: Sequence[str], like: Mapping[str, Column], names: Iterable[str]
) -> tuple[str, ...]:
    """The notes that name one of the model's columns."""
    used = [quoted([name]) for name in pair_names(like, list(names))] if notes else []
    return tuple(note for note in notes if any(name in note for name in used))


def _unread_rows(file: File) -> pl.DataFrame:
    """The rows that a fit leaves out, but that their owner would miss in the result."""
    reason, row = pl.col("reason"), pl.col("row")
    missed = ~reason.is_in([EMPTY, HEADER])
    if len(file.layout.names) == 1:
        # With one column, an empty line is a gap, unless only empty lines follow it.
        missed |= (reason == EMPTY) & (file.last_row - row >= pl.len() - pl.int_range(pl.len()))
    return file.left_out.filter(missed).select(row, reason)


def _as_written(job: Job, rows: pd.Index) -> pd.DataFrame:
    if isinstance(job.block, RowGroup):
        return job.block.frame().iloc[:, list(job.layout.positions)]
    return job.block.load()[rows.to_numpy() - job.first_row, list(job.layout.positions)].to_pandas()


def _labelled(written: Callable[[], pd.DataFrame], typed: pd.DataFrame) -> pd.DataFrame:
    text = written().astype("str").fillna("")
    return text.set_axis(typed.index).set_axis(typed.columns, axis=1)
