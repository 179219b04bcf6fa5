"""The one stopping rule: is this point the answer?"""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from linreg.base.values import EPSILON, Array
from linreg.descent.gradient import Objective
from linreg.descent.scaling import DECORRELATE_FROM_CONDITION
from linreg.descent.settings import Settings
from linreg.descent.setup import Setup
from linreg.solving.least_squares import RANK_TOLERANCE
from linreg.solving.problem import Problem

TOLERANCE = 5e-7
"""Of each coefficient against its size, and of the predictions against the target's spread."""
NEGLIGIBLE = 1e-12
"""Predictions this near, against the target's spread, leave only zeros with digits to settle."""
COST_TOLERANCE = 1e-9
JITTER_TOLERANCE = 1e-4
"""Of the cost, for stochastic steps whose noise is not reduced."""
PERFECT_FIT = 1e-10
"""A best cost below this share of the baseline's counts as this share."""
MAX_BOUNDING_STEPS = 1_000


def nearness(problem: Problem) -> float:
    """Predictions that typically differ by no more than this are the same."""
    return TOLERANCE * math.sqrt(2 * problem.baseline_cost) + _rounding(problem)


def _rounding(problem: Problem) -> float:
    return float(32 * EPSILON * abs(problem.mean[-1]))


class StoppingRule:
    """Judges against the optimum, never by a small gradient or a cost that stopped moving.

    The best cost lies between `low` and `high`. The exact solution gives both; a problem that is
    too wide to have one must `narrow` them, and is judged by its cost alone.
    """

    def __init__(self, setup: Setup, settings: Settings) -> None:
        self._setup, self._problem = setup, setup.problem
        textbook = settings.learning_rate is not None or setup.best is None
        self.approximate = settings.stochastic and textbook
        self._tolerance = JITTER_TOLERANCE if self.approximate else COST_TOLERANCE
        self._rounding = _rounding(setup.problem)
        self._bounds = islice(best_cost_bounds(setup.objective), MAX_BOUNDING_STEPS)
        self.low, self.high = 0.0, np.inf
        if setup.best is not None:
            self.low = self.high = float(setup.objective.cost(setup.best))

    @property
    def best_cost(self) -> float | None:
        """Once the bounds are much closer together than the tolerance."""
        return self.low if self.high - self.low <= self._allowance(self.low) / 10 else None

    def is_met(self, points: Array, costs: Array) -> NDArray[np.bool_]:
        met = costs - self.low <= self._allowance(self.low)
        if met.any() and self._setup.best is not None and not self.approximate:
            met[met] = self._same_answer(points[met], self._setup.best)
        return met

    def narrow(self, cost: float | None = None) -> Iterator[None]:
        """A pass over the rows at a time, until `cost` can be judged or the best cost is known."""
        while self.best_cost is None and (cost is None or self._is_in_doubt(cost)):
            bounds = next(self._bounds, None)
            if bounds is None:
                return
            self.low, self.high = max(self.low, bounds[0]), min(self.high, bounds[1])
            yield

    def _same_answer(self, points: Array, best: Array) -> NDArray[np.bool_]:
        bowl, to_user = self._setup.bowl, self._setup.coordinates.to_user
        moves, spread = points - best, np.sqrt(2 * self._problem.baseline_cost)
        changes = moves @ bowl.rows[:, :-1].T
        gaps = np.sqrt(np.mean(changes**2, axis=1) + np.sum(bowl.ridge * moves**2, axis=1))
        exact = to_user(best)
        digits = (np.abs(to_user(points) - exact) <= TOLERANCE * np.abs(exact)).all(axis=1)
        near = nearness(self._problem)
        rounding = NEGLIGIBLE * spread + self._rounding
        same = (gaps <= near) & (digits | (gaps <= rounding + self._doubt))
        if bowl.criterion.loss == "huber":
            same[~same] = [self._on_floor(point, best, near, rounding) for point in points[~same]]
        return same

    def _on_floor(self, point: Array, best: Array, near: float, rounding: float) -> bool:
        """Huber's cost can have a flat floor, all over which each row's slope is the same."""
        objective = self._setup.objective
        slopes = objective.criterion.slope(objective.residuals(np.array([point, best])))
        if np.sqrt(np.mean((slopes[0] - slopes[1]) ** 2)) > near:
            return False
        own, exact = np.linalg.norm(slopes @ objective.rows[:, :-1] / slopes.shape[1], axis=1)
        return bool(own <= exact + rounding * np.sqrt(self._setup.bowl.curvature[0]))

    @cached_property
    def _doubt(self) -> float:
        """How far rounding may have left the optimum itself out, going by the slope there."""
        objective, best = self._setup.objective, self._setup.best
        assert best is not None
        flattest, steepest = self._setup.bowl.curvature
        flattest = max(flattest, steepest / DECORRELATE_FROM_CONDITION)
        step = objective.gradient(best) / steepest
        step += np.clip(best - step, -objective.lasso / steepest, objective.lasso / steepest)
        return float(2 * np.linalg.norm(step) * steepest / np.sqrt(flattest))

    def _is_in_doubt(self, cost: float) -> bool:
        unproven = cost - self.low > self._allowance(self.low)
        return unproven and cost - self.high <= self._allowance(self.high)

    def _allowance(self, best: float) -> float:
        rounding = self._rounding * (self._rounding + math.sqrt(2 * best))
        return self._tolerance * max(best, PERFECT_FIT * self._problem.baseline_cost) + rounding


def best_cost_bounds(objective: Objective) -> Iterator[tuple[float, float]]:
    """A lower and an upper bound for each step of conjugate gradients on columns of unit length.

    No point has more than ‖∇J‖² / 2λmin left to shed. λmin is unknown, but a direction flatter than
    RANK_TOLERANCE² is redundant, as it is to the normal equation. So the gradient must fall almost
    to rounding, which conjugate gradients can reach and descent cannot.
    """
    X, residuals = objective.rows[:, :-1], objective.rows[:, -1].copy()
    lengths = np.sqrt(np.einsum("ij,ij->j", X, X))
    direction, previous = np.zeros(len(lengths)), np.inf
    while True:
        downhill = residuals @ X / lengths
        slope, squares = float(downhill @ downhill), float(residuals @ residuals)
        yield (squares - slope / RANK_TOLERANCE**2) / (2 * len(X)), squares / (2 * len(X))
        direction = downhill + slope / previous * direction
        change = X @ (direction / lengths)
        residuals -= (change @ residuals) / (change @ change) * change
        previous = slope
