"""The fit over the data: along one input, or predicted against actual."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from linreg.base.values import Array
from linreg.figures import theme
from linreg.figures.theme import Figure
from linreg.rows.blocks import Block
from linreg.solving.optimum import Optimum
from linreg.solving.problem import Problem
from linreg.terms.design import Design
from linreg.terms.pieces import Calendar
from linreg.terms.variables import Variable

MOVING_POINTS = 400
CURVE_POINTS, CALENDAR_POINTS = 80, 600


@dataclass(frozen=True)
class Series:
    """A line, or a cloud of points, whose heights are the predictions for some cases."""

    x: Array
    matrix: Array
    colour: str | None = None
    """None for the colour of the run."""
    as_dots: bool = False

    @property
    def style(self) -> dict[str, float]:
        """As a stroke on a view's canvas."""
        if self.as_dots:
            return {"radius": 7 if self.x.size < 50 else 3}
        return {"width": 3}


@dataclass(frozen=True)
class FitView:
    problem: Problem
    along: Variable | None
    """None for predicted against actual."""
    groups: Variable | None
    series: list[Series]

    def heights(self, series: Series, theta: Array) -> Array:
        """For each θ along the first axis, if there are several."""
        predictions = self.problem.basis.predict(series.matrix, theta.T).T
        return self.problem.design.target.restore(predictions)

    def places(self, series: Series) -> Array:
        """Across the plot, where Plotly counts dates in milliseconds."""
        dated = self.along and self.along.kind == "date"
        return series.x * 86_400_000 if dated else series.x

    @property
    def title(self) -> str:
        return "The fit" if self.along else "Predicted against actual"

    @property
    def note(self) -> str:
        design = self.problem.design
        notes = [] if self.along else ["A perfect prediction lies on the diagonal."]
        held = [v for v in design.active_inputs if v not in (self.along, self.groups)]
        if self.along and held:
            notes.append("The other inputs are held at typical values.")
        return " ".join([*notes, self.sample_note]).strip()

    @property
    def sample_note(self) -> str:
        shown, rows = (
            len(self.problem.sample if self.along else self.series[0].x),
            self.problem.rows,
        )
        return f"A sample of {shown:,} rows is drawn; the fit uses all {rows:,}." * (shown < rows)

    def figure(
        self,
        theta: Array | None,
        *,
        exact: Figure | None,
        points: bool = True,
        reach: Array | None = None,
    ) -> Figure:
        """The rows, and the optimum θ as a line in the style `exact`. Room is made for `reach`."""
        problem, target = self.problem, self.problem.design.target
        y = problem.sample.values[target.name]
        low, high = heights = theme.padded(y)
        if reach is not None:
            near = reach[np.abs(reach - (low + high) / 2) < high - low]
            heights = theme.padded(np.concatenate([y, near]))
        yaxis = theme.variable_axis(target, range=heights)
        if self.along is None:
            yaxis["title"] = {"text": "predicted"}
            xaxis = theme.variable_axis(target, f"actual {target.name}", range=[low, high])
            diagonal = theme.line([low, high], [low, high], theme.GUIDE)
            return theme.figure([diagonal], xaxis=xaxis, yaxis=yaxis)
        along, traces = self.along, self._rows() if points else []
        for series in self.series:
            if not exact or theta is None:
                break
            x, fitted = theme.positions(along, series.x), self.heights(series, theta)
            style = {**(exact or {}), **({"color": series.colour} if series.colour else {})}
            marks = {"mode": "markers", "marker": {"symbol": "line-ew", "size": 40, "line": style}}
            traces.append(
                theme.line(x, fitted, style, showlegend=False, **marks if series.as_dots else {})
            )
        ends = np.array(theme.padded(np.array([along.low, along.high]), 0.03))
        span = {} if along.levels else {"range": list(theme.positions(along, ends))}
        xaxis = theme.variable_axis(along) | span
        figure = theme.figure(traces, xaxis=xaxis, yaxis=yaxis, showlegend=self.groups is not None)
        if self.groups:
            title = {"title": {"text": theme.text(self.groups.name, 20)}}
            figure["layout"]["legend"] = figure["layout"].get("legend", {}) | title
        return figure

    def step_marks(self, theta: Array, used: Block | None, colour: str) -> list[Figure]:
        """The residuals at θ as upright lines, and a ring round each row that the step uses."""
        problem, target = self.problem, self.problem.design.target
        rows = (used or problem.sample).thinned(MOVING_POINTS)
        y = rows.values[target.name]
        fitted = self.heights(Series(y, problem.basis.matrix(rows.values)), theta)
        along = self.along or target
        x = theme.positions(along, np.repeat(rows.values[along.name], 3))
        ends = np.column_stack([y, fitted, np.full(len(y), np.nan)]).ravel()
        marks = [theme.line(x, ends, {"color": theme.tint(colour, 0.55), "width": 1.2})]
        if used is not None:
            ring = {"symbol": "circle-open", "size": 13, "color": colour, "line": {"width": 2}}
            marks.append(
                theme.dots(x[::3], y if self.along else fitted, marker=ring, rows=rows.index)
            )
        return [mark | {"showlegend": False} for mark in marks]

    def _rows(self) -> list[Figure]:
        assert self.along
        sample, traces = self.problem.sample, []
        if self.along.gaps and not self.along.levels:  # A filled gap has no place on the axis.
            sample = sample.take(sample.values[self.along.name] != self.along.fill)
        x = theme.jittered(self.along, sample.values[self.along.name])
        y = sample.values[self.problem.design.target.name]
        if not self.groups:
            return [theme.dots(theme.positions(self.along, x), y, rows=sample.index)]
        for level, name in enumerate(
            theme.texts(self.groups.levels[: self.groups.levels_seen], 20)
        ):
            own = sample.values[self.groups.name] == level
            where, colour = theme.positions(self.along, x[own]), theme.PALETTE[level]
            traces.append(theme.dots(where, y[own], colour, sample.index[own], name=name))
        return traces


