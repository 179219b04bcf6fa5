"""The one stopping rule: is the cost close enough to the best?"""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from linreg.base.values import EPSILON
from linreg.descent.gradient import Objective
from linreg.descent.setup import Setup
from linreg.solving.least_squares import RANK_TOLERANCE

BATCH_TOLERANCE = 1e-9
STOCHASTIC_TOLERANCE = 1e-4
PERFECT_FIT = 1e-10
"""A best cost below this share of the baseline's counts as this share."""
MAX_BOUNDING_STEPS = 1_000


class StoppingRule:
    """Judges against the best cost, never by a small gradient or a cost that stopped moving.

    The best cost lies between `low` and `high`. The exact solution gives both; a problem that is
    too wide to have one must `narrow` them.
    """

    def __init__(self, setup: Setup, stochastic: bool) -> None:
        self._problem = setup.problem
        self._tolerance = STOCHASTIC_TOLERANCE if stochastic else BATCH_TOLERANCE
        self._bounds = islice(best_cost_bounds(setup.objective), MAX_BOUNDING_STEPS)
        self.low, self.high = 0.0, np.inf
        if setup.best is not None:
            self.low = self.high = float(setup.objective.cost(setup.best))

    @property
    def best_cost(self) -> float | None:
        """Once the bounds are much closer together than the tolerance."""
        return self.low if self.high - self.low <= self._allowance(self.low) / 10 else None

    def is_met(self, cost: float) -> bool:
        return cost - self.low <= self._allowance(self.low)

    def narrow(self, cost: float | None = None) -> Iterator[None]:
        """A pass over the rows at a time, until `cost` can be judged or the best cost is known."""
        while self.best_cost is None and (cost is None or self._is_in_doubt(cost)):
            bounds = next(self._bounds, None)
            if bounds is None:
                return
            self.low, self.high = max(self.low, bounds[0]), min(self.high, bounds[1])
            yield

    def _is_in_doubt(self, cost: float) -> bool:
        return not self.is_met(cost) and cost - self.high <= self._allowance(self.high)

    def _allowance(self, best: float) -> float:
        rounding = float(32 * EPSILON * self._problem.mean[-1]) ** 2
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
