"""Error on rows that the fit has not seen. Errors are root mean squares, on the fitted scale."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from linreg.checks import folds
from linreg.checks.folds import Trial
from linreg.rows.blocks import Block
from linreg.rows.selection import PlacedPart, complete_blocks
from linreg.solving.least_squares import critical_t, least_squares
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare
from linreg.solving.summary import Summary
from linreg.terms.basis import Basis
from linreg.terms.factors import Level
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
    optimum: Optimum
    seed: int = 0

    @cached_property
    def error(self) -> float:
        return self._pooled(trial.squares() for trial in self._trials.values())

    @cached_property
    def error_of_mean(self) -> float:
        """Of always guessing the training rows' mean."""
        return self._pooled(trial.squares_of_mean() for trial in self._trials.values())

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
        """The share of held-out rows that fell inside their 95% range."""
        optimum = self.optimum
        count = partial(
            _covered, optimum.problem.basis, optimum.spec.exclude, self.seed, self._trials
        )
        inside, tried = sum(
            optimum.problem.selection.map_placed(count, optimum.problem.starts), np.zeros(2)
        )
        return float(inside / tried) if tried and not optimum.perfect else np.nan

    @cached_property
    def importance(self) -> pd.DataFrame:
        """Per input: the held-out error without it, and how much higher that is. Highest first."""
        design = self.optimum.design
        positions: dict[str, list[int]] = {v.name: [] for v in design.active_inputs}
        for position, term in enumerate(design.kept, start=design.intercept):
            for name in term.inputs:
                positions[name].append(position)
        errors = pd.Series(
            {
                name: self._pooled(t.squares_without(own) for t in self._trials.values())
                for name, own in positions.items()
            }
        ).sort_values(ascending=False)
        table = pd.DataFrame({"error_without": errors, "change": errors - self.error})
        return table.rename_axis("input")

    @cached_property
    def by_degree(self) -> pd.DataFrame:
        """Training and held-out error as every numeric input's degree rises. Empty if too wide."""
        optimum, inputs = self.optimum, self.optimum.design.inputs.values()
        numeric = sum(variable.kind != "category" for variable in inputs)
        others = sum(
            len(t.factors) > 1 or isinstance(t.factors[0], Level) for t in optimum.design.terms
        )
        wanted = max(10, optimum.spec.degree + 3, *optimum.spec.degrees.values())
        affordable = min(
            MAX_CURVE_TERMS,
            int(0.8 * optimum.problem.rows) - 1,
            (1e10 / optimum.problem.rows) ** 0.5,
        )
        highest = int(min(wanted, MAX_DEGREE, (affordable - others) // numeric if numeric else 0))
        table = pd.DataFrame(columns=["training", "held_out"], dtype=float).rename_axis("degree")
        if highest < 2:
            return table
        spec = replace(optimum.spec, degree=highest, degrees={})
        curved = solve(
            prepare(optimum.problem.source, spec, executor=optimum.problem.selection.executor)
        )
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

    @cached_property
    def _pairs(self) -> dict[int, tuple[Summary, Summary]]:
        optimum, grouping = self.optimum, partial(folds.fold_of, self.seed)
        found = folds.summarise_groups(
            optimum.problem.selection, optimum.problem.starts, optimum.design, grouping, folds.FOLDS
        )
        return folds.leave_one_out(found)

    @cached_property
    def _trials(self) -> dict[int, Trial]:
        basis = self.optimum.problem.basis
        return {
            fold: folds.trial(seen, unseen, basis.origin, basis.design.intercept)
            for fold, (seen, unseen) in self._pairs.items()
        }

    def _pooled(self, squares: Iterable[float]) -> float:
        return float(np.sqrt(sum(squares) / self.optimum.problem.rows))


def forecast(optimum: Optimum) -> Forecast | None:
    """The last fifth by the table's first date column, input or not; None if there is none."""
    dates = [
        column.name for column in optimum.problem.source.columns.values() if column.kind == "date"
    ]
    if not dates:
        return None
    name = next((date for date in dates if date in optimum.design.inputs), dates[0])
    clock = Variable(name, "date")
    design = replace(optimum.design, inputs={name: clock, **optimum.design.inputs})
    selection = replace(
        optimum.problem.selection, spec=replace(optimum.spec, features=tuple(design.inputs))
    )
    stride = optimum.problem.rows // 100_000 + 1
    blocks = (b for p in selection.parts for b in complete_blocks(design, optimum.spec.exclude, p))
    days, start = np.empty(0), 0
    for block in blocks:
        days = np.append(days, block.values[name][-start % stride :: stride])
        start += len(block)
    if not len(days):
        return None
    cutoff = float(np.quantile(days, 1 - FUTURE_SHARE, method="higher"))
    by_date = partial(_from, name, cutoff)
    past, future = folds.summarise_groups(selection, optimum.problem.starts, design, by_date, 2)
    if not past or not future or past.rows <= len(design.parameter_names):
        return None
    trial = folds.trial(past, future, optimum.problem.basis.origin, design.intercept)
    error, of_mean = np.sqrt(np.array([trial.squares(), trial.squares_of_mean()]) / future.rows)
    return Forecast(name, clock.show(cutoff), future.rows, float(error), float(of_mean))


def _from(name: str, cutoff: float, block: Block, start: int) -> NDArray[Any]:
    return (block.values[name] >= cutoff).astype(np.uint8)


def _covered(
    basis: Basis, exclude: Sequence[int], seed: int, trials: Mapping[int, Trial], part: PlacedPart
) -> NDArray[Any]:
    """How many of the part's rows lie inside their range, and how many have a range."""
    target, counts = basis.design.target, np.zeros(2)
    by_fold = partial(folds.fold_of, seed)
    for block, labels in folds.grouped(basis.design, exclude, by_fold, part):
        matrix = basis.matrix(block.values)
        y = target.transform(block.values[target.name])
        for fold, trial in trials.items():
            solution, rows = trial.solution, np.flatnonzero(labels == fold)
            if solution.degrees_of_freedom > 0:
                X = matrix.T[np.ix_(np.array(trial.kept), rows)].T
                width = critical_t(solution.degrees_of_freedom, 0.95) * solution.residual_error
                missed = np.abs(y[rows] - basis.predict(X, solution.theta))
                counts += np.sum(missed <= width * np.sqrt(1 + solution.leverage(X))), len(rows)
    return counts
