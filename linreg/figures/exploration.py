"""The target against any one column: as a thumbnail, and in full, coloured or split by another."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.figures import theme
from linreg.figures.fit import fit_line
from linreg.figures.theme import Figure
from linreg.rows.association import trend
from linreg.rows.exploration import MOST_GROUPS, Exploration
from linreg.solving.optimum import Optimum
from linreg.solving.problem import SAMPLE_ROWS
from linreg.terms.variables import Variable

THUMBNAIL_POINTS, THUMBNAIL_LEVELS = 150, 12
PANELS_ACROSS = 4


def thumbnail(seen: Exploration, name: str) -> str:
    """SVG that stretches to any shape: a few rows with their trend, or each level's mean."""
    (along, x), (_, y) = seen.column(name, THUMBNAIL_LEVELS), seen.column(seen.target)
    if along.kind == "date" and (cycle := seen.cycle_of(name)):
        places = tuple(map(str, range(int(cycle.positions.max()) + 1)))
        along = Variable(name, "category", levels=places, high=len(places) - 1)
        x = np.where(cycle.positions < 0, np.nan, cycle.positions)
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    rows = line = ""
    if len(x):
        across = [-0.5, along.high + 0.5] if along.levels else theme.padded(x)
        up = theme.padded(np.quantile(y, [0.005, 0.995]), 0.08)

        def points(xs: Array, ys: Array) -> list[str]:
            left, top = np.interp(xs, across, [0, 100]), np.interp(ys, up, [100, 0])
            return [f"{a:.1f} {b:.1f}" for a, b in zip(left, top, strict=True)]

        few = slice(THUMBNAIL_POINTS)
        rows = "".join(f"M{at}h0" for at in points(theme.jittered(along, x[few]), y[few]))
        if along.levels:
            levels, means = _means(x, y)
            ends = zip(points(levels - 0.3, means), points(levels + 0.3, means), strict=True)
            line = "".join(f"M{start}L{end}" for start, end in ends)
        elif corners := points(*trend(x, y)):
            line = "M" + "L".join(corners)
    pen = 'fill="none" stroke-linecap="round" vector-effect="non-scaling-stroke"'
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" preserveAspectRatio="none">'
        f'<path d="{rows}" stroke="{theme.GREY}" stroke-width="2.5" opacity="0.55" {pen}/>'
        f'<path d="{line}" stroke="{theme.BLUE}" stroke-width="2" {pen}/></svg>'
    )


def first_colour(seen: Exploration, along: str) -> str | None:
    """A category with few levels that says enough to be worth colouring by unasked."""
    if seen.source.columns[along].kind == "category":
        return None
    strong = (name for name, share in islice(seen.shares.items(), 3) if share >= 0.1)
    groupings = (name for name in strong if name != along and name in seen.groupings)
    return next((name for name in groupings if seen.frame[name].nunique() <= 4), None)


