"""Gradient descent: one loop and one stopping rule for batch, stochastic and mini-batch.

The three differ only in the batch. Batch descent takes its whole "batch" from the summary's few
rows, so a step costs the same however long the table is.
"""

import time
from collections.abc import Generator, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg import kernels, piles
from linreg.coordinates import Coordinates, choose, standardised
from linreg.design import Array
from linreg.errors import InputError
from linreg.objective import Objective
from linreg.problem import Problem
from linreg.rates import find_rates
from linreg.run import Run
from linreg.settings import Settings, Status
from linreg.solution import EPSILON

BATCH_TOLERANCE = 1e-9
STOCHASTIC_TOLERANCE = 1e-4
PERFECT_FIT = 1e-10
"""A best cost below this share of the baseline's counts as this share in the stopping rule."""
RUNAWAY = 1e4
"""A cost this many times both the start's and the baseline's has run away."""
MAX_WORK = 3e9
"""Cells visited, some seconds' worth, before a run with no set length gives up…"""
MIN_EPOCHS = 1_000
"""…though never before this many epochs."""
ROW_OVERHEAD = 16
ROUND_WORK = 1e8
DENSE_STEPS = 2_000


class _Stretch(NamedTuple):
    """Some consecutive points of the path; `Run` says what each field is."""

    steps: NDArray[np.int64]
    points: Array
    costs: Array
    rates: Array
    seconds: Array


