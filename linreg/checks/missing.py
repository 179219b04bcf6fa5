"""Warnings of a term that the model lacks: a curve or an interaction."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from linreg.base.values import Array
from linreg.checks.findings import Finding, p_value
from linreg.checks.sample import SampleFit
from linreg.checks.shape import SIGNIFICANT
from linreg.solving.optimum import Optimum
from linreg.terms.spec import MAX_DEGREE
from linreg.terms.variables import Variable
from linreg.terms.wording import size_of

WORTHWHILE = 0.05
"""The share of the held-out error that a new term must cut to be suggested."""


def curvature(optimum: Optimum, fit: SampleFit) -> Iterator[Finding]:
    """The input whose next power or two would cut the held-out error most."""
    spec, target = optimum.spec, optimum.design.target
    numeric = [v for v in optimum.design.active_inputs if v.kind != "category"]
    best, lowest = None, (1 - WORTHWHILE) * fit.error
    for variable in numeric:
        x = variable.transform(fit.block.values[variable.name])
        u = (2 * x - x.max() - x.min()) / (np.ptp(x) or 1)
        degree, bent = spec.degrees.get(variable.name, spec.degree), fit
        for power in range(degree + 1, min(degree + 2, MAX_DEGREE) + 1):
            bent = bent.with_columns([np.polynomial.Chebyshev.basis(power)(u)])
            # A second new power must earn its place over the first.
            bar = lowest * (1 - WORTHWHILE * (best == (variable.name, power - 1)))
            if bent.error < bar and _is_better(bent, fit, 2 * len(numeric)):
                best, lowest = (variable.name, power), bent.error
    if best:
        name, power = best
        yield Finding(
            "curve",
            f"The effect of “{name}” bends in a way that the model misses. Degree {power} would "
            f"cut the typical miss on unseen rows {_cut(target, fit.error, lowest)}.",
            f"Give “{name}” degree {power}",
            replace(spec, degrees={**spec.degrees, name: power}),
        )


def interaction(optimum: Optimum, fit: SampleFit) -> Iterator[Finding]:
    """The pair among the strongest inputs whose product would cut the held-out error most."""
    spec, target = optimum.spec, optimum.design.target
    inputs = [v for v in optimum.problem.strongest_inputs if len(v.levels) <= 5][:5]
    pairs = [
        (a, b)
        for a, b in combinations(inputs, 2)
        if {a.name, b.name} not in map(set, spec.interactions)
    ]

    def columns(variable: Variable) -> list[Array]:
        values = variable.transform(fit.block.values[variable.name])
        return [1.0 * (values == level) for level in range(1, len(variable.levels))] or [values]

    best, lowest = None, (1 - WORTHWHILE) * fit.error
    for a, b in pairs:
        joined = fit.with_columns([x * y for x in columns(a) for y in columns(b)])
        if joined.error < lowest and _is_better(joined, fit, len(pairs)):
            best, lowest = (a.name, b.name), joined.error
    if best:
        yield Finding(
            "interaction",
            f"The effect of “{best[0]}” depends on “{best[1]}”. Allowing for that would cut the "
            f"typical miss on unseen rows {_cut(target, fit.error, lowest)}.",
            f"Add “{best[0]}” × “{best[1]}”",
            replace(spec, interactions=(*spec.interactions, best)),
        )


def _cut(target: Variable, before: float, after: float) -> str:
    """Rounded, because leaving out one row at a time differs a little from the verdict's folds."""
    return f"by {1 - after / before:.0%}, to about {size_of(target, float(f'{after:.2g}'), 2)}"


def _is_better(larger: SampleFit, fit: SampleFit, tries: int) -> bool:
    """Whether more terms help beyond chance, allowing for how many candidates were tried."""
    added = fit.degrees_of_freedom - larger.degrees_of_freedom
    if not added or larger.degrees_of_freedom < 2:
        return False
    return (
        p_value(fit.squares, larger.squares, added, larger.degrees_of_freedom) * tries < SIGNIFICANT
    )
