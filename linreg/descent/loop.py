"""Gradient descent: one loop and one stopping rule for batch, stochastic and mini-batch.

The three differ only in the batch. Batch descent takes its whole "batch" from the summary's few
rows, so a step costs the same however long the table is.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from threading import Event
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.descent.gradient import Batches, descend
from linreg.descent.run import Run
from linreg.descent.scaling import Coordinates, standardised
from linreg.descent.settings import Settings, Status
from linreg.descent.setup import Setup
from linreg.descent.shuffling import run_length
from linreg.descent.stopping import StoppingRule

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
    """A run in progress. Another thread may take a `snapshot` while `finish` is at work."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        self.setup, self.settings = setup, settings
        self._started = time.perf_counter() - setup.seconds
        start = starting_point(setup.coordinates, settings)[None]
        with np.errstate(over="ignore", invalid="ignore"):
            cost = setup.objective.cost(start)
        if not cost[0] < 1e250:
            raise InputError("The starting point is too far out: its cost overflows.")
        seconds = np.array([setup.seconds])
        self._path = [_Stretch(np.zeros(1, np.int64), start, cost, np.zeros(1), seconds)]
        self._ordinary_cost = max(float(cost[0]), setup.problem.baseline_cost)
        self._rule = StoppingRule(setup, settings.stochastic)
        self._status: Status = "stopped"
        self._capped = False

    def finish(
        self, progress: Callable[[float], object] | None = None, stop: Event | None = None
    ) -> Run:
        """Run to the end, or until `stop` is set. `progress` is told the share of the work done."""
        if self.settings.method == "normal":
            return self._jump()
        stopped = False
        for share in self._rounds():
            if progress:
                progress(share)
            if stopped := stop is not None and stop.is_set():
                break
        if self._status != "diverged":
            self._status = self._verdict()
        self._capped = self._status == "stopped" and not stopped and self.settings.epochs is None
        return replace(self.snapshot(), stopped_by_user=stopped)

    def snapshot(self) -> Run:
        setup = self.setup
        path = zip(*self._path[:], strict=True)
        steps, points, costs, rates, seconds = map(np.concatenate, path)
        return Run(
            settings=self.settings,
            optimum=setup.optimum,
            coordinates=setup.coordinates,
            objective=setup.objective,
            status=self._status,
            steps=steps,
            points=points,
            costs=costs,
            rates=rates,
            seconds=seconds,
            batch_size=setup.batch_size,
            best_point=setup.best,
            lowest_cost=self._rule.best_cost,
            stable_rate=setup.rates.stable,
            capped=self._capped,
            on_disk=setup.on_disk,
            arrived=next(
                (int(s) for s, c in zip(steps, costs, strict=True) if self._rule.is_met(c)), None
            ),
        )

    def _rounds(self) -> Iterator[float]:
        """Advance by a fraction of a second at a time."""
        settings, setup = self.settings, self.setup
        visited = setup.problem.rows if setup.buffer else len(setup.objective.rows)
        epoch_work = visited * (setup.objective.rows.shape[1] + ROW_OVERHEAD)
        limit = settings.epochs or max(int(MAX_WORK / epoch_work), MIN_EPOCHS)
        longest_round = 1 if setup.on_disk else max(1, int(ROUND_WORK / epoch_work))
        rate, epoch = settings.learning_rate or setup.rates.first, 0
        while epoch < limit:
            # Rounds lengthen as the run goes on, so that checking never costs more than descending.
            length = min(1 + epoch // 16, longest_round, limit - epoch)
            rates = rate / (1 + settings.decay * np.arange(epoch, epoch + length))
            before = self._cost
            for shard in setup.epoch():
                if not self._descend(shard, rates, epoch_seed(settings.seed, epoch)):
                    self._status = "diverged"
                    return
                yield epoch / limit
            epoch += length
            if settings.epochs is None or epoch == limit:
                yield from (epoch / limit for _ in self._rule.narrow(self._cost))
                if self._rule.is_met(self._cost):
                    return
            if settings.learning_rate is None and setup.in_batches:
                rate = setup.rates.after(rate, improved=self._cost <= before)
        if settings.epochs is None:
            # At the cap on work, a little more is worth it to say how far short the run is.
            yield from (1.0 for _ in self._rule.narrow())

    def _descend(self, shard: Array, rates: Array, seed: int) -> bool:
        """An epoch on the shard for each rate, added to the path. False if the cost ran away."""
        steps, points, _, _, seconds = self._path[-1]
        batch_size = self.setup.batch_size if self.setup.buffer else len(shard)
        per_epoch = -(-len(shard) // batch_size)
        marks = self._marks(int(steps[-1]), per_epoch * len(rates))
        even = self.settings.learning_rate is None
        batches = Batches(batch_size, even, run_length(*shard.shape), seed)
        new = descend(shard, points[-1].copy(), rates, batches, marks)
        with np.errstate(over="ignore", invalid="ignore"):
            costs = self.setup.objective.cost(new)
        used = rates[(marks - 1) // per_epoch]
        ran_away = ~(costs < RUNAWAY * self._ordinary_cost) & self._unstable(used)
        end = len(marks)
        if ran_away.any():
            end = int(np.argmax(ran_away))
            end += bool(costs[end] < 1e250)  # Keep the point that shows it, if it can be drawn.
        if end:
            now = time.perf_counter() - self._started
            times = np.interp(marks[:end], [0, marks[-1]], [seconds[-1], now])
            self._path.append(
                _Stretch(steps[-1] + marks[:end], new[:end], costs[:end], used[:end], times)
            )
        return not ran_away.any()

    def _marks(self, done: int, updates: int) -> NDArray[np.int64]:
        """Which of the next updates to record: the early ones all, then at a constant ratio."""
        dense = min(max(int(ROUND_WORK / self.setup.objective.rows.size), 4), DENSE_STEPS)
        if done + updates <= dense:
            return np.arange(1, updates + 1)
        low, high = np.log([max(done / dense, 1), (done + updates) / dense]) * dense / 8
        thinned = dense * np.exp(np.arange(np.ceil(low), high) * 8 / dense)
        every = np.concatenate([np.arange(done, dense), thinned, [done + updates]])
        marks = np.unique(every.astype(np.int64)) - done
        return marks[(marks > 0) & (marks <= updates)]

    def _jump(self) -> Run:
        """The normal equation as a path: from the start to the answer in a single step."""
        assert self.setup.best is not None
        answer, seconds = self.setup.best[None], self._path[0].seconds
        cost = self.setup.objective.cost(answer)
        self._path.append(_Stretch(np.ones(1, np.int64), answer, cost, np.zeros(1), seconds))
        return replace(self.snapshot(), status="exact", seconds=np.zeros(2))

    @property
    def _cost(self) -> float:
        return float(self._path[-1].costs[-1])

    def _unstable(self, rates: Array) -> NDArray[np.bool_]:
        return (rates > self.setup.rates.stable) & (self.settings.learning_rate is not None)

    def _verdict(self) -> Status:
        """How a run that did not run away ended. One cut off on its way up has diverged too."""
        if self._rule.is_met(self._cost):
            return "converged"
        run = self.snapshot()
        ceiling = 10 * self._ordinary_cost if self.setup.in_batches else run.costs[-2]
        return "diverged" if self._cost > ceiling and self._unstable(run.rates[-1]) else "stopped"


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
    kept = design.is_kept
    if len(settings.start) != len(kept):
        raise InputError(
            f"The start needs {len(kept)} numbers ({'the intercept, then ' * design.intercept}"
            f"each coefficient), not {len(settings.start)}."
        )
    return coordinates.from_user(np.array(settings.start, dtype=float)[kept])
