"""The learning rate as a run goes on, and when its gradients become variance-reduced."""

import numpy as np

from linreg.base.values import Array
from linreg.descent.gradient import ADAM_EPSILON, Objective
from linreg.descent.rates import critical_damping
from linreg.descent.settings import USUAL_BETA, Settings
from linreg.descent.setup import Setup

SHRINK, GROW = 0.6, 1.05
ADAM_GROW, ADAM_REACH = 2.0, 10.0
"""Batch Adam averages its gradients, so it bears a rate this many times the plain one."""
MEMORIES = 6
"""A rate is judged once the running mean has been renewed this many times."""
STALLED = 1e-3
"""Noise has taken over once a review finds the cost down by less than this share."""
SAMPLE_ROWS = 1_000


class Schedule:
    """A rate that is given stays as it is. An automatic one is reviewed between epochs.

    The automatic rate is kept as plain descent's, and put into each update rule's own terms.
    """

    def __init__(self, setup: Setup, settings: Settings, start: Array, cost: float) -> None:
        self._setup, self._optimizer = setup, settings.optimizer
        self._plain, self._highest = setup.rates.first, setup.rates.highest
        self._reviewed = 0, start, cost
        automatic = settings.learning_rate is None
        self._adapts = automatic and (self._optimizer == "adam" or not setup.quadratic)
        self.beta = USUAL_BETA if settings.momentum is None else settings.momentum
        tunable = automatic and not self._adapts and setup.bowl.curvature[0] > 0
        if tunable and settings.momentum is None:
            self.beta = critical_damping(setup.bowl, self._plain)
        self.variance_reduced_from: int | None = None
        self.restarted = 0
        """The step after which the running means last began from zero."""
        self.rate = settings.learning_rate or self._rate_at(start)

    def review(self, step: int, point: Array, cost: float) -> None:
        """A cost that rose means noise or overshooting, so slow down."""
        since, before, cost_before = self._reviewed
        patience = 0 if self._optimizer == "plain" else MEMORIES / (1 - self.beta)
        if not self._adapts or step - since < patience:
            return
        setup, change = self._setup, cost - cost_before
        if abs(change) < 1e-10 * cost:
            change = _small_change(setup.objective, before, point)
        if change > 0:
            self._plain *= SHRINK
        elif self._optimizer == "adam" and not setup.in_batches:
            self._plain = min(self._plain * ADAM_GROW, setup.rates.first * ADAM_REACH)
        else:
            self._plain = min(self._plain * GROW, self._highest)
        can_reduce = setup.in_batches and setup.best is not None
        if can_reduce and self.variance_reduced_from is None and change > -STALLED * cost:
            self.variance_reduced_from = step
            self._highest = setup.rates.highest_variance_reduced
            self._plain = min(self._plain, self._highest)
        if self._optimizer == "adam":
            # Its mean of squares would go on remembering gradients far larger than today's.
            self.restarted = step
        self._reviewed, self.rate = (step, point, cost), self._rate_at(point)

    def _rate_at(self, point: Array) -> float:
        setup, objective, rate = self._setup, self._setup.objective, self._plain
        if objective.criterion.loss == "huber":
            # Its slope is capped, so far from the answer the plain rate would crawl.
            errors = Objective(objective.rows[:SAMPLE_ROWS]).residuals(point)
            rate *= max(1.0, float(np.median(np.abs(errors))) / setup.threshold)
        if self._optimizer == "momentum" and not setup.quadratic:
            return rate * (1 - self.beta)
        if self._optimizer == "adam":
            # Adam divides by the typical size of a gradient's entries, a batch's noise included.
            share = 1 / len(point) + (1 / setup.batch_size if setup.in_batches else 0)
            typical = np.linalg.norm(objective.gradient(point)) * np.sqrt(share)
            return rate * (float(typical) + ADAM_EPSILON)
        return rate


def _small_change(objective: Objective, before: Array, after: Array) -> float:
    """J(after) − J(before) by the midpoint rule, where subtracting them would leave rounding."""
    smooth = objective.gradient((before + after) / 2) @ (after - before)
    return float(smooth + np.sum(objective.lasso * (np.abs(after) - np.abs(before))))
