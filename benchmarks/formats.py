"""Reading a business table from each kind of file, and the first descent after an install."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl
from playwright.sync_api import Browser

import linreg
from benchmarks.browser import ROOT, launch, serve
from benchmarks.dashboard import LANDMARKS
from benchmarks.timing import Result, race, shape, timed, versus

SAMPLE = str(ROOT / "data" / "restaurants.csv")
CALL = "import sys, linreg; print(linreg.fit(sys.argv[1], method='sgd').parameters.tolist())"
COMPILE = "from linreg.base.compiling import compile_at_once; compile_at_once.set(True)"


def formats() -> Iterator[Result]:
    yield from _files()
    yield from _first_descents()


def business(rows: int, seed: int = 0) -> pl.DataFrame:
    """A date, a category of 150 levels and six numbers, with a few gaps."""
    random = np.random.default_rng(seed)
    shops = pl.Series([f"Shop {number}" for number in range(150)])

    def with_gaps(values: pl.Series, share: float) -> pl.Series:
        return values.set(pl.Series(random.random(rows) < share), None)

    return pl.DataFrame(
        {
            "day": np.datetime64("2020-01-01") + random.integers(0, 1500, rows),
            "shop": with_gaps(shops.gather(random.integers(0, len(shops), rows)), 0.002),
            "units": random.integers(1, 200, rows),
            "price": random.lognormal(3, 1, rows).round(2),
            "discount": random.uniform(0, 0.3, rows).round(3),
            "temperature": with_gaps(pl.Series(random.normal(12, 8, rows).round(1)), 0.01),
            "advertising": random.gamma(2, 300, rows).round(2),
            "sales": random.normal(5000, 900, rows).round(2),
        }
    )


def _files() -> Iterator[Result]:
    read_csv = partial(pl.read_csv, try_parse_dates=True)
    kinds: list[tuple[str, int, Callable[..., Any], str, Callable[..., Any], str]] = [
        ("Parquet", 1_000_000, _write_parquet, "pandas.read_parquet", pd.read_parquet, "1×"),
        ("CSV", 1_000_000, pl.DataFrame.write_csv, "polars.read_csv", read_csv, "0.67×"),
        ("xlsx", 100_000, pl.DataFrame.write_excel, "polars.read_excel", pl.read_excel, "0.67×"),
    ]
    with TemporaryDirectory() as folder:
        for kind, rows, write, peer, read, target in kinds:
            path = Path(folder, f"table.{kind.lower()}")
            write(business(rows), path)
            work = f"Read a business table as {kind}, {shape(rows, 8)}"
            ours = partial(linreg.read_table, path)
            yield race(work, ours, {peer: partial(read, path)}, target, _same_cells)


def _write_parquet(table: pl.DataFrame, path: Path) -> None:
    table.to_pandas().to_parquet(path)


def _same_cells(ours: pd.DataFrame, theirs: Any) -> None:
    theirs = theirs.to_pandas() if isinstance(theirs, pl.DataFrame) else theirs
    pd.testing.assert_frame_equal(ours.astype(theirs.dtypes), theirs, check_exact=True)


def _first_descents() -> Iterator[Result]:
    """Each with nothing compiled on disk, against the same with everything there."""
    with launch() as browser, TemporaryDirectory() as filled:
        with patch.dict(os.environ, NUMBA_CACHE_DIR=filled):
            _python("-c", f"{COMPILE}\n{CALL}", SAMPLE)
        ways: dict[str, Callable[[], tuple[float, Any]]] = {
            "`linreg fit --method sgd`": partial(timed, _command),
            "`linreg.fit` with SGD": partial(timed, partial(_python, "-c", CALL, SAMPLE)),
            "the Train page": partial(_train_page, browser),
        }
        for way, run in ways.items():
            turns = []
            for _ in range(3):
                with TemporaryDirectory() as empty:
                    (cold, ours), (warm, theirs) = (
                        _cached_in(each, run) for each in (empty, filled)
                    )
                assert ours == theirs
                turns.append((cold, warm))
            cold, warm = np.min(turns, axis=0).tolist()
            yield versus(f"First descent after an install: {way}", cold, "once compiled", warm, "")


def _cached_in[T](folder: str, work: Callable[[], T]) -> T:
    with patch.dict(os.environ, NUMBA_CACHE_DIR=folder):
        return work()


def _python(*arguments: str) -> Any:
    done = subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return json.loads(done.stdout)


def _command() -> Any:
    return _python("-m", "linreg", "fit", SAMPLE, "--method", "sgd", "--json")["coefficients"]


def _train_page(browser: Browser) -> tuple[float, str]:
    """From the moment that the server listens until the player names its run."""
    with serve() as (address, _), browser.new_context() as context:
        page = context.new_page()

        def visit() -> str:
            page.goto(f"{address}/train")
            return page.locator(LANDMARKS["Train"]).first.inner_text()

        return timed(visit)
