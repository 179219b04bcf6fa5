"""Widgets that show a value held in the session and report a change to it."""

import re
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import pandas as pd
import streamlit as st
from msgspec import inspect
from streamlit.runtime.scriptrunner import get_script_run_ctx

from linreg import InputError
from linreg.base.declared import Setting
from parts.state import session

_UNSET = sentinel("_UNSET")


def markdown(text: str) -> str:
    """A user's text, safe from Markdown.

    Links, emoji codes and arrows are found after escapes are undone, so an invisible character
    breaks those up.
    """
    broken = re.sub(
        r"(:(?=[\w/+-])|@|www|-(?=[->])|<(?=[-=])|[>~](?==))", "\\1\u2060", text, flags=re.I
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(broken.split()))


def bullets(lines: Iterable[str]) -> None:
    st.markdown("\n".join(f"- {markdown(line)}" for line in lines))


def numbers(table: pd.DataFrame) -> None:
    """A table of numbers that are already written out as text."""
    right = st.column_config.TextColumn(alignment="right")
    st.dataframe(table, column_config=dict.fromkeys(table.columns, right))


def attempt(action: Callable[..., object], *values: Any, beside: str | None = None) -> None:
    """Bad input changes nothing, and becomes a message beside that control or atop the page."""
    try:
        action(*values)
    except InputError as error:
        session().errors[beside] = str(error)


def show_error(key: str | None) -> None:
    if message := session().errors.pop(key, None):
        st.error(markdown(message))


def control(
    widget: Callable[..., Any],
    label: str,
    current: Any,
    change: Callable[[Any], object],
    key: str,
    **more: Any,
) -> None:
    if st.session_state.get(key, _UNSET) != current:
        st.session_state[key] = current
    widget(
        label, key=key, on_change=lambda: attempt(change, st.session_state[key], beside=key), **more
    )
    show_error(key)


def bounds(setting: Setting) -> dict[str, Any]:
    """What a box for a number takes from the setting's declaration."""
    match setting.kind:
        case inspect.IntType(ge=low, le=high):
            return {"min_value": low, "max_value": high}
        case inspect.FloatType(ge=low):
            return {"min_value": None if low is None else float(low), "format": "%g"}
    return {}


def column_for(setting: Setting, default: Any) -> Any:
    """A setting as a column of an editable table."""
    config = st.column_config
    match setting.kind:
        case inspect.BoolType():
            return config.CheckboxColumn(setting.label, default=default)
        case inspect.LiteralType(values=values):
            return config.SelectboxColumn(
                setting.label, options=list(map(str, values)), default=default
            )
    whole = isinstance(setting.kind, inspect.IntType)
    step = 1 if whole else None
    return config.NumberColumn(setting.label, default=default, step=step, **bounds(setting))


def button(label: str, action: Callable[..., object], *values: Any, **more: Any) -> None:
    st.button(label, on_click=attempt, args=(action, *values), **more)


def uploader(label: str, take: Callable[[str, bytes], object], **more: Any) -> None:
    """Hands a file over and empties itself: Streamlit would copy the file anew on every run."""
    number = st.session_state.get(f"{label} count", 0)

    def hand_over() -> None:
        if (file := st.session_state[f"{label} {number}"]) and (context := get_script_run_ctx()):
            st.session_state[f"{label} count"] = number + 1
            context.uploaded_file_mgr.remove_session_files(context.session_id)
            attempt(take, file.name, file.getvalue(), beside=label)

    st.file_uploader(label, key=f"{label} {number}", on_change=hand_over, **more)
    show_error(label)


def editor(
    name: str, version: Hashable, make: Callable[[], pd.DataFrame], **more: Any
) -> pd.DataFrame:
    """An editable table. Streamlit keeps edits against a first frame, which must hold still."""
    known, number, frame = st.session_state.get(f"{name} base", (_UNSET, 0, None))
    if known != version or f"{name} {number}" not in st.session_state:
        number, frame = number + 1, make()
        st.session_state[f"{name} base"] = version, number, frame
    return st.data_editor(
        frame, key=f"{name} {number}", num_rows="dynamic", hide_index=True, **more
    )
