"""The charts of the Check page and of the learning-rate sweep."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import ndtri

from linreg.base import words
from linreg.checks import Check
from linreg.figures import theme
from linreg.figures.theme import Figure

DRAWN_ROWS = 2_000
EXTREME_ROWS = 30


def drawn_rows(check: Check) -> pd.DataFrame:
    """All rows, or a seeded sample together with the most extreme ones, in the table's order."""
    rows = check.rows
    if len(rows) <= DRAWN_ROWS:
        return rows
    sizes = (np.nan_to_num(rows[name].abs()) for name in ("cooks_distance", "residual", "leverage"))
    extremes = [np.argpartition(size, -EXTREME_ROWS)[-EXTREME_ROWS:] for size in sizes]
    sample = np.random.default_rng(0).choice(len(rows), DRAWN_ROWS, replace=False)
    return rows.iloc[np.unique(np.concatenate([sample, *extremes]))]


def residuals(check: Check, rows: pd.DataFrame, against: str | None) -> Figure:
    """Against an input, or with None against the fitted values."""
    design = check.problem.design
    if against is None:
        variable, x = design.target, design.target.restore(rows["fitted"].to_numpy())
        xaxis = theme.variable_axis(variable, f"predicted {variable.name}")
    else:
        variable = design.inputs[against]
        x = theme.jittered(variable, check.problem.take(rows["position"]).values[against])
        xaxis = theme.variable_axis(variable)
    trace = theme.dots(
        theme.positions(variable, x), rows["residual"].to_numpy(), theme.BLUE, rows.index
    )
    yaxis = theme.axis(f"residual of {design.target.label}", exponentformat="B")
    return _selectable([trace], xaxis=xaxis, yaxis=yaxis, shapes=[theme.rule("y", 0)])


def quantiles(check: Check, rows: pd.DataFrame) -> Figure:
    """The Q–Q plot. Each drawn row is placed by its rank among all the rows."""
    every = np.sort(check.rows["standardised"].dropna().to_numpy())
    shown = rows["standardised"].dropna()
    expected = ndtri((np.searchsorted(every, shown) + 0.5) / max(len(every), 1))
    ends = theme.padded(np.append(expected, [-2, 2]))
    traces = [
        theme.line(ends, ends, theme.GUIDE),
        theme.dots(expected, shown.to_numpy(), theme.BLUE, shown.index),
    ]
    return _selectable(
        traces,
        xaxis=theme.axis("expected from a bell curve"),
        yaxis=theme.axis("standardised residual"),
    )


def influence(rows: pd.DataFrame) -> Figure:
    x, y = rows["leverage"].to_numpy(), rows["cooks_distance"].to_numpy()
    trace = theme.dots(x, y, theme.BLUE, rows.index)
    return _selectable([trace], xaxis=theme.axis("leverage"), yaxis=theme.axis("Cook's distance"))


def with_picked(figure: Figure, picked: Collection[int]) -> Figure:
    """One of the three charts above, with a ring round each picked row."""
    dots = figure["data"][-1]
    chosen = np.isin(dots["customdata"], list(picked))
    if not chosen.any():
        return figure
    ring = {"symbol": "circle-open", "size": 14, "color": theme.RED, "line": {"width": 2.5}}
    x, y = (np.asarray(dots[axis])[chosen].tolist() for axis in "xy")
    rings = theme.dots(x, y, marker=ring, name="picked", hoverinfo="skip")
    return figure | {"data": [*figure["data"], rings]}


def importance(check: Check, most: int = 15) -> Figure:
    changes = check.held_out.importance["change"].head(most)[::-1]
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": changes.to_numpy(),
        "marker": {"color": [theme.BLUE if change > 0 else theme.GREY for change in changes]},
        "hovertemplate": "%{x:+,.4~g}<extra></extra>",
    }
    names = {
        "tickvals": list(range(len(changes))),
        "ticktext": theme.texts(changes.index, 28),
    }
    title = f"how much more it would miss {check.problem.design.target.label} without the input"
    return theme.figure(
        [trace], xaxis=theme.axis(title), yaxis=names | {"showgrid": False, "zeroline": False}
    )


def degrees(check: Check) -> Figure:
    table = check.held_out.by_degree
    traces = [
        theme.line(
            table.index.tolist(),
            table[column].to_numpy(),
            {"color": colour, "width": 2.5},
            mode="lines+markers",
            name=name,
            customdata=table.index.tolist(),
            hoverinfo="x+y",
        )
        for column, name, colour in [
            ("training", "rows it learned from", theme.GREY),
            ("held_out", "unseen rows", theme.BLUE),
        ]
    ]
    steep = table["held_out"].max() > 8 * table["training"].min() > 0
    title = f"typical miss on {check.problem.design.target.label}"
    yaxis = theme.axis(
        title, exponentformat="B", **{"type": "log"} if steep else {"rangemode": "tozero"}
    )
    return theme.figure(traces, xaxis=theme.axis("degree", dtick=1), yaxis=yaxis, showlegend=True)


def sweep(table: pd.DataFrame, stable: float | None, label: str, colour: str) -> Figure:
    """Diverged runs are crosses along the top, so that they do not squash the rest."""
    diverged = (table["status"] == "diverged").to_numpy()
    rates, costs = table.index.to_numpy(), np.maximum(table["cost"].to_numpy(), 1e-300)
    top = 1.5 * costs[~diverged].max(initial=1e-300)
    hover = "rate %{x:.2~g}: WHAT<br>Click to run it<extra></extra>"
    traces = [
        theme.dots(
            rates[own],
            heights[own],
            mode=mode,
            name=name,
            marker={"size": 10, **marker},
            customdata=rates[own].tolist(),
            hovertemplate=hover.replace("WHAT", what),
        )
        for own, heights, mode, name, marker, what in [
            (~diverged, costs, "lines+markers", "final cost", {"color": colour}, "cost %{y:,.5~g}"),
            (
                diverged,
                np.full(len(rates), top),
                "markers",
                "diverged",
                {"color": theme.RED, "symbol": "x"},
                "diverged",
            ),
        ]
    ]
    best = table["best"].to_numpy() & ~diverged
    for rate, cost in zip(rates[best].tolist(), costs[best].tolist(), strict=True):
        ring = {"symbol": "circle-open", "size": 20, "color": theme.RED, "line": {"width": 2}}
        name = f"best rate: {words.number(rate)}"
        traces.append(theme.dots([rate], [cost], marker=ring, name=name, hoverinfo="skip"))
    return theme.figure(
        traces,
        xaxis=theme.axis("learning rate (log scale)", type="log", dtick=1, exponentformat="e"),
        yaxis=theme.axis("final cost (log scale)", type="log", exponentformat="B"),
        shapes=[theme.rule("x", stable, label)] if stable else [],
        showlegend=True,
    )


def _selectable(traces: list[Figure], **layout: object) -> Figure:
    return theme.figure(traces, dragmode="select", **layout)
