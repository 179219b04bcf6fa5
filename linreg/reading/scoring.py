"""New rows for a model: every row comes back, typed and as it was written."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from linreg.reading.blocks import Job
from linreg.reading.convert import row_index
from linreg.reading.files import origins_of
from linreg.reading.grid import table_cells
from linreg.reading.options import ReadOptions
from linreg.reading.reader import Readable, read, read_through
from linreg.reading.rows import EMPTY, HEADER, REMARK, SECOND_TABLE
from linreg.reading.stored import RowGroup
from linreg.reading.study import File
from linreg.reading.table import Column


def read_for_scoring(
    source: Readable, options: ReadOptions | None, like: Mapping[str, Column]
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    """Chunks of typed rows, each with the same rows as text.

    A total, a note, or a row whose cells have slipped comes back too, typed as all gaps.
    """
    if isinstance(source, pd.DataFrame):
        typed = read(source, options, like=like).frame
        yield typed, _labelled(source, typed)
        return
    reading = read_through(origins_of(source), options or ReadOptions(), like, keep=False)
    for file in reading.found.files:
        unread = _unread_rows(file)
        for found in file.blocks:
            job = found.job
            typed = job.part(reading.told.merges, list(reading.columns))
            inside = unread[(unread >= job.first_row) & (unread < job.first_row + found.height)]
            if len(inside):
                typed = typed.reindex(row_index(np.union1d(typed.index, inside)))
            if len(typed):
                yield typed, _labelled(_as_written(job, typed.index), typed)


def _unread_rows(file: File) -> NDArray[np.int64]:
    """The rows that a fit leaves out, but that their owner would miss in the result."""
    reason, row = pl.col("reason"), pl.col("row")
    missed = ~reason.is_in([EMPTY, HEADER, REMARK, SECOND_TABLE])
    if len(file.layout.names) == 1:
        # With one column, an empty line is a gap, unless only empty lines follow it.
        height = sum(found.height for found in file.blocks)
        missed |= (reason == EMPTY) & (height - row > pl.len() - pl.int_range(pl.len()))
    return file.left_out.filter(missed)["row"].to_numpy() + file.blocks[0].job.first_row


def _as_written(job: Job, rows: pd.Index) -> pd.DataFrame:
    if isinstance(job.block, RowGroup):
        return job.block.frame().iloc[:, list(job.layout.positions)]
    cells = table_cells(job.block.load(), job.layout.positions, strip=False)
    return cells[rows.to_numpy() - job.first_row].to_pandas()


def _labelled(written: pd.DataFrame, typed: pd.DataFrame) -> pd.DataFrame:
    text = written.astype("str").fillna("")
    return text.set_axis(typed.index).set_axis(typed.columns, axis=1)
