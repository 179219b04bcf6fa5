"""Check: what drives the target and whether to trust that, on one screen. The rest is in tabs."""

from dataclasses import replace
from typing import Any

import streamlit as st

from linreg.base import words
from linreg.checks.highlights import the_rest
from linreg.export import tables
from linreg.export.cover import rows_used
from linreg.figures import checks
from linreg.figures.drivers import drivers_chart
from linreg.figures.theme import Figure
from linreg.model.answer import which_fit
from parts import display, improving, pictures, state
from parts.widgets import bullets, button, control, markdown, numbers

session = state.session()
desk = session.desk
check, problem = desk.check, desk.problem
spec, target = problem.spec, problem.design.target


def leave_out(rows: list[int]) -> None:
    desk.refit(replace(spec, exclude=tuple(rows)))


def show_drivers() -> None:
    place = st.container()
    if check.drivers:
        left, place = st.columns(2, gap="large", vertical_alignment="center")
        left.html(drivers_chart(target, check.drivers))
    with place.container(key="highlights"):
        bullets(check.highlights)
        brief, full = (the_rest(problem.design, check.drivers, each) for each in (True, False))
        st.caption(markdown(brief), help=None if brief == full else markdown(full))


def show_warnings() -> None:
    if not check.findings:
        st.markdown("The checks found nothing to warn of.")
    for finding in check.findings:
        left, right = st.columns([4, 1], vertical_alignment="center")
        others = (f"Or: {offer.fix}. {offer.price}" for offer in finding.alternatives)
        left.warning(markdown(" ".join([finding.text, finding.price, *others])))
        with right:
            for offer in finding.offers:
                label, more = markdown(offer.fix), {"width": "stretch", "wrap": True}
                button(label, desk.refit, offer.spec, key=f"fix {offer.fix}", **more)


def show_effects() -> None:
    if spec.searched:
        pictures.show(desk, desk.optimum, across=3)
    else:
        st.markdown(f"**{markdown(check.equation)}**")
    st.caption(check.about_effects)
    with st.container(height=420 if len(check.effects) > 14 else "content", border=False):
        bullets(check.effects)


def show_statistics() -> None:
    with st.container(horizontal=True, gap="medium", key="statistics"):
        for name, value in tables.statistics(check).items():
            st.metric(name, markdown(value), width="content")
    numbers(tables.as_text(tables.terms(check)))
    st.caption(
        markdown(which_fit(session.model()))
        + " These figures are for the best possible fit, however it was trained. "
        f"Standard errors are {check.covariance.kind}."
    )
    bullets(check.explanations)


def show_unseen() -> None:
    st.markdown(markdown(check.judge(session.model()).text))
    bullets(check.on_unseen_rows)
    left, right = st.columns(2)
    with left:
        st.subheader("Which inputs could go?")
        display.chart(checks.importance(check), "importance", "Rise in the miss without each input")
    with right:
        st.subheader("Would a curve help?")
        if spec.searched:
            st.caption("The search has tried a curve in each input, and kept those that help.")
        # On a long table this takes a pass of its own, so it waits to be asked for.
        elif problem.rows <= 100_000 or st.toggle("Try every degree"):
            show_degrees()


def show_degrees() -> None:
    if check.held_out.by_degree.empty:
        st.caption("There are no numeric inputs, too many terms or too few rows to try curves on.")
        return

    def use(degrees: list[int]) -> None:
        desk.refit(replace(spec, degree=degrees[0], degrees={}))

    display.chart(checks.degrees(check), "degrees", "Error against degree", on_pick=use)
    st.caption(
        "Where the miss on unseen rows turns up, the curve is chasing noise. "
        "Click a point to use that degree."
    )


def show_residuals() -> None:
    rows = desk.memo("drawn rows", (), lambda: checks.drawn_rows(check))
    picked: list[int] = desk.memo("picked", (), list)

    def pick(numbers: list[int]) -> None:
        picked[:] = numbers

    def draw(figure: Figure, key: str, label: str, height: int) -> None:
        display.chart(checks.with_picked(figure, picked), key, label, height, pick)

    with st.container(horizontal=True, vertical_alignment="center"):
        sample = f" A sample of {len(rows):,} rows is drawn, with the most extreme." * (
            len(rows) < problem.rows
        )
        st.caption(
            "A residual is the actual value less the predicted. Click or drag to pick rows."
            + sample,
            width="content",
        )
        if picked:
            label = f"Leave out {words.rows(picked)}"
            button(label, leave_out, [*spec.exclude, *picked], type="primary")
            button("Clear", picked.clear, type="tertiary")
    left, right = st.columns(2)
    with left:
        against = st.selectbox(
            "Residuals against",
            [None, *problem.design.inputs],
            format_func=lambda name: name or "the prediction",
        )
        draw(checks.residuals(check, rows, against), "residuals", "Residuals", 440)
    with right:
        draw(checks.quantiles(check, rows), "quantiles", "Q–Q plot", 255)
        if spec.loss == "squared":
            draw(checks.influence(rows), "influence", "Cook's distance against leverage", 255)


with st.sidebar:
    inputs = list(spec.features or ())
    options = [name for name in problem.source.columns if name != target.name]
    control(
        st.multiselect,
        "Inputs",
        inputs,
        lambda f: desk.refit(spec.with_features(f)),
        "inputs",
        options=options,
    )
    control(
        st.selectbox,
        "Rows belong together by",
        spec.group,
        lambda name: desk.refit(replace(spec, group=name)),
        "group",
        options=options,
        index=None,
        placeholder="automatic",
        help="Such as a shop's ID. The model is then tested on shops that it has not seen.",
    )
    robust = "These allow for misses of uneven size. They are used anyway where that is found."
    control(
        st.toggle,
        "Robust standard errors",
        desk.robust,
        lambda on: setattr(desk, "robust", on),
        "robust",
        help=robust,
        disabled=not spec.least_squares,
    )
    if spec.exclude:
        rows = list(spec.exclude)
        control(st.multiselect, "Rows left out", rows, leave_out, "excluded", options=rows)
        button("Bring them all back", leave_out, [])
    if changes := spec.forms():
        st.caption(markdown(f"The model has {words.listing(changes, 8)}."))
        st.page_link("data.py", label="Change that on the Data page")


def show_verdict() -> Any:
    """Returns the place for what a better model would gain."""
    model = session.model()
    st.caption(markdown(f"{desk.origin.name}, {rows_used(model)}"))
    verdict = check.judge(model)
    st.title(markdown(verdict.headline), anchor=False)
    if not verdict.misses:
        st.markdown(markdown(verdict.text))
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="misses"):
        for label, miss in verdict.misses:
            st.metric(label, markdown(miss), width="content")
        return improving.offer(desk)


def show_check() -> None:
    if session.opened and not session.visiting:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(
                "The saved model on the Predict page holds no rows, so this page cannot judge it."
            )
            button("Refit it to this table", session.fit_like, session.opened)
    verdict_place = st.container(key="verdict")
    sections = {
        "Drivers": show_drivers,
        "Warnings": show_warnings,
        "Effects": show_effects,
        "Statistics": show_statistics,
        "Unseen rows": show_unseen,
        "Residuals": show_residuals,
    }
    for tab, show in zip(
        st.tabs(list(sections), key="check tab", on_change="rerun"), sections.values(), strict=True
    ):
        if tab.open:
            with tab:
                show()
    # The verdict takes a pass over every row, so the picture comes first.
    with verdict_place:
        price_place = show_verdict()
    improving.name_the_price(desk, price_place)


if not improving.take_the_page(desk):
    show_check()
