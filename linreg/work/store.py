"""Each browser's work on the server's disk: a small file for each tab, and the tables beside them.

A tab that takes up work continues it under a new name, so no two ever write one file.
"""

import hashlib
import os
import re
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import msgspec
import platformdirs
from msgspec import Struct

from linreg.base.files import replacing, writing
from linreg.model.saving import encode
from linreg.work.project import Origin, Project, SavedProject

COOKIE = "linreg_browser"
KEPT_DAYS = 90
KEPT_BYTES = 5 * 10**9
"""For each browser."""

_writer = ThreadPoolExecutor(1, "linreg-store")
"""Every write and deletion goes through it, in order, so that nobody waits for the disk."""


@dataclass(frozen=True)
class Work:
    """All that a tab holds."""

    project: Project
    past: tuple[Project, ...] = ()
    future: tuple[Project, ...] = ()
    visiting: Project | None = None
    story: str = ""
    model: tuple[str, bytes] | None = None
    """A saved model that is open, and its file's name."""


@dataclass(frozen=True)
class Entry:
    id: str
    name: str
    target: str
    changed: float


class _Kept(Struct):
    project: SavedProject
    key: str
    sample: str | None
    path: str | None


class _KeptWork(Struct):
    parent: str | None
    project: _Kept
    past: list[_Kept]
    future: list[_Kept]
    visiting: _Kept | None
    story: str
    model: tuple[str, bytes] | None


def home() -> Path:
    chosen = os.environ.get("LINREG_HOME")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("linreg", False)


def keeps_anything() -> bool:
    return os.environ.get("LINREG_KEEP", "").lower() not in ("0", "no", "off", "false")


class Store:
    def __init__(self, folder: Path, samples: Path = Path()) -> None:
        self.folder, self._samples, self._off = folder, samples, folder / "keep-nothing"

    @classmethod
    def of_browser(cls, cookie: str, samples: Path) -> Self:
        """The folder's name does not give away the cookie that opens it."""
        return cls(home() / "work" / hashlib.sha256(cookie.encode()).hexdigest()[:32], samples)

    @property
    def keeping(self) -> bool:
        return not self._off.exists()

    def keep(self, on: bool) -> None:
        with writing(self.folder):
            self._make()
            self._off.unlink(missing_ok=True) if on else self._off.touch()

    def save(self, id: str, work: Work, parent: str | None) -> Future[None]:
        """The future fails with an `InputError` if the disk cannot take it."""
        return _writer.submit(self._save, id, work, parent)

    def load(self, id: str) -> Work | None:
        kept = _writer.submit(self._read, id).result() if re.fullmatch("[0-9a-f]+", id) else None
        if kept is None:
            return None
        past, future = (tuple(map(self._project, each)) for each in (kept.past, kept.future))
        visiting = self._project(kept.visiting) if kept.visiting else None
        return Work(self._project(kept.project), past, future, visiting, kept.story, kept.model)

    def recent(self) -> list[Entry]:
        """The latest first, without those that another has continued."""
        found = self._all()
        continued = {
            kept.parent
            for kept, changed in found.values()
            if kept.parent in found and found[kept.parent][1] <= changed
        }
        return [
            Entry(
                id, kept.project.project.name, kept.project.project.spec.get("target", ""), changed
            )
            for id, (kept, changed) in reversed(found.items())
            if id not in continued
        ]

    def delete(self, id: str) -> set[str]:
        """With whatever it continued. Gives the keys of the tables that went with it."""
        return _writer.submit(self._delete, id).result()

    def on_disk(self, origin: Origin) -> Origin:
        """The same table, without its bytes in memory if they are here."""
        copy = self._table(origin.key)
        return (
            replace(origin, content=copy)
            if isinstance(origin.content, bytes) and copy.exists()
            else origin
        )

    def _table(self, key: str) -> Path:
        return self.folder / f"{key}.table"

    def _project(self, kept: _Kept) -> Project:
        content = self._samples / f"{kept.sample}.csv" if kept.sample else self._table(kept.key)
        path = Path(kept.path) if kept.path else content
        return kept.project.on(
            Origin("", path, kept.sample, referenced=bool(kept.path), key=kept.key)
        )

    def _make(self) -> None:
        self.folder.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
        for folder in (self.folder.parent, self.folder):
            folder.mkdir(0o700, exist_ok=True)

    def _save(self, id: str, work: Work, parent: str | None) -> None:
        def kept(project: Project) -> _Kept:
            origin, copy = project.origin, self._table(project.origin.key)
            if isinstance(origin.content, bytes) and not copy.exists():
                _write(copy, origin.content)
            path = str(origin.content) if origin.referenced else None
            return _Kept(SavedProject.of(project), origin.key, origin.sample, path)

        with writing(self.folder):
            self._make()
        path = self.folder / f"{id}.json"
        grows = not (path.exists() and self._table(work.project.origin.key).exists())
        past, future = (list(map(kept, each)) for each in (work.past, work.future))
        visiting = kept(work.visiting) if work.visiting else None
        saved = _KeptWork(
            parent, kept(work.project), past, future, visiting, work.story, work.model
        )
        _write(path, encode(saved))
        if grows and not work.project.origin.sample:
            self._clear_oldest(keeping=id)

    def _read(self, id: str) -> _KeptWork | None:
        try:
            return msgspec.json.decode((self.folder / f"{id}.json").read_bytes(), type=_KeptWork)
        except OSError, ValueError:
            return None

    def _all(self) -> dict[str, tuple[_KeptWork, float]]:
        """With the time of each one's last change, the oldest first."""
        found = {}
        for path in self.folder.glob("*.json"):
            with suppress(OSError):
                if kept := self._read(path.stem):
                    found[path.stem] = kept, path.stat().st_mtime
        return dict(sorted(found.items(), key=lambda item: item[1][1]))

    def _delete(self, id: str | None) -> set[str]:
        found, listed = self._all(), {entry.id for entry in self.recent()} - {id}
        if id not in found:
            return set()
        last, *earlier = found[id][0].project, *found[id][0].past
        keys = {k.key for k in (last, *earlier) if k.project.columns == last.project.columns}
        while id in found and id not in listed:
            (self.folder / f"{id}.json").unlink()
            id = found.pop(id)[0].parent
            if any(kept.parent == id for kept, _ in found.values()):
                break
        # Another work's Undo may still lead to these tables, but deleted means gone.
        keys -= {kept.project.key for kept, _ in found.values()}
        for key in keys:
            self._table(key).unlink(missing_ok=True)
        self.clear_tables()
        return keys

    def clear_tables(self) -> None:
        every = (kept for kept, _ in self._all().values())
        needed = {each.key for kept in every for each in (kept.project, *kept.past, *kept.future)}
        for path in self.folder.glob("*.table"):
            if path.stem not in needed:
                path.unlink(missing_ok=True)

    def _clear_oldest(self, keeping: str) -> None:
        for id in self._all():
            if id == keeping or sum(p.stat().st_size for p in self.folder.iterdir()) <= KEPT_BYTES:
                break
            (self.folder / f"{id}.json").unlink()
            self.clear_tables()


def clear_old_work() -> Future[None]:
    """Of every browser, as some never come back."""

    def clear() -> None:
        oldest = time.time() - KEPT_DAYS * 86_400
        for folder in (home() / "work").glob("*/"):
            if old := [path for path in folder.glob("*.json") if path.stat().st_mtime < oldest]:
                for path in old:
                    path.unlink()
                Store(folder).clear_tables()

    return _writer.submit(clear)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        Path(file.name).chmod(0o600)
        file.write(content)
