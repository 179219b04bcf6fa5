"""A searched model's pictures, in a grid."""

import streamlit as st

from linreg.figures.pictures import Picture, how_to_read, pictures
from linreg.model.partial_dependence import subjects
from linreg.solving.optimum import Optimum
from parts import display
from parts.desk import Desk
from parts.widgets import markdown


def show(desk: Desk, optimum: Optimum, across: int, height: int = 170) -> None:
    """Two rows at a time, the strongest first."""
    ranked, size = desk.memo("subjects", optimum, lambda: subjects(optimum)), 2 * across
    grid, start = st.container(gap="xsmall"), 0
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.caption(markdown(how_to_read(optimum.design.target)), width="stretch")
        if len(ranked) > size:
            start = st.selectbox(
                "Pictures",
                range(0, len(ranked), size),
                format_func=lambda i: f"{i + 1} to {min(i + size, len(ranked))} of {len(ranked)}",
                label_visibility="collapsed",
                width=170,
            )
    shown = ranked[start : start + size]
    drawn: list[Picture] = desk.memo("pictures", (optimum, shown), lambda: pictures(optimum, shown))
    for first in range(0, len(drawn), across):
        row = enumerate(drawn[first : first + across], start=first)
        for column, (place, (title, figure)) in zip(grid.columns(across), row, strict=False):
            with column.container(gap=None):
                st.markdown(f"**{markdown(title)}**")
                label = f"{optimum.design.target.name} against {title}"
                display.chart(figure, f"picture {place}", label, height)