@dataclass(frozen=True)
class Scatter:
    seen: Exploration
    optimum: Optimum
    along: str
    by: str | None = None
    split: bool = False

    @property
    def label(self) -> str:
        return f"{self.seen.target} against {self.along}" + (f", by {self.by}" if self.by else "")

    @cached_property
    def shows_model(self) -> bool:
        """The model's line is drawn where it is the whole model, or has a shape of its own."""
        design = self.optimum.design
        inputs = {variable.name: variable for variable in design.active_inputs}
        if self.optimum.theta is None or self.along not in inputs or inputs[self.along].levels:
            return False
        if self.by and not (self.by in inputs and {*self._groups[0]} <= {*inputs[self.by].levels}):
            return False
        shaped = self.along in design.powers or design.in_pieces(self.along)
        return len(inputs) == 1 or (not design.searched and (shaped or inputs[self.along].log))

    @property
    def note(self) -> str:
        if self.shows_model:
            others = len(self.optimum.design.active_inputs) > 1 + bool(self.by)
            line = "The line is the model" + (", other inputs held typical." if others else ".")
        elif self.seen.source.columns[self.along].kind == "category":
            line = "Bars mark the averages."
        else:
            line = "Each line is its group's trend." if self.by else "The line is the trend."
        shown = min(len(self.seen.frame), SAMPLE_ROWS)
        if self.seen.sampled or shown < len(self.seen.frame):
            return f"{line} A sample of {shown:,} rows is drawn."
        return line

    def figure(self) -> Figure:
        (along, x), (target, y) = self.seen.column(self.along), self.seen.column(self.seen.target)
        names, codes = self._groups
        spread, drawn, traces = theme.jittered(along, x), np.arange(len(x)) < SAMPLE_ROWS, []
        labels = words.clipped_apart(names, 22)
        for code, name in enumerate(names):
            own = (codes == code) & ~np.isnan(x)
            colour, dots = theme.PALETTE[code], own & drawn
            shared = {"name": theme.text(labels[code]), "legendgroup": str(code)}
            if self.split:
                shared |= {"xaxis": f"x{code + 1}", "yaxis": f"y{code + 1}"}
            where, rows = theme.positions(along, spread[dots]), self.seen.frame.index[dots]
            cloud = theme.dots(where, y[dots], colour if self.by else theme.GREY, rows, **shared)
            if along.levels:  # Across, a point has only its level's place.
                cloud["hovertemplate"] = "row %{customdata}: %{y}<extra></extra>"
            if len(x) > 400:
                cloud["marker"] |= {"size": 4.5, "opacity": 0.45}
            line = self._line(along, x[own], y[own], name)
            style = {"color": colour, "width": 3}
            traces += [cloud, theme.line(*line, style, showlegend=False, **shared)]
        titles = [self.seen.labels(45)[variable.name] for variable in (along, target)]
        xaxis = theme.variable_axis(along, titles[0])
        if not along.levels:
            ends = np.array(theme.padded(np.array([along.low, along.high]), 0.03))
            xaxis["range"] = list(theme.positions(along, ends))
        yaxis = theme.variable_axis(target, titles[1], range=theme.padded(y))
        layout: Figure = {"xaxis": xaxis, "yaxis": yaxis, "showlegend": bool(self.by)}
        if self.by and self.split:
            layout = _panels(labels, xaxis, yaxis)
        # Lines go above every group's points.
        ordered = [*traces[::2], *traces[1::2]]
        return theme.figure(ordered, dragmode="select", selectdirection="h", **layout)

    @cached_property
    def _groups(self) -> tuple[tuple[str, ...], Array]:
        if self.by is None:
            return ("",), np.zeros(len(self.seen.frame))
        variable, codes = self.seen.grouped(self.by, MOST_GROUPS)
        return variable.levels, codes

    def _line(self, along: Variable, x: Array, y: Array, group: str) -> tuple[Array, Array]:
        if along.levels:
            levels, means = _means(x, y)
            across = (levels[:, None] + [-0.3, 0.3, np.nan]).ravel()
            return across, np.repeat(means, 3)
        if self.shows_model:
            x, y = fit_line(self.optimum, self.along, {self.by: group} if self.by else {})
        else:
            x, y = trend(x, y)
        return theme.positions(along, x), y


def _means(codes: Array, y: Array) -> tuple[Array, Array]:
    levels, which = np.unique(codes, return_inverse=True)
    return levels, np.bincount(which, y) / np.bincount(which)


def _panels(titles: list[str], xaxis: Figure, yaxis: Figure) -> Figure:
    """One for each title, on the same scales."""
    down = -(-len(titles) // PANELS_ACROSS)
    across = -(-len(titles) // down)
    grid = {"rows": down, "columns": across, "pattern": "independent", "xgap": 0.08, "ygap": 0.3}
    layout: Figure = {"grid": grid, "annotations": [], "margin": {"t": 24}}
    for at, title in enumerate(titles):
        number = str(at + 1) if at else ""
        x, y = dict(xaxis), dict(yaxis)
        if at:
            x["matches"], y["matches"] = "x", "y"
        if at % across:
            y |= {"title": None, "showticklabels": False}
        if at + across < len(titles):
            x |= {"title": None, "showticklabels": False}
        layout |= {f"xaxis{number}": x, f"yaxis{number}": y}
        place = {"xref": f"x{number} domain", "yref": f"y{number} domain", "x": 0.5, "y": 1}
        text = {"text": theme.text(title), "showarrow": False, "yanchor": "bottom"}
        layout["annotations"].append(place | text)
    return layout
