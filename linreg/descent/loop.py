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
from linreg.descent.gradient import ADAM, MOMENTUM, PLAIN, Batches, Rule, State, descend
from linreg.descent.rates import stable_limit
from linreg.descent.run import Run
from linreg.descent.scaling import Coordinates, standardised
from linreg.descent.schedule import Schedule
from linreg.descent.settings import LIMIT_ROUNDING, Settings, Status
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
RULES = {"plain": PLAIN, "momentum": MOMENTUM, "adam": ADAM}


class _Stretch(NamedTuple):
    """Some consecutive points of the path; `Run` says what each field is."""

    steps: NDArray[np.int64]
    states: State
    ages: NDArray[np.int64]
    costs: Array
    rates: Array
    seconds: Array


class Descent:
    """A run in progress. Another thread may take a `snapshot` while `finish` is at work."""

    def __init__(self, setup: Setup, settings: Settings) -> None:
        self.setup, self.settings = setup, settings
        self._started = time.perf_counter() - setup.seconds
        start = starting_point(setup.coordinates, settings)
        with np.errstate(over="ignore", invalid="ignore"):
            self._path = [self._at_rest(start, 0)]
        if not self._cost < 1e250:
            raise InputError("The starting point is too far out: its cost overflows.")
        self._ordinary_cost = max(self._cost, setup.problem.baseline_cost)
        self._rule = StoppingRule(setup, settings)
        self._schedule = Schedule(setup, settings, start, self._cost)
        self._stable = stable_limit(
            setup.rates.stable, settings.optimizer, self._schedule.beta, setup.quadratic
        )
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
        return replace(self.snapshot(), stopped_by_user=stopped, arrived=self._arrival())

    def snapshot(self) -> Run:
        setup = self.setup
        steps, states, *others = zip(*self._path[:], strict=True)
        ages, costs, rates, seconds = map(np.concatenate, others)
        return Run(
            settings=self.settings,
            optimum=setup.optimum,
            coordinates=setup.coordinates,
            objective=setup.objective,
            status=self._status,
            steps=np.concatenate(steps),
            states=State(*map(np.concatenate, zip(*states, strict=True))),
            ages=ages,
            costs=costs,
            rates=rates,
            seconds=seconds,
            batch_size=setup.batch_size,
            best_point=setup.best,
            lowest_cost=self._rule.best_cost,
            stable_rate=self._stable,
            beta=self._schedule.beta,
            approximate=self._rule.approximate,
            capped=self._capped,
            on_disk=setup.on_disk,
            variance_reduced_from=self._schedule.variance_reduced_from,
        )

    def _rounds(self) -> Iterator[float]:
        """Advance by a fraction of a second at a time."""
        settings, setup = self.settings, self.setup
        visited = setup.problem.rows if setup.buffer else len(setup.objective.rows)
        epoch_work = visited * (setup.objective.rows.shape[1] + ROW_OVERHEAD)
        limit = settings.epochs or max(int(MAX_WORK / epoch_work), MIN_EPOCHS)
        longest_round = 1 if setup.on_disk else max(1, int(ROUND_WORK / epoch_work))
        epoch = 0
        while epoch < limit:
            # Rounds lengthen as the run goes on, so that checking never costs more than descending.
            length = min(1 + epoch // 16, longest_round, limit - epoch)
            if epoch:
                last = self._path[-1]
                self._schedule.review(int(last.steps[-1]), last.states.theta[-1], self._cost)
            rates = self._schedule.rate / (1 + settings.decay * np.arange(epoch, epoch + length))
            for shard in setup.epoch():
                if not self._descend(shard, rates, epoch_seed(settings.seed, epoch)):
                    self._status = "diverged"
                    return
                yield epoch / limit
            epoch += length
            if settings.epochs is None or epoch == limit:
                yield from (epoch / limit for _ in self._rule.narrow(self._cost))
                if self._is_there():
                    return
        if settings.epochs is None:
            # At the cap on work, a little more is worth it to say how far short the run is.
            yield from (1.0 for _ in self._rule.narrow())

    def _descend(self, shard: Array, rates: Array, seed: int) -> bool:
        """An epoch on the shard for each rate, added to the path. False if the cost ran away."""
        setup, schedule, objective = self.setup, self._schedule, self.setup.objective
        done = int(self._path[-1].steps[-1])
        state = State(*(each[-1] for each in self._path[-1].states))
        ones, zeros = np.ones_like(state.theta), np.zeros_like(state.theta)
        if not (age := done - schedule.restarted):
            state = state._replace(velocity=zeros, squares=zeros)
        batch_size = setup.batch_size if setup.buffer else len(shard)
        per_epoch = -(-len(shard) // batch_size)
        marks = self._marks(done, per_epoch * len(rates))
        rule = Rule(
            RULES[self.settings.optimizer],
            schedule.beta,
            setup.threshold,
            objective.criterion.standardise is not None,
            objective.ridge * ones,
            objective.lasso * ones,
            schedule.variance_reduced_from is not None,
        )
        even = self.settings.learning_rate is None
        neighbours = run_length(*shard.shape) if setup.in_batches else len(shard)
        batches = Batches(batch_size, even, neighbours, seed)
        new = descend(shard, objective.rows, state, age, rates, rule, batches, marks)
        with np.errstate(over="ignore", invalid="ignore"):
            costs = objective.cost(new.theta)
        used = rates[(marks - 1) // per_epoch]
        # Adam's steps are no longer than about α, so it can come back from any finite height.
        ceiling = 1e250 if self.settings.optimizer == "adam" else RUNAWAY * self._ordinary_cost
        ran_away = ~(costs < ceiling) & self._unstable(used)
        end = len(marks)
        if ran_away.any():
            end = int(np.argmax(ran_away))
            end += bool(costs[end] < 1e250)  # Keep the point that shows it, if it can be drawn.
        if end:
            now = time.perf_counter() - self._started
            times = np.interp(marks, [0, marks[-1]], [self._path[-1].seconds[-1], now])
            marks, new = marks[:end], State(*(each[:end] for each in new))
            self._path.append(
                _Stretch(done + marks, new, age + marks, costs[:end], used[:end], times[:end])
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
        self._path.append(self._at_rest(self.setup.best, 1))
        return replace(self.snapshot(), status="exact", seconds=np.zeros(2), arrived=1)

    def _at_rest(self, point: Array, step: int) -> _Stretch:
        state, steps = State(point[None], *np.zeros((3, 1, len(point)))), np.array([step])
        cost, seconds = self.setup.objective.cost(point[None]), np.array([self.setup.seconds])
        return _Stretch(steps, state, steps, cost, np.zeros(1), seconds)

    def _arrival(self) -> int | None:
        for stretch in self._path if self._status != "diverged" else []:
            if (met := self._rule.is_met(stretch.states.theta, stretch.costs)).any():
                return int(stretch.steps[met][0])
        return None

    def _is_there(self) -> bool:
        last = self._path[-1]
        return bool(self._rule.is_met(last.states.theta[-1:], last.costs[-1:])[0])

    @property
    def _cost(self) -> float:
        return float(self._path[-1].costs[-1])

    def _unstable(self, rates: Array) -> NDArray[np.bool_]:
        limit = (self._stable or 0.0) * (1 + LIMIT_ROUNDING)
        return (rates > limit) & (self.settings.learning_rate is not None)

    def _verdict(self) -> Status:
        """How a run that did not run away ended. One cut off on its way up has diverged too."""
        if self._is_there():
            return "converged"
        run = self.snapshot()
        ceiling = run.costs[-2] if run.limit_is_exact else 10 * self._ordinary_cost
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
