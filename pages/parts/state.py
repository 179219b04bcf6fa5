"""What one visitor is working on. Nothing of theirs is kept where another could reach it."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from linreg import InputError, Model
from linreg.descent.jobs import Job
from linreg.descent.settings import Settings
from linreg.fitting import make_model
from linreg.reading import ReadOptions
from linreg.solving.optimum import Optimum
from linreg.terms.spec import Spec
from parts.catalogue import DATA, SAMPLES, Example
from parts.desk import Desk, Origin, solved
from parts.leaving import left_behind, watch_for_leaving

MAX_RUNS = 8


@dataclass
class Session:
    own: Desk
    visiting: Desk | None = None
    """A sample or an example, tried without disturbing `own`."""
    opened: Model | None = None
    """A saved model, which answers on the Predict page in place of the table's fit."""
    opened_name: str = ""
    error: str = ""
    jobs: dict[str, Job] = field(default_factory=dict)

    @property
    def desk(self) -> Desk:
        return self.visiting or self.own

    def upload(self, name: str, content: bytes) -> None:
        self.come_back()
        self.own.propose(Origin(name, content))
        if not self.own.rejected:
            self.opened = None

    def pick_sample(self, sample: str) -> None:
        if self.own.origin.sample is None:
            self.visit(Example("Trying a sample", "Your own table is kept.", sample))
        else:
            self.come_back()
            self.own.propose(_sample(sample))

    def visit(self, example: Example) -> None:
        self.visiting = _desk(_sample(example.sample), example.spec, example.settings, example.race)
        self.visiting.story = f"**{example.title}.** {example.text}"

    def come_back(self) -> None:
        self.visiting = None

    def job(self, page: str, settings: Sequence[Settings]) -> Job:
        """The page's training, begun anew if the table or the settings have changed."""
        optimum, job = self.desk.optimum, self.jobs.get(page)
        if not job or job.optimum is not optimum or job.settings != tuple(settings):
            for name, old in list(self.jobs.items()):
                if name == page or old.optimum is not optimum:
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
        return replace(model, scenarios=desk.scenarios)

    def link(self) -> str | None:
        """An address that reproduces this page. An uploaded table has none."""
        desk = self.desk
        if desk.origin.sample is None:
            return None
        setup = {
            "reading": desk.origin.options.changes(),
            "spec": desk.problem.spec.changes(),
            "settings": desk.settings.changes(),
            "race": [settings.changes() for settings in desk.race],
        }
        query = {"sample": desk.origin.sample, "setup": json.dumps(setup, separators=(",", ":"))}
        return f"{st.context.url or ''}?{urlencode(query)}"


def session() -> Session:
    if "session" not in st.session_state:
        try:
            resumed = "sample" not in st.query_params and left_behind()
            st.session_state.session = resumed or Session(_first_desk())
        except InputError as error:
            st.session_state.session = Session(_desk(_sample("cities")), error=str(error))
        st.query_params.clear()
    watch_for_leaving(st.session_state.session)
    return st.session_state.session


def _first_desk() -> Desk:
    if sample := st.query_params.get("sample"):
        try:
            setup = json.loads(st.query_params.get("setup", "{}"))
            origin = replace(_sample(sample), options=ReadOptions(**setup.get("reading", {})))
            settings = Settings(**setup.get("settings", {"method": "batch"}))
            race = [Settings(**each) for each in setup.get("race", [])][:MAX_RUNS]
            return _desk(origin, Spec(**setup.get("spec", {})), settings, race)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError("That link is damaged, so this is the first sample instead.") from None
    if path := os.environ.get("LINREG_FILE"):
        return _started_on(Path(path))
    return _desk(_sample("cities"))


def _sample(name: str) -> Origin:
    return Origin(SAMPLES[name][0], DATA / f"{name}.csv", name)


def _desk(
    origin: Origin,
    spec: Spec | None = None,
    settings: Settings | None = None,
    race: Sequence[Settings] = (),
) -> Desk:
    desk = Desk(origin, solved(origin.open(), spec or Spec()))
    desk.settings, desk.race = settings or desk.settings, tuple(race) or desk.race
    return desk


def _started_on(path: Path) -> Desk:
    """The file that the app was started on is for every visitor, so it is read only once."""
    origin = Origin(path.name, path)
    try:
        shelf = _shelf(path, path.stat().st_mtime)
        if not shelf:
            shelf.append(solved(origin.open(), Spec()))
        return Desk(origin, shelf[0])
    except (InputError, OSError):
        desk = _desk(_sample("cities"))
        desk.propose(origin)
        return desk


@st.cache_resource(max_entries=1, show_spinner=False)
def _shelf(path: Path, modified: float) -> list[Optimum]:
    return []