class Descent:
    """A run in progress. Iterate `rounds()` to advance it, and take a `snapshot()` at any time."""

    def __init__(self, problem: Problem, settings: Settings) -> None:
        self._started = time.perf_counter()
        self.settings = settings
        self.coordinates = choose(problem, settings)
        start = starting_point(self.coordinates, settings)
        sizes = {"sgd": 1, "minibatch": settings.batch_size}
        self.batch_size = min(sizes.get(settings.method, problem.rows), problem.rows)
        self._piles = None
        if self.batch_size < problem.rows or problem.summary is None:
            self._piles = piles.Piles(self.coordinates, self.batch_size, settings.seed)
        self._on_disk = self._piles is not None and self._piles.whole is None
        real_rows = self._piles.whole if self._piles and problem.summary is None else None
        rows = self.coordinates.condensed_rows() if real_rows is None else real_rows
        self.objective = Objective(rows)
        self.rates = find_rates(self.objective, self._epoch(), problem.rows, self.batch_size)
        solution = problem.solution
        self._best = self.coordinates.from_theta(solution.theta) if solution else None
        self._best_cost = 0.0 if self._best is None else float(self.objective.cost(self._best))
        with np.errstate(over="ignore"):
            cost = self.objective.cost(start[None])
        if not cost[0] < 1e290:
            raise InputError("The starting point is too far out: its cost overflows.")
        seconds = np.array([time.perf_counter() - self._started])
        self._path = [_Stretch(np.zeros(1, np.int64), start[None], cost, np.zeros(1), seconds)]
        self._ordinary_cost = max(float(cost[0]), problem.baseline_cost)
        self.status: Status = "stopped"
        self._capped = False

    def rounds(self) -> Generator[float]:
        """Advance by a fraction of a second at a time, yielding the share of the work done."""
        try:
            yield from self._rounds()
        finally:
            if self._piles:
                self._piles.close()

    def snapshot(self) -> Run:
        steps, points, costs, rates, seconds = map(np.concatenate, zip(*self._path, strict=True))
        return Run(
            self.settings,
            self.coordinates,
            self.objective,
            self.status,
            steps,
            points,
            costs,
            rates,
            seconds,
            self.batch_size,
            self._best,
            self.rates.stable,
            self._capped,
            self._on_disk,
        )

    def _rounds(self) -> Generator[float]:
        settings, problem = self.settings, self.coordinates.problem
        visited = problem.rows if self._piles else len(self.objective.rows)
        epoch_work = visited * (self.objective.rows.shape[1] + ROW_OVERHEAD)
        limit = settings.epochs or max(int(MAX_WORK / epoch_work), MIN_EPOCHS)
        longest_round = 1 if self._on_disk else max(1, int(ROUND_WORK / epoch_work))
        rate = settings.learning_rate or self.rates.first
        epoch, cost = 0, self._last_cost()
        while epoch < limit:
            # Rounds lengthen as the run goes on, so that checking never costs more than descending.
            length = min(1 + epoch // 16, longest_round, limit - epoch)
            rates = rate / (1 + settings.decay * np.arange(epoch, epoch + length))
            for number, pile in enumerate(self._epoch()):
                if not self._descend(
                    pile, rates, epoch_seed(settings.seed, epoch) + (number << 20)
                ):
                    self.status = "diverged"
                    return
                yield epoch / limit
            epoch += length
            previous, cost = cost, self._last_cost()
            if settings.epochs is None and self._converged():
                break
            if settings.learning_rate is None and self.batch_size < problem.rows:
                rate = self.rates.after(rate, improved=cost <= previous)
        self.status = self._verdict()
        self._capped = self.status == "stopped" and settings.epochs is None

    def _epoch(self) -> Iterable[Array]:
        return self._piles.epoch() if self._piles else [self.objective.rows]

    def _descend(self, pile: Array, rates: Array, seed: int) -> bool:
        """An epoch on the pile for each rate, added to the path. False if the cost ran away."""
        steps, points, _, _, seconds = self._path[-1]
        batch_size = self.batch_size if self._piles else len(pile)
        per_epoch = -(-len(pile) // batch_size)
        marks = self._marks(int(steps[-1]), per_epoch * len(rates))
        even = self.settings.learning_rate is None
        run_length = piles.run_length(*pile.shape)
        new = kernels.descend(
            pile, points[-1].copy(), rates, batch_size, even, run_length, seed, marks
        )
        with np.errstate(over="ignore", invalid="ignore"):
            costs = self.objective.cost(new)
        used = rates[(marks - 1) // per_epoch]
        ran_away = ~(costs < RUNAWAY * self._ordinary_cost) & self._unstable(used)
        end = len(marks)
        if ran_away.any():
            end = int(np.argmax(ran_away))
            end += bool(costs[end] < 1e200)  # Keep the point that shows it, if it can be drawn.
        if end:
            now = time.perf_counter() - self._started
            times = np.interp(marks[:end], [0, marks[-1]], [seconds[-1], now])
            self._path.append(
                _Stretch(steps[-1] + marks[:end], new[:end], costs[:end], used[:end], times)
            )
        return not ran_away.any()

    def _marks(self, done: int, updates: int) -> NDArray[np.int64]:
        """Which of the next updates to record: the early ones all, then at a constant ratio."""
        dense = int(np.clip(ROUND_WORK / self.objective.rows.size, 4, DENSE_STEPS))
        every = np.arange(done + 1, min(dense, done + updates))
        low, high = np.log(np.maximum([done / dense, (done + updates) / dense], 1)) * dense / 8
        thinned = dense * np.exp(np.arange(np.ceil(low), high) * 8 / dense)
        marks = (
            np.unique(np.concatenate([every, thinned, [done + updates]]).astype(np.int64)) - done
        )
        return marks[(marks > 0) & (marks <= updates)]

    def _last_cost(self) -> float:
        return float(self._path[-1].costs[-1])

    def _unstable(self, rates: Array) -> NDArray[np.bool_]:
        return (rates > self.rates.stable) & (self.settings.learning_rate is not None)

    def _converged(self) -> bool:
        problem, cost = self.coordinates.problem, self._last_cost()
        tolerance = STOCHASTIC_TOLERANCE if self.settings.stochastic else BATCH_TOLERANCE
        floor = PERFECT_FIT * problem.baseline_cost
        if self._best is None:
            return self._squared_slope() / 2 <= tolerance * max(cost, floor)
        rounding = (32 * EPSILON * problem.mean[-1]) ** 2
        return cost - self._best_cost <= tolerance * max(self._best_cost, floor) + rounding

    def _squared_slope(self) -> float:
        """‖∇J‖² on standardised columns, where half of it is about the cost left to shed."""
        gradient = self.objective.gradient(self._path[-1].points[-1])
        if self.coordinates.kind == "raw":
            scaled = standardised(self.coordinates.problem)
            first = len(gradient) - len(scaled.scale)
            gradient[first:] = (gradient[first:] - scaled.shift * gradient[0]) * scaled.scale
        return float(gradient @ gradient)

    def _verdict(self) -> Status:
        """How a run that did not run away ended. One cut off on its way up has diverged too."""
        if self._converged():
            return "converged"
        run = self.snapshot()
        if self.batch_size < run.problem.rows:
            rising = run.costs[-1] > 10 * self._ordinary_cost
        else:
            rising = run.costs[-1] > run.costs[-2]
        return "diverged" if rising and self._unstable(run.rates[-1]) else "stopped"


def epoch_seed(seed: int, epoch: int) -> int:
    """What orders an epoch's rows; the next epoch's is one more."""
    return (seed << 31) + epoch


def starting_point(coordinates: Coordinates, settings: Settings) -> Array:
    """The same line, whichever coordinates it is expressed in."""
    problem, design = coordinates.problem, coordinates.problem.design
    size = len(design.parameter_names)
    if settings.start == "zeros":
        return np.zeros(size)
    if settings.start == "random":
        point = np.random.default_rng(settings.seed).normal(size=size)
        point *= 3 * problem.spread[-1] / np.sqrt(size)
        point[0] += problem.mean[-1] * design.intercept
        return coordinates.from_theta(standardised(problem).to_theta(point))
    kept = [True] * design.intercept + [not term.redundant for term in design.terms]
    if len(settings.start) != len(kept):
        raise InputError(
            f"The start needs {len(kept)} numbers ({'the intercept, then ' * design.intercept}"
            f"each coefficient), not {len(settings.start)}."
        )
    return coordinates.from_user(np.array(settings.start, dtype=float)[kept])


def jump(problem: Problem, settings: Settings) -> Run:
    """The normal equation as a path: from the start to the answer in a single step."""
    assert problem.solution
    coordinates = choose(problem, replace(settings, method="normal"))
    objective = Objective(coordinates.condensed_rows())
    best = coordinates.from_theta(problem.solution.theta)
    points = np.array([starting_point(coordinates, settings), best])
    costs, zeros = objective.cost(points), np.zeros(2)
    return Run(
        settings,
        coordinates,
        objective,
        "exact",
        np.arange(2),
        points,
        costs,
        zeros,
        zeros,
        problem.rows,
        best,
        np.inf,
    )
