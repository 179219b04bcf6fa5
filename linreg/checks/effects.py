"""Each effect as a sentence, with its range. An effect is the difference between two cases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from linreg.base import words
from linreg.base.values import Array
from linreg.checks.inference import Covariance
from linreg.solving.least_squares import critical_t
from linreg.solving.optimum import Optimum
from linreg.terms.factors import Level
from linreg.terms.pieces import Ramp
from linreg.terms.searched import in_form
from linreg.terms.variables import Variable

SIZE = "\0"
"""Where a form takes the effect's size. No name holds this character."""
MOST = 1_000
RARE_BELOW_ROWS = 5

Change = tuple[str, float, float]
"""Words for a change of one input, and its value before and after."""


class Form(NamedTuple):
    more: str
    less: str
    unclear: str


@dataclass(frozen=True)
class _Effect:
    """The sum of some cases' predictions with signs, and the words around it."""

    before: str
    form: Form
    after: str
    cases: list[tuple[int, dict[str, float]]]


def sentences(optimum: Optimum, spread: Covariance, level: float) -> list[str]:
    design, effects = optimum.design, list(islice(_effects(optimum), MOST))
    rare = [
        f"Too few rows to judge “{v.name}” being {words.quoted(names, word='or')}."
        for v in design.active_inputs
        if (names := [v.levels[at] for at in _rare_levels(optimum, v)])
    ]
    if not effects:
        return rare
    cases = [case for effect in effects for case in effect.cases]
    values = {
        variable.name: np.array([case.get(variable.name, variable.typical) for _, case in cases])
        for variable in design.active_inputs
    }
    signed = optimum.problem.basis.matrix(values) * np.array([sign for sign, _ in cases])[:, None]
    starts = np.cumsum([0, *(len(e.cases) for e in effects[:-1])])
    contrasts = np.add.reduceat(signed, starts)
    t = critical_t(spread.degrees_of_freedom, level)
    margins = (0 if optimum.perfect else t) * spread.std_errors(contrasts)
    unknown = " (no range can be given)" if optimum.spec.least_squares else ""
    sizes, target = contrasts @ optimum.exact.theta, design.target
    if design.searched:  # Then effects are differences between predictions, in the target's units.
        signs = np.array([sign for sign, _ in cases])
        fitted = optimum.problem.basis.predict(signed * signs[:, None], optimum.exact.theta)
        sizes, target = (
            np.add.reduceat(signs * target.restore(fitted), starts),
            in_form(target, "plain"),
        )
    return [
        f"{effect.before} {_size(target, size, margin, effect.form, unknown)}{effect.after}."
        for effect, contrast, size, margin in zip(effects, contrasts, sizes, margins, strict=True)
        if contrast.any()
    ] + rare


def _effects(optimum: Optimum) -> Iterator[_Effect]:
    inputs = {variable.name: variable for variable in optimum.design.active_inputs}
    pairs = [(a, b) for a, b in optimum.spec.interactions if a in inputs and b in inputs]
    groups = optimum.spec.searched.groups if optimum.spec.searched else ()
    linked = [*pairs, *(group.inputs for group in groups if len(group.inputs) > 1)]
    changes = {name: _changes(optimum, variable) for name, variable in inputs.items()}
    target = f"“{optimum.design.target.name}”"
    goes_with = Form(
        f"goes with {SIZE} more {target}",
        f"goes with {SIZE} less {target}",
        f"goes with no clear change in {target}",
    )
    compared = Form(
        f"{target} is {SIZE} higher",
        f"{target} is {SIZE} lower",
        f"{target} is not clearly different",
    )
    changes_it = Form(f"adds {SIZE} to it", f"takes {SIZE} off it", "does not clearly change it")
    for name, own in changes.items():
        partners = [v for v in inputs.values() if {name, v.name} in map(set, linked)]
        given = words.listing([f"“{v.name}” at {v.show(v.typical, 3)}" for v in partners])
        for text, old, new in own:
            before, form = text[0].upper() + text[1:], goes_with
            if levels := inputs[name].levels:
                before = f"Where “{name}” is “{levels[int(new)]}” rather than “{levels[int(old)]}”,"
                form = compared
            cases = [(1, {name: new}), (-1, {name: old})]
            yield _Effect(before, form, given and f", with {given}", cases)
    for a, b in pairs:
        for (first, a0, a1), (second, b0, b1) in product(changes[a], changes[b]):
            corners = [(1, a1, b1), (-1, a0, b1), (-1, a1, b0), (1, a0, b0)]
            cases = [(sign, {a: x, b: y}) for sign, x, y in corners]
            yield _Effect(
                f"The effect of {first} may depend on “{b}”: {second}", changes_it, "", cases
            )


