"""What happens when a visitor leaves: their training stops, and their table is let go."""

import asyncio
import gc
from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from linreg.jobs import Job


@dataclass
class Presence:
    session_id: str
    jobs: dict[str, Job] = field(default_factory=dict)


def _left(visitor: Presence) -> None:
    """Streamlit keeps a session for a while in case the visitor comes back, and then until some
    other visitor leaves. So close it just before it would be out of reach."""
    for job in visitor.jobs.values():
        job.stop()
    patience = st.get_option("server.disconnectedSessionTTL") - 2
    with suppress(RuntimeError):  # No event loop: the cache was cleared, and nobody left.
        asyncio.get_running_loop().call_later(patience, _close, visitor.session_id)


def _close(session_id: str) -> None:
    if not Runtime.instance().is_active_session(session_id):
        Runtime.instance().close_session(session_id)
        gc.collect()


@st.cache_resource(scope="session", on_release=_left, show_spinner=False)
def presence() -> Presence:
    context = get_script_run_ctx()
    assert context
    return Presence(context.session_id)
