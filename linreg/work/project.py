"""A table and everything that has been chosen for it, as a value and as one file."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any, Self
from uuid import uuid4

import msgspec
from msgspec import Meta, Struct

from linreg.base.errors import InputError
from linreg.descent.settings import Settings
from linreg.forecasting.question import Question
from linreg.model.saving import encode
from linreg.reading import ReadOptions, Source, open_source, read
from linreg.reading.content import check_size
from linreg.terms.spec import Spec

FORMAT, VERSION = "linreg-project", 1
SUFFIX = ".linreg"
_CHOICES, _TABLE = "linreg-project.json", "table"
_NAME_IN_ZIP = slice(30, 30 + len(_CHOICES))

Cell = str | float | None


@dataclass(frozen=True)
class Origin:
    """Where a table comes from, and how it is read."""

    name: str
    content: bytes | Path = field(compare=False, repr=False)
    sample: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    referenced: bool = False
    """Whether it is the user's own file, which is kept by its path. No upload can name one."""
    key: str = field(default_factory=lambda: uuid4().hex)
    """Stands for the content."""

    def open(self, progress: Callable[[float], None] | None = None) -> Source:
        if self.referenced:
            return open_source(self.content, self.options, progress=progress)
        return read(self.content, self.options, name=self.name)


@dataclass(frozen=True)
class Aim:
    """What a best plan is asked for. Until `moving` is chosen, the page picks."""

    target: str = ""
    lowest: bool = False
    moving: tuple[str, ...] | None = None
    limits: Mapping[str, tuple[Cell, ...]] = field(default_factory=dict)
    """An input's two ends, or the levels that it may take."""
    total: float | None = None


@dataclass(frozen=True)
class WhatIf:
    """What has been typed on the Predict page, in the user's own values."""

    values: Mapping[str, Cell] = field(default_factory=dict)
    goals: Mapping[str, float | None] = field(default_factory=dict)
    level: float = 0.95
    titles: Mapping[str, str] = field(default_factory=dict)
    """Of the report, for each target; so are `conclusions`."""
    conclusions: Mapping[str, str] = field(default_factory=dict)
    aim: Aim = field(default_factory=Aim)
    forecast: Mapping[str, Any] = field(default_factory=dict)
    """The settings of its `Question` that the user has chosen."""

    def __post_init__(self) -> None:
        Question(**self.forecast)


@dataclass(frozen=True)
class Chart:
    """What the Data page plots. None leaves the choice to the page, and "" is no colour."""

    along: str | None = None
    by: str | None = None
    split: bool = False


@dataclass(frozen=True)
class Project:
    origin: Origin
    spec: Spec = field(default_factory=Spec)
    settings: Settings = field(default_factory=lambda: Settings("batch"))
    race: tuple[Settings, ...] = ()
    robust: bool = False
    scenarios: Mapping[str, Mapping[str, Cell]] = field(default_factory=dict)
    columns: int = 0
    """The `signature` of the table's columns, by which the same table is known again."""
    what_if: WhatIf = field(default_factory=WhatIf, compare=False)
    chart: Chart = field(default=Chart(), compare=False)


def signature(source: Source) -> int:
    return zlib.crc32("\0".join(sorted(source.columns)).encode(errors="replace"))


class SavedProject(Struct):
    """As for a saved model, a key keeps its meaning, and a new one has a default."""

    name: str
    reading: dict[str, Any]
    spec: dict[str, Any]
    settings: dict[str, Any]
    race: list[dict[str, Any]]
    robust: bool
    scenarios: dict[str, dict[str, Cell]]
    columns: int
    values: dict[str, Cell]
    goals: dict[str, float | None]
    level: Annotated[float, Meta(gt=0, lt=1)]
    titles: dict[str, str] = {}
    conclusions: dict[str, str] = {}
    aim: Aim = msgspec.field(default_factory=Aim)
    forecast: dict[str, Any] = {}
    format: str = FORMAT
    version: int = VERSION
    chart: Chart = Chart()

    @classmethod
    def of(cls, project: Project) -> Self:
        p, what_if = project, project.what_if
        return cls(
            name=p.origin.name,
            reading=p.origin.options.changes(),
            spec=p.spec.changes(),
            settings=p.settings.changes(),
            race=[each.changes() for each in p.race],
            robust=p.robust,
            scenarios={name: dict(case) for name, case in p.scenarios.items()},
            columns=p.columns,
            chart=p.chart,
            values=dict(what_if.values),
            goals=dict(what_if.goals),
            level=what_if.level,
            titles=dict(what_if.titles),
            conclusions=dict(what_if.conclusions),
            aim=what_if.aim,
            forecast=dict(what_if.forecast),
        )

    def on(self, origin: Origin) -> Project:
        """The project, on the table that `origin` finds."""
        return Project(
            replace(origin, name=self.name, options=ReadOptions(**self.reading)),
            Spec(**self.spec),
            Settings(**self.settings),
            tuple(Settings(**each) for each in self.race),
            self.robust,
            self.scenarios,
            self.columns,
            WhatIf(**{each.name: getattr(self, each.name) for each in fields(WhatIf)}),
            chart=self.chart,
        )


def is_project(content: bytes) -> bool:
    """Known by its first bytes, so that one which is cut short is not taken for a workbook."""
    return content[_NAME_IN_ZIP] == _CHOICES.encode()


def project_file(project: Project) -> bytes:
    """A zip archive of the choices, as JSON, and the table's own bytes."""
    content, packed = project.origin.content, io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_CHOICES, encode(SavedProject.of(project)))
        archive.writestr(_TABLE, content if isinstance(content, bytes) else content.read_bytes())
    return packed.getvalue()


def open_project(content: bytes, name: str) -> Project:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            check_size(sum(archive.getinfo(n).file_size for n in (_CHOICES, _TABLE)), "expands to")
            saved = json.loads(archive.read(_CHOICES))
            if saved["version"] <= VERSION:
                return msgspec.convert(saved, SavedProject).on(Origin(name, archive.read(_TABLE)))
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{name} is a damaged project: {str(error).rstrip('.')}.") from None
    raise InputError(f"{name} was saved by a newer linreg. Upgrade linreg to open it.")
