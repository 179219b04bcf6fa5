"""Error on rows that the fit has not seen. Errors are root mean squares."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg.base.threads import blas_for
from linreg.base.values import Array
from linreg.checks import folds
from linreg.checks.folds import Trial
from linreg.checks.sample import SampleFit, resisted
from linreg.checks.shape import learn_errors
from linreg.checks.units import Dependence
from linreg.model.ranges import Errors, Position
from linreg.rows.blocks import Block
from linreg.solving.folds import FOLDS, Grouping, fold_of, summarise_groups
from linreg.solving.least_squares import Solution, least_squares
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare
from linreg.solving.problem import Problem
from linreg.solving.summary import Summary, lengths, summarise
from linreg.terms.factors import Level
from linreg.terms.sparse import SparseMatrix
from linreg.terms.spec import MAX_DEGREE
from linreg.terms.variables import Variable

MAX_CURVE_TERMS = 200
FUTURE_SHARE = 0.2


@dataclass(frozen=True)
class Forecast:
    """Trained on the rows before `cutoff`, and tried on the rest."""

    column: str
    cutoff: str
    rows: int
    error: float
    error_of_mean: float


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Folds at random; or whole groups; or, for a series, later rows from earlier ones.

    Errors are on the fitted scale, and misses in the target's own units.
    """

    optimum: Optimum
    sample: SampleFit
    dependence: Dependence | None
    seed: int = 0

    @cached_property
    def error(self) -> float:
        return self._optimism * self._pooled(trial.squares() for trial in self._trials.values())

    @cached_property
    def error_of_mean(self) -> float:
        """Of always guessing the training rows' mean."""
        return self._pooled(trial.squares_of_mean() for trial in self._trials.values())

    @cached_property
    def error_of_latest(self) -> float:
        """For a series: of always guessing the average of the last period seen."""
        origin = self.optimum.problem.basis.origin[-1]
        return self._pooled(
            replace(trial, mean=float(latest.mean[-1] - origin)).squares_of_mean()
            for start, trial in self._trials.items()
            if (latest := [summary for summary in self.summaries[:start] if summary][-1])
        )

    @cached_property
    def miss(self) -> float:
        return self.miss_at(self.optimum.exact.theta)

    @cached_property
    def miss_of_mean(self) -> float:
        if not self.optimum.design.target.reshaped:
            return self.error_of_mean
        y, squares = self.sample.block.values[self.optimum.design.target.name], []
        for fold in self._trials:
            seen = self._units < fold if self._in_order else self._units != fold
            seen = seen if seen.any() else ~seen
            mean = np.average(y[seen], weights=self.sample.roots[seen] ** 2)
            squares.append((y[self._rows_of(fold)] - mean) ** 2)
        return self._root_mean(np.concatenate(squares))

    def miss_at(self, theta: Array) -> float:
        """Of a run that ended at θ, if every fold's run had ended as far from its own optimum."""
        target, short = self.optimum.design.target, theta - self.optimum.exact.theta
        if not (target.reshaped or target.nonnegative or short.any()):
            return self.error
        return self._root_mean(np.minimum(self.misses_at(theta), 1e150) ** 2)

    def misses_at(self, theta: Array) -> Array:
        """The size of each, on the sample's held-out rows."""
        target, basis = self.optimum.design.target, self.optimum.problem.basis
        found, short = [], theta - self.optimum.exact.theta
        for trial, block, matrix in self._unseen():
            fitted = basis.predict(matrix, trial.padded(trial.solution.theta) + short)
            found.append(np.abs(block.values[target.name] - target.restore(fitted)))
        return self._optimism * np.concatenate(found)

    def without(self, rows: NDArray[np.bool_], theta: Array) -> tuple[float, float]:
        """The miss, and that of guessing the average, on all the sample's rows but these."""
        counted = np.concatenate([~rows[self._rows_of(fold)] for fold in self._trials])
        y = self.sample.block.values[self.optimum.design.target.name][~rows]
        misses = np.minimum(self.misses_at(theta)[counted], 1e150)
        return float(np.sqrt(np.mean(misses**2))) if counted.any() else np.nan, float(y.std())

    @property
    def folds(self) -> int:
        return len(self._trials)

    @property
    def unsettled(self) -> list[str]:
        """Terms that some fold's training rows could not settle, such as a level they lack."""
        settled = set.intersection(*(set(trial.kept) for trial in self._trials.values()))
        return [n for j, n in enumerate(self.optimum.design.parameter_names) if j not in settled]

    @cached_property
    def coverage(self) -> float:
        """The share of the sample's held-out rows that fell inside their 95% range."""
        optimum, inside, target = self.optimum, [], self.optimum.design.target
        for fold, (trial, block, matrix) in zip(self._trials, self._unseen(), strict=True):
            solution = trial.solution
            if errors := self._errors_in(fold, solution):
                fitted = optimum.problem.basis.predict(matrix, trial.padded(solution.theta))
                # A row of weight w has errors 1/√w times those of a new case.
                roots = self.sample.roots[self._rows_of(fold)]
                with blas_for(len(solution.theta)):
                    leverage = lengths(matrix @ trial.padded(solution.inverse_factor)) ** 2
                at = Position(fitted, leverage * roots**2, block.values)
                ends = [fitted + (end - fitted) / roots for end in errors.case_range(at, 0.95)]
                (low, high), y = map(target.possible, ends), block.values[target.name]
                inside += ((low <= y) & (y <= high)).tolist()
        return float(np.mean(inside)) if inside and not optimum.perfect else np.nan

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Per input: the held-out error without it, and how much higher that is. Highest first."""
        design = self.optimum.design
        positions: dict[str, list[int]] = {v.name: [] for v in design.active_inputs}
        for position, term in enumerate(design.kept, start=design.intercept):
            for name in term.inputs:
                positions[name].append(position)
        trials = self._trials_on_near_rows()
        weight = sum(trial.unseen.weight for trial in trials)
        with blas_for(len(design.kept)):
            squares = {n: sum(t.squares_without(at) for t in trials) for n, at in positions.items()}
        errors = np.sqrt(pd.Series(squares).sort_values(ascending=False) / weight)
        error = np.sqrt(sum(trial.squares() for trial in trials) / weight)
        table = pd.DataFrame({"error_without": errors, "change": errors - error}) * self._optimism
        return table.rename_axis("input")

    @cached_property
    def by_degree(self) -> pd.DataFrame:
        """Training and held-out error as every numeric input's degree rises. Empty if too wide."""
        optimum, inputs = self.optimum, self.optimum.design.inputs.values()
        numeric = sum(variable.kind != "category" for variable in inputs)
        others = sum(
            len(t.factors) > 1 or isinstance(t.factors[0], Level) for t in optimum.design.terms
        )
        wanted: float = max(10, optimum.spec.degree + 3, *optimum.spec.degrees.values())
        wanted = min(wanted, MAX_DEGREE, *(variable.highest_degree for variable in inputs))
        affordable = min(
            MAX_CURVE_TERMS,
            int(0.8 * optimum.problem.rows) - 1,
            (1e10 / optimum.problem.rows) ** 0.5,
        )
        highest = int(min(wanted, (affordable - others) // numeric if numeric else 0))
        table = pd.DataFrame(columns=["training", "held_out"], dtype=float).rename_axis("degree")
        if highest < 2 or optimum.spec.searched:
            return table
        spec = optimum.spec
        if not spec.least_squares:  # Then no degree's fit follows from a higher one's summary.
            for degree in range(1, highest + 1):
                own = self._with_degree(degree)
                table.loc[degree] = np.sqrt(2 * own.exact.cost), replace(self, optimum=own).error
            return table
        curved = self._with_degree(highest)
        pairs = replace(self, optimum=curved)._pairs.values()
        assert curved.problem.summary
        for degree in range(1, highest + 1):
            terms = [j for j, t in enumerate(curved.design.kept) if t.factors[0].degree <= degree]
            origin = curved.problem.basis.origin[[*terms, -1]]
            trials = (
                folds.trial(seen.select(terms), unseen.select(terms), origin, spec.intercept)
                for seen, unseen in pairs
            )
            training = np.sqrt(
                2 * least_squares(curved.problem.summary.select(terms), spec.intercept).cost
            )
            table.loc[degree] = training, self._pooled(trial.squares() for trial in trials)
        return table

    def _with_degree(self, degree: int) -> Optimum:
        problem = self.optimum.problem
        spec = replace(problem.spec, degree=degree, degrees={})
        return solve(prepare(problem.source, spec, executor=problem.selection.executor))

    @cached_property
    def summaries(self) -> list[Summary | None]:
        """Of each fold, or each unit of dependent rows."""
        count = self.dependence.count if self.dependence else FOLDS
        return summarise_groups(self._problem, self._grouping, count)

    @property
    def _optimism(self) -> float:
        """The folds share the terms that a search chose with all the rows in view."""
        return self.optimum.spec.searched.optimism if self.optimum.spec.searched else 1.0

    @property
    def _problem(self) -> Problem:
        problem = self.optimum.problem
        return problem.carrying(self.dependence.key) if self.dependence else problem

    @property
    def _grouping(self) -> Grouping:
        return self.dependence.units if self.dependence else partial(fold_of, self.seed)

    @property
    def _in_order(self) -> bool:
        return bool(self.dependence and self.dependence.in_order)

    @cached_property
    def _pairs(self) -> dict[int, tuple[Summary, Summary]]:
        forecasts = folds.later_from_earlier(self.summaries) if self._in_order else {}
        return forecasts or folds.leave_one_out(self.summaries)

    @cached_property
    def _units(self) -> NDArray[Any]:
        return self._grouping(self.sample.block, self.sample.positions)

    def _errors_in(self, fold: int, solution: Solution) -> Errors | None:
        """As the fold's own fit would have learnt them."""
        if not self.dependence:
            return learn_errors(
                self.optimum, solution, self.sample.take(~self._rows_of(fold)), None
            )
        # The widening for dependence needs every unit, so only the spread is the fold's own.
        errors, whole = self._errors_of_all, self.optimum.exact
        if not (errors and self.optimum.spec.least_squares and whole.residual_error):
            return errors
        spread = errors.spread * solution.residual_error / whole.residual_error
        return replace(errors, spread=spread) if solution.degrees_of_freedom else None

    @cached_property
    def _errors_of_all(self) -> Errors | None:
        return learn_errors(self.optimum, self.optimum.exact, self.sample, self.dependence)

    def _rows_of(self, fold: int) -> NDArray[np.bool_]:
        return (self._units == fold) | ((self._units == fold + 1) & self._in_order)

    def _unseen(self) -> Iterator[tuple[Trial, Block, Array | SparseMatrix]]:
        """Each trial, with the sample's rows that it has not seen and their X."""
        for fold, trial in self._trials.items():
            block = self.sample.block.take(self._rows_of(fold))
            yield trial, block, self.optimum.problem.basis.compact(block.values)

    @cached_property
    def _trials(self) -> dict[int, Trial]:
        rows = folds.rows_by_group(self._problem, self._grouping)
        return {
            fold: folds.trial_of(self.optimum, seen, unseen, partial(rows, self._seen_by(fold)))
            for fold, (seen, unseen) in self._pairs.items()
        }

    def _trials_on_near_rows(self) -> list[Trial]:
        """Tried without the rows that Huber's fit resists, whose squares would drown the rest."""
        basis, far = self.optimum.problem.basis, resisted(self.optimum, self.sample)
        if not far.any():
            return list(self._trials.values())
        near = {fold: self.sample.block.take(self._rows_of(fold) & ~far) for fold in self._trials}
        return [
            replace(trial, unseen=unseen.measured_from(basis.origin))
            for fold, trial in self._trials.items()
            if (unseen := summarise(basis.design, [near[fold]]))
        ] or list(self._trials.values())

    def _seen_by(self, fold: int) -> list[int]:
        forecasts = self._in_order and any(self.summaries[:fold])
        return [at for at in range(fold if forecasts else len(self.summaries)) if at != fold]

    def _root_mean(self, squares: Array) -> float:
        """Of the sample's held-out rows, fold by fold, each by its weight."""
        roots = np.concatenate([self.sample.roots[self._rows_of(fold)] for fold in self._trials])
        return float(np.sqrt(np.average(squares, weights=roots**2)))

    def _pooled(self, squares: Iterable[float]) -> float:
        return float(np.sqrt(sum(squares) / sum(t.unseen.weight for t in self._trials.values())))


def forecast(optimum: Optimum, sample: SampleFit) -> Forecast | None:
    """The last fifth by the table's first date column, input or not; None if there is none."""
    dates = [
        column.name for column in optimum.problem.source.columns.values() if column.kind == "date"
    ]
    if not dates:
        return None
    name = next((date for date in dates if date in optimum.design.inputs), dates[0])
    problem = optimum.problem.carrying([name])
    days = sample.block.values[name]
    if np.isnan(days).all():
        return None
    cutoff = float(np.nanquantile(days, 1 - FUTURE_SHARE, method="higher"))
    grouping = partial(_from, name, cutoff)
    past, future, _ = summarise_groups(problem, grouping, 3)
    if not past or not future or past.rows <= problem.rows - optimum.exact.degrees_of_freedom:
        return None
    trial = folds.trial_of(
        optimum, past, future, partial(folds.rows_by_group(problem, grouping), [0])
    )
    error, of_mean = np.sqrt(np.array([trial.squares(), trial.squares_of_mean()]) / future.weight)
    shown = Variable(name, "date").show(cutoff)
    return Forecast(name, shown, future.rows, float(error), float(of_mean))


def _from(name: str, cutoff: float, block: Block, positions: NDArray[Any]) -> NDArray[Any]:
    """0 before the cutoff, 1 from it on, and 2 with no date."""
    days = block.values[name]
    return np.where(np.isnan(days), 2, days >= cutoff).astype(np.uint8)
