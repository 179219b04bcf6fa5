"""Undo and Redo, and the controls for work that is kept."""

from concurrent.futures import wait
from datetime import datetime
from pathlib import Path
from typing import Any

import streamlit as st

from linreg.reading.content import MAX_BYTES
from linreg.work.project import SUFFIX, project_file
from linreg.work.steps import step_name
from linreg.work.store import KEPT_BYTES, KEPT_DAYS, Entry
from parts import state
from parts.state import Session
from parts.widgets import button, control, markdown

MOST_LISTED = 8


def undo_and_redo(session: Session) -> None:
    desk = session.desk
    look: dict[str, Any] = {"type": "tertiary", "wrap": False}
    with st.container(key="history", gap=None):
        last = f": {step_name(desk.past[-1], desk.project)}" if desk.past else ""
        label = markdown(f"Undo{last}")
        button(label, desk.undo, key="undo", icon=":material/undo:", disabled=not last, **look)
        if desk.future:
            label = markdown(f"Redo: {step_name(desk.project, desk.future[-1])}")
            button(label, desk.redo, key="redo", icon=":material/redo:", **look)


def keep(session: Session) -> None:
    """The address names the work, so that a reload or a lost connection finds it again."""
    session.keep()
    if session.saving and st.query_params.get("work") != session.id:
        st.query_params["work"] = session.id


@st.fragment(run_every=60)
def watch_the_disk() -> None:
    """A page with such a fragment also runs again as soon as its connection is back."""
    saving = state.session().saving
    if saving and wait([saving], timeout=0.02).done and (error := saving.exception()):
        st.warning(
            markdown(
                f"Your work is not being kept. {error} You can carry on, and save the project."
            )
        )


def save_button(session: Session) -> None:
    project, content = session.desk.project, session.desk.origin.content
    fits = isinstance(content, bytes) or (content.is_file() and content.stat().st_size <= MAX_BYTES)
    st.download_button(
        "Save project",
        lambda: project_file(project),
        Path(project.origin.name).stem + SUFFIX,
        on_click="ignore",
        width="stretch",
        disabled=not fits,
        help="One file with the table and all your choices. Upload it to open it anywhere."
        if fits
        else "A project holds one file of up to 1 GB. Save the model instead.",
    )


def recent_work(session: Session) -> None:
    store = session.store
    if store is None:
        st.caption("Nothing is kept on this server, so save the project before you leave.")
        return
    others = [entry for entry in store.recent() if entry.id not in (session.id, session.parent)]
    if others:
        st.caption("Recent work")
    for entry in others[:MOST_LISTED]:
        _entry(session, entry)
    with st.popover("What is kept", type="tertiary"), st.container(width=380):
        st.markdown(
            markdown(
                f"Your tables and choices are kept on the server's disk, in {store.folder.parent}. "
                f"Only this browser can open them. They are cleared after {KEPT_DAYS} days "
                f"without a change, and the oldest sooner beyond {KEPT_BYTES / 1e9:g} GB."
            )
        )
        control(st.toggle, "Keep my work", store.keeping, store.keep, "keeping")
        for entry in others[MOST_LISTED:]:
            _entry(session, entry)
        if session.saving:
            button("Delete this tab's work", session.forget, session.id)


def _entry(session: Session, entry: Entry) -> None:
    about = markdown(
        f"Predicts {entry.target}. Changed {datetime.fromtimestamp(entry.changed):%d %b %H:%M}."
    )
    look: dict[str, Any] = {"type": "tertiary", "wrap": False}
    with st.container(horizontal=True, wrap=False, gap="xsmall", horizontal_alignment="distribute"):
        button(
            markdown(entry.name), state.reopen, entry.id, key=f"open {entry.id}", help=about, **look
        )
        button("Delete", session.forget, entry.id, key=f"delete {entry.id}", **look)
