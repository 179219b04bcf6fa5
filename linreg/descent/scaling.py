"""The coordinates that descent moves in: raw columns, or columns scaled to make the cost a bowl."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import Array
from linreg.descent.gradient import Objective
from linreg.descent.scattering import scatter
from linreg.descent.settings import Settings
from linreg.rows.blocks import Block
from linreg.solving.criterion import Criterion
from linreg.solving.optimum import Optimum
from linreg.solving.problem import Problem
from linreg.solving.summary import invert, triangular
from linreg.terms.design import Design

DECORRELATE_FROM_CONDITION = 300
"""Descent needs steps in proportion to λmax / λmin. Past this, automatic scaling does more."""
DECORRELATE_ROWS_FROM_CONDITION = 30
"""The same where each epoch must visit the real rows."""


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
    as_named: bool = False
    """Whether each parameter is one of the user's coefficients, but for its scale."""

    def fill(self, block: Block, places: NDArray[np.uint32], out: Array) -> None:
        """Write the block's rows of [X | y] to those places in `out`."""
        columns = block.columns(self.problem.design)
        scatter(columns, np.append(self.shift, 0), np.append(self.scale, 1), places, out)
        if self.mix is not None:
            out[places, :-1] = out[places, :-1] @ self.mix
        if (root_weights := self.problem.root_weights(block)) is not None:
            out[places] *= root_weights[:, None]

    def rows(self, block: Block) -> Array:
        out = np.empty((len(block), len(self.problem.design.parameter_names) + 1))
        self.fill(block, np.arange(len(block), dtype=np.uint32), out)
        return out

    def condensed_rows(self) -> Array:
        """A few rows of [X | y] that give the same cost and gradient as all the real ones."""
        summary, first = self.problem.summary, int(self.problem.design.intercept)
        assert summary
        rows = summary.measured_from(np.append(self.shift, 0)).factor.copy()
        rows[:, 1:-1] *= self.scale
        rows = np.ascontiguousarray(rows[:, 1 - first :] * np.sqrt(len(rows) / summary.rows))
        if self.mix is not None:
            rows[:, :-1] = rows[:, :-1] @ self.mix
        return rows

    def objective(self, criterion: Criterion, rows: Array) -> Objective:
        """`choose` makes the penalty a sum over the parameters, so a step's work stays linear."""
        if criterion.standardise is None:
            return Objective(rows, criterion)
        squares = self.standardising(criterion) ** 2
        lasso = criterion.lasso * np.sqrt(squares.sum(axis=0))
        return Objective(rows, criterion, criterion.ridge @ squares, lasso)

    def standardising(self, criterion: Criterion) -> Array:
        """The matrix from a point to the standardised coefficients that the penalty measures."""
        assert criterion.standardise is not None
        matrix = criterion.standardise.copy()
        matrix[:, int(self.problem.design.intercept) :] *= self.scale
        return matrix if self.mix is None else matrix @ self.mix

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
        return point if self.mix is None else np.linalg.solve(self.mix, point.T).T.astype(float)

    def to_user(self, points: Array) -> Array:
        """Points, along the last axis, as the intercept and coefficients in the user's units."""
        if self.kind == "raw":
            return points
        user = self.problem.basis.to_user(self.to_theta(points).T).T
        if self.as_named:  # The lasso's zeros stay exact.
            first = int(self.problem.design.intercept)
            user[..., first:][points[..., first:] == 0] = 0.0
        return user

    def from_user(self, user: Array) -> Array:
        return user if self.kind == "raw" else self.from_theta(self.problem.basis.from_user(user))


def choose(optimum: Optimum, settings: Settings) -> Coordinates:
    """Raw, or scaled to mean 0 and spread 1.

    Scaled terms of one input are made orthogonal, unless a penalty measures them as they are named.
    With a rate given, that is all, as in the textbook. With an automatic rate, inputs so alike
    that descent would crawl are made orthogonal to each other as well. But not for the lasso, whose
    corners must stay on the axes.
    """
    problem, criterion = optimum.problem, optimum.criterion
    design, terms = problem.design, len(problem.design.kept)
    if not settings.scale:
        raw_powers = design.from_user(np.eye(terms + design.intercept)) if design.powers else None
        return Coordinates(problem, "raw", np.zeros(terms), np.ones(terms), raw_powers)
    scaled = unmixed = standardised(problem)
    if problem.summary is None:
        return scaled
    if criterion.standardise is not None:
        mix = _as_named(unmixed, criterion) if design.powers else None
        scaled = replace(unmixed, mix=mix, as_named=True)
    elif groups := _related_terms(design):
        scaled = replace(unmixed, mix=_orthogonalising(unmixed.condensed_rows()[:, :-1], groups))
    if settings.learning_rate is None and settings.method != "normal" and not criterion.lasso:
        flattest, steepest = scaled.objective(criterion, scaled.condensed_rows()).curvature
        on_rows = settings.stochastic or criterion.loss == "huber"
        most = DECORRELATE_ROWS_FROM_CONDITION if on_rows else DECORRELATE_FROM_CONDITION
        if steepest > most * flattest:
            return replace(unmixed, kind="decorrelated", mix=_decorrelating(unmixed, criterion))
    return scaled


def standardised(problem: Problem) -> Coordinates:
    """A model with no intercept cannot absorb a shift, so its columns are not centred."""
    mean, spread = problem.mean[:-1], problem.spread[:-1]
    if problem.design.intercept:
        return Coordinates(problem, "scaled", mean, 1 / spread)
    return Coordinates(problem, "scaled", np.zeros_like(mean), 1 / np.hypot(mean, spread))


def _as_named(scaled: Coordinates, criterion: Criterion) -> Array:
    """The mix whose parameters are the standardised coefficients of the terms as named."""
    first = int(scaled.problem.design.intercept)
    mix = np.eye(len(scaled.scale) + first)
    mix[first:, first:] = np.linalg.inv(scaled.standardising(criterion)[:, first:])
    return mix


def _decorrelating(scaled: Coordinates, criterion: Criterion) -> Array:
    """The mix that makes the cost a round bowl, turned so that a ridge lies along its axes."""
    X = scaled.condensed_rows()[:, :-1]
    everything = [list(range(X.shape[1]))]
    if criterion.standardise is None:
        return _orthogonalising(X, everything)
    ridge = np.sqrt(criterion.ridge)[:, None] * scaled.standardising(criterion)
    stacked = np.vstack([X / np.sqrt(len(X)), ridge])
    mix = _orthogonalising(stacked * np.sqrt(len(stacked)), everything)
    first = int(scaled.problem.design.intercept)
    mix[:, first:] = mix[:, first:] @ np.linalg.svd(ridge @ mix[:, first:])[2].T
    return mix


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
