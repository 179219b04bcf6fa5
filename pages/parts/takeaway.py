"""Files out of and into the Predict page: reports, saved models and scored tables."""

from dataclasses import replace
from io import BytesIO
from typing import Any

import pandas as pd
import streamlit as st

from linreg import Model
from linreg.base import words
from linreg.export import Cover, html_report, workbook
from linreg.export.recipe import MAX_TERMS
from linreg.export.report import embedded
from linreg.forecasting.outlook import Outlook
from linreg.model import saving
from linreg.model.answer import Answer
from linreg.model.model import from_bytes
from linreg.model.scoring import score_file
from linreg.reading import ReadOptions, Table
from linreg.work.project import Origin
from parts import state
from parts.desk import Desk
from parts.keeping import save_button
from parts.state import Session
from parts.widgets import button, control, markdown, uploader


def downloads(
    model: Model, shown: Answer, session: Session | None, outlook: Outlook | None
) -> None:
    """Each file is made only when it is asked for. Without a session there is only the model."""
    st.subheader("Take it away", anchor=False)
    if model.solution and len(model.design.kept) <= MAX_TERMS:
        run = session.jobs["train"].runs()[0] if session else None
        check = session.desk.check if session else None
        cover = _cover(model, session.desk.origin.name if session else state.session().opened_name)
        points = bool(run) and st.checkbox(
            "Data points in the report", True, key="points", persist_state="session"
        )
        st.caption(markdown(embedded(run, outlook, points)))
        _download(
            "Report (HTML)",
            lambda: html_report(model, run, check, points, shown, cover, outlook),
            "report.html",
            type="primary",
        )
        _download(
            "Workbook (Excel)", lambda: workbook(model, check, shown, cover, outlook), "model.xlsx"
        )
    else:
        st.caption(f"A report holds up to {MAX_TERMS:,} terms.")
    _download("Save the model", lambda: saving.dumps(model), "model.json")
    if session:
        save_button(session)


def _cover(model: Model, source: str) -> Cover:
    """Each target has its own words, so that none is left over from another question."""
    desk = state.session().desk

    def box(label: str, field: str, hint: str) -> str:
        def keep(text: str) -> None:
            texts: Any = {**getattr(desk.what_if, field), model.target: text}
            desk.what_if = replace(desk.what_if, **{field: texts})

        typed: str = getattr(desk.what_if, field).get(model.target, "")
        # Sent as it is typed, so that closing the popover or reloading loses nothing.
        control(st.text_input, label, typed, keep, field, placeholder=hint, live=True)
        return typed

    with (
        st.popover("Title and conclusion", icon=":material/edit:", width="stretch"),
        st.container(width=640),
    ):
        title = box("Title", "titles", Cover().heading(model))
        conclusion = box("Conclusion", "conclusions", "A sentence or two, to head the report")
    return Cover(title, conclusion, source)


def open_model(session: Session) -> None:
    def take(name: str, content: bytes) -> None:
        session.opened, session.opened_name = from_bytes(content, name), name
        session.come_back()

    with st.expander("Open a saved model", expanded=bool(session.opened)):
        uploader("Saved model", take, label_visibility="collapsed")
        if session.opened:
            table = markdown(session.own.origin.name)
            button(f"Refit it to {table}", session.fit_like, session.opened, wrap=True)
            st.button("Back to the table's fit", on_click=setattr, args=(session, "opened", None))


def score(model: Model, level: float, desk: Desk | None) -> None:
    def take(name: str, content: bytes) -> None:
        st.session_state["to score"] = Origin(name, content)

    uploader("A file with the same inputs", take)
    file: Origin | None = st.session_state.get("to score")
    content: Any = file and file.content
    if file:
        label = markdown(f"Put {file.name} away")
        button(label, st.session_state.pop, "to score", type="tertiary", icon=":material/close:")
    options, only_blank = ReadOptions(), False
    if not file and desk and isinstance(source := desk.problem.source, Table):
        origin = desk.origin
        blank = int(source.frame[model.target].isna().sum())
        choices = {
            False: "Every row",
            True: f"The {words.count(blank, 'row')} with no {markdown(model.target)}",
        }
        chosen = st.pills(
            f"Or score {markdown(origin.name)}",
            list(choices)[: 1 + bool(blank)],
            format_func=choices.__getitem__,
            key=f"score own {bool(blank)}",
            persist_state="session",
        )
        if chosen is not None:
            content, options, only_blank = origin.content, origin.options, chosen
    if content is None:
        return
    key = file.key if file else only_blank, model.basis, model.theta.tobytes(), level
    if st.session_state.get("scored", (None,))[0] != key:
        out = BytesIO()
        counts = score_file(
            model, content, out, options, level=level, only_blank=only_blank, byte_order_mark=True
        )
        st.session_state.scored = key, out.getvalue(), *counts
    _, scored, rows, failed, notes, separator, decimal, record = st.session_state.scored
    for note in notes:
        st.warning(markdown(note))
    with st.container(horizontal=True, vertical_alignment="center"):
        trouble = f" {failed:,} could not be scored; the note column says why." * bool(failed)
        _download(
            "Download predictions",
            lambda: scored,
            "predictions.csv",
            type="primary",
            width="content",
        )
        say = st.warning if failed else st.success
        say(f"{words.count(rows, 'row')}, in their order.{trouble} {markdown(record)}")
    preview = pd.read_csv(
        BytesIO(scored), sep=separator, nrows=200, dtype=str, keep_default_na=False
    )
    for name in preview.columns[-4 - (model.status == "stopped") : -1]:
        cells = pd.to_numeric(preview[name].str.replace(decimal, "."), errors="coerce")
        preview[name] = cells.map(model.design.target.show, na_action="ignore").fillna("")
    st.dataframe(preview, hide_index=True)


def _download(label: str, make: Any, name: str, width: Any = "stretch", **more: Any) -> None:
    st.download_button(label, make, name, on_click="ignore", width=width, **more)
