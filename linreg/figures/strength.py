"""Everything the strength slider shows: four still views, and what moves on them with λ."""

from typing import Any

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.figures import theme
from linreg.figures.fit import FitView
from linreg.figures.theme import Figure
from linreg.solving.criterion import LASSO_SHARE
from linreg.solving.optimum import Optimum
from linreg.terms.wording import size_of

View = dict[str, Any]

MAX_PATHS = 40
SHAPES = {"ridge": "circle", "lasso": "diamond", "elastic": "rounded diamond"}
_ANGLES = np.linspace(0, 2 * np.pi, 65)
_CONTOUR = "#5f87ad"


def strength_views(optimum: Optimum, fit: FitView) -> dict[str, Any]:
    path, target, strength = optimum.path, optimum.design.target, optimum.criterion.strength
    assert strength
    w = path.thetas @ optimum.standardised.from_theta.T
    best = int(np.searchsorted(path.strengths, path.best))
    statuses = [f"typical miss on held-out rows {size_of(target, e, 4)}" for e in path.held_out]
    if optimum.criterion.lasso:
        left = np.sum(np.abs(w) > 1e-7 * np.abs(w).max(), axis=1)
        terms = words.count(w.shape[1], "term")
        statuses = [f"{s} · {n:,} of {terms} left" for s, n in zip(statuses, left, strict=True)]
    # Weak penalties can let coefficients explode, so the axis goes by those at the best strength.
    sizes = np.abs(w[best] if w[best].any() else w[0])
    reach = min(float(np.abs(w).max()), 2.5 * float(sizes.max())) or 1.0
    order = np.lexsort([-np.abs(w[0]), -sizes])
    return {
        "views": {
            "contour": _contour(optimum, w, order[:2], best),
            "paths": _paths(optimum, w, order[:MAX_PATHS], reach),
            "line": _line(optimum, fit),
            "held": _held_out(optimum),
        },
        "strengths": [float(f"{each:.3g}") for each in path.strengths],
        "position": np.interp(np.log(strength), np.log(path.strengths), np.arange(len(w))),
        "label": _label(strength),
        "labels": [_label(each) for each in path.strengths],
        "statuses": statuses,
    }


def _label(strength: float) -> str:
    return f"Strength λ = {words.number(strength, 3)}"


def _stroke(x: Array, y: Array, colour: str, **style: float) -> dict[str, Any]:
    """Each coordinate has a row for each strength, or a single row if it stays still."""
    return {"x": x, "y": y, "size": x.shape[-1], "colour": colour, **style}


def _outline(points: Array, colour: str, width: float) -> dict[str, Any]:
    x, y = np.moveaxis(points.astype(np.float32), -1, 0)
    return _stroke(x, y, colour, width=width)


def _contour(optimum: Optimum, w: Array, pair: Any, best: int) -> View:
    """The plane of two coefficients through the optimum, where a contour touches the penalty's."""
    design, summary, penalty = optimum.design, optimum.problem.summary, optimum.spec.penalty
    assert summary and penalty
    rows = optimum.standardised.rows(summary)[int(design.intercept) :, 1:]
    residuals = w @ rows[:, :-1].T - rows[:, -1]
    columns, place = rows[:, pair], w[:, pair]
    names = [design.kept[j].name for j in pair]
    note = f"The fit is where a contour of the cost touches the penalty's {SHAPES[penalty]}."
    if len(pair) == 1:  # A second coefficient, of a column that is unrelated to everything.
        columns = np.block([[columns, 0 * columns], [0, np.linalg.norm(columns)]])
        residuals, place = (np.pad(each, [(0, 0), (0, 1)]) for each in (residuals, place))
        names.append("(no second term)")
    curvature = columns.T @ columns
    curvature += 1e-6 * np.trace(curvature) * np.eye(2)  # Twin columns have lines, not ellipses.
    centre = place - np.linalg.solve(curvature, (residuals @ columns).T).T
    root = np.linalg.cholesky(curvature)
    offset = (place - centre) @ root
    # Each ellipse begins at the optimum's bearing, so that its polygon passes through that point.
    bearings = np.unwrap(np.arctan2(offset[:, 1], offset[:, 0]))[:, None] + _ANGLES
    unit = np.stack([np.cos(bearings), np.sin(bearings)], axis=-1) @ np.linalg.inv(root)
    outline = _level_set(place, LASSO_SHARE[penalty])
    radii = outline[:, 0, 0]
    reach = float(min(radii.max(), 1.5 * radii[best] or np.inf)) or 1.0
    spacing = reach / 3 * np.sqrt(curvature[0, 0])
    touching = centre[:, None] + np.linalg.norm(offset, axis=1)[:, None, None] * unit
    strokes = [
        *(
            _outline(centre[:, None] + ring * spacing * unit, theme.tint(_CONTOUR, 0.6), 1)
            for ring in range(1, 6)
        ),
        _outline(touching, theme.BLUE, 2),
        _outline(outline, theme.ORANGE, 2.5),
        _stroke(centre[:, :1], centre[:, 1:], _CONTOUR, radius=3),
        _stroke(place[:, :1], place[:, 1:], theme.RED, radius=5.5),
    ]
    x_title, y_title = words.clipped_apart(names, 26)
    span = {"range": [-1.05 * reach, 1.05 * reach], "showgrid": False}
    figure = theme.figure(
        [theme.line(place[:, 0], place[:, 1], theme.GUIDE | {"dash": "dot"})],
        xaxis=theme.axis(x_title, **span),
        yaxis=theme.axis(y_title, scaleanchor="x", **span),
    )
    return {"title": "Cost and penalty", "note": note, "figure": figure, "strokes": strokes}


