"""Everything the player shows, worked out in advance: four still views and the frames over them."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from linreg.base import words
from linreg.base.values import Array
from linreg.checks.holdout import Holdout
from linreg.descent import comparison
from linreg.descent.run import Run
from linreg.figures import theme
from linreg.figures.fit import FitView
from linreg.figures.landscape import Landscape
from linreg.figures.theme import Figure
from linreg.terms.design import Design
from linreg.terms.wording import digits_needed, equation

Clock = Literal["updates", "epochs", "time"]

MAX_FRAMES = 2_000
MAX_HEIGHTS = 120_000
"""Frames times the points of the line view; fewer frames are sent where there are many points."""
MAX_PARAMETERS = 13
"""How many of θ's entries the readout follows."""
MAX_EQUATION = 64
"""Characters that fit beside the step and the cost. A longer equation is left to θ."""


def playback(
    runs: Sequence[Run],
    fit: FitView,
    landscape: Landscape,
    clock: Clock = "updates",
    *,
    points: bool = True,
    holdout: Holdout | None = None,
    waiting: int = 0,
) -> dict[str, Any]:
    """One run is shown by its cost; several by their distance from the best cost.

    `waiting` more runs will join these.
    """
    design, race = fit.problem.design, len(runs) + waiting > 1
    frames = [_frames(run, fit, len(runs)) for run in runs]
    times = [_times(run, clock)[shown] for run, shown in zip(runs, frames, strict=True)]
    tick = min((t[t > 0][0] for t in times if t[-1] > 0), default=1.0)
    end = max(tick, *(t[-1] for t in times))
    log_time = end > 20 * tick
    best = runs[0].best_cost
    subtract = (best or 0) * race
    floor = 1e-14 * max(subtract, 1e-6 * fit.problem.baseline_cost)
    heights = [
        np.maximum(run.costs[f] - subtract, floor) for run, f in zip(runs, frames, strict=True)
    ]
    for i, run in enumerate(runs):
        if race and run.status == "exact":  # It has no answer at all until its pass is over.
            frames[i], heights[i] = frames[i][[0, 0, 1]], heights[i][[0, 0, 1]]
            times[i] = times[i][1] * np.array([0, 0.98, 1])
    middle = float(design.target.typical)
    parameters = [] if race else _parameters(design)
    played = []
    for run, name, colour, shown, time, height in zip(
        runs,
        comparison.names([r.settings for r in runs]),
        colours(runs),
        frames,
        times,
        heights,
        strict=True,
    ):
        theta = run.coordinates.to_theta(run.points[shown])
        lines = np.hstack([fit.heights(series, theta) for series in fit.series])
        across, up, cost = landscape.project(run, shown)
        played.append(
            {
                "name": name,
                "colour": colour,
                "time": time,
                "step": run.steps[shown],
                "curve": [np.maximum(time, tick / 2) if log_time else time, height],
                "contour": [across, up],
                "surface": [across, up, cost],
                "line": np.clip(lines - middle, -1e30, 1e30).astype(np.float32),
                "status": _status(run, shown, race),
                "equation": [] if race else _equations(run, shown),
                "theta": run.coordinates.to_user(run.points[shown])[:, : len(parameters)],
            }
        )
    start = fit.heights(fit.series[0], runs[0].coordinates.to_theta(runs[0].points[0]))
    calm = [
        h if run.status != "diverged" or not race else h[:1]
        for run, h in zip(runs, heights, strict=True)
    ]
    notes = ["Dashed: the best possible cost."] if best and not race else []
    shapes = [theme.rule("y", best)] if best and not race else []
    if holdout:
        unseen = holdout.cost(runs[0].coordinates.to_theta(runs[0].points[frames[0]]))
        calm.append(np.maximum(unseen, floor))
        played[0]["heldOut"] = {"costs": calm[-1], "colour": theme.RED}
        played[0]["status"] = [
            f"{status} · held out {words.number(cost, 6)}"
            for status, cost in zip(played[0]["status"], unseen.tolist(), strict=True)
        ]
        played[0]["equation"] = []
        notes.insert(0, "Red: the cost on the held-out rows.")
    phases = [
        {"type": "rect", "x0": time[run.steps[shown] >= run.variance_reduced_from][0]}
        | {"x1": time[-1], "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
        | {"fillcolor": theme.tint(colour, 0.12), "line": {"width": 0}}
        for run, colour, shown, time in zip(runs, colours(runs), frames, times, strict=True)
        if run.variance_reduced_from is not None and run.variance_reduced_from < run.steps[-1]
    ]
    if phases:
        notes.append("Shaded: variance-reduced steps.")
    curve = theme.figure(
        [theme.line([], [], {})],
        xaxis=_time_axis(clock if race else "steps", tick, end, log_time),
        yaxis=_cost_axis(np.concatenate(calm), best, race),
        shapes=shapes + phases,
    )
    exact = theme.GUIDE | {"width": 1.2}
    return {
        "race": race,
        "views": {
            "curve": _view("Convergence", " ".join(notes), curve),
            "line": _view(
                fit.title,
                " ".join(
                    ["Dashed: the exact answer."] * bool(fit.along and best is not None)
                    + [fit.note]
                ),
                fit.figure(runs[0].optimum.theta, exact=exact, points=points, reach=start),
            ),
            "contour": _view("Cost contours", landscape.note, landscape.contour()),
            "surface": _view(
                "Cost surface", f"Drag to turn it. {landscape.cost_note}", landscape.surface()
            ),
        },
        "series": [{"x": fit.places(s), "colour": s.colour, "style": s.style} for s in fit.series],
        "parameters": parameters,
        "middle": middle,
        "tick": tick,
        "runs": played,
    }


def colours(runs: Sequence[Run]) -> list[str]:
    """Each method's own colour, unless a method runs twice."""
    own = [theme.METHOD_COLOURS[run.settings.method] for run in runs]
    return own if len(set(own)) == len(own) else list(theme.PALETTE[: len(own)])


def _view(title: str, note: str, figure: Figure) -> dict[str, Any]:
    return {"title": title, "note": note.strip(), "figure": figure}


def _frames(run: Run, fit: FitView, runs: int) -> NDArray[np.intp]:
    """Which points to show: the first ones all, the rest evenly along the path."""
    per_frame = sum(len(series.x) for series in fit.series)
    most = max(200, min(MAX_FRAMES, MAX_HEIGHTS // per_frame) // runs)
    if len(run.steps) <= most:
        return np.arange(len(run.steps))
    rest = np.linspace(most // 2, len(run.steps) - 1, most // 2).astype(np.intp)
    return np.union1d(np.arange(most // 2), rest)


def _times(run: Run, clock: Clock) -> Array:
    if clock == "time":
        return np.where(run.steps > 0, 1000 * (run.seconds + run.problem.seconds), 0)
    return run.epochs if clock == "epochs" else run.steps.astype(float)


def _time_axis(unit: str, tick: float, end: float, log: bool) -> Figure:
    title = "measured time (ms)" if unit == "time" else unit
    if not log:
        whole = {"dtick": 1} if end <= 6 * tick and tick == 1 else {}
        return theme.axis(
            title, range=theme.padded(np.array([0, end]), 0.03), zeroline=False, **whole
        )
    powers = 10.0 ** np.arange(np.ceil(np.log10(tick)), np.log10(end) + 1)
    values = np.outer(powers, [1, 2, 5] if len(powers) < 4 else [1]).ravel().tolist()
    labels = [f"{v / 1e6:,.0f}M" if v >= 1e6 else words.number(v) for v in values]
    return theme.axis(
        f"{title} (log scale)",
        type="log",
        range=theme.padded(np.log10([tick / 2, end]), 0.02),
        tickvals=[tick / 2, *values],
        ticktext=["0", *labels],
    )


def _cost_axis(heights: Array, best: float | None, race: bool) -> Figure:
    title = "cost above the best" if race and best is not None else "cost"
    if best and not race:
        heights = np.append(heights, max(best, heights.min() / 10))
    if not race and heights.max() < 20 * heights.min():
        span = theme.padded(heights, 0.06)
        return theme.axis(title, range=span, exponentformat="B")
    span = theme.padded(np.log10(heights), 0.06)
    decades = span[1] - span[0]
    ticks = {"dtick": "D2" if decades < 2.5 else 1} if 1 < decades < 6 else {}
    form = "power" if race else "B"
    return theme.axis(title, type="log", range=span, exponentformat=form, **ticks)


def _status(run: Run, shown: NDArray[np.intp], race: bool) -> list[str]:
    steps, costs, per_epoch = (
        run.steps[shown].tolist(),
        run.costs[shown].tolist(),
        run.steps_per_epoch,
    )
    of = "" if race else f" of {steps[-1]:,}"
    found = [
        f"step {step:,}{of}"
        + (f" · epoch {step / per_epoch:,.1f}" if per_epoch > 1 and not race else "")
        + f" · cost {words.number(cost, 4 if race else 6)}"
        for step, cost in zip(steps, costs, strict=True)
    ]
    if race:
        found[-1] += f" · {comparison.table([run])['status'].item()}"
    return found


def _parameters(design: Design) -> list[str]:
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    names = words.clipped_apart(design.parameter_names[:MAX_PARAMETERS], 40)
    return [
        f"θ{str(j).translate(subscripts)} {name}"
        for j, name in enumerate(names, start=0 if design.intercept else 1)
    ]


def _equations(run: Run, shown: NDArray[np.intp]) -> list[str]:
    design, exact = run.problem.design, run.optimum.coefficients
    users = run.coordinates.to_user(run.points[shown])
    digits = digits_needed(design, exact) if 0 < len(exact) <= 4 else 4
    if len(equation(design, exact if len(exact) else users[-1], digits)) > MAX_EQUATION:
        return []
    return [equation(design, user, digits) for user in users]
