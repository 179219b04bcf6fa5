"""The ranked chart of drivers. It is a table with bars, so it wraps, prints and is read aloud."""

from collections.abc import Sequence
from html import escape

from linreg.base import words
from linreg.checks.drivers import Driver
from linreg.checks.highlights import MOST_CHARTED, signed_size
from linreg.terms.variables import Variable

_WAYS = {1: "up", -1: "down", 0: "either"}


def drivers_chart(target: Variable, drivers: Sequence[Driver]) -> str:
    """HTML, which drivers.css styles. Users' text is escaped."""
    if not (drivers := drivers[:MOST_CHARTED]):
        return ""
    longest = max(driver.size for driver in drivers)
    rows = "".join(_row(target, driver, longest) for driver in drivers)
    name = escape(words.clipped(target.name))
    caption = f"Change in {name} <small>from each input's low to high, all else equal</small>"
    return f'<table class="linreg-drivers"><caption>{caption}</caption>{rows}</table>'


def _row(target: Variable, driver: Driver, longest: float) -> str:
    (start, end), way = driver.ends, _WAYS[driver.direction]
    label = f"{driver.name}: {end}" if len(driver.stops.labels) == 2 else driver.name
    notes = ["in few rows"] if driver.rare else []
    if driver.tied:
        notes.append(f"with {words.listing([words.clipped(name) for name in driver.tied], 3)}")
    note = f" <small>{escape('; '.join(notes))}</small>" if notes else ""
    return (
        f'<tr title="{escape(f"{driver.name}: from {start} to {end}")}">'
        f'<th scope="row"><span>{escape(label)}</span>{note}</th>'
        f'<td><div><i class="{way}" style="--share: {driver.size / longest:.3f}"></i>'
        f"{escape(signed_size(target, driver))}</div></td></tr>"
    )
