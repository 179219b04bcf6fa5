"""The charts of the Predict page."""

from dataclasses import asdict
from typing import Any

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.figures import theme
from linreg.figures.fit import grid
from linreg.figures.theme import Figure
from linreg.model import whatif
from linreg.model.answer import Case
from linreg.model.model import Model
from linreg.rows.blocks import Block
from linreg.terms.pieces import Calendar, Ramp
from linreg.terms.variables import Variable

POINTS, CALENDAR_POINTS = 41, 240


def profile(model: Model, variable: Variable, value: float, rows: Block | None) -> dict[str, Any]:
    """What profiles.js needs to draw an input's profile, but for the heights."""
    finest = max(whatif.finest(variable), float(variable.name in model.whole))
    step = finest if variable.levels else max(whatif.step(variable), finest)
    own = rows and [theme.jittered(variable, rows.values[variable.name]), rows.values[model.target]]
    count, letters = len(variable.levels), 120 if len(model.design.active_inputs) == 1 else 32
    return {
        "variable": asdict(variable),
        "values": _across(model, variable, value).tolist(),
        "finest": finest,
        "step": step,
        "labels": words.clipped_apart(variable.levels, letters // count)
        if 0 < count <= letters // 6
        else [],
        "colour": theme.METHOD_COLOURS[model.settings.method],
        "rows": own,
    }


def curves(model: Model, case: Case, variable: Variable, level: float) -> list[Array]:
    """A profile's heights, for a model too large for the browser to work them out."""
    values = _across(model, variable, case[variable.name])
    found = whatif.vary(model, case, variable.name, values, level)
    return [found[name] for name in ("prediction", "lower", "upper")]


def _across(model: Model, variable: Variable, value: float) -> Array:
    """Where a profile is worked out: across the data, out to `value`, and at every knot."""
    if variable.levels:
        return grid(variable, POINTS)
    factors = model.design.factors_of[variable.name]
    periodic = any(isinstance(factor, Calendar) for factor in factors)
    low, high = min(variable.low, value), max(variable.high, value)
    inner = grid(variable, CALENDAR_POINTS if periodic else POINTS, value)[1:-1]
    knots = [end for f in factors if isinstance(f, Ramp) for end in (f.low, f.high)]
    return np.unique(np.clip([low, *inner, *knots, high], low, high))


def waterfall(model: Model, case: Case, most: int = 12) -> Figure:
    target = model.design.target
    start, changes = whatif.waterfall(model, case)
    moved = changes[changes != 0]
    shown = moved[moved.abs().rank(ascending=False, method="first") <= most]
    labels = [f"{name} = {model.design.inputs[name].show(case[name])}" for name in shown.index]
    steps = shown.tolist()
    if len(shown) < len(moved):
        labels.append("the other inputs")
        steps.append(moved.sum() - shown.sum())
    texts = [
        target.show(start),
        *("+" * (s > 0) + target.show(s) for s in steps),
        target.show(start + sum(steps)),
    ]
    trace = {
        "type": "waterfall",
        "y": [start, *steps, 0],
        "measure": ["absolute", *["relative"] * len(steps), "total"],
        "text": [theme.text(each) for each in texts],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "increasing": {"marker": {"color": theme.GREEN}},
        "decreasing": {"marker": {"color": theme.RED}},
        "totals": {"marker": {"color": theme.BLUE}},
        "connector": {"line": {"color": theme.GREY, "width": 1}},
    }
    ticks = theme.texts(["typical case", *labels, "this case"], 34)
    xaxis = {
        "tickvals": list(range(len(ticks))),
        "ticktext": ticks,
        "showgrid": False,
        "zeroline": False,
    }
    return theme.figure([trace], xaxis=xaxis, yaxis=theme.variable_axis(target), margin={"t": 24})
