"""A Dask DataFrame as a source: read as a pandas one is, with its partitions for blocks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

import pandas as pd
import polars as pl
lazy from dask import delayed
lazy from dask.dataframe.dispatch import concat

from linreg.reading import Column, Part, ReadOptions
from linreg.reading.convert import Merges
from linreg.reading.examining import Job
from linreg.reading.frames import by_dtypes, cells_to_type, studied
from linreg.reading.grid import Block, Loaded
from linreg.reading.stored import stored_layout
from linreg.rows.cluster import Cluster, Partition, compute


def is_dask_frame(table: Any) -> bool:
    return hasattr(table, "__dask_graph__") and hasattr(table, "loc") and table.ndim == 2


class DaskSource:
    """Rows are numbered from 0, since each partition may have an index of its own."""

    name = "the Dask DataFrame"
    left_out = ()

    def __init__(self, frame: Any, options: ReadOptions, cluster: Cluster | None) -> None:
        shapes = compute([delayed(_shape)(task) for task in frame.to_delayed()], cluster)
        self._lengths = [length for length, _ in shapes]
        self.row_count = sum(self._lengths)
        # The dtypes that Dask declares are only a guess; these are the ones that it computes.
        empty = concat([empty for length, empty in shapes if length or not self.row_count])
        table, untyped, self._options = by_dtypes(empty, options, self.name, {})
        self._frame, self._cluster = frame.copy(), cluster
        if list(frame.columns) != list(table.columns):
            self._frame.columns = list(table.columns)
        self._merges: Merges = {}
        if untyped and self.row_count:
            cells = delayed(partial(cells_to_type, options=self._options))
            blocks = [_Cells(Partition(cells(task), cluster)) for task, _ in self._tasks(untyped)]
            table, _, self._merges = studied(table, untyped, self._options, {}, blocks, keep=False)
        self.columns: Mapping[str, Column] = table.columns
        self.notes = table.notes

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        columns = tuple(self.columns[name] for name in names)
        typed = delayed(partial(_typed, self._options, columns, self._merges))
        return [Partition(typed(start, task), self._cluster) for task, start in self._tasks(names)]

    def _tasks(self, names: Sequence[str]) -> list[tuple[Any, int]]:
        """These columns of each partition that has rows, and the number of its first row."""
        tasks, starts = self._frame[list(names)].to_delayed(), accumulate(self._lengths, initial=0)
        partitions = zip(tasks, starts, self._lengths, strict=False)
        return [(task, start) for task, start, length in partitions if length]


@dataclass(frozen=True)
class _Cells:
    """A partition as one of the reader's blocks."""

    partition: Partition
    size: int = 0

    def load(self, floats: Collection[int] = (), decimal: str = ".") -> pl.DataFrame:
        return self.partition()

    def released(self) -> Block:
        return self


def _shape(frame: pd.DataFrame) -> tuple[int, pd.DataFrame]:
    return len(frame), frame.iloc[:0].copy()


def _typed(
    options: ReadOptions,
    columns: tuple[Column, ...],
    merges: Merges,
    start: int,
    frame: pd.DataFrame,
) -> pd.DataFrame:
    names = [column.name for column in columns]
    layout = stored_layout(names, frame.dtypes, first_row=0)
    job = Job(Loaded(cells_to_type(frame, options)), layout, columns, first_row=start)
    return job.part(merges, names)
