"""Warnings of a term that the model lacks: a curve or an interaction."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from scipy.special import stdtr

from linreg.base.values import Array
from linreg.checks.findings import SIGNIFICANT, Finding, Fix, p_value
from linreg.checks.sample import SampleFit
from linreg.checks.series import SETTLED_ABOUT_TREND, order_by, turns
from linreg.checks.units import Dependence, unseen_errors
from linreg.solving.optimum import Optimum
from linreg.terms.spec import MAX_DEGREE
from linreg.terms.variables import Variable

WORTHWHILE = 0.05
"""The share of the held-out error that a new term must cut to be suggested."""
UNIT_SIGNIFICANT = 0.02
"""For dependent rows, where the jackknife over a few units is cautious already."""


def curvature(optimum: Optimum, fit: SampleFit, dependence: Dependence | None) -> Iterator[Finding]:
    """The input whose next power or two would cut the held-out error most."""
    spec = optimum.spec
    numeric = [v for v in optimum.design.active_inputs if v.kind != "category"]
    best, lowest = None, (1 - WORTHWHILE) * fit.error
    for variable in numeric:
        x = variable.transform(fit.block.values[variable.name])
        u = (2 * x - x.max() - x.min()) / (np.ptp(x) or 1)
        degree, bent = spec.degrees.get(variable.name, spec.degree), fit
        polynomials = chebvander(u, degree + 2).T
        for power in range(degree + 1, min(degree + 2, MAX_DEGREE) + 1):
            bent = bent.with_columns([polynomials[power]])
            # A second new power must earn its place over the first.
            bar = (1 - WORTHWHILE) * lowest if best == (variable.name, power - 1) else lowest
            if bent.error < bar and _is_better(bent, fit, dependence, 2 * len(numeric)):
                best, lowest = (variable.name, power), bent.error
    if best:
        name, power = best
        yield Finding(
            "curve",
            f"The effect of “{name}” follows a curve, which the model misses.",
            (
                Fix(
                    f"Give “{name}” degree {power}",
                    replace(spec, degrees={**spec.degrees, name: power}),
                ),
            ),
        )


def interaction(
    optimum: Optimum, fit: SampleFit, dependence: Dependence | None
) -> Iterator[Finding]:
    """The pair among the strongest inputs whose product would cut the held-out error most."""
    spec = optimum.spec
    inputs = [v for v in optimum.problem.strongest_inputs if len(v.levels) <= 5][:5]
    pairs = [
        (a, b)
        for a, b in combinations(inputs, 2)
        if {a.name, b.name} not in map(set, spec.interactions)
    ]

    def columns_of(variable: Variable) -> list[Array]:
        values = variable.transform(fit.block.values[variable.name])
        if variable.levels:
            return [(values == level).astype(float) for level in range(1, len(variable.levels))]
        return [values / (np.abs(values).max() or 1)]

    columns = {variable.name: columns_of(variable) for variable in inputs}
    best, lowest = None, (1 - WORTHWHILE) * fit.error
    for a, b in pairs:
        joined = fit.with_columns([x * y for x in columns[a.name] for y in columns[b.name]])
        if joined.error < lowest and _is_better(joined, fit, dependence, len(pairs)):
            best, lowest = (a.name, b.name), joined.error
    if best:
        yield Finding(
            "interaction",
            f"The effect of “{best[0]}” depends on “{best[1]}”, which the model misses.",
            (
                Fix(
                    f"Add “{best[0]}” × “{best[1]}”",
                    replace(spec, interactions=(*spec.interactions, best)),
                ),
            ),
        )


def _is_better(
    larger: SampleFit, fit: SampleFit, dependence: Dependence | None, tries: int
) -> bool:
    """Whether more terms help beyond chance, allowing for how many candidates were tried."""
    added, freedom = fit.degrees_of_freedom - larger.degrees_of_freedom, larger.degrees_of_freedom
    if not added or freedom < 2:
        return False
    if p_value(fit.squares, larger.squares, added, freedom) * tries >= SIGNIFICANT:
        return False
    if dependence is None:
        return True
    if dependence.cause == "wandering":  # Any smooth curve follows a random walk for a while.
        return turns(larger.residuals[order_by(fit, dependence.key)]) > 1.5 * SETTLED_ABOUT_TREND
    (before, _), (after, moves) = (unseen_errors(each, dependence) for each in (fit, larger))
    t = abs(larger.added[-1] @ fit.residuals) / np.linalg.norm(moves)
    beyond_luck = 2 * stdtr(len(moves) - 1, -t) * tries < UNIT_SIGNIFICANT
    old, new = (np.linalg.norm(np.concatenate(errors)) for errors in (before, after))
    return bool(beyond_luck and new < (1 - WORTHWHILE) * old)
