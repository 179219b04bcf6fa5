"""The What if tab: a box and a profile for each input, and what the browser needs to answer."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any
from uuid import uuid4

import streamlit as st

from linreg import Model
from linreg.export.recipe import recipe
from linreg.figures import profiles, theme
from linreg.model.answer import UNUSUAL, Answer, where_beyond
from linreg.rows.blocks import Block
from linreg.terms.variables import Variable
from parts import cases, display
from parts.state import session
from parts.widgets import markdown

INPUTS_AT_ONCE = 20
MOST_LIVE_TERMS = 600
"""A recipe grows with the square of the terms. Beyond this, Python works out every profile."""
PLACES = {
    key: f".st-key-{key} [data-testid=stMetricValue]"
    for key in ("answer", "exact", "range", "chance")
} | {"remark": ".st-key-remark"}
"""Where the page shows each part of the answer."""


def remark(found: Answer) -> str:
    """What stands under an answer within the data. The range for the average goes at {}."""
    if not found.has_range:
        return "This fit has no measure of its errors, so it gives no range."
    if not found.mean_lower <= found.mean_upper:
        return found.caveat
    return f"The average of many such cases is surer: {{}}. {found.caveat}".strip()


def show(model: Model, found: Answer, rows: Block | None) -> None:
    design, case, memo = model.design, found.case, session().desk.memo
    fit = model.basis, model.theta.tobytes(), model.status, id(model.known_errors)
    redundant = [variable for variable in design.inputs.values() if variable.name not in case]
    inputs, alone = _page([*cases.strongest_first(model), *redundant]), len(case) == 1
    grid = st.container(key="profiles")
    across = 1 if alone else 2 if len(inputs) in (2, 4) else 3 if len(inputs) <= 9 else 4
    for start in range(0, len(inputs), across):
        for column, variable in zip(grid.columns(across), inputs[start:], strict=False):
            with column:
                if variable.name in case:
                    _input(model, variable, case[variable.name], alone, rows if alone else None)
                else:
                    st.text_input(markdown(variable.name), "set aside as redundant", disabled=True)

    def keep(moved: dict[str, Any]) -> None:
        st.session_state.receipt = moved["receipt"]
        for name, value in moved["values"]:
            if name in case:
                cases.set_value(design.inputs[name], design.inputs[name].plain(value))

    live = model.solution is not None and len(design.kept) <= MOST_LIVE_TERMS
    name, shared = memo("what-if", (*fit, found.level, found.goal), lambda: _shared(found, live))
    now = {
        "id": name,
        "names": list(case),
        "values": list(case.values()),
        "receipt": st.session_state.get("receipt"),
        "curves": [
            profiles.curves(model, case, v, found.level) if not live and v in inputs else None
            for v in design.active_inputs
        ],
    }
    display.what_if(shared, now, keep)


def _page(inputs: list[Variable]) -> list[Variable]:
    pages = [inputs[at : at + INPUTS_AT_ONCE] for at in range(0, len(inputs), INPUTS_AT_ONCE)]
    chosen = 0
    with st.container(horizontal=True, vertical_alignment="center"):
        order = " The strongest inputs come first." if len(inputs) > 1 else ""
        st.caption(f"Drag a marker, or type a value.{order}", width="stretch")
        if len(pages) > 1:
            names = [f"{page[0].name} … {page[-1].name}" for page in pages]
            chosen = st.selectbox(
                "Inputs",
                range(len(pages)),
                format_func=names.__getitem__,
                width=400,
                label_visibility="collapsed",
            )
    return pages[chosen]


def _input(model: Model, variable: Variable, value: float, alone: bool, rows: Block | None) -> None:
    key, label = f"case {cases.key_of(variable)}", cases.label_of(variable)
    change = partial(cases.set_value, variable)
    cases.value_box(variable, value, change, label, key, width=320 if alone else "stretch")
    content = profiles.profile(model, variable, value, rows)
    display.profile(content, f"profile {hash(variable.name)}", 310 if alone else 130)


def _shared(found: Answer, live: bool) -> tuple[str, str]:
    """A name for the model as it answers now, and all that the browser needs of it, as JSON."""
    design, name = found.model.design, uuid4().hex
    content: dict[str, Any] = {"id": name, "target": asdict(design.target)}
    if live:
        inputs, goal = design.active_inputs, found.goal or 0.0
        words = {
            "beyond": [where_beyond(design, variable) for variable in inputs],
            "held": [variable.name in design.held for variable in inputs],
            "whenHeld": cases.HELD,
            "outside": cases.OUTSIDE,
            "unusual": UNUSUAL,
            "remark": remark(found),
        }
        content |= {
            "recipe": vars(recipe(replace(found, goal=goal), average=True)),
            "inputs": [asdict(variable) for variable in inputs],
            "goal": goal,
            "loss": found.goal is None,
            "places": PLACES,
            "words": words,
        }
    return name, theme.to_json({"model": content})
