"""The Data page's account of how the file was read, and the controls that overrule it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import pandas as pd
import streamlit as st

from linreg.base import words
from linreg.reading import SEPARATORS, Kind, LeftOut, Scan, Source, Table, describe
from linreg.work.notes import needs_decision, rows_lost
from parts.desk import Desk
from parts.widgets import attempt, button, control, markdown

PREVIEW_ROWS, PREVIEW_COLUMNS = 500, 200
MOST_OPEN = 3
USE, LEAVE_OUT = "Use", "Leave out"
ACTION = "\u2060action"
"""The column of buttons. The invisible mark keeps its name apart from any of the user's."""
DATE_ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}


def reread(desk: Desk, **changes: Any) -> None:
    origin = desk.draft.origin
    options = replace(origin.options, **changes)
    if "sheet" in changes:
        options = replace(options, keep_rows=())
    # Kinds belong to columns, which another sheet or header may not have.
    afresh = options if "kinds" in changes else replace(options, kinds={})
    desk.take_up(replace(origin, options=options), afresh)


def notes(desk: Desk, count_place: Any) -> None:
    """Those that need a decision, each with its remedy. The rest fold into a count."""
    source = desk.draft.source
    assert source
    every = source.notes if desk.rejected else desk.problem.notes
    remedies = {note: _remedies(desk, note) for note in every}
    urgent = [note for note in every if needs_decision(note, source.row_count)][:MOST_OPEN]

    def show(note: str) -> None:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(markdown(note), width="stretch")
            for label, action in remedies[note].items():
                button(label, action, key=f"{label} {every.index(note)}")

    if urgent:
        with st.container(key="decisions", gap="xsmall"):
            for note in urgent:
                show(note)
    if rest := [note for note in remedies if note not in urgent]:
        count = words.count(len(rest), "more note" if urgent else "note")
        with count_place.popover(count, type="tertiary", key="notes"), st.container(width=620):
            for note in rest:
                show(note)


def _remedies(desk: Desk, note: str) -> dict[str, Callable[[], None]]:
    """One click for what a note points out."""
    table, options, spec = desk.draft.source, desk.draft.origin.options, desk.draft.spec
    if not isinstance(table, Table | Scan):
        return {}
    for code in {code for codes in table.suspected_gap_codes.values() for code in codes}:
        if note.startswith(f"The value {code:g} "):
            treat = partial(reread, desk, gap_codes=(*options.gap_codes, code))
            return {f"Treat {words.number(code, 8)} as a gap": treat}
    if "keep labels" in note:
        return {"Keep those labels apart": partial(reread, desk, merge_labels=False)}
    if rows_lost(note) and not spec.fill_gaps:
        return {"Fill the gaps": partial(desk.refit, replace(spec, fill_gaps=True))}
    if note.startswith("Left out row"):
        below = (row for row in _unread(table) if row.row > (table.options.header_row or 0))
        if rows := [row.row for row in below if f": {row.reason}" in note]:
            return {f"Read {words.rows(rows, 3)} as data": partial(_use, desk, rows)}
    return {}


def _unread(source: Source) -> list[LeftOut]:
    """The rows that the reader took for something else."""
    return [row for row in source.left_out if row.reason != "empty"]


def _use(desk: Desk, rows: list[int]) -> None:
    """Bring rows into the fit, whoever left them out."""
    spec, kept = desk.draft.spec, desk.draft.origin.options.keep_rows
    if set(rows) & set(spec.exclude):
        desk.refit(replace(spec, exclude=tuple(set(spec.exclude) - set(rows))))
    else:
        reread(desk, keep_rows=(*kept, *rows))


def _leave_out(desk: Desk, rows: list[int]) -> None:
    spec, kept = desk.draft.spec, desk.draft.origin.options.keep_rows
    if set(rows) & set(kept):
        reread(desk, keep_rows=[row for row in kept if row not in rows])
    else:
        assert desk.draft.source
        desk.propose(
            desk.draft.origin, desk.draft.source, replace(spec, exclude=(*spec.exclude, *rows))
        )


def _row_buttons(desk: Desk, rows: list[int], key: str) -> Any:
    def click() -> None:
        clicked = st.session_state[key]
        (_use if clicked.label == USE else _leave_out)(desk, [rows[clicked.row]])

    more: dict[str, Any] = {"type": "tertiary", "pinned": True, "width": 90, "key": key}
    return st.column_config.ButtonColumn("", on_click=attempt, args=(click,), **more)


def details(desk: Desk) -> None:
    source = desk.draft.source
    if source is None:
        _overrides(desk)
        return
    sections = {
        "Preview": lambda: _preview(desk, source),
        "Columns": lambda: _columns(desk, source),
        "Rows left out": lambda: _left_out(desk, source),
        "How it was read": lambda: _overrides(desk),
    }
    for tab, show in zip(
        st.tabs(list(sections), key="data tab", on_change="rerun"), sections.values(), strict=True
    ):
        if tab.open:
            with tab:
                show()


def _first_part(desk: Desk, source: Source) -> Table:
    """The table itself, or the first part of one that stays on disk."""
    if isinstance(source, Table):
        return source
    frame = desk.memo("first part", source, lambda: source.parts(list(source.columns))[0]())
    st.caption(f"The file stays on disk. This shows its first {len(frame):,} rows.")
    return Table(source.name, frame, source.columns)


