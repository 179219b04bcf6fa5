"""Reading a 200 MB CSV, beside `polars.read_csv`."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from linreg.reading import read

ROWS, COLUMNS = 1_000_000, 21
REPEATS = 5


def measure() -> Iterator[tuple[str, float, str, float]]:
    """The work, our seconds, the peer and its seconds. The peer always reads the clean file."""
    values = np.random.default_rng(0).normal(size=(ROWS, COLUMNS))
    table = pl.DataFrame(values, schema=[f"x{column}" for column in range(COLUMNS)])
    with tempfile.TemporaryDirectory() as folder:
        clean, european = Path(folder, "clean.csv"), Path(folder, "european.csv")
        table.write_csv(clean, float_precision=6)
        table.write_csv(european, float_precision=6, separator=";", decimal_comma=True)
        expected = pl.read_csv(clean).to_numpy()
        for work, path in (
            ("Read a clean 200 MB CSV", clean),
            ("Read it with semicolons and decimal commas", european),
        ):
            np.testing.assert_array_equal(read(path).frame.to_numpy(), expected)
            ours, theirs = partial(read, path), partial(pl.read_csv, clean)
            # Taking turns lets a busy machine slow both alike.
            turns = [(_seconds(ours), _seconds(theirs)) for _ in range(REPEATS)]
            our_best, their_best = np.min(turns, axis=0).tolist()
            yield work, our_best, "polars.read_csv", their_best


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
