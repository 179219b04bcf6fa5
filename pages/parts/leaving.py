"""When a visitor leaves, their training stops. Unless they soon come back, memory is freed."""

import asyncio
import ctypes
import gc
import platform
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from linreg.descent.jobs import Job

# Left to itself, glibc keeps up to 64 MB of freed memory for every thread that has used any.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
if _GLIBC := platform.libc_ver()[0] == "glibc" and ctypes.CDLL(None):
    _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2**22)
    _GLIBC.mallopt(_M_MMAP_THRESHOLD, 2**25)


class Work(Protocol):
    """Whatever a visitor has made, and the training that is under way for it."""

    jobs: dict[str, Job]


@dataclass(eq=False)
class Visit:
    session_id: str
    work: Work


_ended: dict[str, Visit] = {}


def _left(visit: Visit) -> None:
    """Streamlit keeps a session for a while in case the visitor comes back, and then until some
    other visitor leaves. So close it just before it would be out of reach."""
    for page, job in list(visit.work.jobs.items()):
        if job.running:
            visit.work.jobs.pop(page, job).stop()
    patience = st.get_option("server.disconnectedSessionTTL") - 2
    with suppress(RuntimeError):  # No event loop: the cache was cleared, and nobody left.
        asyncio.get_running_loop().call_later(patience, _close, visit)
        _ended[visit.session_id] = visit


def _close(visit: Visit) -> None:
    if _ended.get(visit.session_id) is not visit:  # It came back, and has since left again.
        return
    del _ended[visit.session_id]
    if not Runtime.instance().is_active_session(visit.session_id):
        Runtime.instance().close_session(visit.session_id)
        vars(visit.work).clear()  # Streamlit's loop still refers to the last session it served.
        asyncio.get_running_loop().call_later(1, _give_memory_back)


def _give_memory_back() -> None:
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)


@st.cache_resource(scope="session", on_release=_left, show_spinner=False)
def watch_for_leaving(_work: Work) -> Visit:
    context = get_script_run_ctx()
    assert context
    return Visit(context.session_id, _work)
