"""Train: pick a method and watch it learn."""

import pandas as pd
import streamlit as st

from linreg.base import words
from linreg.descent.arithmetic import Step, step_from
from linreg.descent.outcome import outcome
from linreg.descent.run import Run
from linreg.figures import theme
from linreg.figures.playback import MAX_PARAMETERS
from parts import state, training, watching
from parts.widgets import markdown, numbers

session = state.session()
desk = session.desk
job = session.job("train", [desk.settings])

with st.sidebar:
    watching.name_subject()
    limit = training.controls(desk)
    angle = watching.choose_angle()
    explain = desk.settings.method != "normal" and watching.switch(
        "Show a step's arithmetic", "arithmetic"
    )
    watching.share_link()
if limit:
    training.show_limit(desk, job.runs(wait=0.05)[0], limit)


def show(runs: list[Run], live: bool) -> None:
    run = runs[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        if not live:
            show_verdict(run)
        watching.progress("train", job, live)
    fit, landscape, content = watching.stage(job, runs, angle)
    paused = watching.paused_at(content)
    step = step_from(run, int(paused)) if explain and paused is not None else None
    content = content | {"live": live, "explains": explain}
    if step:
        marks = fit.step_marks(run.coordinates.to_theta(step.before), step.rows, theme.RED)
        content["marks"] = {"step": paused, "traces": marks}
    watching.play("train", landscape, content, lambda point: desk.train_with(start=point))
    if explain:
        with st.container(key="arithmetic"):
            if step:
                show_step(run, step)
            else:
                st.caption(
                    "Not for rows shuffled on disk."
                    if run.on_disk
                    else "Pause to see a step's arithmetic."
                )
    if len(names := desk.problem.design.parameter_names) > MAX_PARAMETERS and not live:
        with st.expander(f"All {len(names):,} entries of θ at the end of the run"):
            theta = pd.DataFrame({"θ": run.coordinates.to_user(run.points[-1])}, index=names)
            numbers(theta.map(words.number, digits=10))


def show_verdict(run: Run) -> None:
    headline, text = outcome(run)
    box = {"diverged": st.error, "stopped": st.warning}.get(run.status, st.success)
    box(f"**{markdown(headline)}** {markdown(text)}")
    if run.status == "diverged" and st.button(
        f"Use α = {words.number(run.suggested_rate)}", type="primary"
    ):
        desk.train_with(learning_rate=run.suggested_rate)
        st.rerun()


def show_step(run: Run, step: Step) -> None:
    rows = f"all {words.count(desk.problem.rows, 'row')}"
    if step.rows:
        rows = words.rows(step.rows.index.tolist(), 40)
    left, right = st.columns([2, 3])
    left.markdown(
        f"**Step {step.number:,}:** θ after = θ before − α × gradient, with "
        f"**α = {words.number(step.rate, 6)}**. The gradient is the mean of (prediction − actual) "
        f"× input over {rows}, on the {run.coordinates.kind} columns. "
        "The red lines are those errors."
    )
    with right:
        numbers(step.table(desk.problem.design.parameter_names).map(words.number, digits=6))


watching.watch(job, show)
