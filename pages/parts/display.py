"""Figures on the page. Unlike `st.plotly_chart`, they update in place, keeping zoom and camera."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from linreg.figures import assets, theme
from parts.widgets import attempt

Handler = Callable[[Any], object]

_BRIDGE = Path(__file__).with_name("bridge.js").read_text("utf-8")


def chart(
    figure: theme.Figure, key: str, label: str, height: int = 320, on_pick: Handler | None = None
) -> None:
    """`on_pick` gets the `customdata` of the points that are clicked or selected."""
    content = {"figure": figure, "height": height, "label": label}
    _mount("Chart", content, key, {"picked": on_pick}, height)


def player(content: dict[str, Any], key: str, on_start: Handler, on_pause: Handler) -> None:
    _mount("Player", content, key, {"start": on_start, "paused": on_pause}, "content")


def slider(content: dict[str, Any], key: str, on_release: Handler) -> None:
    _mount("Slider", content, key, {"strength": on_release}, "content")


def profile(content: dict[str, Any], key: str, height: int) -> None:
    _mount("Profile", content | {"height": height}, key, {}, height)


def what_if(model: str, now: dict[str, Any], on_move: Handler) -> None:
    """What the profiles share. `model` is JSON already: it is large, and seldom changes."""
    with st.container(key="unseen"):
        _mount("WhatIf", model, "what-if model", {}, "content")
        _mount("WhatIf", {"now": now}, "what-if case", {"moved": on_move}, "content")


def _mount(
    kind: str,
    content: dict[str, Any] | str,
    key: str,
    handlers: dict[str, Handler | None],
    height: Any,
) -> None:
    def report(name: str, handler: Handler | None) -> None:
        if handler and (value := st.session_state[key].get(name)) is not None:
            attempt(handler, value)

    callbacks: dict[str, Any] = {
        f"on_{n}_change": partial(report, n, h) for n, h in handlers.items()
    }
    json = content if isinstance(content, str) else theme.to_json(content)
    data = {"kind": kind, "script": assets.script_name(), "json": json}
    component = st.components.v2.component("linreg", js=_BRIDGE, isolate_styles=False)
    component(data=data, key=key, height=height, **callbacks)
