import io
import json
import os
import stat
import time
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from linreg import InputError
from linreg.descent.settings import Settings
from linreg.reading import ReadOptions
from linreg.terms.spec import Spec
from linreg.work import store
from linreg.work.project import (
    VERSION,
    Origin,
    Project,
    WhatIf,
    is_project,
    open_project,
    project_file,
)
from linreg.work.steps import step_name
from linreg.work.store import Store, Work, clear_old_work

SAVED = Path(__file__).parents[1] / "saved"
TABLE = b"k;x;y\n1;1;3\n2;2;5,5\n1;3;8\n2;4;9\n"
PROJECT = Project(
    Origin("shops.csv", TABLE, options=ReadOptions(kinds={"k": "category"})),
    Spec("y", ("k", "x"), log=("x",), exclude=(3,)),
    Settings("sgd", epochs=7),
    (Settings("batch", 0.1), Settings("normal")),
    True,
    {"Plan": {"k": "2", "x": 2.5}},
    7,
    WhatIf({"number x": 3.5}, {"number y": 8.0}, 0.8),
)


def assert_whole(project):
    assert replace(project, origin=replace(project.origin, key=PROJECT.origin.key)) == PROJECT
    assert project.what_if == PROJECT.what_if
    assert project.origin.open().frame["y"].tolist() == [3, 5.5, 8, 9]


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_every_version_of_the_file_opens_whole(version):
    assert_whole(open_project((SAVED / f"project-{version}.linreg").read_bytes(), "p"))


def test_a_file_made_now_opens_whole():
    assert_whole(open_project(project_file(PROJECT), "p"))


def test_a_reports_title_and_conclusion_are_kept():
    typed = replace(PROJECT.what_if, titles={"y": "Sales"}, conclusions={"y": "Build more."})
    assert open_project(project_file(replace(PROJECT, what_if=typed)), "p").what_if == typed


def changed(**keys):
    with (
        zipfile.ZipFile(io.BytesIO(project_file(PROJECT))) as old,
        zipfile.ZipFile(packed := io.BytesIO(), "w") as new,
    ):
        new.writestr(
            "linreg-project.json", json.dumps(json.loads(old.read("linreg-project.json")) | keys)
        )
        new.writestr("table", old.read("table"))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (project_file(PROJECT)[:200], "damaged project"),
        (changed(spec={"degree": 99}), "damaged project: Degree"),
        (changed(race=3), "damaged project"),
        (changed(version=99), "newer linreg"),
    ],
    ids=range(4),
)
def test_a_damaged_file_gets_a_clear_message(content, cause):
    assert is_project(content)
    with pytest.raises(InputError, match=cause):
        open_project(content, "p")


def test_no_file_can_name_a_path():
    origin = open_project(changed(path="/etc/passwd", sample="../x", referenced=True), "p").origin
    assert (origin.content, origin.sample, origin.referenced) == (TABLE, None, False)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.setenv("LINREG_HOME", str(tmp_path / "home"))
    return Store.of_browser("cookie", tmp_path)


def test_work_is_private_and_deleted_with_its_table_and_its_earlier_names(mine):
    mine.save("a", Work(PROJECT), None)
    mine.save("b", Work(PROJECT, past=(PROJECT,)), parent="a")
    assert_whole(mine.load("b").past[0])
    assert [(entry.id, entry.name) for entry in mine.recent()] == [("b", "shops.csv")]
    assert Store.of_browser("other", Path()).load("b") is None
    assert mine.load("../b") is None
    if os.name == "posix":
        paths = [store.home(), *store.home().rglob("*")]
        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}
    mine.delete("b")
    assert list(mine.folder.iterdir()) == []


def test_a_table_opened_by_its_path_is_not_copied(mine, write):
    origin = Origin("t.csv", write("x,y / 1,2 / 2,3"), referenced=True)
    mine.save("a", Work(Project(origin)), None).result()
    assert [path.name for path in mine.folder.iterdir()] == ["a.json"]
    assert mine.load("a").project.origin.content == origin.content


def test_old_work_is_cleared_by_age_and_by_size(mine, monkeypatch):
    monkeypatch.setattr(store, "KEPT_BYTES", 25_000)
    for days, id in zip((80, 70, 60), "abc", strict=True):
        mine.save(id, Work(Project(Origin(id, bytes(10_000)))), None).result()
        os.utime(mine.folder / f"{id}.json", (time.time() - days * 86_400,) * 2)
    assert [entry.id for entry in mine.recent()] == ["c", "b"]
    monkeypatch.setattr(store, "KEPT_DAYS", 65)
    clear_old_work().result()
    assert sorted(path.suffix for path in mine.folder.iterdir()) == [".json", ".table"]


@pytest.mark.parametrize(
    ("change", "name"),
    [
        ({"interactions": [("k", "x")]}, "add k × x"),
        ({"features": ["x"]}, "remove k"),
        ({"exclude": ()}, "use row 3"),
        ({"degrees": {"x": 2}}, "set the degree of x"),
        ({"intercept": False}, "change “intercept”"),
    ],
)
def test_a_step_is_named(change, name):
    assert step_name(PROJECT, replace(PROJECT, spec=replace(PROJECT.spec, **change))) == name


def test_a_deleted_table_goes_though_another_works_undo_leads_to_it(mine):
    mine.save("a", Work(PROJECT), None)
    mine.save("b", Work(Project(Origin("next.csv", b"a,b")), past=(PROJECT,)), None)
    assert mine.delete("a") == {PROJECT.origin.key}
    assert [path.read_bytes() for path in mine.folder.glob("*.table")] == [b"a,b"]
