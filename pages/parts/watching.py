"""The player with a job behind it, for the Train and Compare pages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from linreg import InputError
from linreg.base import words
from linreg.checks.holdout import Holdout
from linreg.descent.jobs import Job
from linreg.descent.run import Run
from linreg.figures.fit import FitView, default_along, fit_view
from linreg.figures.landscape import Landscape, default_axes
from linreg.figures.playback import Clock, playback
from linreg.solving.problem import Problem
from parts import display, links
from parts.state import session
from parts.widgets import control, markdown

QUICK_SECONDS = 0.15
"""A job that takes no more than this for each run is sent whole. A longer one is streamed."""
LONG_FROM_ROWS = 200_000
"""From here on only batch descent is quick, so the page waits for no more than that."""


@dataclass(frozen=True)
class Angle:
    """How the model is looked at: the input along the fit, and the two parameters of the cost."""

    along: str | None
    axes: tuple[int, int]


def name_subject() -> None:
    desk = session().desk
    inputs = words.listing(list(desk.problem.design.inputs), 2)
    spec = desk.problem.spec
    named = spec.forms() if spec.searched else spec.criteria()
    criteria = f", with {words.listing(named)}" if named else ""
    st.caption(markdown(f"{desk.origin.name} · {spec.target} from {inputs}{criteria}"))


def share_link() -> None:
    """Opening it runs the page again, because a pause runs only the player's part."""
    if link := links.link(session().desk):
        with st.popover("Link to this view", type="tertiary", key="link", on_change="rerun"):
            st.code(link, language=None, width=400)


def choose(
    widget: Callable[..., Any], label: str, name: str, options: Iterable[Any], **more: Any
) -> Any:
    """A choice that belongs to the view, and so to its link. The first option is the default."""
    view, options = links.view(session().desk), list(dict.fromkeys(options))
    chosen = next((each for each in options if each == view.get(name)), options[0])
    if widget is not st.toggle:
        more["options"] = options
    control(widget, label, chosen, partial(view.__setitem__, name), f"view {name}", **more)
    return chosen


def switch(label: str, name: str, **more: Any) -> bool:
    return choose(st.toggle, label, name, [False, True], **more)


def choose_angle(problem: Problem) -> Angle:
    """Asks only where the model leaves a choice."""
    inputs, names = [v.name for v in problem.design.active_inputs], problem.design.parameter_names
    along, axes = default_along(problem), default_axes(problem)
    if len(names) <= 2:
        return Angle(along, axes)
    with st.expander("What the views show"):
        fits = [along or "", "", *inputs]  # A select box takes None for no choice at all.
        along = choose(st.selectbox, "The fit", "along", fits, format_func=_describe) or None
        across = choose(st.selectbox, "Cost across", "across", [names[axes[0]], *names])
        rest = [name for name in (names[axes[1]], *names) if name != across]
        up = choose(st.selectbox, "Cost up", "up", rest)
    return Angle(along, (names.index(across), names.index(up)))


def watch(job: Job, show: Callable[[list[Run], bool], None]) -> None:
    """Call `show` with the runs and whether they are live, again and again while they are."""
    long = job.optimum.problem.rows >= LONG_FROM_ROWS
    job.runs(wait=QUICK_SECONDS * (0.3 if long else min(len(job.settings), 4)))
    live = job.running

    @st.fragment(run_every=0.5 if live else None)
    def follow() -> None:
        if live and not job.running:
            st.rerun()
        try:
            show(job.runs(), live)
        except InputError as error:
            st.error(markdown(str(error)))

    follow()


def progress(page: str, job: Job, live: bool) -> None:
    """Stop while a job runs, and Run again once it has been stopped."""
    if live:
        st.progress(job.progress, "Training…")
        st.button("Stop", on_click=job.stop, type="primary")
    elif job.stopped and st.button("Run again"):
        del session().jobs[page]
        st.rerun()


def stage(
    job: Job,
    runs: list[Run],
    angle: Angle,
    clock: Clock = "updates",
    holdout: Holdout | None = None,
) -> tuple[FitView, Landscape, dict[str, Any]]:
    desk = session().desk

    def make() -> tuple[FitView, Landscape, dict[str, Any]]:
        fit = fit_view(job.optimum.problem, angle.along, by_level=len(job.settings) == 1)
        landscape = Landscape(runs[0], angle.axes)
        waiting = len(job.settings) - len(runs)
        content = playback(runs, fit, landscape, clock, holdout=holdout, waiting=waiting)
        return fit, landscape, content | {"id": job.id + clock}

    return desk.memo(
        "stage", (job.id, len(runs), runs[-1].steps[-1], runs[-1].status, angle, clock), make
    )


def paused_at(content: dict[str, Any]) -> float | None:
    """The time at which the player is paused. A pause lasts until something else is played."""
    view = links.view(session().desk)
    if st.session_state.get("played", content["id"]) != content["id"]:
        view.pop("paused", None)
    st.session_state.played = content["id"]
    return view.get("paused")


def play(
    page: str,
    landscape: Landscape,
    content: dict[str, Any],
    on_start: Callable[[tuple[float, ...]], object],
) -> None:
    def start_from(place: list[float]) -> None:
        on_start(landscape.start_at(*place))
        st.rerun(scope="app")

    def pause(event: dict[str, float | None]) -> None:
        view = links.view(session().desk)
        view["paused"] = event["time"]
        if event["time"] is None:
            del view["paused"]

    contour = content["views"]["contour"]
    views = content["views"] | {
        "contour": contour | {"note": "Click to start there. " + contour["note"]}
    }
    content = content | {"views": views, "paused": paused_at(content)}
    display.player(content, f"{page} player", start_from, pause)


def _describe(along: str) -> str:
    return f"Along {along}" if along else "Predicted against actual"
