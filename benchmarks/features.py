"""Each feature through the API, the command and the dashboard, on a small and a large table."""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from playwright.sync_api import Page

import linreg
from benchmarks.browser import launch, serve, upload
from benchmarks.timing import Result, Work, duration, timed

SIZES = (2_000, 500_000)
OPTIONS: dict[str, dict[str, Any]] = {
    "Fit": {},
    "Fit one region": {"only": {"region": "North"}},
    "Fit a spline and calendar terms": {"splines": "price", "calendar": "day"},
    "Mini-batch descent with Adam": {"method": "minibatch", "optimizer": "adam"},
    "Lasso": {"penalty": "lasso"},
    "Huber": {"loss": "huber"},
    "Search": {"auto": True},
}
CLICKS = [
    ("link", "Train", ".readout b"),
    ("link", "Compare", ".readout.race b"),
    ("link", "Check", ".st-key-misses"),
    ("tab", "Warnings", ""),
    ("tab", "Statistics", ""),
    ("tab", "Residuals", ""),
    ("link", "Predict", ".linreg-profile"),
    ("tab", "Best plan", ""),
    ("tab", "Forecast", ""),
]


def orders(rows: int) -> pd.DataFrame:
    """Three years of sales: a date, two categories and three numbers, with gaps."""
    random = np.random.default_rng(7)
    day, product = np.sort(random.integers(0, 1_096, rows)), random.integers(0, 60, rows)
    price, discount = random.lognormal(3, 0.5, rows).round(2), random.uniform(0, 30, rows).round()
    visits = np.where(random.random(rows) < 0.02, np.nan, random.poisson(40, rows))
    level = 5 + np.sin(day / 58) / 5 + np.cos(product) / 3 - np.log(price) / 2 + discount / 90
    columns = {
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D"),
        "region": random.choice(["North", "South", "East", "West"], rows),
        "product": pd.Series(product).map("Item {}".format),
        "price": price,
        "discount": discount,
        "visits": visits,
        "sales": np.exp(level + random.normal(0, 0.25, rows)).round(2),
    }
    return pd.DataFrame(columns)


def features() -> Iterator[Result]:
    times: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        for rows in SIZES:
            (frame := orders(rows)).to_csv(path := Path(folder, f"{rows}.csv"), index=False)
            for name, work in _calls(frame, Path(folder)):
                times.setdefault(name, []).append(duration(min(timed(work)[0] for _ in range(2))))
            for name, seconds in (*_commands(path), *_pages(path)):
                times.setdefault(name, []).append(duration(seconds))
    for name, found in times.items():
        yield Result(f"{name}: 2k rows, 500k rows", ", ".join(found))


def _calls(frame: pd.DataFrame, folder: Path) -> Iterator[tuple[str, Work]]:
    for name, options in OPTIONS.items():
        yield name, partial(linreg.fit, frame, **options)
    yield "Check, with every fix tried", lambda: linreg.check(frame).to_dict()
    for kind in ("html", "xlsx"):
        yield f"Fit and report, {kind}", partial(linreg.fit, frame, report=folder / f"out.{kind}")
    model = linreg.fit(frame, save=folder / "model.json")
    yield "Predict", partial(model.predict, frame)
    yield "Best plan", model.best_plan
    yield "Forecast", partial(linreg.forecast, frame, combine="sum", periods=90)


def _commands(path: Path) -> Iterator[tuple[str, float]]:
    model = str(path.with_name("model.json"))
    for command in (["fit"], ["check"], ["predict", model], ["forecast", "--combine=sum"]):
        line = [sys.executable, "-m", "linreg", *command, str(path)]
        run = partial(subprocess.run, line, check=True, capture_output=True)
        yield f"`linreg {command[0]}`", timed(run)[0]


def _pages(path: Path) -> Iterator[tuple[str, float]]:
    with launch() as browser, serve() as (address, _):
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.goto(address)
        page.wait_for_selector(".js-plotly-plot")
        page.wait_for_timeout(3000)
        yield "Dashboard: upload", timed(partial(upload, page, path))[0]
        for role, name, landmark in CLICKS:
            page.wait_for_timeout(2500)
            yield f"Dashboard: {name}", timed(partial(_open, page, role, name, landmark))[0]


def _open(page: Page, role: Any, name: str, landmark: str) -> None:
    """A page counts as open when its result shows, and a tab when its script has ended."""
    page.get_by_role(role, name=name, exact=True).first.dispatch_event("click")
    if not landmark:
        page.wait_for_timeout(100)
    page.wait_for_selector(landmark or "[data-test-script-state=notRunning]")
