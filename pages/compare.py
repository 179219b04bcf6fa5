"""Compare: race several runs from one start, and sweep the learning rate."""

from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from linreg import InputError
from linreg.base import words
from linreg.descent import comparison
from linreg.descent.run import Run
from linreg.descent.settings import METHODS, Settings
from linreg.figures import checks, theme
from parts import display, state, training, watching
from parts.catalogue import ALL_METHODS, MAX_RUNS
from parts.widgets import button, column_for, editor, markdown, numbers

session = state.session()
desk = session.desk
_NAMES: dict[Any, str] = dict(METHODS)


def line_up(race: tuple[Settings, ...]) -> None:
    desk.race = race
    st.session_state.line_ups = st.session_state.get("line_ups", 0) + 1


def edit_runs() -> None:
    """Every setting has a column, but for the start and the seed, which all runs share."""
    declared = {n: s for n, s in Settings.declared().items() if n not in ("start", "seed")}
    default = Settings("batch")

    def table() -> pd.DataFrame:
        frame = pd.DataFrame([vars(settings) for settings in desk.race], columns=list(declared))
        return frame.astype({name: float for name in declared if getattr(default, name) is None})

    columns = {name: column_for(each, getattr(default, name)) for name, each in declared.items()}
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
    desk.race = tuple(map(Settings.picked, rows.to_dict("records")))


def show(runs: list[Run], live: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if not live:
            st.info(markdown(desk.memo("advice", (), lambda: comparison.advice(desk.problem))))
        watching.progress("compare", job, live)
    _, landscape, content = watching.stage(job, runs, angle, clock)
    watching.play("compare", landscape, content | {"live": live})
    numbers(comparison.table(runs))
    st.caption(
        "The textbook's batch descent touches every row in every step. Ours reads the rows once "
        "into a summary and steps on that, so our time, which includes the summary, is far less "
        "than that count suggests. The distance is the typical difference between a run's "
        f"predictions of {markdown(desk.problem.design.target.name)} and the exact ones."
    )


def show_sweep() -> None:
    descents = [method for method in METHODS if method != "normal"]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        method: Any = st.segmented_control(
            "Method",
            descents,
            default="batch",
            required=True,
            format_func=lambda name: METHODS[name],
        )
        scale = st.toggle("Scale the inputs", desk.settings.scale)
    settings = replace(desk.settings, method=method, scale=scale, learning_rate=None, epochs=None)
    table, swept, stable = desk.memo(
        "sweep", settings, lambda: comparison.sweep(desk.optimum, settings)
    )

    def run_rate(rates: list[float]) -> None:
        desk.settings = replace(swept, learning_rate=rates[0])
        st.switch_page("train.py")

    label = f"{'safe up to' if settings.stochastic else 'stable limit'} {words.number(stable, 3)}"
    st.caption(
        f"The cost after {words.count(swept.epochs or 0, 'epoch')}. Click a point to run it."
    )
    figure = checks.sweep(table, stable, label, theme.METHOD_COLOURS[method])
    display.chart(figure, "sweep", "Final cost against learning rate", 460, run_rate)


with st.sidebar:
    watching.name_subject()
    view = st.segmented_control(
        "Show",
        ["Race", "Rate sweep"],
        default="Race",
        required=True,
        key="compare view",
        persist_state="session",
    )
if view == "Rate sweep":
    st.subheader("Which learning rate?")
    show_sweep()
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
    button(
        "Scaled against raw",
        line_up,
        (Settings("batch", scale=False, epochs=2000), Settings("batch")),
        width="stretch",
    )
    with st.popover("Edit the runs", width="stretch"), st.container(width=720):
        edit_runs()
    clock: Any = st.radio(
        "Race by",
        ["epochs", "updates", "time"],
        format_func={"epochs": "Epochs", "updates": "Updates", "time": "Measured time"}.__getitem__,
        key="clock",
        persist_state="session",
    )
    training.start(desk)
    angle = watching.choose_angle()
    watching.share_link()

possible = [s for s in desk.race if s.method != "normal" or desk.optimum.solution]
if not 1 <= len(possible) <= MAX_RUNS:
    raise InputError(f"Line up between 1 and {MAX_RUNS} runs under Edit the runs.")
job = session.job(
    "compare", [replace(s, start=desk.settings.start, seed=desk.settings.seed) for s in possible]
)
watching.watch(job, show)
