"""Ranking a table's columns, and fitting under a filter."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import linreg
from benchmarks.timing import Result, duration, race, shape, table, timed
from linreg.reading import Source, read
from linreg.rows.exploration import explore


def _ranked(source: Source) -> dict[str, float]:
    return explore(source, "y").shares


def exploring() -> Iterator[Result]:
    for rows, inputs in ((1_000_000, 20), (1_000, 19_999)):
        source = read(table(rows, inputs))
        seconds = min(timed(partial(_ranked, source))[0] for _ in range(3))
        yield Result(f"Rank the columns, {shape(rows, inputs)}", duration(seconds))
    frame = table(1_000_000, 20)

    def by_hand() -> np.ndarray:
        return linreg.fit(frame[frame["x0"] >= 0]).parameters

    yield race(
        f"Fit half the rows with `only`, {shape(1_000_000, 20)}",
        lambda: linreg.fit(frame, only={"x0": (0, None)}).parameters,
        {"pandas, then `fit`": by_hand},
        "",
    )
