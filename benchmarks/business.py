"""Tables as businesses have them: numbers beside a category of many levels."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm

import linreg
from benchmarks.timing import Result, Work, duration, race, shape, table, timed, versus
from linreg.base import words


def categories() -> Iterator[Result]:
    for rows, levels in [(500_000, 900), (1_000_000, 150)]:
        frame = with_category(rows, levels)
        peer = _glum(frame)
        np.testing.assert_allclose(_fit(frame).parameters, peer["parameters"], atol=1e-6)
        seconds = _best(partial(_fit, frame))
        yield versus(f"Fit {_named(rows, levels)}", seconds, "glum", peer["seconds"], "2×")
        if levels == 900:
            # A model's first prediction, which also learns its ranges.
            seconds = min(timed(partial(_fit(frame).predict, frame))[0] for _ in range(5))
            work = "Predict those rows, with ranges"
            yield versus(work, seconds, "glum's fit", peer["seconds"], "1×")
            checked = _best(partial(_check, frame), turns=2)
            yield Result("Every check of that fit", duration(checked))
    frame = table(20_000, 8)
    yield race(
        f"Default fit with its warnings, {shape(20_000, 8)}",
        lambda: linreg.fit(frame).terms,
        {"statsmodels": partial(_statsmodels, frame)},
        "",
    )
    yield from _growth()


def with_category(rows: int, levels: int) -> pd.DataFrame:
    """Five numbers, and a store that adds an amount of its own to the target."""
    frame, random = table(rows, 5), np.random.default_rng(1)
    codes, labels = random.integers(levels, size=rows), [f"store {at:04}" for at in range(levels)]
    frame.insert(5, "store", pd.Categorical.from_codes(codes, labels))
    return frame.assign(y=frame["y"] + random.standard_normal(levels)[codes])


def _growth() -> Iterator[Result]:
    def times(rows: int, levels: int) -> list[float]:
        frame = with_category(rows, levels)
        works = partial(_fit, frame), partial(_fit(frame).predict, frame)
        return [_best(work, turns=3) for work in works]

    rows, levels = 1_000_000, 150
    base = times(rows, levels)
    for what, size in [("rows", (10 * rows, levels)), ("levels", (rows, 10 * levels))]:
        for work, before, after in zip(["Fit", "Predict"], base, times(*size), strict=True):
            yield Result(
                f"{work} at ten times the {what}: {_named(*size)}",
                duration(after),
                ratio=f"{words.number(after / before, 2)}× the time",
            )


def _named(rows: int, levels: int) -> str:
    return f"{shape(rows, 5)} and {levels:,} levels"


def _best(work: Work, turns: int = 6) -> float:
    return min(timed(work)[0] for _ in range(turns))


def _fit(frame: pd.DataFrame) -> Any:
    """The inputs are named, because a category of over 200 levels is no input by default."""
    model = linreg.fit(frame, "y", list(frame.columns[:-1]))
    assert np.isfinite(model.std_errors).all()
    return model


def _check(frame: pd.DataFrame) -> Any:
    return linreg.check(frame, "y", list(frame.columns[:-1])).to_dict()


def _glum(frame: pd.DataFrame) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        frame.to_parquet(path := Path(folder, "table.parquet"))
        script = Path(__file__).with_name("business_peers.py")
        command = [sys.executable, "-m", "uv", "run", "--quiet", str(script), str(path)]
        return json.loads(subprocess.check_output(command))


def _statsmodels(frame: pd.DataFrame) -> Any:
    fitted = sm.OLS(frame["y"], sm.add_constant(frame.drop(columns="y"))).fit()
    return np.column_stack([fitted.params, fitted.bse])
