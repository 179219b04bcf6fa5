"""A model as pictures: a curve or bars for each input, and lines or a map for each pair."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.figures import theme
from linreg.figures.theme import Figure
from linreg.model.partial_dependence import Axis, Dependence, Subject, partial_dependence
from linreg.search import Step
from linreg.solving.optimum import Optimum
from linreg.terms.variables import Variable

MOST_BARS = 24
_STILL = {"config": {"displayModeBar": False}}
_SMALL = {"fixedrange": True, "title": None}


class Picture(NamedTuple):
    title: str
    figure: Figure


def pictures(optimum: Optimum, subjects: Sequence[Subject]) -> list[Picture]:
    """All on one scale, so that a weak input looks weak."""
    found = [partial_dependence(optimum, subject) for subject in subjects]
    heights = np.concatenate([np.append(each.predictions, each.average) for each in found])
    return [_picture(each, theme.padded(heights)) for each in found]


def how_to_read(target: Variable) -> str:
    return (
        f"The average predicted “{target.name}” as each input changes, strongest first. "
        "The dashed line is the average of all rows. It shows what goes together, not what "
        "causes what."
    )


def falling_miss(steps: Sequence[Step], target: Variable) -> Figure:
    """A bar for each step of a search, from the top down."""
    places = list(range(len(steps)))
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": [step.miss for step in steps],
        "y": places,
        "text": [theme.text(target.show(step.miss, 3)) for step in steps],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [theme.text(step.change, 200) for step in steps],
        "hoverinfo": "text",
        "marker": {"color": [theme.BLUE if step.spec else theme.GREY for step in steps]},
    }
    names = {"tickvals": places, "ticktext": theme.texts((step.change for step in steps), 70)}
    return _STILL | theme.figure(
        [trace],
        xaxis={"visible": False, "fixedrange": True},
        yaxis=names | {"autorange": "reversed", "showgrid": False, "zeroline": False} | _SMALL,
        margin={"t": 0, "b": 0, "r": 70},
    )


def _picture(found: Dependence, span: list[float]) -> Picture:
    # What is continuous, or else has more levels, goes across.
    order = sorted(
        range(len(found.axes)),
        key=lambda i: (bool(found.axes[i].variable.levels), -len(found.axes[i].values)),
    )
    across, *others = (found.axes[i] for i in order)
    heights, target = found.predictions.transpose(order).T, found.target
    layout: Figure = {
        "yaxis": theme.variable_axis(
            target, words.clipped(target.name, 18), range=span, nticks=5, fixedrange=True
        ),
        "shapes": [theme.rule("y", found.average) | {"layer": "below"}],
        "margin": {"l": 44, "r": 8, "t": 4, "b": 24},
        "xaxis": theme.variable_axis(across.variable) | _SMALL,
    }
    if not others:
        traces = [_trace(found, across, heights, theme.BLUE, bars=bool(across.variable.levels))]
    elif 0 < len(labels := others[0].variable.levels) <= len(theme.PALETTE):
        bars = bool(across.variable.levels) and heights.size <= MOST_BARS
        traces = [
            _trace(found, across, row, colour, bars) | {"name": label}
            for label, row, colour in zip(
                theme.texts(labels, 16), heights, theme.PALETTE, strict=False
            )
        ]
        layout["showlegend"] = True
        if len(labels) > 3:
            layout["legend"] = {"orientation": "v", "x": 1.02, "yanchor": "top"}
    else:
        traces = [_map(target, across, others[0], heights)]
        layout["xaxis"] = theme.variable_axis(across.variable, fixedrange=True)
        layout["yaxis"] = theme.variable_axis(others[0].variable, fixedrange=True, nticks=5)
        del layout["shapes"]
    title = ", by ".join(axis.variable.name for axis in (across, *others))
    return Picture(title, _STILL | theme.figure(traces, **layout))


def _places(axis: Axis) -> Any:
    if levels := axis.variable.levels:
        return list(range(len(levels)))
    return theme.positions(axis.variable, axis.values)


def _trace(found: Dependence, across: Axis, heights: Array, colour: str, bars: bool) -> Figure:
    labels = across.variable.levels or map(across.variable.show, across.values)
    texts = [
        theme.text(f"{label}: {found.target.show(height, 3)}")
        for label, height in zip(labels, heights, strict=True)
    ]
    hover: Figure = {"hovertext": texts, "hoverinfo": "text"}
    if not bars:
        return theme.line(_places(across), heights, {"color": colour, "width": 2.5}, **hover)
    rises = {"y": heights - found.average, "base": found.average}
    return {"type": "bar", "x": _places(across), "marker": {"color": colour}} | rises | hover


def _map(target: Variable, across: Axis, up: Axis, heights: Array) -> Figure:
    ticks = np.linspace(heights.min(), heights.max(), 3).tolist()
    texts = [theme.text(target.show(tick, 3)) for tick in ticks]
    return {
        "type": "heatmap",
        "x": _places(across),
        "y": _places(up),
        "z": heights.copy(),
        "zsmooth": "best",
        "colorscale": "Viridis",
        "colorbar": {"thickness": 8, "outlinewidth": 0, "tickvals": ticks, "ticktext": texts},
        "hoverinfo": "x+y+z",
    }
