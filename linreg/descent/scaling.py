"""The coordinates that descent moves in: raw columns, or columns scaled to make the cost a bowl."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import lapack

from linreg.base.values import Array
from linreg.descent.gradient import Objective
from linreg.descent.scattering import scatter
from linreg.descent.settings import Settings
from linreg.rows.blocks import Block
from linreg.solving.problem import Problem
from linreg.solving.summary import invert, triangular
from linreg.terms.design import Design

DECORRELATE_FROM_CONDITION = 300
"""Descent needs steps in proportion to λmax / λmin. Past this, automatic scaling does more."""


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Descent sees the rows [1 | (columns − shift) · scale] · mix, and the target as it is.

    A point in these coordinates is called `point`, to tell it from the basis's `theta`.
    """

    problem: Problem
    kind: Literal["raw", "scaled", "decorrelated"]
    shift: Array
    scale: Array
    mix: Array | None = None

    def fill(self, block: Block, places: NDArray[np.uint32], out: Array) -> None:
        """Write the block's rows of [X | y] to those places in `out`."""
        columns = block.columns(self.problem.design)
        scatter(columns, np.append(self.shift, 0), np.append(self.scale, 1), places, out)
        if self.mix is not None:
            out[places, :-1] = out[places, :-1] @ self.mix

    def rows(self, block: Block) -> Array:
        out = np.empty((len(block), len(self.problem.design.parameter_names) + 1))
        self.fill(block, np.arange(len(block), dtype=np.uint32), out)
        return out

    def condensed_rows(self) -> Array:
        """A few rows of [X | y] that give the same cost and gradient as all the real ones."""
        summary, first = self.problem.summary, int(self.problem.design.intercept)
        assert summary
        rows = summary.measured_from(np.append(self.shift, 0)).factor
        rows[:, 1:-1] *= self.scale
        rows = np.ascontiguousarray(rows[:, 1 - first :] * np.sqrt(len(rows) / summary.rows))
        if self.mix is not None:
            rows[:, :-1] = rows[:, :-1] @ self.mix
        return rows

    def to_theta(self, points: Array) -> Array:
        """Points, along the last axis, as θ of the problem's basis."""
        origin, first = self.problem.basis.origin, int(self.problem.design.intercept)
        theta = points.copy() if self.mix is None else points @ self.mix.T
        theta[..., first:] *= self.scale
        if first:
            theta[..., 0] += theta[..., 1:] @ (origin[:-1] - self.shift) - origin[-1]
        return theta

    def from_theta(self, theta: Array) -> Array:
        origin, first = self.problem.basis.origin, int(self.problem.design.intercept)
        point = theta.copy()
        if first:
            point[..., 0] -= theta[..., 1:] @ (origin[:-1] - self.shift) - origin[-1]
        point[..., first:] /= self.scale
        return point if self.mix is None else lapack.dtrtrs(self.mix, point.T)[0].T

    def to_user(self, points: Array) -> Array:
        """Points, along the last axis, as the intercept and coefficients in the user's units."""
        if self.kind == "raw":
            return points
        return self.problem.basis.to_user(self.to_theta(points).T).T

    def from_user(self, user: Array) -> Array:
        return user if self.kind == "raw" else self.from_theta(self.problem.basis.from_user(user))


def choose(problem: Problem, settings: Settings) -> Coordinates:
    """Raw, or scaled to mean 0 and spread 1 with an orthogonal basis for each input's terms.

    With a rate given, that is all, as in the textbook. With an automatic rate, inputs so alike
    that descent would crawl are made orthogonal to each other as well.
    """
    design, terms = problem.design, len(problem.design.kept)
    if not settings.scale:
        raw_powers = design.from_user(np.eye(terms + design.intercept)) if design.powers else None
        return Coordinates(problem, "raw", np.zeros(terms), np.ones(terms), raw_powers)
    scaled = standardised(problem)
    if problem.summary is None:
        return scaled
    X = scaled.condensed_rows()[:, :-1]
    if groups := _related_terms(design):
        scaled = replace(scaled, mix=_orthogonalising(X, groups))
    if settings.learning_rate is None and settings.method != "normal":
        flattest, steepest = Objective(scaled.condensed_rows()).curvature
        if steepest > DECORRELATE_FROM_CONDITION * flattest:
            everything = _orthogonalising(X, [list(range(X.shape[1]))])
            return replace(scaled, kind="decorrelated", mix=everything)
    return scaled


def standardised(problem: Problem) -> Coordinates:
    """A model with no intercept cannot absorb a shift, so its columns are not centred."""
    mean, spread = problem.mean[:-1], problem.spread[:-1]
    if problem.design.intercept:
        return Coordinates(problem, "scaled", mean, 1 / spread)
    return Coordinates(problem, "scaled", np.zeros_like(mean), 1 / np.hypot(mean, spread))


def _related_terms(design: Design) -> list[list[int]]:
    """Positions of terms that come from one input, or from inputs joined by an interaction."""
    groups: dict[str, set[int]] = {name: set() for name in design.inputs}
    for position, term in enumerate(design.kept, start=design.intercept):
        first, *others = term.inputs
        groups[first].add(position)
        for other in others:
            if (joined := groups[other]) is not groups[first]:
                groups[first] |= joined
                groups |= {name: groups[first] for name, g in groups.items() if g is joined}
    return [
        sorted(group) for group in {id(g): g for g in groups.values()}.values() if len(group) > 1
    ]


def _orthogonalising(X: Array, groups: list[list[int]]) -> Array:
    """The upper triangular mix that makes each group's columns orthogonal, with mean square 1."""
    mix = np.eye(X.shape[1])
    for group in groups:
        factor = triangular(X[:, group]) / np.sqrt(len(X))
        mix[np.ix_(group, group)] = invert(factor * np.sign(np.diagonal(factor))[:, None])
    return mix
