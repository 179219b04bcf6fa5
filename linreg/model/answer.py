"""One case's answer, with the words for it. The pages, the report and the workbook all show it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from linreg.base import words
from linreg.descent.settings import METHODS
from linreg.model.fitted import FittedModel
from linreg.model.prediction import beyond, estimate

Case = Mapping[str, float]
"""Each input as a plain number, as `Variable.encode` makes them."""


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
    def caveat(self) -> str:
        fault = self.model.error_shape and self.model.error_shape.fault
        return f"The errors are {fault}, so the ranges are rough." if fault else ""

    @property
    def doubts(self) -> list[str]:
        """Why the case lies outside the data, if it does."""
        *distances, unusual = beyond(self.model, self.case, self.leverage)
        found = [
            f"“{v.name}” is {v.show(self.case[v.name])}, outside the data's "
            f"{v.span(v.low, v.high)}."
            for v, distance in zip(self.model.design.active_inputs, distances, strict=True)
            if distance > 0
        ]
        if not found and unusual > 0:
            return ["Each value is ordinary, but no row of the data combines them like this."]
        return found

    def chance(self, value: float) -> Chance:
        target, solution, shape = (
            self.model.design.target,
            self.model.solution,
            self.model.error_shape,
        )
        if solution is None or not solution.degrees_of_freedom:
            return Chance(None, "This fit has no measure of its errors.")
        if shape is None:
            return Chance(None, "The errors of this fit were not checked; fit it with check=True.")
        if value <= 0 <= target.low:
            return Chance(None, f"“{target.name}” is never negative in the data.")
        if shape.fault and not shape.quantiles:
            return Chance(
                None, f"The errors are {shape.fault}, and the rows cannot show how they fall."
            )
        exact, goal = target.transform(np.array([self.exact, value]))
        if shape.fault:
            reason = f"The errors are {shape.fault}, so this counts the errors on held-out rows."
            return Chance(1 - shape.share_below(exact, goal - exact), reason)
        spread = max(solution.residual_error * np.sqrt(1 + self.leverage), 1e-200)
        above = float(stdtr(solution.degrees_of_freedom, (exact - goal) / spread))
        return Chance(
            above, "This assumes even, bell-shaped errors; the checks found no sign of others."
        )


def answer(model: FittedModel, case: Case, level: float = 0.95) -> Answer:
    found = estimate(model, {name: np.array([value]) for name, value in case.items()}, level)
    return Answer(model, case, level, **{name: float(each[0]) for name, each in found.items()})


def which_fit(model: FittedModel) -> str:
    """Which fit is answering, and what its numbers mean."""
    text = f"{METHODS[model.settings.method]} on {words.count(model.rows_used, 'row')}"
    if model.status == "stopped":
        text += ", stopped short of the exact answer"
    text += ", converged." if model.status == "converged" else "."
    if model.solution and model.status != "exact":
        text += " Ranges and chances belong to the exact fit."
    if model.design.target.log:
        text += " The target is logged, so a prediction is the median of such cases."
    return text


def percent(share: float) -> str:
    """A chance, never claiming certainty."""
    if not 0.01 < share < 0.99:
        return "1% or less" if share < 0.5 else "99% or more"
    return words.number(round(100 * share)) + "%"
