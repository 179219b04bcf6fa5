"""A design's equation and its errors, as text in the target's own units."""

import numpy as np

from linreg.base import words
from linreg.terms.design import Design, Factor
from linreg.terms.spec import Spec
from linreg.terms.variables import Variable


def miss(target: Variable, cost: float, digits: int = 4) -> str:
    """The root mean square error behind a cost."""
    return size_of(target, float(np.sqrt(2 * max(cost, 0))), digits)


def size_of(target: Variable, error: float, digits: int = 3) -> str:
    """An error in the target's units; for a logged target, as a percentage."""
    if target.log and error >= 0:
        return words.number(100 * float(np.expm1(min(error, 700))), 3) + "%"
    # An error e in a root is one of 2√y·e in y itself.
    return target.show(2 * np.sqrt(target.typical) * error if target.root else error, digits)


def digits_needed(design: Design, coefficients: np.ndarray) -> int:
    """Four, and more where large terms cancel, so that the printed equation predicts rightly."""

    def ends(variable: Variable) -> np.ndarray:
        return variable.transform(np.array([variable.low, variable.high]))

    def largest(factor: Factor) -> float:
        size = np.abs(ends(design.inputs[factor.input])).max()
        return factor.degree * np.log10(size or 1)

    sizes = [0.0] * design.intercept + [sum(map(largest, term.factors)) for term in design.kept]
    terms = np.log10(np.maximum(np.abs(coefficients), 1e-300)) + sizes
    return int(np.clip(4 + np.round(terms.max() - np.log10(np.ptp(ends(design.target)))), 4, 16))


def equation(
    design: Design, coefficients: np.ndarray, digits: int | None = None, most: int = 12
) -> str:
    """'profit = −3.896 + 1.193 × population', from the intercept and the kept coefficients."""
    names = [""] * design.intercept + [f" × {term.name}" for term in design.kept]
    digits = digits or (digits_needed(design, coefficients) if len(names) <= most else 4)
    text = ""
    for name, value in zip(names[:most], coefficients.tolist(), strict=False):
        sign = (" − " if value < 0 else " + ") if text else "−" * (value < 0)
        text += sign + words.number(abs(value), digits) + name
    more = f" + {words.count(len(names) - most, 'more term')}" if len(names) > most else ""
    return f"{design.target.label} = {text}{more}"


def searched_notes(design: Design, spec: Spec) -> list[str]:
    assert spec.searched
    notes = [
        f"The search chose {words.listing([group.name for group in spec.searched.groups], 40)}.",
        "Each term is measured from its average, and one like x[2 to 5] rises by 1 over that "
        "stretch. Each group of terms has a ridge penalty of its own"
        + (
            "."
            if spec.strength == 1
            else f", here multiplied by {words.number(spec.strength or 1)}."
        ),
    ]
    active = [variable.name for variable in design.active_inputs]
    if dropped := [name for name in design.inputs if name not in active]:
        notes.append(f"Dropped, as they did not help: {words.quoted(dropped, 10)}.")
    return notes
