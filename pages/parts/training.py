"""The controls for one run's settings."""

from dataclasses import asdict, replace
from functools import partial
from typing import Any

import streamlit as st

from linreg import words
from linreg.run import Run
from linreg.settings import METHODS
from linreg.terrain import stable_rate
from parts.catalogue import CLASSIC
from parts.desk import Desk
from parts.widgets import button, control


def setting(desk: Desk, widget: Any, label: str, name: str, **more: Any) -> None:
    def change(value: Any) -> None:
        desk.train_with(**{name: value})

    control(widget, label, getattr(desk.settings, name), change, name, **more)


def controls(desk: Desk) -> Any:
    """Returns the place beside the rate where its stable limit belongs."""
    settings, optional = desk.settings, partial(st.number_input, value=None)
    setting(desk, st.radio, "Method", "method", options=list(METHODS), format_func=METHODS.get)
    descends, limit = settings.method != "normal", None
    if descends:
        step = words.power_of_ten(settings.learning_rate or 0.01)
        rate = {"format": "%g", "step": step, "placeholder": "automatic"}
        setting(desk, optional, "Learning rate α", "learning_rate", **rate)
        limit = st.empty()
        epochs = {"min_value": 1, "step": 100, "placeholder": "until converged"}
        setting(desk, optional, "Epochs", "epochs", help="Passes over the rows.", **epochs)
    if settings.method == "minibatch":
        setting(desk, st.number_input, "Batch size", "batch_size", min_value=1)
    scaling = "Descend on columns of mean 0 and spread 1. Results are always in your own units."
    setting(desk, st.toggle, "Scale the inputs", "scale", help=scaling)
    start(desk)
    with st.expander("More settings"):
        if descends:
            decay = {"min_value": 0.0, "step": 0.01, "format": "%g"}
            formula = "The rate in epoch e is α / (1 + decay × e). At 0 it is constant."
            setting(desk, st.number_input, "Decay", "decay", help=formula, **decay)
        setting(
            desk,
            st.number_input,
            "Seed",
            "seed",
            min_value=0,
            help="For shuffling and random starts.",
        )
        _typed_start(desk)
    with st.container(horizontal=True):
        classic = "Batch descent from zeros, unscaled, α = 0.01, 1,500 steps."
        button("Classic run", lambda: desk.train_with(**asdict(CLASSIC)), help=classic)
        automatic = replace(
            CLASSIC, method=settings.method, learning_rate=None, epochs=None, scale=True
        )
        button(
            "Automatic",
            lambda: desk.train_with(**asdict(automatic)),
            disabled=settings == automatic,
        )
    return limit


def start(desk: Desk) -> None:
    now = desk.settings.start
    current = now if isinstance(now, str) else "point"

    def change(choice: Any) -> None:
        desk.train_with(start=now if choice == "point" else choice)

    options = list(dict.fromkeys(["zeros", "random", current]))
    more = {"options": options, "format_func": str.capitalize, "required": True}
    control(st.segmented_control, "Start from", current, change, "start", **more)


def show_limit(desk: Desk, run: Run, place: Any) -> None:
    """The limit for a rate that is typed in, which automatic scaling may not share."""
    settings, limit = desk.settings, run.stable_rate
    if run.coordinates.kind == "decorrelated":
        key = settings.method, settings.batch_size
        limit = desk.memo("limit", key, lambda: stable_rate(desk.problem, settings))
    kind = "Stable limit" if run.steps_per_epoch == 1 else "Safe up to"
    place.caption(f"{kind}: **{words.number(limit, 3)}**")


def _typed_start(desk: Desk) -> None:
    now = desk.settings.start
    control(
        st.text_input,
        "Starting point",
        "" if isinstance(now, str) else ", ".join(f"{value:.6g}" for value in now),
        lambda text: desk.train_with(start=text or "zeros"),
        "typed start",
        help="The intercept and each coefficient in your own units, with commas between them.",
    )
