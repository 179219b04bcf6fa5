"""The charts of the Predict page."""

from collections.abc import Sequence

import numpy as np

from linreg.figures import theme
from linreg.figures.fit import grid
from linreg.figures.theme import Figure
from linreg.model import whatif
from linreg.model.answer import Case, answer
from linreg.model.model import Model
from linreg.model.prediction import NUMBERS
from linreg.rows.blocks import Block
from linreg.terms.variables import Variable

POINTS = 61


def profiles(
    model: Model,
    case: Case,
    inputs: Sequence[Variable],
    level: float,
    rows: Block | None = None,
) -> list[Figure]:
    """How the prediction and its range move with each input, all on one scale.

    Each point carries its input's value, so that a click can set it.
    """
    target, colour = model.design.target, theme.METHOD_COLOURS[model.settings.method]
    now = answer(model, case, level)
    values = [grid(variable, POINTS, case[variable.name]) for variable in inputs]
    curves = [
        whatif.vary(model, case, v.name, x, level) for v, x in zip(inputs, values, strict=True)
    ]
    heights = np.concatenate([c[name] for c in curves for name in ("prediction", "lower", "upper")])
    heights = np.append(heights, rows.values[target.name] if rows else [])
    yaxis = theme.variable_axis(target, range=theme.padded(heights[np.isfinite(heights)]))
    figures = []
    for variable, x, curve in zip(inputs, values, curves, strict=True):
        where, traces = theme.positions(variable, x), []
        if rows:
            own = theme.positions(variable, theme.jittered(variable, rows.values[variable.name]))
            traces.append(theme.dots(own, rows.values[target.name], hoverinfo="skip"))
        hover = {"hovertemplate": "%{y:,.4~r}<extra></extra>", "customdata": x.tolist()}
        if target.style.time:
            times = [target.show(value) for value in curve["prediction"]]
            hover |= {"hovertemplate": "%{hovertext}<extra></extra>", "hovertext": times}
        if variable.levels:
            bars = _range_bars(curve, theme.tint(colour, 0.35))
            traces.append(theme.dots(where, curve["prediction"], colour, error_y=bars, **hover))
        else:
            band = {"fill": "tonexty", "fillcolor": theme.tint(colour, 0.16)}
            traces += [
                theme.line(where, curve["lower"], {"width": 0}),
                theme.line(where, curve["upper"], {"width": 0}, **band),
                theme.line(
                    where,
                    curve["prediction"],
                    {"color": colour, "width": 2.5},
                    hoverinfo="y",
                    **hover,
                ),
            ]
        here = theme.positions(variable, np.array([case[variable.name]]))
        marker = {"color": theme.RED, "size": 11, "line": {"color": "white", "width": 1.5}}
        bars = _range_bars(
            {name: np.array([value]) for name, value in vars(now).items() if name in NUMBERS},
            theme.RED,
        )
        traces.append(
            theme.dots(here, [now.prediction], marker=marker, error_y=bars, hoverinfo="skip")
        )
        fixed = {"fixedrange": True}
        small = {"title": None, "nticks": 5} if len(model.design.active_inputs) > 1 else {}
        figure = theme.figure(
            traces,
            xaxis=theme.variable_axis(variable) | small | fixed,
            yaxis=yaxis | small | fixed | ({"exponentformat": "B"} if small else {}),
            hovermode="x",
            margin={"l": 44, "r": 8, "t": 4, "b": 24},
        )
        figures.append(figure | {"config": {"displayModeBar": False}})
    return figures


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
    ticks = [theme.text(label, 34) for label in ("typical case", *labels, "this case")]
    xaxis = {
        "tickvals": list(range(len(ticks))),
        "ticktext": ticks,
        "showgrid": False,
        "zeroline": False,
    }
    return theme.figure([trace], xaxis=xaxis, yaxis=theme.variable_axis(target), margin={"t": 24})


def _range_bars(found: dict[str, np.ndarray], colour: str) -> Figure:
    # Where the model is biased the range may lie to one side, and Plotly then draws it there.
    above, below = found["upper"] - found["prediction"], found["prediction"] - found["lower"]
    return {"symmetric": False, "array": above, "arrayminus": below, "color": colour, "width": 4}
