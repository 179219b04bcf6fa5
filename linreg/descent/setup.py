"""What a descent needs before its first step. Runs that differ only in rate can share it."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Self

from linreg.base.values import Array
from linreg.descent.gradient import Objective
from linreg.descent.rates import find_rates
from linreg.descent.scaling import choose
from linreg.descent.settings import Settings
from linreg.descent.shuffling import ShuffleBuffer
from linreg.solving.optimum import Optimum


class Setup:
    """Use it in a `with` block: rows too many for memory are kept in temporary files."""

    def __init__(self, optimum: Optimum, settings: Settings) -> None:
        started = time.perf_counter()
        self.optimum = optimum
        self.problem = problem = optimum.problem
        self.coordinates = choose(problem, settings)
        sizes = {"sgd": 1, "minibatch": settings.batch_size}
        self.batch_size = min(sizes.get(settings.method, problem.rows), problem.rows)
        self.in_batches = self.batch_size < problem.rows
        self.buffer = None
        if self.in_batches or problem.summary is None:
            self.buffer = ShuffleBuffer(self.coordinates, self.batch_size, settings.seed)
        self.on_disk = self.buffer is not None and self.buffer.whole is None
        real_rows = self.buffer.whole if self.buffer and problem.summary is None else None
        self.objective = Objective(
            self.coordinates.condensed_rows() if real_rows is None else real_rows, optimum.criterion
        )
        self.rates = find_rates(self.objective, self.epoch(), problem.rows, self.batch_size)
        self.best = None if optimum.theta is None else self.coordinates.from_theta(optimum.theta)
        self.seconds = time.perf_counter() - started

    def epoch(self) -> Iterable[Array]:
        """The rows of [X | y] that one epoch visits, a shard at a time."""
        return self.buffer.epoch() if self.buffer else [self.objective.rows]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.buffer:
            self.buffer.close()


def stable_rate(optimum: Optimum, settings: Settings) -> float:
    """For a rate that the user gives: the exact limit for batch, a safe bound for the others."""
    with Setup(optimum, replace(settings, learning_rate=1.0)) as setup:
        return setup.rates.stable
