"""The controls for one run's settings."""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import streamlit as st

from linreg.base import words
from linreg.descent.loop import starting_point
from linreg.descent.run import Run
from linreg.descent.scaling import standardised
from linreg.descent.settings import METHODS, OPTIMIZERS, Settings
from linreg.descent.setup import stable_rate
from linreg.terms.spec import Spec
from parts.catalogue import CLASSIC
from parts.desk import Desk
from parts.widgets import bounds, button, control

_PENALTIES = {"": "None", "ridge": "Ridge", "lasso": "Lasso", "elastic": "Elastic net"}
_LOSSES = {"squared": "Squared", "huber": "Huber"}


def setting(desk: Desk, widget: Any, name: str, **more: Any) -> None:
    def change(value: Any) -> None:
        desk.train_with(**{name: value})

    declared = Settings.declared()[name]
    more = {"help": declared.help, **bounds(declared), **more}
    control(widget, declared.label, getattr(desk.settings, name), change, name, **more)


def controls(desk: Desk) -> tuple[Any, Any]:
    """Returns two places: beside the rate for its stable limit, and among the further settings."""
    settings, optional = desk.settings, partial(st.number_input, value=None)
    setting(desk, st.radio, "method", options=list(METHODS), format_func=METHODS.get, help=None)
    descends, limit = settings.method != "normal", None
    if descends:
        step = words.power_of_ten((settings.learning_rate or 0.02) / 2)  # − never reaches 0.
        setting(desk, optional, "learning_rate", step=step, placeholder="automatic")
        limit = st.empty()
        setting(desk, optional, "epochs", step=100, placeholder="until converged")
    if settings.method == "minibatch":
        setting(desk, st.number_input, "batch_size")
    scaling = "Descend on columns of mean 0 and spread 1. Results are always in your own units."
    setting(desk, st.toggle, "scale", help=scaling)
    start(settings.start, lambda choice: desk.train_with(start=choice))
    with st.expander("More settings"):
        if descends:
            _update_rule(desk)
        _criterion(desk)
        further = st.container()
        if descends:
            setting(desk, st.number_input, "decay", step=0.01)
        setting(desk, st.number_input, "seed")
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
    return limit, further


def _update_rule(desk: Desk) -> None:
    more: dict[str, Any] = {"options": list(OPTIMIZERS), "format_func": OPTIMIZERS.get}
    if desk.optimum.criterion.lasso and desk.settings.optimizer == "plain":
        more |= {"disabled": True, "help": "The lasso reaches its zeros by plain steps only."}
    setting(desk, st.selectbox, "optimizer", **more)
    if desk.settings.optimizer != "plain":
        more = {"value": None, "step": 0.05, "placeholder": "automatic"}
        setting(desk, st.number_input, "momentum", **more)


def _criterion(desk: Desk) -> None:
    def choice(widget: Any, name: str, current: Any, **more: Any) -> None:
        declared = Spec.declared()[name]
        more = {"help": declared.help, **bounds(declared), **more}
        control(widget, declared.label, current, partial(_refit, desk, name), name, **more)

    spec, strength = desk.problem.spec, desk.optimum.criterion.strength
    if spec.searched:
        about = "Multiplies the ridge penalty that the search chose for each group of terms."
        choice(st.number_input, "strength", spec.strength, min_value=1e-6, step=0.5, help=about)
        return
    options = {"options": list(_PENALTIES), "format_func": _PENALTIES.get}
    choice(st.selectbox, "penalty", spec.penalty or "", **options)
    if strength:
        step, best = words.power_of_ten(strength / 2), f"automatic: {words.number(strength, 3)}"
        choice(st.number_input, "strength", spec.strength, value=None, step=step, placeholder=best)
    choice(st.selectbox, "loss", spec.loss, options=list(_LOSSES), format_func=_LOSSES.get)


def _refit(desk: Desk, name: str, value: Any) -> None:
    """One penalty's strength does not suit another."""
    changes = {name: value} if name != "penalty" else {name: value or None, "strength": None}
    desk.refit(replace(desk.problem.spec, **changes))
    if desk.optimum.criterion.lasso and desk.settings.optimizer != "plain":
        desk.train_with(optimizer="plain", momentum=None)
        desk.notices.append("The update rule is plain again, as the lasso works with no other.")


def start(now: str | tuple[float, ...], change: Callable[[Any], object]) -> None:
    current = now if isinstance(now, str) else "point"
    control(
        st.segmented_control,
        "Start from",
        current,
        lambda choice: change(now if choice == "point" else choice),
        "start",
        options=list(dict.fromkeys(["zeros", "random", current])),
        format_func=str.capitalize,
        required=True,
    )


def show_limit(desk: Desk, run: Run, place: Any) -> None:
    """The limit for a rate that is typed in, which automatic scaling or momentum may not share."""
    settings, limit = desk.settings, run.stable_rate
    if settings.learning_rate is None and (
        run.coordinates.kind == "decorrelated" or settings.optimizer == "momentum"
    ):
        key = run.optimum, replace(settings, epochs=None, start="zeros")
        limit = desk.memo("limit", key, lambda: stable_rate(run.optimum, settings))
    if limit:
        kind = "Stable limit" if run.limit_is_exact else "Safe up to"
        place.caption(f"{kind}: **{words.number(limit, 3)}**")


def _typed_start(desk: Desk) -> None:
    def change(text: Any) -> None:
        typed = replace(desk.settings, start=text.strip() or "zeros")
        starting_point(standardised(desk.problem), typed)  # Refuses a wrong count of numbers.
        desk.settings = typed

    now = desk.settings.start
    control(
        st.text_input,
        "Starting point",
        "" if isinstance(now, str) else ", ".join(f"{value:.6g}" for value in now),
        change,
        "typed start",
        help="The intercept and each coefficient in your own units, with commas between them.",
    )
