"""The Data page's charts: every column in small, strongest first, and one of them in full."""

from dataclasses import replace
from functools import partial
from typing import Any
from urllib.parse import quote

import streamlit as st

from linreg.base import words
from linreg.figures.exploration import Scatter, first_colour, thumbnail
from linreg.reading.defaults import CONSTANT, EMPTY, FREE_TEXT, IDENTIFIER
from linreg.rows.exploration import Exploration
from linreg.terms.filter import Filter
from parts import display, filtering
from parts.desk import Desk
from parts.widgets import button, control, markdown

CARDS = 5
USELESS = (IDENTIFIER, CONSTANT, FREE_TEXT, EMPTY)


def show(desk: Desk) -> None:
    seen, spec, chart = desk.exploration, desk.problem.spec, desk.chart
    inputs, reasons = set(spec.features or ()), desk.defaults(seen.target)[1]
    telling = {n for n, why in reasons.items() if why == FREE_TEXT and seen.shares[n] >= 0.05}
    useless = {name for name, why in reasons.items() if why in USELESS} - inputs - telling
    names = [name for name in seen.shares if name not in useless]
    along = chart.along if chart.along in names else next(n for n in names if n in inputs)
    colours = [name for name in seen.groupings if name != along and name not in useless]
    by = first_colour(seen, along) if chart.by is None else chart.by
    by = by if by in colours else None

    def choose(field: str, value: Any) -> None:
        desk.chart = replace(desk.chart, **{field: value})

    if len(names) > 1:
        _cards(desk, seen, names, along)
    with st.container(horizontal=True, vertical_alignment="bottom", horizontal_alignment="right"):
        if len(names) > 1:
            put = partial(choose, "along")
            control(st.selectbox, "Plot against", along, put, "plot against", options=names)
        if colours:
            more = {"options": ["", *colours], "format_func": lambda name: name or "Nothing"}
            control(st.selectbox, "Colour by", by or "", partial(choose, "by"), "colour by", **more)
        if by:
            control(st.toggle, "Split", chart.split, partial(choose, "split"), "split")
        filtering.chooser(desk, along)
    scatter = Scatter(seen, desk.optimum, along, by, bool(by) and chart.split)

    def pick(rows: list[int]) -> None:
        choose("along", along)  # A filter may change the ranking, but not what is plotted.
        offers[:] = seen.filters_around(rows, along, by)

    offers: list[Any] = desk.memo("pointed at", (along, by), list)
    figure = desk.memo("scatter", (along, by, scatter.split), scatter.figure)
    display.chart(figure, "scatter", scatter.label, 330 if len(names) > 1 else 370, on_pick=pick)
    with st.container(horizontal=True, vertical_alignment="center"):
        for only in offers:
            label = markdown(f"Only where {Filter(only, seen.source.columns)}")
            button(label, filtering.keep_only, desk, only, icon=":material/filter_alt:")
        if not offers:
            st.caption(f"{scatter.note} Drag across the chart to keep only some rows.")


def _cards(desk: Desk, seen: Exploration, names: list[str], along: str) -> None:
    """Each is a button, with its picture for a background. They turn to the one that is plotted."""
    start = names.index(along) // CARDS * CARDS
    shown, inputs = names[start : start + CARDS], desk.problem.design.inputs

    def plot(name: str) -> None:
        desk.chart = replace(desk.chart, along=name)

    with st.container(key="ranking", gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="small"):
            title = f"How much of {words.clipped(seen.target)} each column explains alone"
            st.markdown(markdown(title), width="stretch")
            if len(names) > CARDS:
                for label, at in (("Stronger", start - CARDS), ("Weaker", start + CARDS)):
                    name = names[at] if 0 <= at < len(names) else None
                    button(label, plot, name, type="tertiary", disabled=name is None)
        styles, labels = [], desk.memo("labels", (), partial(seen.labels, 30))
        with st.container(horizontal=True, wrap=False, gap="xsmall", key="cards"):
            for place, name in enumerate(shown):
                remark = "" if name in inputs else " *not used*"
                if seen.source.columns[name].kind == "date" and (cycle := seen.cycle_of(name)):
                    remark = f" by {cycle.period}{remark}"
                button(
                    f"{markdown(labels[name])} **{seen.shares[name]:.0%}**{remark}",
                    plot,
                    name,
                    key=f"card-{place}",
                    type="primary" if name == along else "secondary",
                    width="stretch",
                    wrap=True,
                )
                picture = desk.memo(f"card {place}", name, partial(thumbnail, seen, name))
                address = f"data:image/svg+xml,{quote(picture)}"
                styles.append(f'.st-key-card-{place} {{ --picture: url("{address}"); }}')
    st.html(f"<style>{''.join(styles)}</style>")
