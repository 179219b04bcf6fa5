"""Warnings, raised only when they matter, each with its price and its fix."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc, stdtrit

from linreg.base import words
from linreg.checks.diagnostics import WORST_ROWS, residuals
from linreg.checks.inference import inflation
from linreg.checks.sample import SampleFit
from linreg.checks.shape import HeldOut
from linreg.checks.spread import bins_of, most_uneven
from linreg.checks.sums import find_sums
from linreg.solving.optimum import Optimum
from linreg.terms.spec import Spec
from linreg.terms.variables import Variable
from linreg.terms.wording import size_of

SIGNIFICANT = 0.001
"""Each test raises a false alarm on about one clean table in a thousand."""
MOST_OF_A_KIND = 3
UNEVEN_FROM_RATIO = 1.75
IMPOSSIBLE_FROM_SHARE = 0.01
HUBER_UP_TO_CELLS = 20_000_000
"""Trying the Huber loss takes a fit for each fold, with the rows in memory."""
MAY_COST_ACCURACY = ("disguise", "collinear", "sum", "impossible")


class Fix(NamedTuple):
    label: str
    spec: Spec


class Offer(NamedTuple):
    """A fix that has been tried, and what it does to the miss on unseen rows."""

    fix: str
    spec: Spec
    price: str


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    candidates: tuple[Fix, ...] = ()
    """What might mend it, before any has been tried."""
    fix: str = ""
    """The one that is offered, in a few words."""
    spec: Spec | None = None
    """The model with that fix made."""
    price: str = ""
    """What that fix does to the miss on unseen rows."""
    alternatives: tuple[Offer, ...] = ()
    """Other fixes that helped, where only the user can tell which is right."""

    @property
    def offers(self) -> list[Offer]:
        return [Offer(self.fix, self.spec, self.price), *self.alternatives] if self.spec else []


def influential_rows(optimum: Optimum, rows: pd.DataFrame) -> dict[int, Finding]:
    """Rows that fit far worse than chance allows and that also change the answer."""
    solution, design, spec = optimum.exact, optimum.design, optimum.spec
    target, first, freedom = design.target, int(design.intercept), solution.degrees_of_freedom
    if freedom < 3:
        return {}
    limit = -stdtrit(freedom - 1, SIGNIFICANT / (2 * optimum.problem.rows))
    wild = np.abs(rows["studentised"].to_numpy()) > limit
    if not wild.any():
        return {}
    worst = rows[wild].nlargest(WORST_ROWS, "cooks_distance")
    block = optimum.problem.take(worst["position"])
    matrix, _, missed = residuals(optimum, block)
    whitened = solution.whitened(matrix)
    directions = optimum.problem.basis.directions_to_user(solution.inverse_factor)[first:]
    estimates, found = optimum.coefficients[first:], {}
    possible = optimum.problem.rows * len(design.kept) <= HUBER_UP_TO_CELLS and not spec.criteria()
    resist = [Fix("Use the Huber loss", replace(spec, loss="huber"))] if possible else []
    for row, facts in worst.iterrows():
        at = block.index.get_loc(row)
        moves = directions @ whitened[at] * missed[at] / (1 - facts.leverage)
        error = solution.residual_error * facts.standardised / facts.studentised
        shifts = np.abs(moves) / (error * np.linalg.norm(directions, axis=1))
        j = int(np.argmax(shifts))
        # Among a searched model's many small terms, some row always moves one.
        if (shifts[j] > 1 and not design.searched) or solution.residual_error > 1.25 * error:
            does = (
                f"alone moves the effect of “{design.kept[j].name}” from "
                f"{words.number(estimates[j] - moves[j])} to {words.number(estimates[j])}"
            )
            if design.searched:  # Its coefficients mean little one by one.
                does = "lies far from the rest, and pulls the fit towards it"
            found[int(row)] = Finding(
                "row",
                f"Row {row} (“{target.name}” {target.show(block.values[target.name][at])}) {does}.",
                (
                    Fix(f"Leave out row {row}", replace(spec, exclude=(*spec.exclude, int(row)))),
                    *resist,
                ),
            )
    return dict(list(found.items())[:MOST_OF_A_KIND])


def uneven_spread(optimum: Optimum, held_out: HeldOut) -> Iterator[Finding]:
    """Sizes come from the mean absolute error, which a few wild rows sway less than squares."""
    if held_out.fault != "uneven":
        return
    target, spec, sizes = optimum.design.target, optimum.spec, np.abs(held_out.even)
    _, name = most_uneven(sizes, held_out.by_input | held_out.by_prediction, held_out.rows)
    along = target if name is None else optimum.design.inputs[name]
    x = target.restore(held_out.fitted) if name is None else held_out.values[name]
    bins = bins_of(x, rows=0, category=bool(along.levels))
    common = np.flatnonzero(bins.counts >= min(30, len(x) / 10))
    spreads = np.bincount(bins.codes, sizes)[common] / bins.counts[common] * np.sqrt(np.pi / 2)
    if len(common) < 2 or spreads.max() < UNEVEN_FROM_RATIO * spreads.min():
        return

    def place(at: Any) -> str:
        middle = along.show(float(np.median(x[bins.codes == common[at]])), 2)
        return f"“{middle}”" if along.levels else f"near {middle}"

    what = "the prediction" if name is None else f"“{name}”"
    yield Finding(
        "spread",
        f"Some predictions are surer than others. The typical miss is "
        f"{size_of(target, spreads.min())} where {what} is {place(spreads.argmin())}, and "
        f"{size_of(target, spreads.max())} where it is {place(spreads.argmax())}. "
        "The ranges allow for it.",
        _logarithm(target, spec),
    )


def impossible_values(optimum: Optimum, fit: SampleFit) -> Iterator[Finding]:
    target, spec = optimum.design.target, optimum.spec
    if target.low < 0 or target.log or target.nonnegative:
        return
    # A line that only grazes zero, by less than its own error there, is not at fault.
    below = fit.fitted < -2 * optimum.exact.residual_error * np.sqrt(fit.leverage) / fit.roots
    if below.sum() >= max(2, IMPOSSIBLE_FROM_SHARE * len(below)):
        yield Finding(
            "impossible",
            f"The model predicts a negative “{target.name}” for "
            f"{words.number(100 * np.mean(fit.fitted < 0), 2)}% of the rows, though it is never "
            "negative in the data.",
            (
                Fix("Never predict below zero", replace(spec, nonnegative=True)),
                *_logarithm(target, spec),
            ),
        )


def _logarithm(target: Variable, spec: Spec) -> tuple[Fix, ...]:
    if target.low <= 0 or target.log:
        return ()
    return (
        Fix(f"Fit the logarithm of “{target.name}”", replace(spec, log=(*spec.log, target.name))),
    )


def collinearity(optimum: Optimum) -> Iterator[Finding]:
    """The plain input whose effect is blurred most by moving together with others."""
    design, solution = optimum.design, optimum.exact
    first, inverse = int(design.intercept), solution.inverse_factor
    owners = [term.factors[0].input for term in design.kept]
    uses = Counter(name for term in design.kept for name in term.inputs)
    plain = np.array([uses[name] == 1 for name in owners])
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
        "wide. Trust the predictions, but not how the credit is split between these inputs.",
        (Fix(f"Drop “{name}”", optimum.spec.without(name)),),
    )


def sums_before_parts(optimum: Optimum) -> Iterator[Finding]:
    """With a part set aside, each other part's coefficient is only its difference from that one."""
    sums = {each.total: each for each in find_sums(optimum.problem) if each.aside != each.total}
    for total, weights, aside in list(sums.values())[:MOST_OF_A_KIND]:
        what = "the sum" if np.allclose(list(weights.values()), 1) else "a weighted sum"
        yield Finding(
            "sum",
            f"“{total}” is {what} of {words.quoted(weights)}, and the fit set “{aside}” aside. So "
            f"in the equation, the effects and What-if, more of another part means less “{aside}”. "
            f"Without “{total}”, each part has its own effect.",
            (Fix(f"Drop “{total}”", optimum.spec.without(total)),),
        )


