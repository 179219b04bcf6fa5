"""The player with a job behind it, for the Train and Compare pages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from linreg import InputError
from linreg.base import words
from linreg.descent.jobs import Job
from linreg.descent.run import Run
from linreg.figures.fit import FitView, default_along, fit_view
from linreg.figures.landscape import Landscape, default_axes
from linreg.figures.playback import Clock, playback
from parts import display, links
from parts.state import session
from parts.widgets import markdown

QUICK_SECONDS = 0.15
"""A job that takes no more than this for each run is sent whole. A longer one is streamed."""


@dataclass(frozen=True)
class Angle:
    """How the model is looked at: the input along the fit, and the two parameters of the cost."""

    along: str | None
    axes: tuple[int, int]


def name_subject() -> None:
    desk = session().desk
    inputs = words.listing(list(desk.problem.design.inputs), 2)
    st.caption(markdown(f"{desk.origin.name} · {desk.problem.spec.target} from {inputs}"))


def share_link() -> None:
    """Opening it runs the page again, because a pause runs only the player's part."""
    if link := links.link(session().desk):
        with st.popover("Link to this view", type="tertiary", key="link", on_change="rerun"):
            st.code(link, language=None, width=400)


def choose_angle() -> Angle:
    """Asks only where the model leaves a choice."""
    problem = session().desk.problem
    inputs, names = [v.name for v in problem.design.active_inputs], problem.design.parameter_names
    along, (across, up) = default_along(problem), default_axes(problem)
    if len(names) > 2:
        tag = hash((*names, along, across, up))

        def ask(
            label: str, first: Any, others: Iterable[Any], describe: Callable[[Any], str]
        ) -> Any:
            options = list(dict.fromkeys([first, *others]))
            key = f"{label} {tag} {first}"
            return st.selectbox(label, options, 0, describe, key=key, persist_state="session")

        with st.expander("What the views show"):
            along = ask("The fit", along, [None, *inputs], _describe)
            across = ask("Cost across", across, range(len(names)), names.__getitem__)
            rest = [j for j in (up, *range(len(names))) if j != across]
            up = ask("Cost up", rest[0], rest, names.__getitem__)
    return Angle(along, (across, up))


def watch(job: Job, show: Callable[[list[Run], bool], None]) -> None:
    """Call `show` with the runs and whether they are live, again and again while they are."""
    job.runs(wait=QUICK_SECONDS * min(len(job.settings), 4))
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
    job: Job, runs: list[Run], angle: Angle, clock: Clock = "updates"
) -> tuple[FitView, Landscape, dict[str, Any]]:
    desk = session().desk

    def make() -> tuple[FitView, Landscape, dict[str, Any]]:
        fit = fit_view(desk.problem, angle.along, by_level=len(job.settings) == 1)
        landscape = Landscape(runs[0], angle.axes)
        return fit, landscape, playback(runs, fit, landscape, clock) | {"id": job.id + clock}

    return desk.memo(
        "stage", (job.id, len(runs), runs[-1].steps[-1], runs[-1].status, angle, clock), make
    )


def play(
    page: str,
    landscape: Landscape,
    content: dict[str, Any],
    on_pause: display.Handler | None = None,
) -> None:
    def start_from(place: list[float]) -> None:
        session().desk.train_with(start=landscape.start_at(*place))
        st.rerun(scope="app")

    contour = content["views"]["contour"]
    views = content["views"] | {
        "contour": contour | {"note": "Click to start there. " + contour["note"]}
    }
    display.player(content | {"views": views}, f"{page} player", start_from, on_pause)


def _describe(along: str | None) -> str:
    return f"Along {along}" if along else "Predicted against actual"
