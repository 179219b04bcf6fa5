"""When to use every core, and when not to."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from threading import Lock

from threadpoolctl import ThreadpoolController

from linreg.base.errors import InputError

THREADS = min(os.cpu_count() or 1, 16)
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


def in_threads[T, U](function: Callable[[T], U], items: Iterable[T]) -> Iterator[U]:
    """`map` on every core, for work that releases the interpreter lock.

    Only a few items are taken ahead, so that few are in memory at once.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) < 2:
        yield from map(function, first)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        waiting: deque[Future[U]] = deque()
        for item in chain(first, items):
            waiting.append(pool.submit(function, item))
            if len(waiting) > 2 * THREADS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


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
