"""The row filter: the line that every page shows, and the controls that set it."""

from dataclasses import replace
from typing import Any

import streamlit as st

from linreg.base import words
from linreg.reading import Column, Table
from linreg.rows.exploration import explore
from linreg.terms.filter import Cell, Only, Range
from parts.desk import Desk
from parts.widgets import button, control, markdown

MOST_LEVELS = 1_000


def keep_only(desk: Desk, conditions: Only) -> None:
    """These take the place of any on the same columns. An open range is no condition."""
    spec = desk.problem.spec
    if spec.searched:
        spec = spec.straight()
    baselines = {
        name: level
        for name, level in spec.baselines.items()
        if isinstance(wanted := conditions.get(name, Range()), Range) or level in wanted
    }
    searched = desk.problem.spec.searched
    desk.refit(replace(spec, only={**spec.only, **conditions}, baselines=baselines))
    if searched:
        desk.notices.append(
            "The model is a straight line again, as the search was made for other rows."
        )


def banner(desk: Desk) -> None:
    problem = desk.problem
    if not (kept := problem.design.filter):
        return
    counts = f"{problem.selection.kept.row_count:,} of {problem.source.row_count:,}"
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="filter"):
        text = markdown(f"Only rows where {kept}: {counts}.")
        st.markdown(f":material/filter_alt: {text}", width="stretch")
        button("Use every row", keep_only, desk, dict.fromkeys(kept.only, Range()), type="tertiary")


def chooser(desk: Desk, along: str) -> None:
    """Opens on the column that is plotted."""
    menu = st.popover("Filter", icon=":material/filter_alt:", key="filters", on_change="rerun")
    if not menu.open:
        return
    columns, only = desk.problem.source.columns, desk.problem.spec.only
    with menu, st.container(width=340):
        names = list(dict.fromkeys([*only, along, *columns]))
        column = columns[st.selectbox("Keep only some rows, by", names, key="filter by")]
        wanted = only.get(column.name)
        if column.kind == "category" or isinstance(wanted, list):
            _levels(desk, column, wanted if isinstance(wanted, list) else [])
        else:
            _ends(desk, column, wanted or Range())


def _cells(desk: Desk, name: str) -> Any:
    """The column without any filter; of a table on disk, a sample."""
    source, target = desk.problem.source, desk.problem.design.target.name
    if isinstance(source, Table):
        return source.frame[name]
    return desk.memo("unfiltered", (), lambda: explore(source, target).frame)[name]


def _levels(desk: Desk, column: Column, chosen: list[Cell]) -> None:
    labels = []
    if column.kind == "category":
        labels = sorted(_cells(desk, column.name).value_counts().index[:MOST_LEVELS])
    control(
        st.multiselect,
        "Is one of",
        chosen,
        lambda levels: keep_only(desk, {column.name: levels or Range()}),
        "filter levels",
        options=list(dict.fromkeys([*labels, *chosen])),
        format_func=lambda level: _typed(column, level),
        accept_new_options=True,
        placeholder="Any",
        wrap=True,
    )


def _ends(desk: Desk, column: Column, now: Range) -> None:
    cells = _cells(desk, column.name).dropna()

    def box(label: str, end: str, edge: Any) -> None:
        def change(text: str) -> None:
            ends = {"low": now.low, "high": now.high, end: text.strip() or None}
            keep_only(desk, {column.name: Range(**ends)})

        typed, hint = _typed(column, getattr(now, end)), _typed(column, edge) if len(cells) else ""
        control(st.text_input, label, typed, change, f"filter {end}", placeholder=hint)

    box("Lowest" if column.kind == "number" else "Earliest", "low", cells.min())
    box("Highest" if column.kind == "number" else "Latest", "high", cells.max())


def _typed(column: Column, cell: Any) -> str:
    """As it would be typed, to be read back the same."""
    if not isinstance(cell, float):
        return "" if cell is None else str(cell).removesuffix(" 00:00:00")
    text = words.amount(cell, column.style, 10)
    return text.replace(",", "").replace(".", column.style.decimal)
