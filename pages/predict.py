"""Predict: what if? The answer comes first; the other tools are a tab away."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from linreg import InputError
from linreg.figures import profiles
from linreg.model.answer import answer, percent, which_fit
from parts import cases, display, dragging, forecasting, planning, state, takeaway
from parts.widgets import control, markdown

session = state.session()
with st.sidebar:
    level, levels = session.desk.what_if.level, [0.5, 0.8, 0.9, 0.95, 0.99]
    control(
        st.select_slider,
        "Range",
        level,
        lambda chosen: cases.remember(level=chosen),
        "level",
        options=sorted({*levels, level}),
        format_func="{:.0%}".format,
    )
    downloads = st.container()
    takeaway.open_model(session)

opened = None if session.visiting else session.opened
model = opened or session.model()
if model.status == "diverged":
    st.page_link("train.py", label="Fix it on the Train page", icon=":material/arrow_back:")
    raise InputError("The run diverged, so it answers nothing.")
target, case = model.design.target, cases.current(model)
found = answer(model, case, level, cases.typed_goal(target))
forecast = None if opened else forecasting.for_table(session.desk)
with downloads:
    takeaway.downloads(
        model, found, None if opened else session, forecast.to_report if forecast else None
    )


def show_answer() -> None:
    left, right = st.columns([7, 3])
    short = model.status == "stopped"
    first, *beside, last = left.columns([3, 2, 4] if short and model.solution else [3, 4])
    label = f"Stopped run: {target.name}" if short else f"Predicted {target.name}"
    prediction, exact = (
        markdown(target.show(n, found.digits)) for n in (found.prediction, found.exact)
    )
    first.container(key="answer").metric(markdown(label), prediction)
    for column in beside:
        column.container(key="exact").metric("Exact fit", exact)
    if found.has_range:
        label, caveat = f"{level:.0%} range for one new case", markdown(found.caveat)
        last.container(key="range").metric(label, markdown(found.range_text), help=caveat)
        with right:
            show_chance()
    with left.container(key="remark"):
        if doubts := found.doubts:
            cases.warn(model, case, doubts)
        else:
            st.caption(markdown(dragging.remark(found).replace("{}", found.mean_text)))


def show_chance() -> None:
    place = st.container(key="chance")
    form = " (%)" if target.style.percent else " (h:mm)" if target.style.time else ""
    hint, goal = f"Type a target to reach{form}", found.goal
    cases.goal_control(target, "Target to reach", placeholder=hint, label_visibility="collapsed")
    if goal is None and target.low >= 0:
        place.metric("Chance of reaching a target", "–")
        return
    value = goal or 0
    chance = found.chance(value)
    label = "Chance of a loss" if goal is None else f"Chance of {target.show(value, 6)} or more"
    if chance.above is None:
        place.caption(markdown(f"No chance is given. {chance.reason}"))
    else:
        share = 1 - chance.above if goal is None else chance.above
        place.metric(markdown(label), percent(share), help=markdown(chance.reason))


def show_why() -> None:
    st.caption("From the typical case to this one, changing one input at a time.")
    display.chart(profiles.waterfall(model, case), "waterfall", "What each input adds", 400)


source = f"The saved model {session.opened_name}" if opened else session.desk.origin.name
sections: dict[str, Callable[[], None]] = {
    "What if": lambda: dragging.show(model, found, None if opened else session.desk.problem.sample),
    "Why": show_why,
    "Reach a goal": lambda: cases.goal_seek(model, case),
    "Best plan": lambda: planning.show(model, case, level),
    "Scenarios": lambda: cases.scenarios(model, case, level),
    "Score a file": lambda: takeaway.score(model, level, None if opened else session.desk),
}
if forecast:
    ahead = {forecasting.TAB: partial(forecasting.show, forecast)}
    sections = {**ahead, **sections} if forecast.comes_first else {**sections, **ahead}
caption, outcome = st.empty(), st.container(key="outcome")
tabs = dict(
    zip(sections, st.tabs(list(sections), key="predict tab", on_change="rerun"), strict=True)
)
name = next(name for name, tab in tabs.items() if tab.open)
with outcome:
    if forecast and name == forecasting.TAB:
        caption.caption(markdown(f"{source} · A forecast, from trend and season."))
        forecasting.show_answer(forecast)
    else:
        caption.caption(markdown(f"{source} · {which_fit(model)}"))
        show_answer()
with tabs[name]:
    sections[name]()
