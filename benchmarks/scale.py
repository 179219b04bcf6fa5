"""Memory and growth: tables too long for memory, and very wide ones."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import plotly.graph_objects as go
import polars as pl
import psutil

import linreg
from benchmarks.browser import ROOT, launch
from benchmarks.timing import Result, duration, shape, table, timed, versus
from linreg.descent.settings import METHODS, Method
from linreg.figures.theme import METHOD_COLOURS
from linreg.solving import preparation

ROWS_IN_5_GB = 25_100_000
WIDE = """import json, sys, time, linreg
from benchmarks.timing import table
frame, started = table(20_000, 10_000), time.perf_counter()
model = linreg.fit(frame, method=sys.argv[1])
print(json.dumps([model.status, model.cost, time.perf_counter() - started]))"""


def long() -> Iterator[Result]:
    frames = table(1_000_000, 20), table(10_000_000, 20)
    small, large = (min(timed(partial(linreg.fit, frame))[0] for _ in range(3)) for frame in frames)
    del frames
    yield Result(
        "Exact fit in memory: 10M × 20 over 1M × 20",
        f"{large / small:.1f} times as long",
        target="10",
    )
    with tempfile.TemporaryDirectory() as folder:
        path, model, seconds = Path(folder, "big.csv"), Path(folder, "model.json"), []
        for rows in (ROWS_IN_5_GB // 10, ROWS_IN_5_GB):
            _write_sorted(path, rows)
            took, peak, out = _watched("-m", "linreg", "fit", path, "--json")
            exact, size = json.loads(out), f"{path.stat().st_size / 1e9:.1f} GB CSV"
            assert exact["rows_used"] == rows
            seconds.append(took)
            yield _cost(f"`linreg fit`, {size}", took, peak)
        yield Result(
            "The same: ten times the rows",
            f"{seconds[1] / seconds[0]:.1f} times as long",
            target="10",
        )
        took, peak, _ = _watched("-m", "linreg", "fit", path, "--json", "--save", model)
        yield _cost(f"`--save`, which runs the checks, {size}", took, peak)
        for method in ("batch", "sgd", "minibatch"):
            took, peak, out = _watched("-m", "linreg", "fit", path, "--json", "--method", method)
            assert json.loads(out)["cost"] <= exact["cost"] * (1 + 1e-4)
            work = f"`--method {method}` to convergence, {size} sorted by its target"
            yield _cost(work, took, peak)
        took, peak, _ = _watched(
            "-m", "linreg", "predict", model, path, "--output", Path(folder, "out.csv")
        )
        yield _cost(f"`linreg predict`, {size}", took, peak)


def wide() -> Iterator[Result]:
    costs = []
    for method in ("normal", "batch", "sgd", "minibatch"):
        _, peak, out = _watched("-c", WIDE, method)
        status, cost, seconds = json.loads(out)
        costs.append(cost)
        found = f"{duration(seconds)}, peak {peak / (8 * 20_000 * 10_001):.2f} times the data"
        found += f"; {status}, cost {cost / costs[0] - 1:.0e} above the best" * (method != "normal")
        yield Result(f"`{method}`, 20k × 10,000", found, target="2.5 times" * (method != "normal"))


def crossing() -> Iterator[Result]:
    """The normal equation against descent on the rows as tables widen. Redraws the docs' plot."""
    rows, widths = 40_000, [250, 500, 1_000, 2_000, 3_000, 4_000, 6_000, 8_000]
    methods: list[Method] = ["normal", "batch", "minibatch"]
    seconds: dict[Method, list[float]] = {method: [] for method in methods}
    usual, preparation.WIDE_FROM_TERMS = preparation.WIDE_FROM_TERMS, 2
    try:
        for width in widths:
            frame = table(rows, width)
            for method in methods:
                took, model = timed(partial(linreg.fit, frame, method=method))
                assert model.status in ("exact", "converged")
                seconds[method].append(took)
            work = f"Mini-batch descent on the rows, {shape(rows, width)}"
            yield versus(
                work, seconds["minibatch"][-1], "our normal equation", seconds["normal"][-1], ""
            )
    finally:
        preparation.WIDE_FROM_TERMS = usual
    lines = [
        go.Scatter(x=widths, y=seconds[m], name=METHODS[m], line_color=METHOD_COLOURS[m])
        for m in methods
    ]
    figure = go.Figure(lines).update_layout(
        template="plotly_white", margin=dict.fromkeys("lrtb", 20)
    )
    figure.update_xaxes(type="log", tickvals=widths, title=f"inputs, with {rows:,} rows")
    figure.update_yaxes(type="log", minorloglabels="complete", title="seconds to the answer")
    with launch() as browser:
        page = browser.new_page(viewport={"width": 760, "height": 400})
        page.set_content(figure.to_html(config={"staticPlot": True}))
        page.screenshot(path=ROOT / "docs" / "crossing.png")


def _cost(work: str, seconds: float, peak: int) -> Result:
    return Result(work, f"{duration(seconds)}, peak {peak / 1e6:.0f} MB", target="1 GB")


def _write_sorted(path: Path, rows: int) -> None:
    """Draws the target in rising order, and then the inputs given the target."""
    random = np.random.default_rng(0)
    y = np.sort(random.standard_normal(rows))
    with path.open("wb") as file:
        for start in range(0, rows, 500_000):
            part = y[start : start + 500_000, None]
            cells = np.hstack([0.5 * part + random.standard_normal((len(part), 20)), part])
            frame = pl.DataFrame(cells, schema=[*(f"x{j}" for j in range(20)), "y"])
            frame.write_csv(file, include_header=not start, float_precision=6)


def _watched(*arguments: Any) -> tuple[float, int, bytes]:
    """Run Python. Its seconds, the highest resident memory seen every 10 ms, and its output."""
    started, peak = time.perf_counter(), 0
    with psutil.Popen(
        [sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, cwd=ROOT
    ) as process:
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
        assert process.returncode == 0
        return time.perf_counter() - started, peak, process.stdout.read()
