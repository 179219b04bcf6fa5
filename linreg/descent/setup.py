"""What a descent needs before its first step. Runs that differ only in rate can share it."""

import math
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Self

from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.descent.rates import find_rates, stable_limit
from linreg.descent.scaling import choose
from linreg.descent.settings import USUAL_BETA, Settings
from linreg.descent.shuffling import ShuffleBuffer
from linreg.solving.optimum import Optimum


class Setup:
    """Use it in a `with` block: rows too many for memory are kept in temporary files."""

    def __init__(self, optimum: Optimum, settings: Settings) -> None:
        started = time.perf_counter()
        self.optimum = optimum
        self.problem = problem = optimum.problem
        criterion = optimum.criterion
        if criterion.lasso and settings.optimizer != "plain" and settings.method != "normal":
            raise InputError(
                f"The {problem.spec.penalty} penalty reaches its zeros by proximal steps, which do "
                "not combine with momentum or Adam. Use the plain update rule, or ridge."
            )
        self.coordinates = coordinates = choose(optimum, settings)
        sizes = {"sgd": 1, "minibatch": settings.batch_size}
        self.batch_size = min(sizes.get(settings.method, problem.rows), problem.rows)
        self.in_batches = self.batch_size < problem.rows
        huber = criterion.loss == "huber"
        self.threshold = criterion.threshold or math.inf
        self.quadratic = not self.in_batches and not huber
        """Whether every step sees the same quadratic cost."""
        self.buffer, real_rows = None, huber or problem.summary is None
        if self.in_batches or real_rows:
            self.buffer = ShuffleBuffer(coordinates, self.batch_size, settings.seed, real_rows)
        whole = self.buffer.whole if self.buffer else None
        self.on_disk = self.buffer is not None and whole is None
        few = coordinates.condensed_rows() if problem.summary else whole
        assert few is not None
        self.bowl = self.objective = coordinates.objective(criterion, few)
        """The objective on the fewest rows that have its curvature, or for Huber the most of it."""
        if huber and whole is not None:
            self.objective = replace(self.bowl, rows=whole)
        self.rates = find_rates(self.bowl, self.epoch(), problem.rows, self.batch_size)
        self.best = None if optimum.theta is None else coordinates.from_theta(optimum.theta)
        self.seconds = time.perf_counter() - started

    def epoch(self) -> Iterable[Array]:
        """The rows of [X | y] that one epoch visits, a shard at a time."""
        return self.buffer.epoch() if self.buffer else [self.objective.rows]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.buffer:
            self.buffer.close()


def stable_rate(optimum: Optimum, settings: Settings) -> float | None:
    """For a rate that the user gives: an exact limit or a safe bound, if the rule has either."""
    beta = USUAL_BETA if settings.momentum is None else settings.momentum
    with Setup(optimum, replace(settings, learning_rate=1.0)) as setup:
        return stable_limit(setup.rates.stable, settings.optimizer, beta, setup.quadratic)
