"""Warnings, raised only when they matter, each with its price and its fix."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtr

from linreg.base import words
from linreg.checks.diagnostics import WORST_ROWS, residuals
from linreg.checks.inference import inflation
from linreg.checks.sample import SampleFit
from linreg.checks.shape import SIGNIFICANT, Unevenness
from linreg.solving.optimum import Optimum
from linreg.terms.spec import Spec
from linreg.terms.variables import Variable
from linreg.terms.wording import size_of

MOST_OF_A_KIND = 3


@dataclass(frozen=True)
class Finding:
    kind: str
    """row, disguise, curve, interaction, spread, collinear or few rows."""
    text: str
    fix: str = ""
    """What to do about it, in a few words."""
    spec: Spec | None = None
    """The model with that fix made; None where the fix is robust standard errors, or more data."""


def influential_rows(optimum: Optimum, rows: pd.DataFrame) -> dict[int, Finding]:
    """Rows that fit far worse than chance allows and that also change the answer."""
    solution, design, target = optimum.exact, optimum.design, optimum.design.target
    degrees_of_freedom, first = solution.degrees_of_freedom, int(design.intercept)
    if degrees_of_freedom < 3:
        return {}
    worst = rows.nlargest(WORST_ROWS, "cooks_distance")
    worst = worst[
        2 * stdtr(degrees_of_freedom - 1, -worst["studentised"].abs()) * optimum.problem.rows
        < SIGNIFICANT
    ]
    if worst.empty:
        return {}
    block = optimum.problem.take(worst["position"])
    matrix, _, missed = residuals(optimum, block)
    directions = optimum.problem.basis.directions_to_user(solution.inverse_factor)[first:]
    estimates, found = optimum.coefficients[first:], {}
    for row, facts in worst.iterrows():
        at = block.index.get_loc(row)
        moves = (
            directions @ (matrix[at] @ solution.inverse_factor) * missed[at] / (1 - facts.leverage)
        )
        error = solution.residual_error * facts.standardised / facts.studentised
        shifts = np.abs(moves) / (error * np.linalg.norm(directions, axis=1))
        j = int(np.argmax(shifts))
        if shifts[j] > 1 or solution.residual_error > 1.25 * error:
            found[int(row)] = Finding(
                "row",
                f"Row {row} (“{target.name}” {target.show(block.values[target.name][at])}) alone "
                f"moves the effect of “{design.kept[j].name}” from "
                f"{words.number(estimates[j] - moves[j])} to {words.number(estimates[j])}. "
                f"Without it the residual error would be {size_of(target, error)}, not "
                f"{size_of(target, solution.residual_error)}.",
                f"Leave out row {row}",
                replace(optimum.spec, exclude=(*optimum.spec.exclude, int(row))),
            )
    return dict(list(found.items())[:MOST_OF_A_KIND])


def disguised_target(optimum: Optimum) -> Iterator[Finding]:
    """An input that all but equals the target, and leaves nothing to inputs that do predict it."""
    design, summary = optimum.design, optimum.problem.summary
    assert summary
    degrees_of_freedom, others = optimum.exact.degrees_of_freedom, len(design.kept) - 1
    if len(design.active_inputs) < 2 or degrees_of_freedom < 5:
        return
    shares = summary.explained_alone
    j = int(np.argmax(shares))
    if shares[j] < 0.99 or len(design.kept[j].factors) > 1:
        return
    total, full = optimum.problem.rows * summary.spread[-1] ** 2, summary.factor[-1, -1] ** 2
    rest = summary.select([k for k in range(len(shares)) if k != j]).factor[-1, -1] ** 2
    alone = max(total * (1 - shares[j]), full)
    exact = alone < 1e-9 * total
    rest_predicts = (
        p_value(total, rest, others, degrees_of_freedom + 1) < SIGNIFICANT and rest < 0.9 * total
    )
    if exact or (rest_predicts and p_value(alone, full, others, degrees_of_freedom) > SIGNIFICANT):
        name, target = design.kept[j].factors[0].input, design.target
        yield Finding(
            "disguise",
            f"“{name}” alone explains {words.number(100 * min(shares[j], 1), 5)}% of "
            f"“{target.name}” and leaves nothing to the other inputs, so it may be the target in "
            f"disguise. If it is not known in advance, expect a typical miss of "
            f"{size_of(target, np.sqrt(rest / optimum.problem.rows))}, not "
            f"{size_of(target, np.sqrt(full / optimum.problem.rows))}.",
            f"Drop “{name}”",
            optimum.spec.without(name),
        )


def uneven_spread(
    optimum: Optimum, fit: SampleFit, spread: Unevenness | None, robust: bool
) -> Iterator[Finding]:
    if not spread:
        return
    target, spec = optimum.design.target, optimum.spec
    low, high = "for low predictions", "for high ones"
    if spread.input:
        variable = optimum.design.inputs[spread.input]
        ends = [f"“{level}”" for level in variable.levels] or ["low", "high"]
        low, high = f"where “{spread.input}” is {ends[0]}", f"where it is {ends[1]}"
    text = (
        f"The spread is uneven: the typical miss is {size_of(target, spread.low)} {low} and "
        f"{size_of(target, spread.high)} {high}. Ranges are too wide at one end and too narrow at "
        "the other"
    )
    text += (
        ". The standard errors allow for it."
        if robust
        else ", and classical standard errors are off."
    )
    grows = not spread.input and spread.high > spread.low
    if grows and target.low > 0 and not target.log and _logarithm_predicts_as_well(target, fit):
        logged = replace(spec, log=(*spec.log, target.name))
        yield Finding("spread", text, f"Fit the logarithm of “{target.name}”", logged)
    else:
        yield Finding("spread", text, "Use robust standard errors")


def _logarithm_predicts_as_well(target: Variable, fit: SampleFit) -> bool:
    """Whether its held-out error, in the target's own units, is at most a tenth higher."""
    y = fit.block.values[target.name]
    missed = np.log(y) - fit.span @ (np.log(y) @ fit.span)
    held_out = replace(fit, residuals=missed).held_out
    errors = y[fit.usable] * np.expm1(-np.maximum(held_out, -50))
    return bool(np.sqrt(np.mean(errors**2)) < 1.1 * fit.error)


