"""The straight line that a search starts from, and must beat."""

from dataclasses import replace

import numpy as np

from linreg.base.errors import InputError
from linreg.rows.choices import check_criterion
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare
from linreg.solving.problem import Problem
from linreg.terms.pieces import knots

MAX_LINE_TERMS = 2_500
WILD_FROM_SPANS = 2


def straight_line(problem: Problem) -> Optimum:
    """In each of the problem's inputs, on every row that has a target."""
    spec = replace(problem.spec, auto=True)
    check_criterion(spec)
    spec = replace(spec.straight(), fill_gaps=True)
    if spec != problem.spec or not problem.summary:
        problem = prepare(problem.source, spec, exact=False, executor=problem.selection.executor)
    if len(problem.design.terms) > MAX_LINE_TERMS:
        raise InputError(
            f"The search takes inputs with up to {MAX_LINE_TERMS:,} numbers and labels in all, and "
            f"these have {len(problem.design.terms):,}. Choose fewer, or use the lasso."
        )
    if wild := _mistyped_dates(problem):
        spec = replace(spec, exclude=(*spec.exclude, *wild))
        problem = prepare(problem.source, spec, executor=problem.selection.executor)
    return solve(problem)


def _mistyped_dates(problem: Problem) -> list[int]:
    """The rows whose date lies so far from the rest that it alone would set the trend."""
    found = set[int]()
    for variable in (v for v in problem.design.inputs.values() if v.kind == "date"):
        low, *_, high = knots(problem.sample.values[variable.name], 1) * 2
        middle, reach = (low + high) / 2, (0.5 + WILD_FROM_SPANS) * (high - low)
        if 0 < reach < max(variable.high - middle, middle - variable.low):
            for block in problem.blocks():
                x = block.values[variable.name]
                found.update(block.index[(np.abs(x - middle) > reach) & (x != variable.fill)])
    return sorted(found)