def _level_counts(optimum: Optimum, variable: Variable) -> Array:
    """The rows of each level; 0 for one whose term is set aside, which counts with the baseline."""
    problem, counts = optimum.problem, np.zeros(len(variable.levels))
    if optimum.design.searched:
        codes = problem.sample.values[variable.name].astype(int)
        return counts + np.bincount(codes, minlength=len(counts)) * problem.rows / len(codes)
    for term, share in zip(optimum.design.kept, problem.mean, strict=False):
        match term.factors:
            case [Level(variable.name, position)]:
                if optimum.design.weights:  # Then the mean is a share of the weight.
                    share = np.mean(problem.sample.values[variable.name] == position)
                counts[position] = max(round(share * problem.rows), 1)
    counts[0] = problem.rows - counts.sum()
    return counts


def _rare_levels(optimum: Optimum, variable: Variable) -> list[int]:
    counts = _level_counts(optimum, variable) if variable.levels else np.zeros(1)
    return np.flatnonzero((counts > 0) & (counts < min(RARE_BELOW_ROWS, counts.max() / 4))).tolist()


def judged_levels(optimum: Optimum, variable: Variable) -> list[int]:
    """Those that have an effect of their own, and rows enough to judge it."""
    present = np.flatnonzero(_level_counts(optimum, variable)).tolist()
    return sorted({*present} - {*_rare_levels(optimum, variable)})


def _is_ramped(optimum: Optimum, variable: Variable) -> bool:
    return any(isinstance(f, Ramp) for f in optimum.design.factors_of[variable.name])


def _changes(optimum: Optimum, variable: Variable) -> list[Change]:
    name, typical = f"“{variable.name}”", variable.typical
    if variable.kind == "category":
        common, levels = int(typical), variable.levels
        return [
            (f"{name} being “{levels[at]}” rather than “{levels[common]}”", common, at)
            for at in judged_levels(optimum, variable)
            if at != common
        ]
    values = optimum.problem.sample.values[variable.name]
    if variable.name in optimum.design.powers or _is_ramped(optimum, variable):
        stops = np.unique(np.quantile(values, [0.1, 0.5, 0.9], method="nearest"))
        stops = stops if len(stops) > 1 else np.array([variable.low, variable.high])
        return [
            (f"{name} going from {variable.show(a)} to {variable.show(b)}", a, b)
            for a, b in zip(stops[:-1].tolist(), stops[1:].tolist(), strict=True)
        ]
    return [step_of(variable, name)]


def step_of(variable: Variable, name: str, bare: bool = False) -> Change:
    """A round step of a number or a date. `bare` leaves a plain 1 unsaid."""
    typical = variable.typical
    if variable.log:
        return f"each 10% more {name}", typical, 1.1 * typical
    if variable.kind == "date":
        spans = [("year", 365.25, 1500), ("month", 365.25 / 12, 300), ("day", 1, -1)]
        unit, days, _ = next(span for span in spans if variable.high - variable.low > span[2])
        return f"each {unit} later in {name}", typical, typical + days
    reach = (variable.high - variable.low) or 1.0
    step = 1.0 if 1 <= reach < 1000 else words.power_of_ten(reach / 10)
    if variable.style.time:
        step = words.round_time(reach / 10)
    size = variable.show_change(step)
    amount = "" if bare and size == "1" else f"{size} of "
    return f"each extra {amount}{name}", typical, typical + step


def _size(target: Variable, effect: float, margin: float, form: Form, unknown: str) -> str:
    """'goes with about $296 more “profit” ($210 to $380)'."""
    if not effect and np.isnan(margin):
        return form.unclear
    unclear = margin > abs(effect)
    sign = -1 if effect < 0 and not unclear else 1
    digits = max(3, words.digits_apart(effect - margin, effect + margin) - 1)

    def show(value: float) -> str:
        plus = "+" if unclear and value > 0 else ""
        if target.log:
            return plus + words.number(sign * 100 * math.expm1(min(value, 700)), digits) + "%"
        return plus + target.show_change(sign * value, digits)

    ends = f" ({show(effect - sign * margin)} to {show(effect + sign * margin)})"
    if unclear:
        return form.unclear + ends
    size = show(effect) if margin == 0 else f"about {show(effect)}"
    text = (form.less if effect < 0 else form.more).replace(SIZE, size)
    return text + (ends if margin > 0 else "" if margin == 0 else unknown)
