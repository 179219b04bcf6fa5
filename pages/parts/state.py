"""What one visitor is working on. Nothing of theirs is kept where another could reach it."""

import os
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from linreg import InputError, Model
from linreg.descent.jobs import Job
from linreg.descent.settings import Settings
from linreg.fitting import make_model
from linreg.model.model import from_bytes
from linreg.model.saving import dumps
from linreg.reading import ReadOptions
from linreg.search import improved, search
from linreg.solving.optimum import Optimum
from linreg.terms.spec import Spec
from linreg.work.like import keywords_like, what_changed
from linreg.work.project import Origin, Project, is_project, open_project
from linreg.work.store import COOKIE, Store, Work, clear_old_work, keeps_anything
from parts import links
from parts.catalogue import DATA, Example, sample_origin
from parts.desk import Desk
from parts.leaving import watch_for_leaving


class Session:
    def __init__(self, own: Desk, store: Store | None, parent: str | None = None) -> None:
        self.own, self.store = own, store
        self.id, self.parent = uuid4().hex[:12], parent
        """The name of this tab's work in the store, and of the work that it continues."""
        self.visiting: Desk | None = None
        """A sample or an example, tried without disturbing `own`."""
        self.opened: Model | None = None
        """A saved model, which answers on the Predict page in place of the table's fit."""
        self.opened_name = ""
        self.errors: dict[str | None, str] = {}
        """Messages that are due, each for the control with that key or for the top of the page."""
        self.jobs: dict[str, Job] = {}
        self.saving: Future[None] | None = None
        self._kept = None if parent else self._state()
        self._columns = own.project.columns

    @property
    def desk(self) -> Desk:
        return self.visiting or self.own

    def upload(self, name: str, content: bytes) -> None:
        self.come_back()
        desk, before = self.own, self._exact_model()
        if is_project(content):
            desk.open(open_project(content, name))
        else:
            options = replace(desk.draft.origin.options, keep_rows=())
            desk.take_up(Origin(name, content, options=options), afresh=ReadOptions())
            if (
                before
                and not desk.rejected
                and desk.project.columns == self._columns
                and (now := self._exact_model())
            ):
                desk.notices += what_changed(replace(before, spec=now.spec), now)
        if not desk.rejected:
            self.opened = None

    def fit_like(self, model: Model) -> None:
        """Make a saved model's choices for the present table."""
        self.come_back()
        desk, keywords = self.own, keywords_like(model, {})
        origin = desk.draft.origin
        origin = replace(origin, options=ReadOptions.picked(origin.options.changes() | keywords))
        choices = Spec.picked(keywords), Settings.picked(keywords)
        desk.open(
            Project(
                origin,
                *choices,
                desk.race,
                desk.robust,
                desk.scenarios | model.scenarios,
                what_if=desk.what_if,
            )
        )
        self.opened = None
        if model.spec.searched:  # New rows get a search of their own.
            desk.refit(improved(desk.problem, search(desk.problem, desk.settings.seed)).spec)
        if now := self._exact_model():
            desk.notices += what_changed(model, now)

    def pick_sample(self, sample: str) -> None:
        if self.own.origin.sample is None:
            self.visit(Example("Trying a sample", "Your own table is kept.", sample))
        else:
            self.come_back()
            self.own.take_up(sample_origin(sample), afresh=ReadOptions())

    def visit(self, example: Example) -> None:
        project = Project(
            sample_origin(example.sample), example.spec, example.settings, example.race
        )
        self.visiting = Desk(project)
        self.visiting.story = f"**{example.title}.** {example.text}"

    def come_back(self) -> None:
        self.visiting = None

    def keep(self) -> None:
        """Hand whatever has changed to the store. Nobody waits for it to be written."""
        own, state, store = self.own, self._state(), self.store
        if state == self._kept or not (store and store.keeping):
            return
        if self._columns != state[0].columns:  # Another table is other work; the last stays listed.
            self.id, self.parent = uuid4().hex[:12], None
        self._kept, self._columns = state, state[0].columns
        own.past = [replace(p, origin=store.on_disk(p.origin)) for p in own.past]
        visiting, story = (state[1], self.visiting.story) if self.visiting else (None, "")
        model = (self.opened_name, dumps(self.opened)) if self.opened else None
        work = Work(state[0], tuple(own.past), tuple(own.future), visiting, story, model)
        self.saving = store.save(self.id, work, self.parent)

    def forget(self, id: str) -> None:
        """Delete work. This tab's own stays on screen, and is kept again if it changes."""
        assert self.store
        if (
            isinstance(content := self.own.origin.content, Path)
            and content.parent == self.store.folder
        ):
            self.own.origin = replace(self.own.origin, content=content.read_bytes())
        gone, own = self.store.delete(id) - {self.own.origin.key}, self.own
        own.past = [project for project in own.past if project.origin.key not in gone]
        own.future = [project for project in own.future if project.origin.key not in gone]
        if id == self.id:
            self.saving = self.parent = None

    def job(self, page: str, settings: Sequence[Settings], optimum: Optimum | None = None) -> Job:
        """The page's training, begun anew if the problem or the settings have changed.

        It is on all the table's rows, unless `optimum` is that of some of them.
        """
        optimum, job = optimum or self.desk.optimum, self.jobs.get(page)
        if not job or job.optimum is not optimum or job.settings != tuple(settings):
            for name, old in list(self.jobs.items()):
                if name == page or old.optimum is not self.desk.optimum:
                    self.jobs.pop(name).stop()
            job = self.jobs[page] = Job(optimum, settings)
        return job

    def model(self) -> Model:
        """The Train page's result; for a run that takes long, where it stands now."""
        desk = self.desk
        job = self.job("train", [desk.settings])
        run = job.runs(wait=2)[0]
        check = desk.check if desk.optimum.solution else None
        key = job.id, run.steps[-1], run.status
        model = desk.memo("model", key, lambda: make_model(desk.optimum, desk.settings, run, check))
        return replace(model, scenarios=desk.scenarios, reading=desk.origin.options)

    def _state(self) -> tuple[Any, ...]:
        desks = (self.own, self.visiting or self.own)
        model = self.opened and (id(self.opened), repr(self.opened.scenarios))
        return *(desk.project for desk in desks), *((d.what_if, d.chart) for d in desks), model

    def _exact_model(self) -> Model | None:
        return make_model(self.own.optimum, Settings()) if self.own.optimum.solution else None


