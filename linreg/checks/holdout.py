"""The same model on four fifths of the rows, so that its training can be judged on the rest."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from linreg.base.errors import InputError
from linreg.base.values import Array
from linreg.checks.check import Check
from linreg.checks.validation import FUTURE_SHARE
from linreg.rows.blocks import Block
from linreg.solving.folds import fold_of
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare

MAX_ROWS = 2_000_000
MAX_CELLS = 200_000
"""Of the held-out rows that a cost is taken over. Beyond it they are a sample."""


@dataclass(frozen=True, eq=False)
class Holdout:
    optimum: Optimum
    """Of the rows that are left to train on."""
    unseen: Block

    def cost(self, thetas: Array) -> Array:
        """The loss on the unseen rows, without any penalty, for θ along the last axis."""
        problem, target = self.optimum.problem, self.optimum.design.target
        fitted = problem.basis.predict(problem.basis.matrix(self.unseen.values), thetas.T).T
        residuals = fitted - target.transform(self.unseen.values[target.name])
        if (roots := problem.root_weights(self.unseen)) is not None:
            residuals *= roots / np.sqrt(np.mean(roots**2))
        return self.optimum.criterion.cost(residuals)


def hold_out(check: Check) -> Holdout:
    """Whole groups are held out; of a series, its latest rows."""
    problem, dependence = check.problem, check.dependence
    if problem.rows > MAX_ROWS:
        raise InputError(f"A held-out curve can be drawn for up to {MAX_ROWS:,} rows.")
    grouping = dependence.units if dependence else partial(fold_of, check.seed)
    found = problem.carrying(dependence.key if dependence else ()).on_blocks(
        lambda block, start: (block.index, grouping(block, start + np.arange(len(block))))
    )
    numbers, units = map(np.concatenate, zip(*found, strict=True))
    present = np.unique(units)
    held = np.flatnonzero(units >= present[-max(round(FUTURE_SHARE * len(present)), 1)])
    spec = replace(problem.spec, exclude=(*problem.spec.exclude, *numbers[held].tolist()))
    try:
        optimum = solve(prepare(problem.source, spec, executor=problem.selection.executor))
    except InputError:
        raise InputError(
            "No rows can be held out: the rest are too few or too alike to fit."
        ) from None
    most = max(MAX_CELLS // len(problem.design.kept), 1_000)
    unseen = problem.take(np.random.default_rng(0).permutation(held)[:most])
    values = dict(unseen.values)
    for name, variable in optimum.design.inputs.items():
        if variable.levels:  # A level that is only in the held-out rows cannot be predicted.
            codes = {level: code for code, level in enumerate(variable.levels)}
            recoded = [codes.get(level, np.nan) for level in problem.design.inputs[name].levels]
            values[name] = np.array(recoded, float)[values[name].astype(np.intp)]
    unseen = replace(unseen, values=values).complete(optimum.design.variables, None)
    if not len(unseen):
        raise InputError("Every held-out row has a label that the other rows lack.")
    return Holdout(optimum, unseen)
