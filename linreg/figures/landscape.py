"""The cost over two parameters: the contour map and the 3D surface."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from linreg.base.values import Array
from linreg.descent.gradient import Objective, Slice
from linreg.descent.run import Run
from linreg.figures import theme
from linreg.figures.theme import Figure
from linreg.solving.problem import Problem
from linreg.terms.wording import size_of

LEVELS = 14
_HOVER = "%{x:,.4~g}, %{y:,.4~g}<br>cost %{COST:,.5~g}<extra></extra>"


@dataclass(frozen=True, eq=False)
class Landscape:
    """A slice of the cost through its minimum, in the coordinates that `run` moved in.

    A model with a single parameter gets a second one that changes nothing.
    """

    run: Run
    axes: tuple[int, int]
    shape: tuple[int, int] = (100, 100)

    def project(self, run: Run, frames: Any) -> tuple[Array, Array, Array]:
        """Some points of any run's path: across, up, and the height of the slice there."""
        points = run.points[frames]
        if run is not self.run:
            points = self.run.coordinates.from_theta(run.coordinates.to_theta(points))
        across, up = self._pair(points)
        return across, up, self._cost(across, up)

    def start_at(self, across: float, up: float) -> tuple[float, ...]:
        """A place on the map as a setting: every coefficient, in the user's units."""
        design, point = self.run.problem.design, self._through.copy()
        point[list(self.axes)] = across, up
        user = iter(self.run.coordinates.to_user(point[: len(design.parameter_names)]).tolist())
        kept = design.is_kept
        return tuple(next(user) if there else 0.0 for there in kept)

    @cached_property
    def grid(self) -> tuple[Array, Array, Array]:
        """The values across and up, and the cost with a row for each value up.

        The window takes in zero and the start, and ignores the path, so it holds still as the
        learning rate changes.
        """
        centre, start = (
            np.array(self._pair(self._through)),
            np.array(self._pair(self.run.points[0])),
        )
        rise = self._cost(*np.zeros((2, 1)))[0] - self._cost(*centre[:, None])[0]
        rise = max(rise, self.run.problem.baseline_cost / 4)
        rows, ridge = self._objective.rows[:, list(self.axes)], self._plane.plane.ridge
        steepness = np.mean(rows**2, axis=0) + ridge
        alone = np.sqrt(2 * rise / np.where(steepness, steepness, 2 * rise))
        half = np.maximum(1.5 * np.abs(centre), 1.3 * alone)
        half = np.where(np.abs(start - centre) > half, 1.15 * np.abs(start - centre), half)
        across, up = map(np.linspace, centre - half, centre + half, self.shape, strict=True)
        return across, up, self._cost(*np.meshgrid(across, up))

    @property
    def note(self) -> str:
        run, notes = self.run, []
        if len(run.problem.design.kept) > 1:
            notes.append(f"Axes: {run.coordinates.kind} coefficients.")
        if len(run.points[0]) > 2:
            where = "last" if run.best_point is None else "best"
            notes.append(f"The others are held at their {where}, also along the path.")
        return " ".join(notes)

    @property
    def cost_note(self) -> str:
        criterion = self.run.optimum.criterion
        if criterion.threshold is not None:
            threshold = size_of(self.run.problem.design.target, criterion.threshold)
            return f"Huber's loss: errors beyond {threshold} are not squared."
        return "With the penalty." if criterion.strength else ""

    def contour(self) -> Figure:
        across, up, cost = self.grid
        height = np.log10(np.maximum(cost, cost.max() * 1e-4))
        step = (height.max() - height.min()) / (LEVELS + 1)
        # Plotly stacks the bands, so one faint colour deepens towards the rim.
        shade = theme.tint("#5f87ad", 0.04)
        trace = {
            "type": "contour",
            **{"x": across, "y": up, "z": height.astype(np.float32), "customdata": _light(cost)},
            "contours": {"start": height.min() + step / 3, "end": height.max(), "size": step},
            "colorscale": [[0, shade], [1, shade]],
            "line": {"color": theme.tint("#5f87ad", 0.6), "width": 0.8},
            "showscale": False,
            "hovertemplate": _HOVER.replace("COST", "customdata"),
        }
        xaxis, yaxis = (axis | {"showgrid": False, "zeroline": False} for axis in self._axes(26))
        mark = theme.cross("minimum")
        best = [{"type": "scatter", "x": [a], "y": [b], **mark} for a, b, _ in self._best()]
        return theme.figure([trace, *best], xaxis=xaxis, yaxis=yaxis)

    def surface(self) -> Figure:
        across, up, cost = self.grid
        trace = {
            "type": "surface",
            **{"x": across, "y": up, "z": _light(cost)},
            "colorscale": [[0, "#f3efdc"], [0.06, "#c5dbd9"], [0.3, "#86aec6"], [1, "#4d5f95"]],
            "showscale": False,
            "lighting": {"ambient": 0.85, "diffuse": 0.35, "specular": 0},
            "contours": {name: {"highlight": False} for name in "xyz"},
            "hovertemplate": _HOVER.replace("COST", "z"),
        }
        wall = {"gridcolor": theme.GREY, "gridwidth": 1, "zeroline": False, "showspikes": False}
        wall |= {"nticks": 4, "tickfont": {"size": 10}, "exponentformat": "B"}
        height = theme.axis("cost", range=[0, float(cost.max())])
        x, y, z = (axis | wall for axis in (*self._axes(16), height))
        scene = {
            "xaxis": x,
            "yaxis": y,
            "zaxis": z,
            "aspectratio": {"x": 1.25, "y": 1.25, "z": 0.65},
        }
        eye, centre = {"x": 1.05, "y": -1.6, "z": 1.0}, {"x": 0, "y": 0, "z": -0.36}
        scene |= {"camera": {"eye": eye, "center": centre}, "uirevision": "always"}
        mark = theme.cross("minimum", 3) | {"mode": "markers"}
        best = [
            {"type": "scatter3d", "x": [a], "y": [b], "z": [c], **mark} for a, b, c in self._best()
        ]
        return theme.figure([trace, *best], scene=scene, margin=dict.fromkeys("lrtb", 0))

    @cached_property
    def _objective(self) -> Objective:
        objective = self.run.objective
        if objective.rows.shape[1] > 2:
            return objective
        ridge, lasso = np.append(objective.ridge, 0), np.append(objective.lasso, 0)
        rows = np.insert(objective.rows, 1, 0, axis=1)
        return replace(objective, rows=rows, ridge=ridge, lasso=lasso)

    @cached_property
    def _through(self) -> Array:
        return _two(self.run.points[-1] if self.run.best_point is None else self.run.best_point)

    @cached_property
    def _plane(self) -> Slice:
        return self._objective.slice(self._through, self.axes)

    def _pair(self, points: Array) -> tuple[Array, Array]:
        return _two(points)[..., self.axes[0]], _two(points)[..., self.axes[1]]

    def _cost(self, across: Array, up: Array) -> Array:
        return self._plane.cost(np.stack([across, up], axis=-1) - self._through[list(self.axes)])

    def _best(self) -> list[tuple[float, float, float]]:
        if self.run.best_cost is None:
            return []
        across, up = self._pair(self._through)
        return [(float(across), float(up), self.run.best_cost)]

    def _axes(self, most: int) -> list[Figure]:
        kind, design = self.run.coordinates.kind, self.run.problem.design
        names = [term.name for term in design.kept] if len(design.kept) > 1 else ["slope"]
        prefix = "" if kind == "raw" or len(design.kept) > 1 else f"{kind} "
        labels = [prefix + name for name in ["intercept"] * design.intercept + names]
        labels.append("(no second parameter)")
        titles = theme.texts((labels[j] for j in self.axes), most)
        return [
            {"title": {"text": title}, "range": [values[0], values[-1]]}
            for title, values in zip(titles, self.grid, strict=False)
        ]


def default_axes(problem: Problem) -> tuple[int, int]:
    """The two strongest terms; with a single input, the first two parameters."""
    if len(problem.design.active_inputs) == 1 or len(problem.design.kept) == 1:
        return 0, 1
    across, up = (j + problem.design.intercept for j in problem.strongest_terms[:2])
    return across, up


def _two(points: Array) -> Array:
    return points if points.shape[-1] > 1 else np.concatenate([points, 0 * points], axis=-1)


def _light(values: Array) -> Array:
    """Half the bytes, where single precision can hold the values."""
    return values.astype(np.float32) if 1e-30 < values.max() < 1e30 else values
