"""The best plan: the inputs that give the highest or the lowest prediction, within limits."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from linreg.base import words
from linreg.base.errors import InputError
from linreg.model.answer import Answer, Case, answer
from linreg.model.fitted import FittedModel
from linreg.model.optimising import Freedom, maximise
from linreg.model.prediction import limits, usual_leverage
from linreg.model.whatif import finest, typical_case
from linreg.reading import match_name
from linreg.terms.variables import Variable

CAUSES = (
    "A plan takes the effects for causes: where an input only goes along with the result, changing "
    "it will not help."
)


@dataclass(frozen=True, repr=False)
class Plan:
    """The answer for the best case, beside that for the present one."""

    best: Answer
    present: Answer

    @property
    def inputs(self) -> dict[str, Any]:
        """In the user's own values, as `Model.predict` and `Model.scenarios` take them."""
        case = self.best.case
        return {v.name: v.plain(case[v.name]) for v in self.best.model.design.active_inputs}

    @property
    def prediction(self) -> float:
        return self.best.prediction

    @property
    def lower(self) -> float:
        return self.best.lower

    @property
    def upper(self) -> float:
        return self.best.upper

    @property
    def gain(self) -> float:
        """The plan's prediction less the present case's."""
        return self.best.prediction - self.present.prediction

    @property
    def outside(self) -> list[str]:
        """How the plan lies outside the data, if it does."""
        best, model = self.best, self.best.model
        target, found = model.design.target, best.doubts
        # An optimum seeks out the corners, so the one oddest row of the data is no excuse for it.
        usual = usual_leverage(len(model.theta), model.rows_used)
        if not found and best.leverage > usual + self.present.leverage:
            found = ["Each value is ordinary, but the data hardly ever combines them like this."]
        if not target.low <= best.prediction <= target.high:
            span = target.span(target.low, target.high)
            found = [*found, f"“{target.name}” has only ever been {span}, so do not count on this."]
        return found

    @property
    def notes(self) -> list[str]:
        return [*self.outside, CAUSES]

    def __repr__(self) -> str:
        return f"Plan(inputs={self.inputs}, prediction={self.prediction:g}, gain={self.gain:g})"


def best_plan(
    model: FittedModel,
    move: Mapping[str, Any] | Iterable[str] | None = None,
    *,
    lowest: bool = False,
    total: float | None = None,
    case: Case | None = None,
    level: float = 0.95,
) -> Plan:
    """As `Model.best_plan`, for a `case` of plain numbers."""
    present = answer(model, case or typical_case(model), level)
    if move is None or isinstance(move, str):
        move = [move] if move else list(present.case)
    given = move if isinstance(move, Mapping) else dict.fromkeys(move)
    if not given:
        raise InputError("Choose at least one input that may move.")
    inputs = {name: _input(model, name) for name in given}
    free = {v.name: _freedom(model, v, given[name], total) for name, v in inputs.items()}
    if total is not None:
        _check_total(model, free, total)
    best = maximise(
        model.design, -model.theta if lowest else model.theta, present.case, free, total
    )
    if best is None:
        names = words.quoted(name for name, each in free.items() if each.shared and each.unit)
        raise InputError(f"With whole numbers for {names}, no plan adds up to {total:g}.")
    for name, value in best.items():  # Rounding would turn 150.1 into 150.10000000000002.
        best[name] = min(max(float(f"{value:.14g}"), free[name].low), free[name].high)
    return Plan(answer(model, {**present.case, **best}, level), present)


def plain_case(model: FittedModel, given: Mapping[str, Any]) -> dict[str, float]:
    """The typical case, but for the values given."""
    inputs = model.design.inputs
    named = {inputs[match_name(name, list(inputs))]: value for name, value in given.items()}
    case = typical_case(model)
    return case | {v.name: _number(v, value) for v, value in named.items() if v.name in case}


def usual_levels(variable: Variable) -> list[str]:
    """Those that a plan chooses among: all but the one for gaps."""
    return [level for at, level in enumerate(variable.levels) if at != variable.fill]


def _input(model: FittedModel, name: str) -> Variable:
    variable = model.design.inputs[match_name(name, list(model.design.inputs))]
    if variable.name not in model.design.factors_of:
        raise InputError(f"“{name}” was set aside as redundant, so moving it changes nothing.")
    return variable


def _number(variable: Variable, given: Any) -> float:
    try:
        value = variable.number(str(given) if variable.levels else given)
    except TypeError, ValueError:
        value = None
    if value is None or not math.isfinite(value):
        reason = " Its logarithm is used, so it must be above 0." if variable.log else ""
        levels = f" Its levels are {words.quoted(variable.levels, 10)}." if variable.levels else ""
        raise InputError(f"“{variable.name}” cannot be {given}.{reason}{levels}")
    return value


def _freedom(model: FittedModel, variable: Variable, given: Any, total: float | None) -> Freedom:
    name = variable.name
    if variable.levels:
        allowed = usual_levels(variable) if given is None else given
        many = isinstance(allowed, Iterable) and not isinstance(allowed, str)
        levels = tuple(_number(variable, level) for level in (allowed if many else [allowed]))
        if not levels:
            raise InputError(f"Allow at least one level of “{name}”.")
        return Freedom(min(levels), max(levels), levels=levels)
    given = (None, None) if given is None else given
    if not isinstance(given, tuple | list) or len(given) != 2:
        raise InputError(f"Give the limits of “{name}” as (lowest, highest), not {given!r}.")
    low, high = (
        usual if end is None else _number(variable, end)
        for end, usual in zip(given, limits(model.design, variable), strict=True)
    )
    ends = f"{variable.show(low, 6)} and {variable.show(high, 6)}"
    if low > high:
        raise InputError(f"The limits of “{name}” are {ends}. Put the lower one first.")
    unit = finest(variable) if variable.kind == "date" else float(name in model.whole)
    if unit == 1:
        low, high = math.ceil(low), math.floor(high)
        if low > high:
            raise InputError(f"“{name}” takes whole values, and there is none between {ends}.")
    return Freedom(
        float(low), float(high), unit, shared=total is not None and variable.kind == "number"
    )


def _check_total(model: FittedModel, free: Mapping[str, Freedom], total: Any) -> None:
    shared = {name: each for name, each in free.items() if each.shared}
    if isinstance(total, str) or not math.isfinite(total):
        raise InputError(f"The total must be a number, not {total!r}.")
    if not shared:
        raise InputError("A total needs a numeric input that may move.")
    least, most = sum(f.low for f in shared.values()), sum(f.high for f in shared.values())
    rounding = 1e-13 * max(-least, most)
    if not least - rounding <= total <= most + rounding:
        first = model.design.inputs[next(iter(shared))]
        raise InputError(
            f"Within the limits, the total of {words.quoted(shared)} runs from "
            f"{first.span(least, most)}, so it cannot be {first.show(total, 6)}. "
            "Change the total or widen the limits."
        )
