"""The dashboard in headless Chromium, on the same machine as the server."""

import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from playwright.sync_api import Browser, Page

from benchmarks.browser import ROOT, go, launch, serve, settle, upload
from benchmarks.timing import Result, duration, table, timed

PLAYER, RUN_NAME = ".linreg-player", ".readout b"
ANSWER, PLUS = (
    ".st-key-answer",
    "[data-testid=stMain] [data-testid=stColumn]:first-child [data-testid=stNumberInputStepUp]",
)
METHODS = ["Stochastic", "Mini-batch", "Normal", "Batch"]
LANDMARKS = {
    "Compare": ".readout.race b",
    "Check": ".linreg-drivers",
    "Predict": ANSWER,
    "Data": ".st-key-target",
    "Train": ".readout:not(.race) b",
}
NO_DRAWING = (
    "class Idle { show() {} destroy() {} };globalThis.linreg = new Proxy({}, { get: () => Idle });"
)


def player() -> Iterator[Result]:
    with launch() as browser:
        plain = [
            sys.executable,
            "-m",
            "streamlit",
            "run",
            "benchmarks/plain_loop.py",
            "--server.port",
        ]
        with serve(plain) as (address, _):
            page = _open(browser, address, ".js-plotly-plot")
            their_rate, their_gaps = page.evaluate("probes.plainFrames(20)")
            page.close()
        with serve() as (address, _):
            page = _open(browser, f"{address}/train", PLAYER)
            page.get_by_role("button", name="Classic run").click()
            rate, gaps = _frames(page)
            theirs = (
                f"`st.plotly_chart` loop, {their_rate:.1f} a second, a view missing in {their_gaps}"
            )
            ratio = f"{rate / their_rate:.0f}×" if their_rate else ""
            yield Result("Four views playing", _rate(rate, gaps), theirs, ratio, "50 a second")
            yield _spread("A changed method starts playing", _change_methods(page, 3), "300 ms")
            go(page, "Compare")
            yield Result("Four runs playing together", _rate(*_frames(page)), target="50 a second")
            go(page, "Predict")
            yield _spread("A what-if change shows, 97 rows", _what_ifs(page), "150 ms")
            go(page, "Examples")
            page.get_by_role("button", name="Lasso chooses inputs").click()
            page.wait_for_selector(".linreg-slider .main-svg")
            page.wait_for_timeout(2000)
            dragged = _rate(*page.evaluate("probes.dragFrames(9)"))
            yield Result("Four views while the strength is dragged", dragged, target="50 a second")
            page.context.close()
            yield _dragged_profiles(_open(browser, address, "h1"))


def big() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder, launch() as browser, serve() as (address, _):
        path = Path(folder, "big.csv")
        pl.from_pandas(table(1_000_000, 20)).write_csv(path, float_precision=6)
        page = _open(browser, address, ".js-plotly-plot")
        started = time.perf_counter()
        page.locator("input[type=file]").set_input_files(path)
        page.get_by_role("heading", name=path.name).wait_for()
        page.get_by_role("button", name="Watch it learn").click()
        page.wait_for_function(f"document.querySelector('{PLAYER}')?.dataset.step !== undefined")
        yield Result(
            "1M × 20: upload to moving player",
            duration(time.perf_counter() - started),
            target="3 s",
        )
        yield _spread(
            "1M × 20: a changed method starts playing", _change_methods(page, 2), "500 ms"
        )
        for name, landmark in LANDMARKS.items():
            page.wait_for_timeout(2500)
            seconds = _respond(page, "header a", name, landmark)
            yield Result(f"1M × 20: first visit to {name}", duration(seconds), target="300 ms")
            if name == "Compare":
                rest, _ = timed(page.locator(landmark).nth(3).wait_for)
                yield Result("1M × 20: all four runs on Compare", duration(seconds + rest))
        go(page, "Predict")
        yield _spread("1M × 20: a what-if change shows", _what_ifs(page), "150 ms")


def users() -> Iterator[Result]:
    """Visitors would draw on their own machines, so here their browsers draw no charts."""
    with tempfile.TemporaryDirectory() as folder, launch() as browser, serve() as (address, pid):
        memory = psutil.Process(pid).memory_info

        def arrive(number: int) -> Page:
            path = Path(folder, f"user{number}.csv")
            frame = table(100_000, 20, seed=number).rename(columns={"y": f"private{number}y"})
            pl.from_pandas(frame).write_csv(path, float_precision=6)
            page = _open(browser, address, "h1", draws=False)
            upload(page, path)
            go(page, "Predict" if number % 2 else "Train")
            return page

        arrive(10).context.close()  # Loads the libraries, so that they do not count as growth.
        before = memory().rss
        pages = [arrive(number) for number in range(10)]
        for number, page in enumerate(pages):
            task = (
                [PLUS, [""] * 12, ANSWER]
                if number % 2
                else ["label", METHODS * 3, "[data-testid=stAlert]"]
            )
            page.evaluate("task => { globalThis.result = probes.potter(...task); }", task)
        seconds = [each for page in pages for each in page.evaluate("result")]
        yield _spread("Ten users, 100k × 20 each: a control answers", seconds, "300 ms, worst 1 s")
        for number, page in enumerate(pages):
            text = page.locator("body").inner_text()
            assert [n for n in range(10) if f"private{n}y" in text] == [number]
        during = memory().rss
        for page in pages:
            page.context.close()
        time.sleep(150)
        found = ", ".join(f"{size / 1e6:.0f} MB" for size in (before, during, memory().rss))
        yield Result(
            "The server's memory before, with ten users, and 150 s after they leave", found
        )


def _open(browser: Browser, address: str, landmark: str, draws: bool = True) -> Page:
    page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
    page.set_default_timeout(120_000)
    page.add_init_script(path=ROOT / "benchmarks" / "probes.js")
    if not draws:
        page.route("**/linreg-*.js", lambda route: route.fulfill(body=NO_DRAWING))
    page.goto(address)
    page.wait_for_selector(landmark)
    page.wait_for_timeout(3000)
    return page


def _frames(page: Page) -> tuple[float, int]:
    settle(page)
    page.wait_for_timeout(2000)
    page.get_by_role("button", name="Restart").click()
    return page.evaluate("probes.playerFrames(9)")


def _dragged_profiles(page: Page) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "twenty.csv")
        pl.from_pandas(table(10_000, 20)).write_csv(path, float_precision=6)
        upload(page, path)
    go(page, "Predict")
    page.locator(".linreg-profile[aria-valuenow]").nth(19).wait_for()
    page.wait_for_timeout(2000)
    page.locator(".linreg-profile").first.hover()
    page.mouse.down()
    rate = f"{page.evaluate('probes.profileFrames(9)'):.0f} frames a second"
    return Result("Twenty profiles and the answer during a drag", rate, target="50 a second")


def _rate(rate: float, gaps: int) -> str:
    return f"{rate:.0f} frames a second, a view missing in {gaps}"


def _respond(page: Page, clicked: str, label: str, watched: str) -> float:
    return page.evaluate("task => probes.respond(...task)", [clicked, label, watched])


def _change_methods(page: Page, rounds: int) -> list[float]:
    return page.evaluate("task => probes.potter(...task)", ["label", METHODS * rounds, RUN_NAME])


def _what_ifs(page: Page) -> list[float]:
    return page.evaluate("task => probes.potter(...task)", [PLUS, [""] * 10, ANSWER])


def _spread(work: str, seconds: Sequence[float], target: str) -> Result:
    return Result(
        work,
        f"median {duration(float(np.median(seconds)))}, worst {duration(max(seconds))}",
        target=target,
    )