def _level_set(places: Array, share: float) -> Array:
    """For each place, the points with its penalty: (1 − share)·Σw²/2 + share·Σ|w|."""
    directions = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])
    level = np.sum((1 - share) * places**2 / 2 + share * np.abs(places), axis=1)[:, None]
    linear = share * np.abs(directions).sum(axis=1)
    radii = 2 * level / np.maximum(linear + np.sqrt(linear**2 + 2 * (1 - share) * level), 1e-300)
    return radii[..., None] * directions


def _paths(optimum: Optimum, w: Array, drawn: Any, reach: float) -> View:
    strengths, named = optimum.path.strengths, theme.PALETTE[:5]
    traces, strokes = [], [_cursor(strengths, -9 * reach, 9 * reach)]
    names = theme.texts((optimum.design.kept[j].name for j in drawn), 24)
    for rank, j in enumerate(drawn):
        leading = rank < len(named)
        style = {"color": named[rank], "width": 2} if leading else {"color": theme.GREY, "width": 1}
        more = {"name": names[rank], "showlegend": leading, "hoverinfo": "name+y"}
        traces.append(theme.line(strengths, w[:, j], style, **more))
        if leading:
            strokes.append(_stroke(strengths[:, None], w[:, [j]], named[rank], radius=4.5))
    span = theme.padded(np.clip([w.min(), 0, w.max()], -reach, reach), 0.08)
    yaxis = theme.axis("coefficient", range=span, exponentformat="B")
    figure = theme.figure(traces, xaxis=_strength_axis(strengths), yaxis=yaxis, showlegend=True)
    figure["layout"]["legend"] = {"orientation": "v", "x": 1, "y": 1, "yanchor": "top"}
    note = "Each term is standardised."
    if len(drawn) < w.shape[1]:
        note += f" The largest {len(drawn)} of {w.shape[1]:,} are drawn."
    return {"title": "The coefficients", "note": note, "figure": figure, "strokes": strokes}


def _line(optimum: Optimum, fit: FitView) -> View:
    strokes = [
        _stroke(
            fit.places(series),
            fit.heights(series, optimum.path.thetas),
            series.colour or theme.BLUE,
            **series.style,
        )
        for series in fit.series
    ]
    figure = fit.figure(None, exact=None)
    return {"title": fit.title, "note": fit.note, "figure": figure, "strokes": strokes}


def _held_out(optimum: Optimum) -> View:
    path, target = optimum.path, optimum.design.target
    errors = path.held_out
    low, high = theme.padded(np.minimum(errors, max(errors[-1], 2 * errors.min())), 0.15)
    traces = [
        theme.line(path.strengths, errors, {"color": theme.GREEN, "width": 2.5}, hoverinfo="x+y"),
        theme.dots([path.best], [errors.min()], **theme.cross("lowest")),
    ]
    strokes = [
        _cursor(path.strengths, low, high),
        _stroke(path.strengths[:, None], errors[:, None], theme.GREEN, radius=5.5),
    ]
    yaxis = theme.axis("typical miss", range=[low, high], exponentformat="B")
    figure = theme.figure(traces, xaxis=_strength_axis(path.strengths), yaxis=yaxis)
    note = f"On {target.label}."
    return {"title": "Held-out error", "note": note, "figure": figure, "strokes": strokes}


def _cursor(strengths: Array, low: float, high: float) -> dict[str, Any]:
    x = np.repeat(strengths[:, None], 2, axis=1)
    return _stroke(x, np.array([low, high]), theme.GREY, width=1.2)


def _strength_axis(strengths: Array) -> Figure:
    span = theme.padded(np.log10(strengths), 0.02)
    ticks = {"dtick": 1 if span[1] - span[0] < 8 else 2, "exponentformat": "power"}
    return theme.axis("strength λ (log scale)", type="log", range=span, **ticks)
