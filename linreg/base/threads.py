"""When to use every core, and when not to."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from linreg.errors import InputError

T = TypeVar("T")
U = TypeVar("U")

THREADED_FROM_COLUMNS = 1_000

_lock, _limit, _holders = Lock(), ExitStack(), set[object]()
_controller = cache(ThreadpoolController)
_polars_process = cache(os.getpid)


def claim_polars() -> None:
    """Call before using Polars. A fork copies its pool but not the threads, and would hang."""
    if _polars_process() != os.getpid():
        raise InputError(
            "This process was forked from one that had already read a table, and the reader's "
            "threads do not survive a fork. Start the processes afresh, as with "
            'multiprocessing.get_context("spawn").Pool(), or use threads.'
        )


def in_threads(function: Callable[[T], U], items: Sequence[T]) -> Iterator[U]:
    """`map` on every core, for work that releases the interpreter lock."""
    if len(items) < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 16)) as pool:
        yield from pool.map(function, items)


@contextmanager
def blas_for(columns: int) -> Iterator[None]:
    """Keep BLAS to one thread unless the matrix is large.

    On small matrices its threads mostly wait for each other, which takes ten times as long as the
    work when the machine is busy. The limit is the whole process's, so the last holder lifts it.
    """
    holder = object()
    with _lock:
        if columns < THREADED_FROM_COLUMNS:
            if not _holders:
                _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            _holders.add(holder)
    try:
        yield
    finally:
        with _lock:
            _holders.discard(holder)
            if not _holders:
                _limit.close()
