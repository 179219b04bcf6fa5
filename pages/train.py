"""Train: pick a method and watch it learn."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from linreg import InputError
from linreg.base import words
from linreg.checks.holdout import Holdout, hold_out
from linreg.descent.arithmetic import Step, step_from
from linreg.descent.outcome import outcome
from linreg.descent.run import Run
from linreg.figures import theme
from linreg.figures.fit import fit_view
from linreg.figures.playback import MAX_PARAMETERS
from linreg.figures.strength import strength_views
from parts import display, state, training, watching
from parts.widgets import attempt, button, markdown, numbers

session = state.session()
desk = session.desk


def choose_holdout() -> Holdout | None:
    about = "Trains on four fifths of the rows, and draws the cost on the other fifth too."
    if watching.switch("Held-out curve", "held out", help=about):
        try:
            return desk.memo("holdout", desk.settings.seed, lambda: hold_out(desk.check))
        except InputError as error:
            st.error(markdown(str(error)))
    return None


with st.sidebar:
    watching.name_subject()
    limit, further = training.controls(desk)
    descends = desk.settings.method != "normal"
    with further:
        holdout = choose_holdout() if descends and desk.optimum.solution else None
    job = session.job("train", [desk.settings], holdout.optimum if holdout else None)
    angle = watching.choose_angle(job.optimum.problem)
    explain = descends and watching.switch("Show a step's arithmetic", "arithmetic")
    watching.share_link()
if limit:
    training.show_limit(desk, job.runs(wait=0.05)[0], limit)


def show_strength() -> None:
    def set_strength(strength: float | None) -> None:
        desk.refit(replace(desk.problem.spec, strength=strength))

    with heading:
        spec = desk.problem.spec
        if spec.searched:
            button("Use the search's strength", set_strength, None, disabled=spec.strength == 1)
            st.caption("Stronger makes the curves smoother and flatter. Drag to try it.")
        else:
            button("Use the best strength", set_strength, None, disabled=spec.strength is None)
            st.caption("The best strength misses unseen rows least. Drag to try others.")
    content = desk.memo(
        "strength",
        angle.along,
        lambda: strength_views(desk.optimum, fit_view(desk.problem, angle.along)),
    )
    display.slider(content, "strength slider", set_strength)


def show(runs: list[Run], live: bool) -> None:
    run = runs[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        if not live:
            show_verdict(run)
        watching.progress("train", job, live)
    view, landscape, content = watching.stage(job, runs, angle, holdout=holdout)
    paused = watching.paused_at(content)
    step = step_from(run, int(paused)) if explain and paused is not None else None
    content = content | {"live": live, "explains": explain}
    if step:
        marks = view.step_marks(run.coordinates.to_theta(step.before), step.rows, theme.RED)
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
    if len(names := run.problem.design.parameter_names) > MAX_PARAMETERS and not live:
        with st.expander(f"All {len(names):,} entries of θ at the end of the run"):
            theta = pd.DataFrame({"θ": run.coordinates.to_user(run.points[-1])}, index=names)
            numbers(theta.map(words.number, digits=10))


def show_verdict(run: Run) -> None:
    headline, text = outcome(run)
    if holdout:
        text += (
            f" This run saw only {run.problem.rows:,} of the {desk.problem.rows:,} rows; "
            "Check and Predict use them all."
        )
    box = {"diverged": st.error, "stopped": st.warning}.get(run.status, st.success)
    box(f"**{markdown(headline)}** {markdown(text)}")
    if run.status in ("diverged", "stopped") and run.mended != desk.settings:
        mended = run.mended
        label = "Solve it exactly" if mended.method == "normal" else "Use automatic settings"
        if st.button(label, type="primary" if run.status == "diverged" else "secondary"):
            attempt(partial(desk.train_with, **vars(mended)))
            st.rerun()


def show_step(run: Run, step: Step) -> None:
    left, right = st.columns([2, 3])
    left.markdown(f"**Step {step.number:,}:** {markdown(step.text)} The red lines are the errors.")
    with right:
        numbers(step.table(run.problem.design.parameter_names).map(words.number, digits=6))


stage = "Training"
if desk.problem.spec.penalty:
    heading = st.container(horizontal=True, vertical_alignment="center")
    with heading:
        look = {"required": True, "label_visibility": "collapsed"}
        stages = ["Training", "Strength"]
        stage = watching.choose(st.segmented_control, "Watch", "stage", stages, **look)
if stage == "Strength":
    show_strength()
else:
    watching.watch(job, show)
