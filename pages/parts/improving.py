"""Improve the model: the offer, the search as it goes, and before and after."""

from dataclasses import replace
from typing import Any

import streamlit as st

from linreg import InputError
from linreg.checks import Check
from linreg.figures.pictures import falling_miss
from linreg.rows.choices import check_criterion
from linreg.search import Step
from linreg.work.improvement import Improvement, is_quick, outline
from parts import display, pictures
from parts.desk import Desk
from parts.widgets import button, markdown

LATEST_STEPS = 18
_KEEPS_ROOM = "&nbsp;"


def offer(desk: Desk) -> Any:
    """The button. Returns the place for `name_the_price`, if there will be one to name."""
    if desk.problem.spec.searched:
        return None
    about = "Searches for curves, thresholds and pairs. Nothing changes until you accept it."
    look = {"icon": ":material/auto_awesome:", "help": about}
    button("Improve the model", setattr, desk, "improving", True, **look)
    return st.markdown(_KEEPS_ROOM) if desk.improvement or is_quick(desk.problem) else None


def name_the_price(desk: Desk, place: Any) -> None:
    """Call last: a small table is searched unasked, and any control can cut the wait short."""
    if place is None:
        return
    try:
        improvement = _begun(desk)
        while not improvement.ended(wait=0.03):
            place.markdown(_KEEPS_ROOM)
        better, text = improvement.judged(_present(desk))
    except InputError:  # The button gives the reason to whoever asks.
        return
    place.markdown(f"**{markdown(text)}**" if better else f":gray[{markdown(text)}]")


def take_the_page(desk: Desk) -> bool:
    """Whether the search is on show, in place of the page's own content."""
    if not desk.improving:
        return False
    try:
        improvement = _begun(desk)
        if improvement.ended(wait=0.1):
            _before_and_after(desk, improvement)
        else:
            _watch(desk, improvement)
    except InputError as error:
        st.info(markdown(str(error)))
        button("Back to my model", setattr, desk, "improving", False)
    return True


def _begun(desk: Desk) -> Improvement:
    check_criterion(replace(desk.problem.spec, auto=True, penalty=None, strength=None))
    desk.improvement = desk.improvement or Improvement(desk.problem, desk.settings.seed)
    return desk.improvement


def _present(desk: Desk) -> Check | None:
    """None if it cannot be judged on unseen rows."""
    solution = desk.optimum.solution
    return desk.check if solution and solution.degrees_of_freedom else None


def _watch(desk: Desk, improvement: Improvement) -> None:
    def stop() -> None:
        desk.improving, desk.improvement = False, None
        desk.notices.append("The search was stopped. Your model is as it was.")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Looking for a better model…", anchor=False)
        button("Stop", stop, type="primary")

    @st.fragment(run_every=0.4)
    def follow() -> None:
        if improvement.ended():
            st.rerun()
        steps = list(improvement.steps)
        st.progress(float(steps[-1].done) if steps else 0.0)
        _steps(desk, steps[:1] + steps[1:][-LATEST_STEPS:])

    follow()


def _steps(desk: Desk, steps: list[Step]) -> None:
    label = "The typical miss on unseen rows, after each change"
    st.caption(label)
    if steps:
        figure = falling_miss(steps, desk.problem.design.target)
        display.chart(figure, "search steps", label, 26 * len(steps) + 10)


def _before_and_after(desk: Desk, improvement: Improvement) -> None:
    present, found = _present(desk), improvement.found
    better, text = improvement.judged(present)

    def accept() -> None:
        desk.refit(found.problem.spec)
        desk.notices.append("The better model is in use. Undo reverts it.")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.title(markdown(text), anchor=False)
        if better:
            button("Use this model", accept, type="primary")
        button("Keep mine" if better else "Back to my model", setattr, desk, "improving", False)
    if not better:
        st.markdown("Your model is as it was.")
        return
    sides = {"Before": present, "After": found}
    for column, (name, check) in zip(st.columns(2), sides.items(), strict=True):
        with column.container(border=True, horizontal=True, vertical_alignment="center", key=name):
            st.markdown(f"**{name}**", width=60)
            if check is None:
                st.caption("Your model cannot be judged on unseen rows.")
                continue
            for label, value in outline(check).items():
                st.metric(label, markdown(value), width="content")
    if present and present.problem.rows != found.problem.rows:
        st.caption(
            "The two misses are measured on different rows: the new model fills gaps, "
            "and so keeps the rows that yours leaves out."
        )
    for note in improvement.notes(desk.problem.spec):
        st.caption(markdown(note))
    if (searched := found.problem.spec.searched) and searched.suspects:
        for finding in found.diagnoses[:1]:
            st.warning(markdown(finding.text))
    pictures.show(desk, found.optimum, across=3)
    _steps(desk, improvement.steps)
