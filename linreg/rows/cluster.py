"""Work on a Dask cluster. Needs the `dask` extra."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import Any

import pandas as pd
lazy import dask
lazy from distributed import KilledWorker

from linreg.base.errors import InputError
from linreg.reading import Part
from linreg.rows.filtering import FilteredPart
from linreg.rows.selection import PlacedPart

CONNECT_SECONDS = 5
RESTART_SECONDS = 20
"""How long a cluster that has lost its last worker is given to start another."""


class Cluster:
    """A connection, given a scheduler's address or a `distributed.Client`, which stays open."""

    def __init__(self, scheduler: Any) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('A cluster needs the dask extra: pip install ".[dask]".') from None
        self._client = scheduler
        if not isinstance(scheduler, Client):
            try:
                self._client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"Cannot reach a Dask scheduler at {scheduler}. Start one with `dask "
                    "scheduler`, and give the address that it prints, such as tcp://127.0.0.1:8786."
                ) from error
            # A `Check` goes back to the rows whenever it is asked, so no block can own the client.
            # The collector may run while Dask holds a lock that closing needs, so a thread closes.
            closer = Thread(target=self._client.close, daemon=True)
            weakref.finalize(self, closer.start).atexit = False
        self._require_workers(CONNECT_SECONDS)

    def map(self, function: Callable[[Part], Any], parts: Sequence[Part]) -> Iterator[Any]:
        """An executor. Results come in the parts' order, so they merge as on one machine."""

        def on_worker(part: Part) -> Any:
            if isinstance(part, PlacedPart):
                return dask.delayed(PlacedPart)(on_worker(part.load), part.start)
            if isinstance(part, FilteredPart):
                keep = dask.delayed(part.keep, traverse=False)
                return dask.delayed(FilteredPart)(on_worker(part.load), keep)
            if isinstance(part, Partition):
                return dask.delayed(_loaded)(part.task)
            return dask.delayed(part, traverse=False)

        return self.results([dask.delayed(function)(on_worker(part)) for part in parts])

    def results(self, tasks: Sequence[Any]) -> Iterator[Any]:
        """Of Dask's delayed tasks, in order. Dask runs a lost worker's tasks again elsewhere."""
        futures = self._client.compute(list(tasks))
        # Dask waits for ever for a worker, so a thread waits for Dask while this one keeps watch.
        waiter = ThreadPoolExecutor(1)
        try:
            for future in futures:
                result = waiter.submit(future.result)
                while wait([result], timeout=1).not_done:
                    self._require_workers(RESTART_SECONDS)
                yield result.result()
        except KilledWorker as error:
            raise InputError(f"The cluster's workers keep dying on one part: {error}") from error
        except CancelledError as error:
            raise InputError(f"The cluster dropped the work: {error}") from error
        finally:
            waiter.shutdown(wait=False)
            if self._client.status == "running":
                self._client.cancel(futures)

    def _require_workers(self, seconds: float) -> None:
        try:
            self._client.wait_for_workers(1, timeout=seconds)
        except TimeoutError:
            raise InputError(
                "The cluster has no workers: none was started, or the last one has died. "
                "Start some with `dask worker`, and try again."
            ) from None
        except OSError as error:
            raise InputError(f"The Dask scheduler no longer answers: {error}") from error


@dataclass(frozen=True, eq=False)
class Partition:
    """Rows that a delayed task makes. Called, it brings them to this machine."""

    task: Any
    cluster: Cluster | None

    def __call__(self) -> Any:
        return compute([self.task], self.cluster)[0]


def compute(tasks: Sequence[Any], cluster: Cluster | None) -> list[Any]:
    """On the cluster, or without one wherever Dask computes by default."""
    return list(cluster.results(tasks) if cluster else dask.compute(*tasks))


def _loaded(rows: pd.DataFrame) -> Part:
    return partial(pd.DataFrame.copy, rows, deep=False)