def main_input(problem: Problem) -> Variable:
    """The numeric input that goes most closely with the target, or else the closest category."""
    return min(problem.strongest_inputs, key=lambda variable: variable.kind == "category")


def default_along(problem: Problem) -> str | None:
    """The input to draw the fit along, if one picture can show the whole model."""
    along = main_input(problem)
    shown = 2 if _groups(problem, along) else 1
    return along.name if len(problem.design.active_inputs) == shown else None


def fit_view(problem: Problem, along: str | None, *, by_level: bool = True) -> FitView:
    design = problem.design
    if along is None:
        rows = problem.sample.thinned(MOVING_POINTS).values
        cloud = Series(rows[design.target.name], problem.basis.matrix(rows), as_dots=True)
        return FitView(problem, None, None, [cloud])
    variable = design.inputs[along]
    held = _cases_along(design, along)
    x = held[along]
    groups = _groups(problem, variable) if by_level else None
    cases: list[tuple[dict[str, Array], str | None]] = [(held, None)]
    if groups:
        levels = range(groups.levels_seen)
        cases = [(held | {groups.name: np.full(len(x), i)}, theme.PALETTE[i]) for i in levels]
    series = [
        Series(x, problem.basis.matrix(c), colour, bool(variable.levels)) for c, colour in cases
    ]
    return FitView(problem, variable, groups, series)


def fit_line(optimum: Optimum, along: str, levels: Mapping[str, str]) -> tuple[Array, Array]:
    """The predictions across one input, at these levels and typical values of the rest."""
    design, basis = optimum.design, optimum.problem.basis
    cases = _cases_along(design, along)
    for name, level in levels.items():
        cases[name][:] = design.inputs[name].levels.index(level)
    assert optimum.theta is not None
    return cases[along], design.target.restore(basis.predict(basis.matrix(cases), optimum.theta))


def _cases_along(design: Design, along: str) -> dict[str, Array]:
    variable = design.inputs[along]
    bent = along in design.powers or design.in_pieces(along)
    straight = not (bent or variable.log or design.target.reshaped)
    periodic = any(isinstance(factor, Calendar) for factor in design.factors_of.get(along, ()))
    x = grid(variable, 2 if straight else CALENDAR_POINTS if periodic else CURVE_POINTS)
    return {v.name: np.full(len(x), v.typical) for v in design.active_inputs} | {along: x}


def grid(variable: Variable, points: int, *also: float) -> Array:
    """Values across an input's range, which is widened to take in those given."""
    if variable.levels:
        return np.arange(len(variable.levels), dtype=float)
    ends = variable.transform(np.array([min([variable.low, *also]), max([variable.high, *also])]))
    return variable.restore(np.linspace(ends[0], ends[1], points))


def _groups(problem: Problem, along: Variable) -> Variable | None:
    """The category that gets a line for each level: one that interacts with `along`, if any."""
    partners = {name for t in problem.design.kept if along.name in t.inputs for name in t.inputs}
    few = (
        v
        for v in problem.strongest_inputs
        if v != along and 1 < v.levels_seen <= len(theme.PALETTE)
    )
    return min(few, key=lambda variable: variable.name not in partners, default=None)
