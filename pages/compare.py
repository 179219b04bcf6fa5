"""Compare: race several runs from one start, and sweep the learning rate."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st
from msgspec import inspect

from linreg import InputError
from linreg.base import words
from linreg.descent import comparison
from linreg.descent.run import Run
from linreg.descent.settings import METHODS, OPTIMIZERS, Settings
from linreg.figures import checks, theme
from parts import display, state, training, watching
from parts.catalogue import ALL_METHODS, MAX_RUNS
from parts.widgets import attempt, button, column_for, editor, markdown, show_error

session = state.session()
desk = session.desk
_NAMES: dict[Any, str] = dict(METHODS)
CLOCKS = {"epochs": "Epochs", "updates": "Updates", "time": "Measured time"}


def race_start() -> Any:
    """All runs share one start, which is not Train's."""
    return desk.race[0].start if desk.race else "zeros"


def start_from(start: Any, race: Iterable[Settings] | None = None) -> None:
    desk.race = tuple(replace(s, start=start) for s in (desk.race if race is None else race))


def line_up(race: tuple[Settings, ...]) -> None:
    start_from(race_start(), race)
    st.session_state.line_ups = st.session_state.get("line_ups", 0) + 1


def edit_runs() -> None:
    """Every setting has a column, but for the start and the seed, which all runs share.

    Fractions are edited as text, because a column of numbers drops the e of 1e-3.
    """
    declared = {n: s for n, s in Settings.declared().items() if n not in ("start", "seed")}
    fractions = [n for n, s in declared.items() if isinstance(s.kind, inspect.FloatType)]
    default = Settings("batch")

    def table() -> pd.DataFrame:
        frame = pd.DataFrame([vars(settings) for settings in desk.race], columns=list(declared))
        frame = frame.astype({name: float for name in declared if getattr(default, name) is None})
        return frame.astype(dict.fromkeys(fractions, "string"))

    def take(rows: list[dict[str, Any]]) -> None:
        typed = (row | {name: _number(row[name]) for name in fractions} for row in rows)
        start_from(race_start(), map(Settings.picked, typed))

    columns = {name: column_for(each, getattr(default, name)) for name, each in declared.items()}
    columns |= {name: st.column_config.TextColumn(declared[name].label) for name in fractions}
    columns["method"] = st.column_config.SelectboxColumn(
        "Method",
        width=170,
        options=list(METHODS),
        format_func=_NAMES.__getitem__,
        default="batch",
        required=True,
    )
    version = desk.revision, st.session_state.get("line_ups")
    edited = editor("runs", version, table, column_config=columns, placeholder="automatic")
    rows = edited.dropna(subset="method").astype(object).where(edited.notna(), None)
    attempt(take, rows.to_dict("records"), beside="runs")
    show_error("runs")


def _number(text: str | None) -> float | str | None:
    """What is no number stays text, so that the message can quote it."""
    try:
        return float(text) if text else None
    except ValueError:
        return text


def result(runs: list[Run]) -> str:
    """Who won and who never began, in Markdown."""
    found = []
    if job.stopped:
        found.append("**You stopped the race.**")
    if job.never_began:
        found.append(markdown(f"Never began: {'; '.join(job.never_began)}."))
    if sum(run.status != "exact" for run in runs) > 1:
        winner = comparison.winner(runs, "steps" if clock == "updates" else clock)
        first = f"First descent to get there, by {CLOCKS[clock].lower()}: {winner}."
        found.append(f"**{markdown(first)}**" if winner else "**No descent got there.**")
    if not found or any(run.status == "exact" for run in runs):
        found.append(markdown(desk.memo("advice", (), lambda: comparison.advice(desk.problem))))
    return " ".join(found)


def show(runs: list[Run], live: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if not live:
            st.info(result(runs))
        watching.progress("compare", job, live)
    _, landscape, content = watching.stage(job, runs, angle, clock)
    watching.play("compare", landscape, content | {"live": live}, start_from)
    st.table(comparison.table(runs).map(markdown))  # Unlike a data frame, it cuts no name short.
    st.caption(
        "The distance is how far a run's predictions of "
        f"{markdown(desk.problem.design.target.name)} typically are from the exact ones. Batch "
        "descent here summarises the rows once and steps on that summary, so it takes less time "
        "than its count of rows suggests."
    )


def show_sweep() -> None:
    descents = [method for method in METHODS if method != "normal"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method = watching.choose(
            st.segmented_control, "Method", "swept", descents, required=True, format_func=_NAMES.get
        )
        usual = desk.settings.scale
        scale = watching.choose(st.toggle, "Scale the inputs", "scaled", [usual, not usual])
    settings = replace(desk.settings, method=method, scale=scale, learning_rate=None, epochs=None)
    table, swept, stable = desk.memo(
        "sweep", settings, lambda: comparison.sweep(desk.optimum, settings)
    )

    def run_rate(rates: list[float]) -> None:
        desk.settings = replace(swept, learning_rate=rates[0])
        st.switch_page("train.py")

    exact = not settings.stochastic and desk.problem.spec.loss == "squared"
    label = f"{'stable limit' if exact else 'safe up to'} {words.number(stable or 0, 3)}"
    rule = "" if swept.optimizer == "plain" else f" with {OPTIMIZERS[swept.optimizer]}, as on Train"
    st.caption(
        f"The cost after {words.count(swept.epochs or 0, 'epoch')}{rule}. The best rate converged "
        "soonest or, if none did, ended lowest. Click a point to run it."
    )
    figure = checks.sweep(table, stable, label, theme.METHOD_COLOURS[method])
    display.chart(figure, "sweep", "Final cost against learning rate", 460, run_rate)


with st.sidebar:
    watching.name_subject()
    views = ["Race", "Rate sweep"]
    view = watching.choose(st.segmented_control, "Show", "compare", views, required=True)
if view == "Rate sweep":
    st.subheader("Which learning rate?")
    show_sweep()
    with st.sidebar:
        watching.share_link()
    st.stop()

with st.sidebar:
    st.caption("Line up")
    button("All four methods", line_up, ALL_METHODS, width="stretch")
    button(
        "Three learning rates",
        lambda: line_up(comparison.three_rates(desk.optimum)),
        width="stretch",
    )
    sizes = tuple(Settings("minibatch", batch_size=size) for size in (4, 16, 64))
    button("Three batch sizes", line_up, sizes, width="stretch")
    plain_only = bool(desk.optimum.criterion.lasso)
    rules = comparison.three_rules()
    button("Three update rules", line_up, rules, width="stretch", disabled=plain_only)
    button(
        "Scaled against raw",
        line_up,
        (Settings("batch", scale=False, epochs=2000), Settings("batch")),
        width="stretch",
    )
    with st.popover("Edit the runs", width="stretch"), st.container(width=1000, key="runs"):
        edit_runs()
    clock = watching.choose(st.radio, "Race by", "clock", CLOCKS, format_func=CLOCKS.get)
    start = race_start()
    if isinstance(start, tuple) and len(start) != len(desk.problem.design.is_kept):
        start = "zeros"  # That point was for other terms.
    training.start(start, start_from)
    angle = watching.choose_angle(desk.problem)
    watching.share_link()

possible = [s for s in desk.race if s.method != "normal" or desk.optimum.solution]
if not 1 <= len(possible) <= MAX_RUNS:
    raise InputError(f"Line up between 1 and {MAX_RUNS} runs under Edit the runs.")
job = session.job("compare", [replace(s, start=start, seed=desk.settings.seed) for s in possible])
watching.watch(job, show)
