"""The cost, its gradient and the update rules.

    J(θ) = mean(loss(h(x) − y)) + Σ λ₂·θ² / 2 + Σ λ₁·|θ|
    ∇J   = mean(slope(h(x) − y) · x) + λ₂·θ

`Objective` works on whole arrays, to judge and to draw a run. `descend` takes the steps.
"""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy from scipy.sparse.linalg import LinearOperator, eigsh

from linreg.base.compiling import LANES, Loop, dot_in_lanes, inlined, prefetch_row
from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.descent.scattering import shuffle
from linreg.solving.criterion import LEAST_SQUARES, Criterion

PLAIN, MOMENTUM, ADAM = range(3)
ADAM_BETA2, ADAM_EPSILON = 0.999, 1e-8
ROWS_AHEAD = 8
RESIDUALS_AT_ONCE = 1_000_000
SLICE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Objective:
    """J on rows of [X | y]: the real rows, or a summary's few that stand for them."""

    rows: Array
    criterion: Criterion = LEAST_SQUARES
    """For its loss. The penalty is `ridge` and `lasso`: λ₂ and λ₁ of each parameter."""
    ridge: Array | float = 0.0
    lasso: Array | float = 0.0

    def residuals(self, points: Array) -> Array:
        """h(x) − y of each row, for each point along the last axis."""
        with blas_for(self.rows.shape[1]) if points.size > 1000 else nullcontext():
            return points @ self.rows[:, :-1].T - self.rows[:, -1]

    def loss(self, points: Array) -> Array:
        flat = points.reshape(-1, points.shape[-1])
        if (parts := min(len(flat), len(flat) * len(self.rows) // RESIDUALS_AT_ONCE)) < 2:
            return self.criterion.cost(self.residuals(points))
        losses = [self.loss(part) for part in np.array_split(flat, parts)]
        return np.concatenate(losses).reshape(points.shape[:-1])

    def penalty(self, points: Array) -> Array:
        return np.sum(self.ridge * points * points / 2 + self.lasso * np.abs(points), axis=-1)

    def cost(self, points: Array) -> Array:
        return self.loss(points) + self.penalty(points)

    def loss_gradient(self, point: Array) -> Array:
        return self.criterion.slope(self.residuals(point)) @ self.rows[:, :-1] / len(self.rows)

    def gradient(self, point: Array) -> Array:
        """Of all but the lasso's term, which has a corner and is left to `shrink`."""
        return self.loss_gradient(point) + self.ridge * point

    def slice(self, through: Array, axes: tuple[int, int]) -> Slice:
        """The cost of moving two parameters away from a point while the others stay.

        It is exact, but that Huber's loss on many rows takes its bend from a sample of them.
        """
        pair, still = list(axes), np.zeros(2)
        rows = np.column_stack([self.rows[:, pair], -self.residuals(through)])
        if self.criterion.loss == "squared":
            factor = np.linalg.qr(rows, mode="r")
            rows = factor * np.sqrt(len(factor) / len(rows))
        ridge, lasso = (np.full(len(through), each)[pair] for each in (self.ridge, self.lasso))
        # Real rows are held in a random order, so the first are a sample.
        plane = replace(self, rows=rows[:SLICE_ROWS].copy(), ridge=ridge, lasso=lasso)
        level = self.cost(through) - plane.loss(still) - plane.penalty(through[pair])
        tilt = self.loss_gradient(through)[pair] - plane.loss_gradient(still)
        return Slice(plane, through[pair], float(level), tilt)

    @cached_property
    def curvature(self) -> tuple[float, float]:
        """λmin and λmax of XᵀX / m + λ₂. On many real rows only λmax is found; λmin reads 0."""
        X, n = self.rows[:, :-1], self.rows.shape[1] - 1
        if len(X) <= n + 2 and X.size < 1e7:
            with blas_for(len(X)):
                values = np.linalg.eigvalsh(X.T @ X / len(X) + self.ridge * np.eye(n))
            return max(float(values[0]), 0.0), float(values[-1])

        def hessian_times(v: Array) -> Array:
            return X @ v.ravel() @ X / len(X) + self.ridge * v.ravel()

        hessian = LinearOperator((n, n), hessian_times, dtype=float)
        start = np.random.default_rng(0).normal(size=n)
        return 0.0, float(eigsh(hessian, 1, v0=start, ncv=10, tol=1e-2)[0][0])


@dataclass(frozen=True, eq=False)
class Slice:
    """The cost on a plane through one point, cheap enough to work out on a whole grid."""

    plane: Objective
    centre: Array
    level: float
    """What `plane` lacks of the true cost at the centre…"""
    tilt: Array
    """…and of the true gradient."""

    def cost(self, moves: Array) -> Array:
        penalty = self.plane.penalty(self.centre + moves)
        return self.plane.loss(moves) + penalty + self.level + moves @ self.tilt


class State(NamedTuple):
    """All that one step hands to the next. Stacked along a first axis, it is a path."""

    theta: Array
    velocity: Array
    """Momentum's v, or Adam's running mean of the gradient…"""
    squares: Array
    """…and of its square."""
    anchor: Array
    """The epoch's first θ, once variance is being reduced."""


class Rule(NamedTuple):
    """What makes a step out of a batch."""

    optimizer: int
    beta: float
    threshold: float
    """Huber's. It is infinite for the squared loss."""
    penalised: bool
    ridge: Array
    lasso: Array
    variance_reduced: bool


class Batches(NamedTuple):
    """How an epoch visits the rows: in the order `shuffled(rows, run_length, seed + epoch)`."""

    size: int
    even: bool
    """Whether a short last batch is divided by the full size, so that all rows weigh the same."""
    run_length: int
    seed: int


@inlined
def residual(row: Array, theta: Array) -> float:
    """h(x) − y for a row of [X | y]."""
    n = len(theta)
    total, most = -row[n], n - n % LANES
    for j in range(most, n):
        total += row[j] * theta[j]
    return total + dot_in_lanes(row, theta, most) if most else total


@inlined
def slope(error: float, threshold: float) -> float:
    """The loss's derivative: the error itself, up to Huber's threshold."""
    return threshold if error > threshold else -threshold if error < -threshold else error


@inlined
def row_slope(row: Array, theta: Array, anchor: Array, threshold: float, anchored: bool) -> float:
    """A row's gradient is this times the row."""
    error = residual(row, theta)
    if threshold != np.inf:
        error = slope(error, threshold)
    return error - slope(residual(row, anchor), threshold) if anchored else error


@inlined
def add(total: Array, factor: float, vector: Array) -> None:
    for j in range(len(total)):
        total[j] += factor * vector[j]


@inlined
def plain(theta: Array, gradient: Array, rate: float) -> None:
    """θ ← θ − α·∇J."""
    for j in range(len(theta)):
        theta[j] -= rate * gradient[j]


@inlined
def momentum(theta: Array, v: Array, gradient: Array, rate: float, beta: float) -> None:
    """v ← β·v + ∇J; θ ← θ − α·v (Polyak's heavy ball)."""
    for j in range(len(theta)):
        v[j] = beta * v[j] + gradient[j]
        theta[j] -= rate * v[j]


@inlined
def adam(
    theta: Array, m: Array, v: Array, gradient: Array, rate: float, beta: float, t: float
) -> None:
    """θ ← θ − α·m̂ / (√v̂ + ε), from running means of ∇J and ∇J² (Kingma and Ba)."""
    m_bias, v_bias = 1 - beta**t, 1 - ADAM_BETA2**t
    for j in range(len(theta)):
        m[j] = beta * m[j] + (1 - beta) * gradient[j]
        v[j] = ADAM_BETA2 * v[j] + (1 - ADAM_BETA2) * gradient[j] * gradient[j]
        theta[j] -= rate * (m[j] / m_bias) / (np.sqrt(v[j] / v_bias) + ADAM_EPSILON)


@inlined
def shrink(theta: Array, lasso: Array, rate: float) -> None:
    """The lasso's proximal step: each θ moves α·λ₁ towards zero, and stops there."""
    for j in range(len(theta)):
        theta[j] -= slope(theta[j], rate * lasso[j])


def descend(
    rows: Array,
    whole: Array,
    start: State,
    age: int,
    rates: Array,
    rule: Rule,
    batches: Batches,
    marks: NDArray[np.int64],
) -> State:
    """An update for each batch of the rows, and an epoch for each rate.

    The running means at the start have seen `age` updates. Returns the state after each update
    whose number is in `marks`.
    """
    n = len(start.theta)
    state, path = State(*map(_aligned, start)), State(*(np.zeros((len(marks), n)) for _ in start))
    room = _aligned(np.zeros(n)), _aligned(np.zeros(n)), np.empty(len(rows), np.uint32)
    cells = len(rates) * len(rows) * (n + 4) * (2 if rule.variance_reduced else 1)
    _descend(rows, whole, state, age, rates, rule, batches, marks, path, *room, cells=cells)
    return path


# It allocates nothing, and counting references to each row would cost half as much as the step.
@partial(Loop, _nrt=False)
def _descend(
    rows: Array,
    whole: Array,
    state: State,
    age: int,
    rates: Array,
    rule: Rule,
    batches: Batches,
    marks: NDArray[np.int64],
    path: State,
    gradient: Array,
    at_anchor: Array,
    order: NDArray[np.uint32],
) -> None:
    """Variance reduction (Johnson and Zhang's SVRG) anchors each epoch at its first θ. It takes the
    batch's gradient there away, and adds the gradient there over the objective's `whole` rows.
    """
    theta, velocity, squares, anchor = state
    optimizer, beta, threshold, penalised, ridge, lasso, variance_reduced = rule
    count, n = len(rows), len(theta)
    by_row = batches.size == 1 and optimizer == PLAIN and not penalised
    prefetching = n >= 8 and 1 < batches.run_length < count
    updates = marked = 0
    for epoch in range(len(rates)):
        rate = rates[epoch]
        shuffle(order, batches.run_length, batches.seed + epoch)
        if variance_reduced:
            for j in range(n):
                anchor[j], at_anchor[j] = theta[j], 0.0
            for i in range(len(whole)):
                add(at_anchor, slope(residual(whole[i], anchor), threshold) / len(whole), whole[i])
        for start in range(0, count, batches.size):
            size = min(batches.size, count - start)
            if by_row:  # The row is the gradient, but for a factor.
                if prefetching and start + ROWS_AHEAD < count:
                    prefetch_row(rows, order[start + ROWS_AHEAD])
                row = rows[order[start]]
                error = row_slope(row, theta, anchor, threshold, variance_reduced)
                if variance_reduced:
                    plain(theta, at_anchor, rate)
                plain(theta, row, rate * error)
            else:
                share = 1 / (batches.size if batches.even else size)
                for j in range(n):
                    gradient[j] = at_anchor[j] + ridge[j] * theta[j]
                for i in range(start, start + size):
                    if prefetching and i + ROWS_AHEAD < count:
                        prefetch_row(rows, order[i + ROWS_AHEAD])
                    row = rows[order[i]]
                    error = row_slope(row, theta, anchor, threshold, variance_reduced)
                    add(gradient, share * error, row)
                if optimizer == PLAIN:
                    plain(theta, gradient, rate)
                elif optimizer == MOMENTUM:
                    momentum(theta, velocity, gradient, rate, beta)
                else:
                    adam(theta, velocity, squares, gradient, rate, beta, age + updates + 1.0)
                if penalised:
                    shrink(theta, lasso, rate)
            updates += 1
            if marked < len(marks) and marks[marked] == updates:
                for j in range(n):
                    path.theta[marked, j], path.anchor[marked, j] = theta[j], anchor[j]
                    path.velocity[marked, j], path.squares[marked, j] = velocity[j], squares[j]
                marked += 1


def _aligned(vector: Array) -> Array:
    """A copy that begins on a cache line, so that no vector store is split between two."""
    room = np.empty(len(vector) + 8)
    copy = room[-room.ctypes.data % 64 // 8 :][: len(vector)]
    copy[:] = vector
    return copy
