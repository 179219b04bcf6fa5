"""What the command shows a person."""

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import Progress
from rich.table import Column, Table

from linreg.base import words
from linreg.checks import Check
from linreg.checks.findings import Finding
from linreg.checks.highlights import MOST_CHARTED, signed_size, the_rest
from linreg.descent.settings import METHODS
from linreg.model.model import Model

BAR_AFTER_SECONDS = 0.5


def safe(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float | None], None]]:
    """A bar on standard error, once the work proves long and if someone is watching."""
    started = time.perf_counter()
    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    task = bar.add_task("", total=None)
    with ExitStack() as stack:

        def show(work: str, share: float | None) -> None:
            if sys.stderr.isatty() and time.perf_counter() - started > BAR_AFTER_SECONDS:
                if not bar.live.is_started:
                    stack.enter_context(bar)
                bar.update(task, description=work, completed=share, total=share and 1.0001)

        yield show


def print_model(model: Model) -> None:
    console = _console()
    dropped = f" ({model.rows_dropped:,} left out)" if model.rows_dropped else ""
    rows = words.count(model.rows_used, "row")
    console.print(f"{METHODS[model.settings.method]} on {rows}{dropped}: {model.status}")
    if model.status != "diverged":
        console.print(safe(f"\n{model.equation}"), style="bold")
        console.print(_table(model.terms, 7))
        r_squared = "R²" if model.design.intercept else "Uncentred R²"
        console.print(
            f"{r_squared} {words.number(model.r_squared)}, cost {words.number(model.cost, 6)}"
        )
    _print_list(console, "Notes", model.notes)


def print_check(check: Check) -> None:
    console = _console()
    headline, text = check.verdict
    console.print(safe(headline), style="bold")
    console.print(safe(text))
    rest = the_rest(check.optimum.design, check.drivers, brief=False)
    _print_list(console, "What matters most", filter(None, [*check.highlights, rest]))
    _print_drivers(console, check)
    _print_list(console, "Warnings", map(_with_offers, check.findings))
    console.print(safe(f"\n{check.equation}"))
    _print_list(console, "Effects", check.effects)
    console.print(_table(check.terms, 4))
    statistics = (
        f"{k.replace('_', ' ')} {words.number(v)}"
        for k, v in check.statistics.items()
        if not pd.isna(v)
    )
    console.print(", ".join([*statistics, f"standard errors {check.covariance.kind}"]))
    _print_list(console, "Unseen rows", check.on_unseen_rows)
    console.print(_table(check.held_out.importance, 4))
    _print_list(console, "Notes", [*check.problem.notes, *check.explanations])


def _print_drivers(console: Console, check: Check) -> None:
    target = check.optimum.design.target
    change = Column(safe(f"change in {target.name}"), justify="right")
    table = Table(Column("driver", overflow="fold"), "from", "to", change, box=box.SIMPLE_HEAD)
    for driver in check.drivers[:MOST_CHARTED]:
        tied = f" (with {words.listing(driver.tied)})" if driver.tied else ""
        table.add_row(*map(safe, [driver.name + tied, *driver.ends, signed_size(target, driver)]))
    if table.rows:
        console.print(table)


def _with_offers(finding: Finding) -> str:
    offers = " Or: ".join(f"{offer.fix}. {offer.price}" for offer in finding.offers)
    return f"{finding.text} Fix: {offers}" if offers else finding.text


def _console() -> Console:
    """Users' names are text: no markup, no emoji codes."""
    width = None if sys.stdout.isatty() else 120
    return Console(markup=False, emoji=False, highlight=False, width=width)


def _table(frame: pd.DataFrame, digits: int) -> Table:
    frame = frame.dropna(axis=1, how="all")
    numbers = (Column(name.replace("_", " "), justify="right", no_wrap=True) for name in frame)
    table = Table(
        Column(frame.index.name or "term", overflow="fold"), *numbers, box=box.SIMPLE_HEAD
    )
    for name, *values in frame.itertuples():
        table.add_row(safe(name), *("–" if pd.isna(v) else words.number(v, digits) for v in values))
    return table


def _print_list(console: Console, title: str, items: Iterable[str]) -> None:
    if lines := [f"- {item}" for item in items]:
        console.print(f"\n{title}", style="bold")
        console.print(safe("\n".join(lines)), soft_wrap=True)
