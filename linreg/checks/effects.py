"""Each effect as a sentence, with its range. An effect is the difference between two cases."""

import math
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.special import stdtrit

from linreg import words
from linreg.checks.inference import Covariance
from linreg.design import Array, Variable
from linreg.problem import Problem

Change = tuple[str, float, float]
"""Words for a change of one input, and its value before and after."""


def sentences(problem: Problem, spread: Covariance, level: float) -> Iterator[str]:
    design = problem.design
    inputs = {variable.name: variable for variable in design.active_inputs}
    pairs = [(a, b) for a, b in problem.spec.interactions if a in inputs and b in inputs]
    t = stdtrit(problem.exact.degrees_of_freedom, (1 + level) / 2)
    typical = problem.basis.matrix({name: np.array([v.typical]) for name, v in inputs.items()})

    def row(case: Mapping[str, float]) -> Array:
        values = {name: np.array([case.get(name, v.typical)]) for name, v in inputs.items()}
        return problem.basis.matrix(values) - typical

    def size(contrast: Array, what: str) -> str:
        effect = float(contrast[0] @ problem.exact.theta)
        margin = 0.0 if problem.perfect else float(t * spread.std_errors(contrast)[0])
        return _size(design.target, effect, margin, what)

    changes = {name: _changes(problem, variable) for name, variable in inputs.items()}
    target = f"“{design.target.name}”"
    for name, own in changes.items():
        partners = [inputs[b if a == name else a] for a, b in pairs if name in (a, b)]
        given = words.listing([f"“{v.name}” at {v.show(v.typical, 3)}" for v in partners])
        for text, before, after in own:
            contrast = row({name: after}) - row({name: before})
            if contrast.any():
                effect = size(contrast, target)
                yield f"{text[0].upper()}{text[1:]} {effect}{given and ', with ' + given}."
    for a, b in pairs:
        for first, a0, a1 in changes[a]:
            for second, b0, b1 in changes[b]:
                corners = [row({a: x, b: y}) for x, y in [(a1, b1), (a0, b1), (a1, b0), (a0, b0)]]
                if (contrast := corners[0] - corners[1] - corners[2] + corners[3]).any():
                    effect = size(contrast, "it")
                    yield f"The effect of {first} depends on “{b}”: {second} {effect}."


def _changes(problem: Problem, variable: Variable) -> list[Change]:
    name, typical = f"“{variable.name}”", variable.typical
    if variable.kind == "category":
        baseline, *others = variable.levels
        return [
            (f"{name} being “{level}” rather than “{baseline}”", 0, position)
            for position, level in enumerate(others, start=1)
        ]
    values = problem.sample.values[variable.name]
    if variable.name in problem.design.powers:
        stops = np.unique(np.quantile(values, [0.1, 0.5, 0.9], method="nearest"))
        stops = stops if len(stops) > 1 else np.array([variable.low, variable.high])
        return [
            (f"{name} going from {variable.show(a)} to {variable.show(b)}", a, b)
            for a, b in zip(stops[:-1].tolist(), stops[1:].tolist(), strict=True)
        ]
    if variable.log:
        return [(f"each 10% more {name}", typical, 1.1 * typical)]
    if variable.kind == "date":
        unit, days = ("year", 365.25) if variable.high - variable.low > 1500 else ("day", 1)
        return [(f"each {unit} later in {name}", typical, typical + days)]
    reach = (variable.high - variable.low) or 1.0
    step = 1.0 if 1 <= reach < 1000 else words.power_of_ten(reach / 10)
    return [(f"each extra {variable.show(step)} of {name}", typical, typical + step)]


def _size(target: Variable, effect: float, margin: float, what: str) -> str:
    """'raises it by about $296 (between $210 and $380)'."""
    unclear = margin > abs(effect)
    sign = -1 if effect < 0 and not unclear else 1

    def show(value: float) -> str:
        plus = "+" * (unclear and value > 0)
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