def few_rows(optimum: Optimum, fit: SampleFit) -> Iterator[Finding]:
    design, spec, target = optimum.design, optimum.spec, optimum.design.target
    size, training = len(design.parameter_names), float(np.sqrt(np.mean(fit.residuals**2)))
    if optimum.problem.rows >= 4 * size or not 1.4 * training < fit.error < np.inf:
        return
    text = (
        f"{optimum.problem.rows} rows are few for {words.count(size, 'coefficient')}: "
        f"the model typically misses by {size_of(target, training)} on the rows it learned from, "
        f"but by {size_of(target, fit.error)} on a row it has not seen."
    )
    if design.powers:
        lower = max(map(max, design.powers.values())) // 2
        fix = Fix(f"Lower the degree to {lower}", replace(spec, degree=lower, degrees={}))
        yield Finding("few rows", text, (fix,))
    elif len(design.active_inputs) > 1:
        t = np.abs(optimum.exact.theta) / np.linalg.norm(optimum.exact.inverse_factor, axis=1)
        owners = [term.factors[0].input for term in design.kept]
        weakest = pd.Series(t[int(design.intercept) :]).groupby(owners).max().idxmin()
        yield Finding(
            "few rows", text, (Fix(f"Drop “{weakest}”, the weakest", spec.without(weakest)),)
        )
    else:
        yield Finding("few rows", text + " Only more rows will help.")


def p_value(before: Any, after: Any, added: int, degrees_of_freedom: int) -> float:
    """Of the F test that `added` terms cut the sum of squares only by chance."""
    if not after:
        return 0.0
    f = max(before - after, 0) / added / (after / degrees_of_freedom)
    return float(fdtrc(added, degrees_of_freedom, f))
