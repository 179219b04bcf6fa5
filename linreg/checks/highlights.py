"""The drivers in a colleague's words. No template needs to know what a column's name means."""

from collections.abc import Sequence

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.checks.drivers import HARDLY, Driver, Split, Swing
from linreg.checks.effects import step_of
from linreg.checks.sweeps import Stops
from linreg.terms.design import Design
from linreg.terms.variables import Variable

MOST_HIGHLIGHTS = 3
MOST_CHARTED = 5
MOST_NAMED, MOST_LISTED = 3, 100
STRAIGHT = 0.08
"""A curve counts as a line if it strays from one by less than this share of its rise."""
SUDDEN = 0.25
"""A rise is sudden if its middle three fifths take less than this share of the way."""


def highlights(design: Design, drivers: Sequence[Driver]) -> list[str]:
    """A finding for each of the strongest. To stay short, one says where its effect lies."""
    strongest = drivers[:MOST_HIGHLIGHTS]
    merits = {
        at: (not d.stops.labels, _is_straight(design, d.stops, d.split.there), d.split.spread)
        for at, d in enumerate(strongest)
        if d.split
    }
    chosen = max(merits, key=merits.__getitem__, default=None)
    return [
        _where(design, driver.stops, driver.split)
        if driver.split and (at == chosen or driver.crosses)
        else _everywhere(design, driver)
        for at, driver in enumerate(strongest)
    ]


def the_rest(design: Design, drivers: Sequence[Driver], brief: bool = True) -> str:
    """One line for the drivers beyond the chart, and for the inputs that are none."""

    def listed(names: list[str]) -> str:
        if brief and len(names) > MOST_NAMED:
            return words.count(len(names), "input")
        return words.listing([_named(name) for name in names], MOST_LISTED)

    clear = {name for driver in drivers for name in driver.names}
    parts = []
    if smaller := [driver.name for driver in drivers[MOST_CHARTED:]]:
        parts.append(f"Smaller effects: {listed(smaller)}.")
    # An input that a filter holds to one value had no chance to show an effect.
    varied = (v for v in design.inputs.values() if v.levels_seen != 1 and v.low < v.high)
    if unclear := [variable.name for variable in varied if variable.name not in clear]:
        parts.append(f"No clear effect: {listed(unclear)}.")
    return " ".join(parts)


def signed_size(target: Variable, driver: Driver) -> str:
    return {1: "+", -1: "−", 0: ""}[driver.direction] + target.about(driver.size)


def _everywhere(design: Design, driver: Driver) -> str:
    text = _clause(design, driver.stops, driver.swing, alone=True)
    return f"{text[0].upper()}{text[1:]}."


def _where(design: Design, stops: Stops, split: Split) -> str:
    elsewhere, per_step = "Elsewhere it hardly matters.", _is_straight(design, stops, split.there)
    matters = abs(split.elsewhere.change) > HARDLY * abs(split.there.change)
    cancels = split.others[0].change * split.others[-1].change < 0
    if split.extremes and (cancels or not matters):
        low, high = (
            _size(design, stops, swing, per_step) + (label and f" ({words.clipped(label)})")
            for label, swing in split.extremes
        )
        elsewhere = f"Elsewhere, from {low} to {high.removeprefix('about ')}."
    elif matters:
        elsewhere = f"Elsewhere, {_size(design, stops, split.elsewhere, per_step)}."
    clause = _clause(design, stops, split.there, alone=False)
    return f"Where {_named(split.partner)} is {words.clipped(split.value)}, {clause}. {elsewhere}"


def _named(name: str) -> str:
    """Quotation marks only where a name would run into the sentence."""
    return words.quoted([name]) if len(name.split()) != 1 else words.clipped(name)


def _clause(design: Design, stops: Stops, swing: Swing, alone: bool) -> str:
    name, target = _named(stops.name), _named(design.target.name)
    start, end = (words.clipped(stops.show(at)) for at in (swing.start, swing.end))
    straight = _is_straight(design, stops, swing)
    size = _size(design, stops, swing, straight)
    if stops.labels and alone:
        return f"where {name} is {end} rather than {start}, expect {size} {target}"
    if stops.labels:
        return f"{name} being {end} rather than {start} goes with {size} {target}"
    if straight:
        step = step_of(stops.variable, name, bare=True)[0]
        return f"{step} goes with {size} {target}"
    if swing.one_way:
        return f"expect {size} {target} as {name} goes from {start} to {end}{_jump(stops, swing)}"
    edges = swing.heights[list(stops.middle)]
    peak, trough = swing.heights[swing.end] - edges.max(), edges.min() - swing.heights[swing.start]
    inside = [stops.middle[0] < at < stops.middle[1] for at in (swing.end, swing.start)]
    if (inside[0], peak) >= (inside[1], trough):
        return f"expect the most {target} with {name} near {end}: {size} than near {start}"
    size = _size(design, stops, swing._replace(start=swing.end, end=swing.start), False)
    return f"expect the least {target} with {name} near {start}: {size} than near {end}"


def _size(design: Design, stops: Stops, swing: Swing, per_step: bool) -> str:
    """'about 1,470 more', over the whole swing or for each step of it."""
    heights = _scaled(design, swing)
    change = heights[swing.end] - heights[swing.start]
    if per_step:
        _, *step = step_of(stops.variable, "")
        ends = stops.values[[swing.start, swing.end]]
        change *= np.ptp(stops.variable.transform(np.array(step)))
        change /= np.ptp(stops.variable.transform(ends))
    size = design.target.about(abs(change))
    if _in_percent(design):
        size = words.number(abs(100 * np.expm1(min(change, 700))), 2) + "%"
    return f"about {size} {'less' if change < 0 else 'more'}"


def _in_percent(design: Design) -> bool:
    return design.target.log and not design.searched


def _scaled(design: Design, swing: Swing) -> Array:
    return np.log(np.maximum(swing.heights, 1e-300)) if _in_percent(design) else swing.heights


def _is_straight(design: Design, stops: Stops, swing: Swing) -> bool:
    if stops.labels or not swing.one_way:
        return False
    way = slice(swing.start, swing.end + 1)
    x, y = stops.variable.transform(stops.values[way]), _scaled(design, swing)[way]
    line = np.interp(x, x[[0, -1]], y[[0, -1]])
    return bool(np.abs(y - line).max() < STRAIGHT * abs(y[-1] - y[0]))


def _jump(stops: Stops, swing: Swing) -> str:
    way = slice(swing.start, swing.end + 1)
    x, done = stops.values[way], (swing.heights[way] - swing.heights[swing.start]) / swing.change
    first, half, last = (int(np.argmax(done >= share)) for share in (0.2, 0.5, 0.8))
    if x[last] - x[max(first - 1, 0)] >= SUDDEN * np.ptp(x):
        return ""
    return f", mostly near {stops.show(swing.start + half)}"
