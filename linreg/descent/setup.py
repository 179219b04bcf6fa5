"""What a descent moves over. It does not depend on the rate's value, so runs can share it."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Self

from linreg.coordinates import choose
from linreg.design import Array
from linreg.objective import Objective
from linreg.piles import Piles
from linreg.problem import Problem
from linreg.rates import find_rates
from linreg.settings import Settings


class Terrain:
    """Use it in a `with` block: rows too many for memory are kept in temporary files."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        started = time.perf_counter()
        self.problem = problem
        self.coordinates = choose(problem, settings)
        sizes = {"sgd": 1, "minibatch": settings.batch_size}
        self.batch_size = min(sizes.get(settings.method, problem.rows), problem.rows)
        self.in_batches = self.batch_size < problem.rows
        self.piles = None
        if self.in_batches or problem.summary is None:
            self.piles = Piles(self.coordinates, self.batch_size, settings.seed)
        self.on_disk = self.piles is not None and self.piles.whole is None
        real_rows = self.piles.whole if self.piles and problem.summary is None else None
        self.objective = Objective(
            self.coordinates.condensed_rows() if real_rows is None else real_rows
        )
        self.rates = find_rates(self.objective, self.epoch(), problem.rows, self.batch_size)
        self.best = self.coordinates.from_theta(problem.exact.theta) if problem.solution else None
        self.seconds = time.perf_counter() - started

    def epoch(self) -> Iterable[Array]:
        """The rows of [X | y] that one epoch visits, a pile at a time."""
        return self.piles.epoch() if self.piles else [self.objective.rows]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.piles:
            self.piles.close()


def stable_rate(problem: Problem, settings: Settings) -> float:
    """For a rate that the user gives: the exact limit for batch, a safe bound for the others."""
    with Terrain(problem, replace(settings, learning_rate=1.0)) as terrain:
        return terrain.rates.stable
