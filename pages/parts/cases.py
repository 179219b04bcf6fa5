"""The Predict page's present case, its boxes, and its tools for goals and scenarios."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from linreg import InputError, Model
from linreg.base import words
from linreg.export import tables
from linreg.model import whatif
from linreg.model.answer import Case, answer
from linreg.terms.variables import Variable
from parts.state import session
from parts.widgets import button, control, editor, markdown, numbers

NAME = "\u2060scenario"
"""The heading of the scenarios' names. The invisible mark keeps it apart from any input's."""
HELD, OUTSIDE = "An input is held at its limit.", "This case lies outside the data."
_TIME_ADVICE = "Type a time such as 7:30 or 7:30:15."


def current(model: Model) -> dict[str, float]:
    """The case on show. What was typed for an input stays for as long as it makes sense."""
    case, typed = whatif.typical_case(model), session().desk.what_if.values
    for variable in model.design.active_inputs:
        if (value := variable.number(typed.get(key_of(variable)))) is not None:
            case[variable.name] = value
    return case


def strongest_first(model: Model) -> list[Variable]:
    """The active inputs. Those with a clear effect are in the Check page's order."""
    desk = session().desk

    def rank() -> list[Variable]:
        checked = model.basis is desk.problem.basis and model.solution
        names = [driver.name for driver in desk.check.drivers] if checked else []
        order = {name: at for at, name in enumerate(dict.fromkeys(names))}
        return sorted(whatif.strongest_first(model), key=lambda v: order.get(v.name, len(order)))

    return desk.memo("strongest first", (model.basis, model.theta.tobytes()), rank)


def is_held(model: Model, case: Case) -> bool:
    return any(not low <= case[name] <= high for name, (low, high) in model.design.held.items())


def warn(model: Model, case: Case, doubts: Sequence[str]) -> None:
    st.warning(f"**{HELD if is_held(model, case) else OUTSIDE}** " + markdown(" ".join(doubts)))


def remember(**changes: Any) -> None:
    desk = session().desk
    desk.what_if = replace(desk.what_if, **changes)


def typed_goal(target: Variable) -> float | None:
    """The target to reach that the user has typed."""
    return session().desk.what_if.goals.get(key_of(target))


def goal_control(target: Variable, label: str, **more: Any) -> None:
    def change(value: float | None) -> None:
        remember(goals={**session().desk.what_if.goals, key_of(target): value})

    amount_box(target, typed_goal(target), change, label, "goal", **more)


def amount_box(
    variable: Variable,
    value: float | None,
    change: Callable[[float | None], object],
    label: str,
    key: str,
    **more: Any,
) -> None:
    """A box that may be empty, for an amount in a column's units. `change` gets a plain number."""

    def checked(typed: float | str | None) -> None:
        if (stored := _stored(variable, typed)) is None and typed:
            raise InputError(f"“{variable.name}” cannot be {typed}. {_TIME_ADVICE}")
        change(stored)

    show: Any = partial(control, label=label, change=checked, key=key, **more)
    if variable.style.time:
        show(st.text_input, current="" if value is None else variable.plain(value))
    else:
        typed = None if value is None else float(f"{value * variable.typed_scale:.15g}")
        show(st.number_input, current=typed, value=None, format="%g")


def goal_box(target: Variable, label: str, first: float | None, **more: Any) -> float | None:
    """A box for a value of the target, typed as its column is written. None while it has none."""
    if not target.style.time:
        shown = None if first is None else float(f"{first * target.typed_scale:.15g}")
        typed = st.number_input(label, value=shown, format="%g", **more)
        return _stored(target, typed)
    text = st.text_input(label, "" if first is None else target.plain(first), **more)
    value = target.number(text)
    if text and value is None:
        st.error(markdown(f"“{target.name}” cannot be {text}. {_TIME_ADVICE}"))
    return value


def goal_seek(model: Model, case: Case) -> None:
    target = model.design.target
    aim_at = typed_goal(target)
    inputs = sorted(model.design.active_inputs, key=lambda variable: variable.kind == "date")
    numeric = [variable.name for variable in inputs if variable.kind != "category"]
    if not numeric:
        st.info("Seeking a goal needs a numeric input or a date.")
        return
    with st.container(horizontal=True):
        name = st.selectbox("Change", numeric, width=300)
        first = 0.0 if target.low < 0 else float(f"{target.typical:.2g}")
        first = whatif.rounded(target, first) if target.style.time else first
        label = f"until {label_of(target)} is"
        goal = goal_box(target, label, first if aim_at is None else aim_at, width=300)
    if goal is None:
        return
    variable, solutions = model.design.inputs[name], whatif.goal_seek(model, case, name, goal)
    aim = "breaks even" if goal == 0 else f"reaches {target.show(goal, 6)}"
    if not solutions:
        st.info(markdown(f"There is no value of “{name}” at which “{target.name}” {aim}."))
    for number, value in enumerate(solutions):
        sought = {**case, name: value}
        doubt = " That is outside the data." if answer(model, sought).doubts else ""
        if is_held(model, sought):
            doubt = f" {HELD}"
        with st.container(horizontal=True, vertical_alignment="center"):
            (st.warning if doubt else st.success)(
                markdown(
                    f"“{target.name}” {aim} when “{name}” is {variable.show(value, 5)}.{doubt}"
                )
            )
            near = variable.plain(whatif.rounded(variable, value, finer=3))
            button("Use it", set_value, variable, near, key=f"use {number}")
    st.caption("By the exact fit, with the other inputs as they are under What if.")