def _preview(desk: Desk, source: Source) -> None:
    frame = _first_part(desk, source).frame.iloc[:, :PREVIEW_COLUMNS]
    if len(frame) > PREVIEW_ROWS:  # The last rows are where a total would be.
        frame = pd.concat([frame.head(PREVIEW_ROWS - 50), frame.tail(50)])
    formats: dict[str, Any] = {"_index": st.column_config.NumberColumn("row", format="%d")}
    for name, cells in frame.items():
        if source.columns[name].style.percent:
            formats[name] = st.column_config.NumberColumn(format="percent")
        elif source.columns[name].style.time:
            frame[name] = cells.map(words.clock, na_action="ignore")
        elif source.columns[name].kind == "date" and cells.equals(cells.dt.normalize()):
            formats[name] = st.column_config.DateColumn()
    labels = dict.fromkeys(frame.select_dtypes("category"), object)
    formats[ACTION] = _row_buttons(desk, frame.index.tolist(), "preview row")
    actions = [USE if row in desk.draft.spec.exclude else LEAVE_OUT for row in frame.index]
    shown = frame.astype(labels).assign(**{ACTION: actions})
    st.dataframe(shown, column_config=formats, height=300, placeholder="")
    st.caption(
        f"{words.count(source.row_count, 'row')} and {words.count(len(source.columns), 'column')}."
    )


def _columns(desk: Desk, source: Source) -> None:
    table = _first_part(desk, source)
    overview = desk.memo("overview", source, lambda: describe(table))
    key = f"kinds {id(desk.draft)}" if desk.rejected else f"kinds {id(source)} {desk.revision}"

    def change() -> None:
        edits = st.session_state[key]["edited_rows"]
        kinds = {overview["column"][row]: edit["kind"] for row, edit in edits.items()}
        reread(desk, kinds={**desk.draft.origin.options.kinds, **kinds})

    st.data_editor(
        overview,
        key=key,
        on_change=attempt,
        args=(change,),
        hide_index=True,
        disabled=["column", "gaps", "range", "histogram"],
        column_config={
            "kind": st.column_config.SelectboxColumn(options=get_args(Kind), required=True),
            "histogram": st.column_config.BarChartColumn(y_min=0, color="blue"),
        },
    )
    st.caption(
        "Double-click a kind to change it, for instance to mark a numeric code as a category."
    )


def _left_out(desk: Desk, source: Source) -> None:
    tables = [pd.DataFrame(_unread(source), columns=["row", "reason", "text"])]
    if not desk.rejected:
        tables.append(desk.memo("unused rows", (), desk.problem.selection.unused_rows))
    rows = pd.concat(tables).sort_values("row")
    if rows.empty:
        st.caption(f"Every row{' within the filter' if desk.draft.spec.only else ''} is used.")
        return
    # No click can fill a gap.
    usable = rows["row"].isin([*tables[0]["row"], *desk.draft.spec.exclude])
    rows[ACTION] = pd.Series(USE, rows.index).where(usable)
    formats = {
        "row": st.column_config.NumberColumn(format="%d"),
        ACTION: _row_buttons(desk, rows["row"].tolist(), "left out row"),
    }
    st.dataframe(rows, hide_index=True, placeholder="", column_config=formats)


def _overrides(desk: Desk) -> None:
    table, given = desk.draft.source, desk.draft.origin.options
    found = table.options if isinstance(table, Table | Scan) else given

    def override(
        widget: Any, label: str, name: str, names: dict[Any, str] | None = None, **more: Any
    ) -> None:
        if names is not None:
            more |= {
                "options": list(names),
                "format_func": lambda v: names.get(v, v),
                "index": None,
            }
        decided = getattr(found, name)
        shown = (
            "automatic" if decided is None else f"automatic: {(names or {}).get(decided, decided)}"
        )

        def change(value: Any) -> None:
            reread(desk, **{name: value})

        control(
            widget,
            label,
            getattr(given, name),
            change,
            f"read {name}",
            placeholder=shown,
            width=260,
            **more,
        )

    encodings = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "shift_jis", "gb18030"]
    with st.container(horizontal=True):
        same_file = desk.draft.origin.key == desk.origin.key
        if sheets := getattr(table or (same_file and desk.problem.source), "sheets", ()):
            override(st.selectbox, "Sheet", "sheet", {sheet: sheet for sheet in sheets})
        signs = {sign: name for name, sign in SEPARATORS.items()}
        override(st.selectbox, "Separator", "separator", signs, accept_new_options=True)
        override(st.selectbox, "Decimal mark", "decimal", {".": "point", ",": "comma"})
        override(st.number_input, "Header row (0 for none)", "header_row", min_value=0, value=None)
        override(st.selectbox, "Date order", "date_order", DATE_ORDERS)
        override(
            st.selectbox, "Encoding", "encoding", {e: e for e in encodings}, accept_new_options=True
        )
        codes = [f"{code:.15g}" for code in given.gap_codes]
        control(
            st.multiselect,
            "Numbers that mean a gap",
            codes,
            lambda typed: reread(desk, gap_codes=typed),
            "gap codes",
            options=codes,
            accept_new_options=True,
            placeholder="such as -999",
            width=260,
        )
    merge = "Labels that differ only by case or spacing are one"
    control(
        st.toggle,
        merge,
        given.merge_labels,
        lambda on: reread(desk, merge_labels=on),
        "merge labels",
    )
