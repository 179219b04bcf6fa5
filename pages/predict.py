"""Predict: what if? The answer comes first; the other tools are a tab away."""

import streamlit as st

from linreg import InputError
from linreg.figures import profiles
from linreg.model.answer import answer, percent, which_fit
from parts import cases, display, state, takeaway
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
with downloads:
    takeaway.downloads(model, found, None if opened else session)


def show_answer() -> None:
    stopped = model.status == "stopped" and model.solution is not None
    first, *beside, second, third = st.columns([3, 2, 4, 3] if stopped else [3, 4, 3])
    with first.container(key="answer"):
        short = model.status == "stopped"
        label = f"{'Stopped run' if short else 'Predicted'}{':' * short} {target.name}"
        st.metric(markdown(label), markdown(target.show(found.prediction, found.digits)))
    for column in beside:
        column.metric("Exact fit", markdown(target.show(found.exact, found.digits)))
    if found.has_range:
        second.metric(f"{level:.0%} range for one new case", markdown(found.range_text))
        surer = f"The average of many such cases is surer: {found.mean_text}."
        second.caption(
            markdown(f"{surer} {found.caveat}" if model.spec.least_squares else found.caveat)
        )
        with third:
            show_chance()
    else:
        second.caption("This fit has no measure of its errors, so it gives no range.")


def show_chance() -> None:
    place = st.container()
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


def show_controls() -> None:
    cases.controls(model, case, level, None if opened else session.desk.problem.sample)


def show_why() -> None:
    st.caption("From the typical case to this one, changing one input at a time.")
    display.chart(profiles.waterfall(model, case), "waterfall", "What each input adds", 400)


source = f"The saved model {session.opened_name}" if opened else session.desk.origin.name
st.caption(markdown(f"{source} · {which_fit(model)}"))
show_answer()
with st.container():
    if doubts := found.doubts:
        headline = cases.HELD if cases.is_held(model, case) else "This case lies outside the data."
        st.warning(f"**{headline}** " + markdown(" ".join(doubts)))
sections = {
    "What if": show_controls,
    "Why": show_why,
    "Reach a goal": lambda: cases.goal_seek(model, case),
    "Scenarios": lambda: cases.scenarios(model, case, level),
    "Score a file": lambda: takeaway.score(model, level, None if opened else session.desk),
}
for tab, show in zip(
    st.tabs(list(sections), key="predict tab", on_change="rerun"), sections.values(), strict=True
):
    if tab.open:
        with tab:
            show()