def add_scenario(model: Model, name: str, case: Case) -> None:
    values = {v.name: v.plain(case[v.name]) for v in model.design.active_inputs}
    model.scenarios[words.unused(name, model.scenarios)] = values
    st.session_state.added = st.session_state.get("added", 0) + 1


def scenarios(model: Model, case: Case, level: float) -> None:
    inputs = model.design.active_inputs

    def add() -> None:
        add_scenario(model, st.session_state["scenario name"].strip() or "Scenario", case)

    with (
        st.form("add scenario", clear_on_submit=True, border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        st.text_input("Name for the present case", key="scenario name", width=300)
        st.form_submit_button("Add scenario", on_click=add, type="primary")
    version = (
        session().desk.revision,
        id(model.scenarios),
        st.session_state.get("added"),
        tuple(map(key_of, inputs)),
    )
    if not model.scenarios:
        st.caption(
            "Set up a case under What if and add it here. Scenarios are saved with the model."
        )
        return
    columns = {NAME: st.column_config.TextColumn()} | {
        v.name: _column(v, case[v.name]) for v in inputs
    }
    edited = editor("scenarios", version, lambda: _editable(model), column_config=columns)
    _store(model, edited, inputs)
    if model.scenarios:
        numbers(tables.scenario_answers(model, level))


def _stored(variable: Variable, typed: float | str | None) -> float | None:
    """What a box holds, as a plain number."""
    if isinstance(typed, str):
        return variable.number(typed)
    return None if typed is None else typed / variable.typed_scale


def key_of(variable: Variable) -> str:
    return f"{'time' if variable.style.time else variable.kind} {variable.name}"


def label_of(variable: Variable) -> str:
    unit = "%" if variable.style.percent else variable.style.currency or variable.style.unit
    return markdown(f"{variable.name} ({unit})" if unit else variable.name)


def set_value(variable: Variable, plain: Any) -> None:
    remember(values={**session().desk.what_if.values, key_of(variable): plain})


def value_box(
    variable: Variable,
    value: float,
    change: Callable[[Any], object],
    label: str,
    key: str,
    **more: Any,
) -> None:
    """A box for a value of an input, typed as its column is written. `change` gets it plain."""

    def checked(typed: Any) -> None:
        if typed is not None and variable.number(typed) is None:
            reason = ": its logarithm is used." if variable.log else "."
            advice = f" {_TIME_ADVICE}" if variable.style.time else ""
            raise InputError(f"“{variable.name}” cannot be {typed}{reason}{advice}")
        change(str(typed) if isinstance(typed, date) else typed)

    show: Any = partial(control, label=label, key=key, **more)
    scale = variable.typed_scale
    if variable.kind == "category":
        show(st.selectbox, current=variable.plain(value), change=checked, options=variable.levels)
    elif variable.kind == "date":
        moment = datetime.fromisoformat(variable.plain(value))
        widget, now = (
            (st.datetime_input, moment) if variable.timed else (st.date_input, moment.date())
        )
        ends: dict[str, Any] = {"min_value": date(1, 1, 1), "max_value": date(9999, 12, 31)}
        show(widget, current=now, change=checked, format="YYYY-MM-DD", **ends)
    elif variable.style.time:
        show(st.text_input, current=variable.plain(value), change=checked)
    else:
        show(
            st.number_input,
            current=float(f"{value * scale:.15g}"),
            change=lambda typed: checked(typed / scale),
            format="%g",
            step=whatif.step(variable) * scale,
        )


def _column(variable: Variable, value: float) -> Any:
    config = st.column_config
    if variable.kind == "category":
        return config.SelectboxColumn(options=variable.levels, default=variable.plain(value))
    if variable.kind == "date":
        return config.DatetimeColumn(format="YYYY-MM-DD" + " HH:mm" * variable.timed)
    if variable.style.time:
        return config.TextColumn(f"{variable.name} (h:mm)", default=variable.plain(value))
    label = variable.name + " (%)" * variable.style.percent
    return config.NumberColumn(label, format="%g", default=value * variable.typed_scale)


def _editable(model: Model) -> pd.DataFrame:
    table = whatif.scenario_table(model)
    for variable in model.design.active_inputs:
        if variable.kind == "date":
            table[variable.name] = pd.to_datetime(
                table[variable.name], format="ISO8601", errors="coerce"
            )
        elif variable.style.time:
            days = table[variable.name].map(variable.number, na_action="ignore")
            table[variable.name] = days.map(variable.plain, na_action="ignore").astype("str")
        elif variable.kind == "number":
            table[variable.name] = pd.to_numeric(table[variable.name], errors="coerce") * float(
                variable.typed_scale
            )
    return table.reset_index(names=NAME)


def _store(model: Model, edited: pd.DataFrame, inputs: Sequence[Variable]) -> None:
    def plain(variable: Variable, cell: Any) -> Any:
        return (
            cell / variable.typed_scale
            if variable.kind == "number" and not variable.style.time
            else str(cell).removesuffix(" 00:00:00")
        )

    found: dict[str, dict[str, Any]] = {}
    for row in edited.to_dict("records"):
        name = words.unused(
            row[NAME] if isinstance(row[NAME], str) and row[NAME] else "Scenario", found
        )
        cells = {v.name: plain(v, row[v.name]) if pd.notna(row[v.name]) else None for v in inputs}
        found[name] = model.scenarios.get(name, {}) | cells
    model.scenarios.clear()
    model.scenarios.update(found)