def session() -> Session:
    if "session" not in st.session_state:
        st.session_state.session = _arrival()
        st.query_params.clear()
    watch_for_leaving(st.session_state.session)
    return st.session_state.session


def reopen(id: str) -> None:
    """Put earlier work in this tab's place. What it showed stays in the store."""
    old = session()
    new = _resumed(old.store, id)
    for job in old.jobs.values():
        job.stop()
    vars(old).update(vars(new))


def _arrival() -> Session:
    """The work that the address names; or a link's sample, over the latest work; or a start."""
    cookie, asked = st.context.cookies.get(COOKIE), st.query_params
    store = Store.of_browser(cookie, DATA) if isinstance(cookie, str) and keeps_anything() else None
    if store:
        clear_old_work()
    try:
        if "work" in asked:
            return _resumed(store, asked["work"])
        if "sample" not in asked:
            return Session(_first_desk(), store)
        linked = links.linked(asked["sample"], asked.get("setup", "{}"))
        for entry in store.recent()[:1] if store else ():
            with suppress(InputError):
                found = _resumed(store, entry.id)
                found.visiting, linked.story = linked, "**A shared view.** Your own work is kept."
                return found
        return Session(linked, store)
    except InputError as error:
        found = Session(Desk(Project(sample_origin("cities"))), store)
        found.errors[None] = f"{error} This is the first sample instead."
        return found


def _resumed(store: Store | None, id: str) -> Session:
    work = store.load(id) if store else None
    if work is None:
        raise InputError(
            "That work is not kept for this browser: it was deleted, or made in another."
        )
    found = Session(Desk(work.project, work.past, work.future), store, parent=id)
    if work.visiting:
        found.visiting = Desk(work.visiting)
        found.visiting.story = work.story
    if work.model:
        found.opened_name, found.opened = work.model[0], from_bytes(work.model[1], work.model[0])
    return found


def _first_desk() -> Desk:
    if not (named := os.environ.get("LINREG_FILE")):
        return Desk(Project(sample_origin("cities")))
    path = Path(named)
    if path.is_file():
        with path.open("rb") as file:
            if is_project(file.read(100)):
                return Desk(open_project(path.read_bytes(), path.name))
    origin = Origin(path.name, path, referenced=True)
    try:
        return Desk(Project(origin))
    except InputError:  # The Data page then offers the controls that may mend it.
        desk = Desk(Project(sample_origin("cities")))
        desk.take_up(origin, afresh=ReadOptions())
        return desk
