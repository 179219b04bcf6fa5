"""Trying each warning's fixes on held-out rows, so that only those that help are offered."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from linreg.base.errors import InputError
from linreg.checks.dependence import columns_to_carry, find_dependence
from linreg.checks.diagnostics import residuals
from linreg.checks.findings import MAY_COST_ACCURACY, Finding
from linreg.checks.sample import draw_sample, fit_on
from linreg.checks.validation import CrossValidation
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec


def with_fixes(found: Iterable[Finding], now: CrossValidation, rows: pd.DataFrame) -> list[Finding]:
    """Each with the fix that did best, and no fix twice. Those that gain most come first."""
    tried = sorted((_tried(finding, now, rows) for finding in found), key=lambda pair: pair[0])
    labels = [finding.fix for _, finding in tried]
    return [
        replace(finding, fix="", spec=None, price="") if finding.fix in labels[:at] else finding
        for at, (_, finding) in enumerate(tried)
    ]


def _tried(finding: Finding, now: CrossValidation, rows: pd.DataFrame) -> tuple[float, Finding]:
    """The miss after the best of its fixes, and the finding with that fix if there is one."""
    offers = [
        (after.miss, fix)
        for fix in finding.candidates
        if (after := _held_out(fix.spec, now))
        and (finding.kind in MAY_COST_ACCURACY or _helps(after, now, rows))
    ]
    if not offers:
        return now.miss, finding
    miss, fix = min(offers, key=lambda offer: offer[0])
    old, new = (now.optimum.design.target.show(each, 3) for each in (now.miss, miss))
    price = f"The fix takes the miss on unseen rows from {old} to {new}."
    if old == new:
        price = "The fix leaves the miss on unseen rows as it is."
    return miss, replace(finding, fix=fix.label, spec=fix.spec, price=price)


def _held_out(spec: Spec, now: CrossValidation) -> CrossValidation | None:
    """As that model's own check would have it. None if it cannot be fitted."""
    problem = now.optimum.problem
    try:
        optimum = solve(prepare(problem.source, spec, executor=problem.selection.executor))
    except InputError:
        return None
    fit = fit_on(optimum, draw_sample(optimum, columns_to_carry(optimum), now.seed))
    return CrossValidation(optimum, fit, find_dependence(optimum, fit), now.seed)


def _helps(after: CrossValidation, now: CrossValidation, rows: pd.DataFrame) -> bool:
    old, new = now.optimum.spec, after.optimum.spec
    # Dropping a hard row flatters the error, so it must help on the same rows as well.
    gone = rows["position"].filter(set(new.exclude) - set(old.exclude))
    if not all(_helps_the_others(now, position) for position in gone):
        return False
    # The new model may be judged on other rows, and must also help on those of the old one.
    trials = [after]
    if after.dependence or now.dependence:
        # Dealt afresh, as a label has other codes once it is no input.
        old_units = now.dependence and now.dependence.dealt(after.sample)
        trials.append(replace(after, dependence=old_units))
    rescaled = after.optimum.design.target.log != now.optimum.design.target.log
    return all(each.miss < now.miss and (rescaled or each.error <= now.error) for each in trials)


def _helps_the_others(now: CrossValidation, position: int) -> bool:
    """Whether the other rows, each held out in turn, are predicted better without this one."""
    optimum, fit = now.optimum, now.sample
    matrix, _, missed = residuals(optimum, optimum.problem.take([position]))
    own = matrix[0] @ optimum.exact.inverse_factor
    others = fit.take(fit.usable & (fit.positions != position))
    shared, rest = others.span @ own, 1 - own @ own
    without = replace(
        others,
        residuals=others.residuals + shared * missed[0] / rest,
        leverage=others.leverage + shared**2 / rest,
    )
    return without.error < others.error
