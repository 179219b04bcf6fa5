"""Partial dependence: the average prediction as one input, or a pair, takes each of its values."""

from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from operator import mul

import numpy as np

from linreg.base.values import Array
from linreg.solving.optimum import Optimum
from linreg.terms.design import Design, Factor
from linreg.terms.factors import Cases
from linreg.terms.pieces import FENCE, POSITIONS, Calendar, Gap, Period, Ramp, position_in
from linreg.terms.variables import Variable

ROWS = 300
CURVE_POINTS = 30
MOST_LEVELS, MOST_LEVELS_IN_PAIR = 12, 6

Aspect = tuple[str, Period | None]
"""An input, or one period of a date. A date's trend and its periods vary apart."""
Subject = tuple[Aspect, ...]


@dataclass(frozen=True)
class Axis:
    variable: Variable
    """As it is shown: whatever takes a few separate values is a category here."""
    values: Array
    """The input's plain numbers, or the positions in a period."""


@dataclass(frozen=True)
class Dependence:
    """In the target's own units."""

    target: Variable
    axes: tuple[Axis, ...]
    predictions: Array
    """With a dimension for each axis."""
    average: float


def subjects(optimum: Optimum) -> list[Subject]:
    """Each input and each pair, those whose terms vary most over the rows first."""
    design, problem = optimum.design, optimum.problem
    shares = (problem.basis.matrix(problem.sample.values) * optimum.exact.theta).T
    parts = defaultdict[Subject, Array](lambda: np.zeros(len(problem.sample)))
    for term, share in zip(design.kept, shares[design.intercept :], strict=True):
        aspects = sorted({_aspect(factor) for factor in term.factors}, key=str)
        parts[tuple(aspects)] += share
        for aspect in aspects:
            parts[aspect,] += 0  # An input that is only in pairs has a picture too.
    return sorted(parts, key=lambda subject: -parts[subject].var())


def partial_dependence(optimum: Optimum, subject: Subject) -> Dependence:
    """Of the exact fit, averaged over a sample of the rows."""
    design, basis, theta = optimum.design, optimum.problem.basis, optimum.exact.theta
    sample = optimum.problem.sample
    most = MOST_LEVELS if len(subject) == 1 else MOST_LEVELS_IN_PAIR
    axes = {aspect: _axis(design, aspect, sample.values[aspect[0]], most) for aspect in subject}
    values = sample.thinned(ROWS).values
    rows = Cases(design.inputs, design.curves, values)

    def varied(factor: Factor) -> Array:
        """Its column, along its own dimension. The rows have the last."""
        if (aspect := _aspect(factor)) not in axes:
            return rows.product([factor])
        x = axes[aspect].values
        if isinstance(factor, Calendar):
            column = (x == factor.position) - factor.centre
        else:
            column = factor.column(Cases(design.inputs, design.curves, {factor.input: x}))
        return column.reshape(-1, *[1] * (len(subject) - subject.index(aspect)))

    fitted = moved = basis.predict(basis.matrix(values), theta)
    for term, coefficient in zip(design.kept, theta[design.intercept :], strict=True):
        if any(_aspect(factor) in axes for factor in term.factors):
            change = reduce(mul, map(varied, term.factors)) - rows.product(term.factors)
            moved = moved + coefficient * change
    target = design.target
    predictions, average = target.restore(moved).mean(axis=-1), target.restore(fitted).mean()
    return Dependence(target, tuple(axes.values()), predictions, float(average))


def _aspect(factor: Factor) -> Aspect:
    return factor.input, factor.period if isinstance(factor, Calendar) else None


def _axis(design: Design, aspect: Aspect, seen: Array, most: int) -> Axis:
    name, period = aspect
    variable = design.inputs[name]
    factors = [factor for factor in design.factors_of[name] if _aspect(factor) == aspect]

    def levels(title: str, values: Array, labels: list[str]) -> Axis:
        return Axis(Variable(title, "category", levels=tuple(labels)), values)

    if period:
        positions = np.unique(position_in(period, seen))
        labels = [POSITIONS[period][int(at)] for at in positions]
        return levels(f"{period} of {name}", positions, labels)
    if all(isinstance(factor, Gap) for factor in factors):
        return levels(name, np.array([variable.low, variable.fill]), ["given", "blank"])
    known = seen if variable.levels else seen[seen != variable.fill]
    values, counts = np.unique(known, return_counts=True)
    if variable.levels or len(values) == 2:
        common = np.sort(values[np.argsort(-counts, kind="stable")[:most]])
        title = name if len(common) == len(values) else f"{name} ({len(common)} commonest)"
        return levels(title, common, [variable.show(value) for value in common])
    knots = [end for f in factors if isinstance(f, Ramp) for end in (f.low, f.high)]
    ends = [*knots, *np.quantile(known if len(known) else seen, [FENCE, 1 - FENCE])]
    return Axis(variable, np.unique([*np.linspace(min(ends), max(ends), CURVE_POINTS), *knots]))
