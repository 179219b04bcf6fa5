"""The Best plan tab: what may move and how far, beside the plan that comes of it."""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from linreg import InputError, Model
from linreg.base import words
from linreg.model.answer import Case
from linreg.model.planning import CAUSES, Plan, best_plan, usual_levels
from linreg.model.prediction import limits
from linreg.terms.variables import Variable
from linreg.work.project import Aim
from parts import cases
from parts.state import session
from parts.widgets import button, control, markdown, numbers

FIRST_TO_MOVE = 3


def show(model: Model, case: Case, level: float) -> None:
    desk, left, right = session().desk, *st.columns([4, 5], gap="large")
    with left:
        move, total = _choices(model)
    aim = _now(model)
    key = model.basis, model.theta.tobytes(), dict(case), level, move, total, aim.lowest
    find = partial(best_plan, model, move, lowest=aim.lowest, total=total, case=case, level=level)
    with right:
        try:
            plan = desk.memo("best plan", key, find)
        except InputError as error:
            st.error(markdown(str(error)))
        else:
            _result(model, plan, [model.design.inputs[name] for name in move])


def _now(model: Model) -> Aim:
    """What was asked of another target is not asked of this one."""
    aim = session().desk.what_if.aim
    return aim if aim.target == model.target else Aim(model.target)


def _aim(model: Model, **changes: Any) -> None:
    cases.remember(aim=replace(_now(model), **changes))


def _choices(model: Model) -> tuple[dict[str, Any], float | None]:
    """What was chosen stays for as long as the model has those inputs."""
    aim, ranked = _now(model), cases.strongest_first(model)
    inputs = {cases.key_of(variable): variable for variable in ranked}
    usual = [key for key in inputs if inputs[key].kind == "number"] or list(inputs)
    moving = [key for key in aim.moving or () if key in inputs]
    if not moving and aim.moving != ():
        moving, aim = usual[:FIRST_TO_MOVE], replace(aim, total=None)
    control(
        st.radio,
        markdown(f"Make {model.target}"),
        aim.lowest,
        lambda lowest: _aim(model, lowest=lowest),
        "plan lowest",
        options=[False, True],
        format_func=lambda lowest: "as low as possible" if lowest else "as high as possible",
        horizontal=True,
    )
    control(
        st.multiselect,
        "By changing",
        moving,
        lambda keys: _aim(model, moving=tuple(keys), total=aim.total),
        "plan moving",
        options=list(inputs),
        format_func=lambda key: inputs[key].name,
        wrap=True,
    )
    shared = [inputs[key] for key in moving if inputs[key].kind == "number"]
    total = aim.total if len(shared) > 1 else None
    if len(shared) > 1:
        cases.amount_box(
            shared[0],
            total,
            lambda value: _aim(model, moving=tuple(moving), total=value),
            markdown(f"Total of {words.listing([variable.name for variable in shared])}"),
            "plan total",
            placeholder="Not fixed",
        )
    return {inputs[key].name: _limits(model, inputs[key]) for key in moving}, total


def _limits(model: Model, variable: Variable) -> list[Any]:
    key = cases.key_of(variable)

    def typed() -> list[Any]:
        return list(_now(model).limits.get(key, ()))

    def keep(values: list[Any]) -> None:
        _aim(model, limits={**_now(model).limits, key: tuple(values)})

    if variable.levels:
        levels, label = usual_levels(variable), f"{cases.label_of(variable)} may be"
        chosen = [level for level in typed() if level in levels]
        control(
            st.multiselect, label, chosen, keep, f"plan {key}", options=levels, placeholder="Any"
        )
        return chosen or levels

    def change(at: int, value: Any) -> None:
        ends = typed() or [None, None]
        keep([*ends[:at], value, *ends[at + 1 :]])

    found = []
    for at, (column, word) in enumerate(zip(st.columns(2), ("from", "to"), strict=True)):
        own = variable.number((typed() or [None, None])[at])
        found.append(None if own is None else variable.plain(own))
        value = limits(model.design, variable)[at] if own is None else own
        with column:
            label = f"{cases.label_of(variable)} {word}"
            cases.value_box(variable, value, partial(change, at), label, f"plan {word} {key}")
    return found


def _result(model: Model, plan: Plan, moving: list[Variable]) -> None:
    target, best, present = model.design.target, plan.best, plan.present
    verb = "raises" if plan.gain > 0 else "lowers"
    amounts = f"by about {target.show(abs(plan.gain), 3)}, to {target.show(best.prediction)}"
    sentence = f"This plan {verb} {target.name} {amounts}."
    if abs(plan.gain) <= 1e-9 * (target.high - target.low):
        sentence = "No plan within these limits does better than the present case."
    elif (plan.gain > 0) == _now(model).lowest:
        sentence += " The present case does better, but does not meet your limits."
    st.subheader(markdown(sentence), anchor=False)
    if best.has_range:
        st.caption(markdown(f"The {best.level:.0%} range for one such case is {best.range_text}."))
    shown = {
        name: [*(v.show(each.case[v.name]) for v in moving), target.show(each.prediction)]
        for name, each in (("Now", present), ("Best plan", best))
    }
    numbers(pd.DataFrame(shown, index=[*(v.name for v in moving), target.name]))
    if plan.outside:
        cases.warn(model, best.case, plan.outside)
    inside = "" if plan.outside else "This stays where the data has been. "
    st.caption(inside + CAUSES)

    def use() -> None:
        for variable in moving:
            cases.set_value(variable, plan.inputs[variable.name])

    def save() -> None:
        if not model.scenarios:  # Differences are measured from the first.
            cases.add_scenario(model, "Now", present.case)
        cases.add_scenario(model, "Best plan", best.case)

    saved = next((name for name, case in model.scenarios.items() if case == plan.inputs), None)
    with st.container(horizontal=True, vertical_alignment="center"):
        button("Save as a scenario", save, type="primary", disabled=saved is not None)
        button("Make it the present case", use)
        if saved is not None:
            st.caption(markdown(f"Saved as “{saved}”."), width="content")
