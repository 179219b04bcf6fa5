"""The controls and messages of Train and Compare."""

import json
import sys
from urllib.parse import parse_qsl, urlsplit

import pytest
from streamlit.testing.v1 import AppTest

from linreg.descent.settings import Settings
from parts import display
from parts.catalogue import DATA


@pytest.fixture(autouse=True)
def mounted(monkeypatch):
    """What was last given to each kind of component: its content and its handlers."""
    found = {}
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    monkeypatch.setattr(
        display,
        "_mount",
        lambda kind, content, key, handlers, height: found.update({kind: (content, handlers)}),
    )
    return found


def run(app):
    app = app.run(timeout=90)
    assert not app.exception, app.exception[0].stack_trace
    return app


def opened(page, sample="cities", **setup):
    app = AppTest.from_file(str(DATA.parent / "pages" / "navigation.py"))
    app.query_params.update(sample=sample, setup=json.dumps(setup))
    return run(run(app).switch_page(f"{page}.py"))


def followed(app, page):
    query = dict(parse_qsl(urlsplit(app.code[0].value).query))
    return opened(page, query["sample"], **json.loads(query["setup"]))


def desk(app):
    return app.session_state["session"].desk


def texts(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def test_a_link_keeps_the_views_the_axes_the_clock_and_the_pause(mounted):
    app = opened("compare", "restaurants")
    app.selectbox(key="view along").set_value("seats")
    app.selectbox(key="view up").set_value("advertising")
    app.radio(key="view clock").set_value("updates")
    run(app).session_state["views"][desk(app)]["paused"] = 7
    run(app)
    mounted.clear()
    followed(app, "compare")
    content, _ = mounted["Player"]
    layouts = {name: view["figure"]["layout"] for name, view in content["views"].items()}
    assert layouts["line"]["xaxis"]["title"]["text"] == "seats"
    assert layouts["contour"]["yaxis"]["title"]["text"] == "advertising"
    assert layouts["curve"]["xaxis"]["title"]["text"].startswith("updates")
    assert content["paused"] == 7


def test_a_pause_does_not_outlast_its_run(mounted):
    app = opened("train", view={"paused": 7})
    run(app.number_input(key="epochs").set_value(20))
    assert mounted["Player"][0]["paused"] is None


def test_the_sweep_has_a_link():
    app = opened("compare", view={"compare": "Rate sweep"})
    other = followed(run(app.toggle(key="view scaled").set_value(False)), "compare")
    assert other.subheader[0].value == "Which learning rate?"
    assert other.toggle(key="view scaled").value is False


def test_views_that_a_link_makes_up_fall_back_to_the_defaults():
    view = {"along": ["x"], "across": "gone", "clock": 3, "compare": {}}
    app = opened("compare", "restaurants", view=view)
    assert not app.error
    assert app.radio(key="view clock").value == "epochs"


@pytest.mark.parametrize("rate", [1, 0.01, 0.011, 0.02, 3e-5])
def test_the_rates_minus_button_leaves_a_rate(rate):
    app = opened("train", settings={"method": "batch", "learning_rate": rate, "epochs": 5})
    assert rate - app.number_input(key="learning_rate").step >= rate / 2


def test_a_wrong_typed_start_is_refused_and_the_player_stays(mounted):
    app = opened("train")
    run(app.text_input(key="typed start").set_value("−3.630291, 1.166362"))
    mounted.clear()
    run(app.text_input(key="typed start").set_value("1, 2, 3"))
    assert "needs 2 numbers" in texts(app.sidebar.error)
    assert desk(app).settings.start == (-3.630291, 1.166362)
    assert "Player" in mounted


@pytest.mark.parametrize(("typed", "rate"), [("1e-3", 0.001), (".5", 0.5), ("fast", None)])
def test_the_run_editor_reads_a_rate_or_says_why_not(typed, rate):
    app = opened("compare", race=[{"method": "batch", "epochs": 5}])
    edits = {0: {"learning_rate": typed}}
    app.session_state["runs 1"] = {"edited_rows": edits, "added_rows": [], "deleted_rows": []}
    assert desk(run(app)).race == (Settings("batch", rate, epochs=5),)
    assert ("not 'fast'" in texts(app.error)) == (rate is None)


def test_the_table_names_runs_in_full():
    race = [{"method": "minibatch", "learning_rate": 0.01, "batch_size": n} for n in (4, 16)]
    names = opened("compare", race=race).table[0].value.index
    assert [name.split(", ")[1] for name in names] == ["4 rows", "16 rows"]
