"""Trying each warning's fixes on held-out rows, so that only those that help are offered."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from operator import itemgetter

import pandas as pd

from linreg.base.errors import InputError
from linreg.checks.dependence import columns_to_carry, find_dependence
from linreg.checks.diagnostics import residuals
from linreg.checks.findings import MAY_COST_ACCURACY, Finding, Fix, Offer
from linreg.checks.sample import draw_sample, fit_on, resisted
from linreg.checks.validation import CrossValidation
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec


def with_fixes(found: Iterable[Finding], now: CrossValidation, rows: pd.DataFrame) -> list[Finding]:
    """Each with the fix that did best, and no fix twice. Those that gain most come first."""
    tried: dict[tuple[str, str], tuple[float, Offer] | None] = {}

    def helpful(finding: Finding) -> list[tuple[float, Offer]]:
        for fix in finding.candidates:
            if (key := (finding.kind, fix.label)) not in tried:
                tried[key] = _tried(finding.kind, fix, now, rows)
        offers = list(filter(None, (tried[finding.kind, fix.label] for fix in finding.candidates)))
        # Only the user knows whether a far row is a mistake, so each way with it is offered.
        return offers if finding.kind == "row" else sorted(offers, key=itemgetter(0))[:1]

    ranked = sorted(
        ((helpful(finding), finding) for finding in found),
        key=lambda pair: pair[0][0][0] if pair[0] else now.miss,
    )
    offered, results = set[str](), []
    for fixes, finding in ranked:
        offers = [offer for _, offer in fixes if offer.fix not in offered]
        offered.update(offer.fix for offer in offers)
        if offers:
            finding = replace(finding, **offers[0]._asdict(), alternatives=tuple(offers[1:]))
        results.append(finding)
    return results


def _tried(
    kind: str, fix: Fix, now: CrossValidation, rows: pd.DataFrame
) -> tuple[float, Offer] | None:
    """The miss after the fix, and its offer. None if it does not help."""
    after = _held_out(fix.spec, now)
    if not after or not (kind in MAY_COST_ACCURACY or _helps(after, now, rows)):
        return None
    show = partial(now.optimum.design.target.show, digits=3)
    old, new = show(now.miss), show(after.miss)
    price = f"The fix takes the miss on unseen rows from {old} to {new}."
    if old == new:
        price = "The fix leaves the miss on unseen rows as it is."
    if (far := resisted(after.optimum, after.sample)).any():
        near, _ = after.without(far, after.optimum.exact.theta)
        price += f" Leaving aside the rows far from the rest, it is {show(near)}."
    return after.miss, Offer(fix.label, fix.spec, price)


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
    rescaled = after.optimum.design.target.label != now.optimum.design.target.label
    return all(each.miss < now.miss and (rescaled or each.error <= now.error) for each in trials)


def _helps_the_others(now: CrossValidation, position: int) -> bool:
    """Whether the other rows, each held out in turn, are predicted better without this one."""
    optimum, fit = now.optimum, now.sample
    matrix, _, missed = residuals(optimum, optimum.problem.take([position]))
    own = optimum.exact.whitened(matrix)[0]
    others = fit.take(fit.usable & (fit.positions != position))
    shared, rest = others.span @ own, 1 - own @ own
    without = replace(
        others,
        residuals=others.residuals + shared * missed[0] / rest,
        leverage=others.leverage + shared**2 / rest,
    )
    return without.error < others.error
