"""One table and everything that has been chosen for it. Results are worked out on demand."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from uuid import uuid4

import streamlit as st

from linreg import InputError
from linreg.base import words
from linreg.checks import Check
from linreg.descent.settings import Settings
from linreg.reading import ReadOptions, Source, default_inputs
from linreg.rows.exploration import Exploration, explore
from linreg.rows.filtering import part_met
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare
from linreg.solving.problem import Problem
from linreg.terms.spec import Spec
from linreg.work.improvement import Improvement
from linreg.work.project import Chart, Origin, Project, signature
from parts import progress
from parts.catalogue import ALL_METHODS

MOST_STEPS = 50


def solved(source: Source, spec: Spec, exact: bool = False) -> Optimum:
    # Here a search is something that the user does, and no setting that outlives its terms.
    spec = replace(spec, auto=False)
    return solve(prepare(source, spec, exact=exact, executor=progress.executor))


def opened(origin: Origin) -> Source:
    if not origin.referenced:
        return origin.open()
    assert isinstance(origin.content, Path)
    modified = origin.content.stat().st_mtime if origin.content.exists() else 0
    shelf = _shelf(str(origin.content), modified, repr(origin.options))
    if not shelf:
        with progress.bar("Reading the table…") as show:
            shelf.append(origin.open(show))
    return shelf[0]


@st.cache_resource(max_entries=1, show_spinner=False)
def _shelf(path: str, modified: float, options: str) -> list[Source]:
    """The file that the app was started on is for every visitor, so it is read only once."""
    return []


@dataclass(frozen=True)
class Draft:
    """What the Data page shows: the table in use, or one that cannot be fitted as it stands."""

    origin: Origin
    source: Source | None
    spec: Spec
    error: str = ""


class Desk:
    """The pages change its fields. `record` then notices, and makes that a step to undo."""

    optimum: Optimum
    settings: Settings
    revision: str
    """Changes when an editable table must be drawn anew."""
    _recorded: Project

    def __init__(
        self, project: Project, past: Sequence[Project] = (), future: Sequence[Project] = ()
    ) -> None:
        self.past, self.future = list(past), list(future)
        self.story = ""
        """For a sample that is being visited: what to watch, in Markdown."""
        self.notices: list[str] = []
        """What the last action dropped or carried over, to be shown once."""
        self.rejected: Draft | None = None
        self.improving = False
        """Whether the search is on show."""
        self._improvement: Improvement | None = None
        self._memos: dict[str, tuple[Any, Any]] = {}
        self._explored: tuple[object, Exploration] | None = None
        self._restore(project, opened(project.origin))

    @property
    def project(self) -> Project:
        scenarios = {name: dict(case) for name, case in self.scenarios.items()}
        columns = self.memo("signature", (), lambda: signature(self.problem.source))
        choices = self.problem.spec, self.settings, self.race, self.robust
        return Project(self.origin, *choices, scenarios, columns, self.what_if, self.chart)

    @property
    def problem(self) -> Problem:
        return self.optimum.problem

    @property
    def draft(self) -> Draft:
        return self.rejected or Draft(self.origin, self.problem.source, self.problem.spec)

    @property
    def check(self) -> Check:
        key = self.robust or None, self.settings.seed
        return self.memo("check", key, lambda: Check(self.optimum, *key))

    @property
    def exploration(self) -> Exploration:
        """Unlike a memo, it outlives a change of inputs."""
        problem, spec = self.problem, self.problem.spec
        key = problem.source, spec.target, spec.only, spec.exclude
        if not self._explored or self._explored[0] != key:
            self._explored = key, explore(problem.selection.kept, str(spec.target), spec.exclude)
        return self._explored[1]

    def defaults(self, target: str) -> tuple[list[str], dict[str, str]]:
        """The draft's usual inputs, and why each other column is not one."""
        source = self.draft.source
        assert source
        return self.memo("defaults", (source, target), lambda: default_inputs(source, target))

    @property
    def improvement(self) -> Improvement | None:
        """The search of the present table and inputs, if one has begun."""
        if self._improvement and not self._improvement.suits(self.problem, self.settings.seed):
            self.improvement = None
        return self._improvement

    @improvement.setter
    def improvement(self, new: Improvement | None) -> None:
        if self._improvement and self._improvement is not new:
            self._improvement.stop()
        self._improvement = new

    def memo[T](self, name: str, key: object, make: Callable[[], T]) -> T:
        """The value last made under this name, unless the key or the problem has changed."""
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = key, make()
        return self._memos[name][1]

    def record(self) -> bool:
        """Whether anything has changed that can be undone."""
        now, before = self.project, self._recorded
        self._recorded = now
        if now != before:
            self.past, self.future = [*self.past, before][-MOST_STEPS:], []
        return now != before

    def undo(self) -> None:
        self._step(self.past, self.future)

    def redo(self) -> None:
        self._step(self.future, self.past)

    def open(self, project: Project) -> None:
        """Take up other work whole, as one step."""
        recorded = self._recorded
        self._restore(project, opened(project.origin))
        self._recorded = recorded

    def take_up(self, origin: Origin, afresh: ReadOptions) -> None:
        """A table, or a new way to read one. Choices carry over from where it was seen before.

        `afresh` is how to read it if it proves to be another table.
        """
        source, now = None, self.project
        try:
            with suppress(InputError):
                source = opened(origin)
            same_name = source and origin.name == now.origin.name and _has_all(source, now.spec)
            earlier = now if source and (signature(source) == now.columns or same_name) else None
            if not (source and earlier):
                if not source or origin.options != afresh:
                    source = opened(origin := replace(origin, options=afresh))
                seen = (p for p in (now, *reversed(self.past)) if p.columns == signature(source))
                earlier = next(seen, None)
                if earlier and (typed := _typed_as(afresh, earlier.origin.options)) != afresh:
                    source = opened(origin := replace(origin, options=typed))
        except InputError as error:
            self.rejected = Draft(origin, None, self.draft.spec, str(error))
            return
        assert source
        self.propose(origin, source, self._carried(earlier, origin, source) if earlier else Spec())
        if earlier is not now and not self.rejected:
            self.scenarios = {n: dict(c) for n, c in earlier.scenarios.items()} if earlier else {}
            self.chart = earlier.chart if earlier else Chart()
            self.revision = uuid4().hex

    def propose(self, origin: Origin, source: Source, spec: Spec) -> None:
        """If it cannot be fitted, the present work stays as it is."""
        try:
            self._adopt(source, spec)
        except InputError as error:
            self.rejected = Draft(origin, source, spec, str(error))
        else:
            self.origin = origin

    def refit(self, spec: Spec) -> None:
        self._adopt(self.problem.source, spec)

    def train_with(self, **changes: Any) -> None:
        settings = replace(self.settings, **changes)
        if settings.method == "normal" and self.optimum.solution is None:
            self.optimum, self._memos = solved(self.problem.source, self.problem.spec, True), {}
        self.settings = settings

    def _leave_search(self) -> None:
        """The model has changed. A search that is still of use is kept, and any other stopped."""
        self.improving, self.improvement = False, self.improvement

    def _carried(self, earlier: Project, origin: Origin, source: Source) -> Spec:
        spec = earlier.spec.suited_to({name: c.kind for name, c in source.columns.items()})
        lost = [form for form in earlier.spec.forms() if form not in spec.forms()]
        spec = replace(spec, only=part_met(source, spec.only))
        for name, wanted in earlier.spec.only.items():
            if spec.only.get(name) != wanted:
                share = "part of " if name in spec.only else ""
                lost.append(f"{share}the filter on “{name}”, which no row meets")
        old, new = earlier.origin, origin
        if spec.exclude and (old.key, old.options.sheet) != (new.key, new.options.sheet):
            lost.append(f"the leaving out of {words.rows(spec.exclude)}, as rows may have moved")
            spec = replace(spec, exclude=())
        if old.options.keep_rows and old.key != new.key:
            lost.append(f"the keeping of {words.rows(old.options.keep_rows)}")
        if lost:
            self.notices.append(f"Not carried over: {words.listing(lost)}.")
        return spec

    def _step(self, ahead: list[Project], behind: list[Project]) -> None:
        if not ahead:
            return
        now, wanted = self.project, replace(ahead[-1], what_if=self.what_if, chart=self.chart)
        source = self.problem.source if wanted.origin == now.origin else opened(wanted.origin)
        self._restore(wanted, source)
        ahead.pop()
        behind.append(now)

    def _restore(self, project: Project, source: Source) -> None:
        self.optimum = solved(source, project.spec, project.settings.method == "normal")
        self.origin, self.settings, self.robust = project.origin, project.settings, project.robust
        self.race, self.what_if = project.race or ALL_METHODS, project.what_if
        self.chart = project.chart
        self.scenarios = {name: dict(case) for name, case in project.scenarios.items()}
        self.rejected, self._memos, self.revision = None, {}, uuid4().hex
        self._leave_search()
        self._recorded = self.project

    def _adopt(self, source: Source, spec: Spec) -> None:
        before = self.optimum.design.parameter_names
        self.optimum = solved(source, spec, self.settings.method == "normal")
        self.rejected, self._memos = None, {}
        self._leave_search()
        if spec.searched and not self.problem.spec.searched:
            self.notices.append(
                "The model is a straight line again, as the search was made for other columns."
            )
        if isinstance(self.settings.start, tuple) and self.optimum.design.parameter_names != before:
            self.settings = replace(self.settings, start="zeros")
            self.notices.append("Descent starts from zeros again, as the terms have changed.")


def _has_all(source: Source, spec: Spec) -> bool:
    return {spec.target, spec.group, *(spec.features or ())} - {None} <= source.columns.keys()


def _typed_as(options: ReadOptions, earlier: ReadOptions) -> ReadOptions:
    """With what was chosen for the same columns, wherever they lie in the file."""
    names = ("kinds", "gap_codes", "merge_labels", "date_order")
    return replace(options, **{name: getattr(earlier, name) for name in names})
