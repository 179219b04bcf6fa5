"""Each effect as a sentence, with its range. An effect is the difference between two cases."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from linreg.base import words
from linreg.checks.inference import Covariance
from linreg.solving.least_squares import critical_t
from linreg.solving.optimum import Optimum
from linreg.terms.variables import Variable

MOST = 1_000

Change = tuple[str, float, float]
"""Words for a change of one input, and its value before and after."""


@dataclass(frozen=True)
class _Effect:
    """The sum of some cases' predictions with signs, and the words around it."""

    before: str
    what: str
    after: str
    cases: list[tuple[int, dict[str, float]]]


def sentences(optimum: Optimum, spread: Covariance, level: float) -> list[str]:
    design, effects = optimum.design, list(islice(_effects(optimum), MOST))
    cases = [case for effect in effects for case in effect.cases]
    values = {
        variable.name: np.array([case.get(variable.name, variable.typical) for _, case in cases])
        for variable in design.active_inputs
    }
    signed = optimum.problem.basis.matrix(values) * np.array([sign for sign, _ in cases])[:, None]
    contrasts = np.add.reduceat(signed, np.cumsum([0, *(len(e.cases) for e in effects[:-1])]))
    t = critical_t(optimum.exact.degrees_of_freedom, level)
    margins = t * spread.std_errors(contrasts) * (not optimum.perfect)
    return [
        f"{effect.before} {_size(design.target, size, margin, effect.what)}{effect.after}."
        for effect, contrast, size, margin in zip(
            effects, contrasts, contrasts @ optimum.exact.theta, margins, strict=True
        )
        if contrast.any()
    ]


def _effects(optimum: Optimum) -> Iterator[_Effect]:
    inputs = {variable.name: variable for variable in optimum.design.active_inputs}
    pairs = [(a, b) for a, b in optimum.spec.interactions if a in inputs and b in inputs]
    changes = {name: _changes(optimum, variable) for name, variable in inputs.items()}
    for name, own in changes.items():
        partners = [inputs[b if a == name else a] for a, b in pairs if name in (a, b)]
        given = words.listing([f"“{v.name}” at {v.show(v.typical, 3)}" for v in partners])
        for text, old, new in own:
            yield _Effect(
                text[0].upper() + text[1:],
                f"“{optimum.design.target.name}”",
                given and f", with {given}",
                [(1, {name: new}), (-1, {name: old})],
            )
    for a, b in pairs:
        for (first, a0, a1), (second, b0, b1) in product(changes[a], changes[b]):
            corners = [(1, a1, b1), (-1, a0, b1), (-1, a1, b0), (1, a0, b0)]
            cases = [(sign, {a: x, b: y}) for sign, x, y in corners]
            yield _Effect(f"The effect of {first} depends on “{b}”: {second}", "it", "", cases)


def _changes(optimum: Optimum, variable: Variable) -> list[Change]:
    name, typical = f"“{variable.name}”", variable.typical
    if variable.kind == "category":
        baseline, *others = variable.levels
        return [
            (f"{name} being “{level}” rather than “{baseline}”", 0, position)
            for position, level in enumerate(others, start=1)
        ]
    values = optimum.problem.sample.values[variable.name]
    if variable.name in optimum.design.powers:
        stops = np.unique(np.quantile(values, [0.1, 0.5, 0.9], method="nearest"))
        stops = stops if len(stops) > 1 else np.array([variable.low, variable.high])
        return [
            (f"{name} going from {variable.show(a)} to {variable.show(b)}", a, b)
            for a, b in zip(stops[:-1].tolist(), stops[1:].tolist(), strict=True)
        ]
    if variable.log:
        return [(f"each 10% more {name}", typical, 1.1 * typical)]
    if variable.kind == "date":
        spans = [("year", 365.25, 1500), ("month", 365.25 / 12, 300), ("day", 1, -1)]
        unit, days, _ = next(span for span in spans if variable.high - variable.low > span[2])
        return [(f"each {unit} later in {name}", typical, typical + days)]
    reach = (variable.high - variable.low) or 1.0
    step = 1.0 if 1 <= reach < 1000 else words.power_of_ten(reach / 10)
    if variable.style.time:
        step = words.round_time(reach / 10)
    return [(f"each extra {variable.show(step)} of {name}", typical, typical + step)]


def _size(target: Variable, effect: float, margin: float, what: str) -> str:
    """'raises it by about $296 (between $210 and $380)'."""
    unclear = margin > abs(effect)
    sign = -1 if effect < 0 and not unclear else 1

    def show(value: float) -> str:
        plus = "+" if unclear and value > 0 else ""
        if target.log:
            return plus + words.number(sign * 100 * math.expm1(min(value, 700)), 3) + "%"
        return plus + target.show(sign * value, 3)

    verb = f"{'lowers' if effect < 0 else 'raises'} {what} by"
    if not margin > 0:
        return f"{verb} {show(effect)}"
    ends = f"between {show(effect - sign * margin)} and {show(effect + sign * margin)}"
    if unclear:
        return f"does not clearly change {what} (about {show(effect)}, {ends})"
    return f"{verb} about {show(effect)} ({ends})"
