"""Data: bring a table, choose what to predict from what, and see how the file was read."""

from typing import Any

import streamlit as st

from linreg.base import words
from linreg.checks.verdict import unseen_rows
from linreg.model.model import from_bytes
from linreg.reading import Table
from linreg.terms.spec import Spec
from linreg.terms.wording import equation
from parts import choosing, exploring, improving, keeping, pictures, reading, state
from parts.catalogue import SAMPLES
from parts.widgets import button, control, markdown, uploader

MOST_TERMS = 6
"""A longer equation tells nobody anything at a glance. Check has it."""

session = state.session()
desk = session.desk
draft, problem, optimum = desk.draft, desk.problem, desk.optimum


def show_result() -> Any:
    """Returns the place for the miss, which takes longer to work out than the rest of the page."""
    design = problem.design
    if problem.spec.searched:
        terms = words.count(len(design.kept), "term")
        inputs = words.count(len(design.active_inputs), "input")
        st.markdown(f"**An improved model, with {terms} from {inputs}.**")
    elif optimum.theta is not None and len(design.kept) <= MOST_TERMS:
        st.markdown(f"**{markdown(equation(design, optimum.coefficients, most=MOST_TERMS))}**")
    place = st.empty()
    if st.button("Watch it learn", type="primary", icon=":material/play_arrow:", width="stretch"):
        st.switch_page("train.py")
    return place


def show_miss(place: Any) -> None:
    text, target = f"The best fit to {problem.rows:,} rows.", problem.design.target
    place.markdown(text)
    if (
        optimum.solution
        and optimum.solution.degrees_of_freedom
        and isinstance(problem.source, Table)
    ):
        held_out = desk.check.held_out
        rows, typical = unseen_rows(held_out.dependence), target.show(held_out.miss, 3)
        guessing = target.show(held_out.miss_of_mean, 3)
        place.markdown(
            f"{text} On {markdown(rows)}, it typically misses by **{markdown(typical)}**, "
            f"against {markdown(guessing)} for guessing the average."
        )


with st.sidebar:
    uploader(
        "Upload a table",
        session.upload,
        help="CSV or other delimited text, Excel, OpenDocument, Parquet, or a saved project.",
    )
    with st.popover("Paste cells", width="stretch"), st.form("paste", border=False, width=420):
        st.text_area("Cells copied from a spreadsheet", key="pasted", height=180)
        st.form_submit_button(
            "Use these cells",
            on_click=lambda: session.upload("Pasted cells", st.session_state.pasted.encode()),
        )
    with st.popover("Fit like a saved model", width="stretch"):
        uploader(
            "A saved model, whose choices are made for this table",
            lambda name, content: session.fit_like(from_bytes(content, name)),
        )
    keeping.save_button(session)
    keeping.recent_work(session)
    control(
        st.radio,
        "Or try a sample",
        draft.origin.sample,
        session.pick_sample,
        "sample",
        options=list(SAMPLES),
        index=None,
        format_func=lambda name: SAMPLES[name][0],
    )


def show_table() -> None:
    heading = st.container(horizontal=True, vertical_alignment="bottom", wrap=False)
    heading.title(markdown(draft.origin.name), anchor=False)
    with st.container():
        if draft.origin.sample:
            st.caption(SAMPLES[draft.origin.sample][1])
        if draft.error:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.error(markdown(f"{draft.error} Your last fit, on {desk.origin.name}, is kept."))
                if draft.source and draft.spec != Spec():
                    button("Start afresh", desk.propose, draft.origin, draft.source, Spec())
                st.button("Go back to it", on_click=setattr, args=(desk, "rejected", None))
        if draft.source:
            reading.notes(desk, heading)

    if draft.source:
        left, right = st.columns([2, 4], gap="large")
        with left:
            choosing.columns(desk, draft.source)
            if not draft.error:
                miss_place = show_result()
                price_place = improving.offer(desk)
                choosing.forms(desk)
        with right:
            if not draft.error:
                if problem.spec.searched:
                    pictures.show(desk, optimum, across=2)
                exploring.show(desk)
    reading.details(desk)
    if not draft.error:
        show_miss(miss_place)
        improving.name_the_price(desk, price_place)


if draft.error or not improving.take_the_page(desk):
    show_table()
