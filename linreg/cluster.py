"""Summarising parts on a Dask cluster. Needs the `dask` extra."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from linreg.errors import InputError
from linreg.reading import Column, Part, ReadOptions, Table, read

CONNECT_SECONDS = 5
SAMPLE_ROWS = 100_000


def is_dask_frame(table: object) -> bool:
    return hasattr(table, "__dask_graph__") and hasattr(table, "npartitions")


def on_cluster(
    scheduler: Any, function: Callable[[Part], Any], parts: Sequence[Part]
) -> Iterator[Any]:
    """An executor, given a scheduler's address or a `distributed.Client`.

    Dask runs a lost worker's parts again elsewhere. Results come in the parts' order, so they merge
    as they would on one machine.
    """
    with connect(scheduler) as client:
        from dask import delayed
        from distributed import KilledWorker

        futures = client.compute(
            [
                delayed(_on_partition)(function, part.convert, part.partition)
                if isinstance(part, _Partition)
                else delayed(function)(delayed(part, traverse=False))
                for part in parts
            ]
        )
        try:
            for future in futures:
                yield future.result()
        except KilledWorker as error:
            raise InputError(f"The cluster's workers keep dying on one part: {error}") from error
        finally:
            client.cancel(futures)


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """A client of a cluster that has workers. The caller's own client stays open afterwards."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A cluster needs the dask extra: pip install ".[dask]".') from None
    own = not isinstance(scheduler, Client)
    try:
        client = (
            Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False) if own else scheduler
        )
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler}. Start one with `dask scheduler`, and "
            "give the address that it prints, such as tcp://127.0.0.1:8786."
        ) from error
    with client if own else nullcontext():
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(
                "The cluster has no workers. Start some with `dask worker ADDRESS`."
            ) from None
        yield client


def _on_partition(function: Callable[[Part], Any], convert: Any, frame: pd.DataFrame) -> Any:
    return function(partial(convert, frame))


@dataclass(frozen=True)
class _Partition:
    partition: Any
    convert: Callable[[pd.DataFrame], pd.DataFrame]

    def __call__(self) -> pd.DataFrame:
        return self.convert(self.partition.compute())


@dataclass(frozen=True, eq=False)
class DaskSource:
    """A Dask DataFrame. Its first rows decide the columns' kinds; rows are numbered from 0."""

    frame: Any
    options: ReadOptions
    name: str = "the Dask DataFrame"

    @cached_property
    def head(self) -> Table:
        filled = int(np.argmax(self._lengths > 0))
        return read(self.frame.partitions[filled].compute().head(SAMPLE_ROWS), self.options)

    @property
    def columns(self) -> Mapping[str, Column]:
        return self.head.columns

    @property
    def notes(self) -> tuple[str, ...]:
        return self.head.notes

    @property
    def row_count(self) -> int:
        return int(self._lengths.sum())

    def parts(self, names: Sequence[str]) -> Sequence[Part]:
        named = self.frame.rename(columns=str)[list(names)].to_delayed()
        like, starts = {n: self.columns[n] for n in names}, self._lengths.cumsum() - self._lengths
        return [
            _Partition(partition, partial(_typed, like, int(start)))
            for partition, start, length in zip(named, starts, self._lengths, strict=True)
            if length
        ]

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.asarray(self.frame.map_partitions(len).compute())


def _typed(like: Mapping[str, Column], start: int, frame: pd.DataFrame) -> pd.DataFrame:
    return read(frame, like=like).frame.set_axis(pd.RangeIndex(start, start + len(frame)))
