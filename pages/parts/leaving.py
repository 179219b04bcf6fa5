"""What happens when a visitor leaves: their training stops, and their table is let go."""

import asyncio
import ctypes
import gc
import platform
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

# Left to itself, glibc keeps up to 64 MB of freed memory for every thread that has used any.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
if _GLIBC := platform.libc_ver()[0] == "glibc" and ctypes.CDLL(None):
    _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**22)
    _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**22)


@dataclass
class Presence:
    session_id: str
    work: Any
    """The visitor's `Session`."""


def _left(visitor: Presence) -> None:
    """Streamlit keeps a session for a while in case the visitor comes back, and then until some
    other visitor leaves. So close it just before it would be out of reach."""
    for job in visitor.work.jobs.values():
        job.stop()
    patience = st.get_option("server.disconnectedSessionTTL") - 2
    with suppress(RuntimeError):  # No event loop: the cache was cleared, and nobody left.
        asyncio.get_running_loop().call_later(patience, _close, visitor)


def _close(visitor: Presence) -> None:
    if not Runtime.instance().is_active_session(visitor.session_id):
        Runtime.instance().close_session(visitor.session_id)
        vars(visitor.work).clear()  # Streamlit's loop still refers to the last session it served.
        asyncio.get_running_loop().call_later(1, _give_memory_back)


def _give_memory_back() -> None:
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


@st.cache_resource(scope="session", on_release=_left, show_spinner=False)
def watch_for_leaving(_work: Any) -> Presence:
    context = get_script_run_ctx()
    assert context
    return Presence(context.session_id, _work)
