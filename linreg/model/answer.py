"""One case's answer, with the words for it. The pages, the report and the workbook all show it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from linreg.base import words
from linreg.base.values import Values
from linreg.descent.settings import METHODS
from linreg.model.fitted import FittedModel
from linreg.model.prediction import beyond, estimate, exact_on_fitted_scale, limits
from linreg.model.ranges import CLASSICAL, Position
from linreg.terms.design import Design
from linreg.terms.variables import Variable

Case = Mapping[str, float]
"""Each input as a plain number, as `Variable.encode` makes them."""
UNUSUAL = "Each value is ordinary, but no row of the data combines them like this."


@dataclass(frozen=True)
class Chance:
    """The chance that a new case comes out at or above a value; None where it is withheld."""

    above: float | None
    reason: str


@dataclass(frozen=True, eq=False)
class Answer:
    """In the target's own units. `prediction` is the run's; the rest belong to the exact fit."""

    model: FittedModel
    case: Case
    level: float
    goal: float | None
    """A value of the target that the user hopes to reach."""
    prediction: float
    exact: float
    lower: float
    upper: float
    mean_lower: float
    mean_upper: float
    leverage: float

    @property
    def has_range(self) -> bool:
        return self.lower <= self.upper

    @property
    def range_text(self) -> str:
        return self.model.design.target.span(self.lower, self.upper)

    @property
    def mean_text(self) -> str:
        return self.model.design.target.span(self.mean_lower, self.mean_upper)

    @property
    def digits(self) -> int:
        """Enough for the prediction to stand apart from the ends of its range."""
        return max(5, words.digits_apart(self.lower, self.upper))

    @property
    def caveat(self) -> str:
        """Where the ranges come from, unless it is the textbook and rightly so."""
        errors = self.model.errors
        if errors and ((errors.learnt and errors.fault) or not self.model.spec.least_squares):
            return "The range is based on how far the model missed rows it had not seen."
        return CLASSICAL if errors and not errors.learnt else ""

    @property
    def doubts(self) -> list[str]:
        """Why the case lies outside the data, if it does."""
        *distances, unusual = beyond(self.model, self.case, self.leverage)
        design = self.model.design
        found = [
            f"“{v.name}” is {v.show(self.case[v.name])}, {where_beyond(design, v)}"
            for v, distance in zip(design.active_inputs, distances, strict=True)
            if distance > 0
        ]
        if not found and unusual > 0:
            return [UNUSUAL]
        clock = self.model.errors.clock if self.model.errors else None
        if clock and self.case[clock] > design.inputs[clock].high:
            found.append("The range allows for that, but a forecast would do better.")
        return found

    def chance(self, value: float) -> Chance:
        target, errors = self.model.design.target, self.model.errors
        if errors is None:
            return Chance(None, "It is not known how far this model misses.")
        if errors.highest_leverage is None:
            return Chance(None, "The errors of this fit were not checked; fit it with check=True.")
        if value <= 0 <= target.low:
            return Chance(None, f"“{target.name}” is never negative in the data.")
        if errors.fault and not (errors.learnt or errors.bands):
            return Chance(None, f"The misses are {errors.fault}. Refit the model to work it out.")
        at = Position(self.fitted, self.leverage, self.case)
        above = float(errors.chance_above(at, target.transform(np.array(value))))
        if errors.fault:
            return Chance(
                above, f"From the model's misses on unseen rows, which are {errors.fault}."
            )
        return Chance(above, "From a bell curve, which suits the model's misses.")

    @property
    def fitted(self) -> float:
        """The exact prediction on the fitted scale."""
        return float(exact_on_fitted_scale(self.model, _as_rows(self.case))[0])


def answer(
    model: FittedModel, case: Case, level: float = 0.95, goal: float | None = None
) -> Answer:
    found = estimate(model, _as_rows(case), level)
    return Answer(model, case, level, goal, **{name: float(v[0]) for name, v in found.items()})


def where_beyond(design: Design, variable: Variable) -> str:
    """How a sentence about a value past an input's limits ends."""
    held = variable.name in design.held
    start = "and the model holds it within" if held else "outside the data's"
    return f"{start} {variable.span(*limits(design, variable))}."


def _as_rows(case: Case) -> Values:
    return {name: np.array([value]) for name, value in case.items()}


def which_fit(model: FittedModel) -> str:
    """Which fit is answering, and what its numbers mean."""
    text = f"{METHODS[model.settings.method]} on {words.count(model.rows_used, 'row')}"
    if criteria := model.spec.forms() if model.spec.searched else model.spec.criteria():
        text += f", with {words.listing(criteria)}"
    if model.status == "stopped":
        text += ", stopped short of the exact answer"
    text += ", converged." if model.status == "converged" else "."
    if model.design.filter:
        text += f" {model.design.filter.sentence}"
    if model.solution and model.status == "stopped":
        text += " Ranges and chances are worked out as if training had finished."
    if model.design.target.log and not model.design.searched:
        text += " Half of such cases come out above a prediction, and half below."
    return text


def percent(share: float) -> str:
    """A chance, never claiming certainty."""
    if not 0.01 < share < 0.99:
        return "1% or less" if share < 0.5 else "99% or more"
    return words.number(round(100 * share)) + "%"