def collinearity(optimum: Optimum) -> Iterator[Finding]:
    """The plain input whose effect is blurred most by moving together with others."""
    design, solution = optimum.design, optimum.exact
    first, inverse = int(design.intercept), solution.inverse_factor
    owners = [term.factors[0].input for term in design.kept]
    uses = pd.Series([name for term in design.kept for name in term.inputs]).value_counts()
    plain = (uses[owners] == 1).to_numpy()
    sizes = np.linalg.norm(inverse, axis=1)[first:]
    unsure = np.abs(solution.theta[first:]) < 5 * solution.residual_error * sizes
    factors = np.where(plain & unsure, inflation(optimum)[first:], 0)
    j = len(factors) - 1 - int(np.argmax(factors[::-1].round(6)))
    if factors[j] < 10 or len(design.active_inputs) < 2:
        return
    likeness = np.abs(inverse[first:] @ inverse[first + j]) / sizes
    likeness[j] = 0
    name = owners[j]
    yield Finding(
        "collinear",
        f"“{name}” moves together with other inputs, most of all “{owners[np.argmax(likeness)]}”, "
        f"which makes the range of its effect {words.number(np.sqrt(factors[j]), 2)} times as "
        "wide. Predictions hold, but the separate effects do not.",
        f"Drop “{name}”",
        optimum.spec.without(name),
    )


def few_rows(optimum: Optimum, fit: SampleFit) -> Iterator[Finding]:
    design, spec, target = optimum.design, optimum.spec, optimum.design.target
    size, training = len(design.parameter_names), float(np.sqrt(np.mean(fit.residuals**2)))
    if optimum.problem.rows >= 4 * size or not 1.4 * training < fit.error < np.inf:
        return
    text = (
        f"{optimum.problem.rows} rows are few for {words.count(size, 'coefficient')}: "
        "the typical miss is "
        f"{size_of(target, training)} on the rows fitted, but {size_of(target, fit.error)} on a "
        "row held out."
    )
    if design.powers:
        lower = max(map(max, design.powers.values())) // 2
        yield Finding(
            "few rows",
            text,
            f"Lower the degree to {lower}",
            replace(spec, degree=lower, degrees={}),
        )
    elif len(design.active_inputs) > 1:
        t = np.abs(optimum.exact.theta) / np.linalg.norm(optimum.exact.inverse_factor, axis=1)
        owners = [term.factors[0].input for term in design.kept]
        weakest = pd.Series(t[int(design.intercept) :]).groupby(owners).max().idxmin()
        yield Finding("few rows", text, f"Drop “{weakest}”, the weakest", spec.without(weakest))
    else:
        yield Finding("few rows", text + " Only more rows will help.")


def p_value(before: float, after: float, added: int, degrees_of_freedom: int) -> float:
    """Of the F test that `added` terms cut the sum of squares only by chance."""
    return (
        float(
            fdtrc(
                added,
                degrees_of_freedom,
                max(before - after, 0) / added / (after / degrees_of_freedom),
            )
        )
        if after
        else 0.0
    )
