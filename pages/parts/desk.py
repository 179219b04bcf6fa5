"""One table and everything that has been chosen for it. Results are worked out on demand."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

from linreg import InputError
from linreg.checks import Check
from linreg.descent.settings import Settings
from linreg.reading import ReadOptions, Source, open_source, read
from linreg.solving.optimum import Optimum, solve
from linreg.solving.preparation import prepare
from linreg.solving.problem import Problem
from linreg.terms.spec import Spec
from parts import progress
from parts.catalogue import ALL_METHODS

T = TypeVar("T")


def solved(source: Source, spec: Spec, exact: bool = False) -> Optimum:
    return solve(prepare(source, spec, exact=exact, executor=progress.executor))


@dataclass(frozen=True)
class Origin:
    """Where a table comes from. A path is only ever a sample's, or the one the app started with."""

    name: str
    content: bytes | Path
    sample: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    def open(self) -> Source:
        if isinstance(self.content, Path) and not self.sample:
            with progress.bar("Reading the table…") as show:
                return open_source(self.content, self.options, progress=show)
        return read(self.content, self.options, name=self.name)


@dataclass(frozen=True)
class Draft:
    """What the Data page shows: the table in use, or one that cannot be fitted as it stands."""

    origin: Origin
    source: Source | None
    spec: Spec
    error: str = ""


@dataclass
class Desk:
    origin: Origin
    optimum: Optimum
    settings: Settings = field(default_factory=lambda: Settings("batch"))
    race: tuple[Settings, ...] = ALL_METHODS
    robust: bool = False
    scenarios: dict[str, dict[str, Any]] = field(default_factory=dict)
    story: str = ""
    """For a sample that is being visited: what to watch, in Markdown."""
    rejected: Draft | None = None
    _memos: dict[str, tuple[Any, Any]] = field(default_factory=dict)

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

    def memo(self, name: str, key: object, make: Callable[[], T]) -> T:
        """The value last made under this name, unless the key or the problem has changed."""
        if name not in self._memos or self._memos[name][0] != key:
            self._memos[name] = key, make()
        return self._memos[name][1]

    def propose(
        self, origin: Origin, source: Source | None = None, spec: Spec | None = None
    ) -> None:
        """Take up a table or a spec. If it cannot be fitted, the present work stays as it is."""
        try:
            source = source or origin.open()
            if not spec and source.columns.keys() == self.problem.source.columns.keys():
                # A corrected file: the choices carry over, but row numbers may have moved.
                with suppress(InputError):
                    self._adopt(source, replace(self.problem.spec, exclude=()))
                    self.origin = origin
                    return
            spec = spec or Spec()
            if (
                not {spec.target, spec.group, *(spec.features or ())} - {None}
                <= source.columns.keys()
            ):
                spec = Spec()
            self._adopt(source, spec)
        except InputError as error:
            self.rejected = Draft(origin, source, spec or Spec(), str(error))
            return
        if origin.content is not self.origin.content:
            self.scenarios = {}
        self.origin = origin

    def refit(self, spec: Spec) -> None:
        self._adopt(self.problem.source, spec)

    def train_with(self, **changes: Any) -> None:
        settings = replace(self.settings, **changes)
        if settings.method == "normal" and self.optimum.solution is None:
            self.optimum, self._memos = solved(self.problem.source, self.problem.spec, True), {}
        self.settings = settings

    def _adopt(self, source: Source, spec: Spec) -> None:
        self.optimum = solved(source, spec, self.settings.method == "normal")
        self.rejected, self._memos = None, {}
        if isinstance(
            self.settings.start, tuple
        ):  # A point belongs to the terms it was chosen for.
            self.settings = replace(self.settings, start="zeros")
