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


def run(app, finish=True):
    """With `finish`, the page as it is once training has ended."""
    app = app.run(timeout=90)
    assert not app.exception, app.exception[0].stack_trace
    if finish:
        for job in app.session_state["session"].jobs.values():
            job.runs(wait=None)
        run(app, finish=False)
    return app


def opened(page, sample="cities", finish=True, **setup):
    app = AppTest.from_file(str(DATA.parent / "pages" / "navigation.py"))
    app.query_params.update(sample=sample, setup=json.dumps(setup))
    return run(run(app, finish=False).switch_page(f"{page}.py"), finish)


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
    run(app.text_input(key="typed start").set_value("1, 2, 3"), finish=False)
    assert "needs 2 numbers" in texts(app.sidebar.error)
    assert desk(app).settings.start == (-3.630291, 1.166362)
    assert "Player" in mounted


@pytest.mark.parametrize(("typed", "rate"), [("1e-3", 0.001), (".5", 0.5), ("fast", None)])
def test_the_run_editor_reads_a_rate_or_says_why_not(typed, rate):
    app = opened("compare", race=[{"method": "batch", "epochs": 5}])
    edits = {0: {"learning_rate": typed}}
    app.session_state["runs 1"] = {"edited_rows": edits, "added_rows": [], "deleted_rows": []}
    assert desk(run(app, finish=False)).race == (Settings("batch", rate, epochs=5),)
    assert ("not 'fast'" in texts(app.error)) == (rate is None)


def test_the_table_names_runs_in_full():
    race = [{"method": "minibatch", "learning_rate": 0.01, "batch_size": n} for n in (4, 16)]
    names = opened("compare", race=race).table[0].value.index
    assert [name.split(", ")[1] for name in names] == ["4 rows", "16 rows"]


def test_the_rule_the_penalty_and_the_loss_are_chosen_on_train(mounted):
    app = opened("train", "restaurants")
    run(app.selectbox(key="optimizer").set_value("adam"))
    assert mounted["Player"][0]["runs"][0]["name"] == "Batch descent, Adam"
    run(app.selectbox(key="penalty").set_value("lasso"), finish=False)
    assert "plain again" in texts(app.info)
    run(app.number_input(key="strength").set_value(500.0))
    assert desk(app).optimum.criterion.lasso == 500
    assert "Converged" in texts(app.success)
    run(app.selectbox(key="loss").set_value("huber"), finish=False)
    assert "Huber" in texts(app.sidebar.error)
    run(app.selectbox(key="penalty").set_value(""))
    run(app.selectbox(key="loss").set_value("huber"))
    assert "Huber" in mounted["Player"][0]["views"]["surface"]["note"]


@pytest.mark.parametrize(
    ("sample", "settings"),
    [
        ("cities", {"method": "sgd", "learning_rate": 3}),
        ("co2", {"method": "batch", "learning_rate": 0.01, "epochs": 1500, "scale": False}),
    ],
)
def test_the_mend_ends_in_a_good_fit(sample, settings):
    app = opened("train", sample, settings=settings)
    assert "Diverged" in texts(app.error)
    run(next(b for b in app.button if b.label == "Use automatic settings").click())
    assert "the same as the exact" in texts(run(app).success)


@pytest.mark.parametrize(("rule", "column"), [("momentum", "v before"), ("adam", "m̂")])
def test_a_pause_shows_the_rules_own_arithmetic(rule, column):
    settings = {"method": "batch", "optimizer": rule}
    app = opened("train", settings=settings, view={"arithmetic": True, "paused": 2})
    assert "Step 3:" in texts(app.markdown)
    assert column in app.dataframe[0].value


def test_the_race_names_its_winner():
    race = [{"method": "batch", "learning_rate": rate, "epochs": 1500} for rate in (0.1, 1)]
    app = opened("compare", race=race)
    assert "by epochs: Batch descent, α 1." in texts(run(app).info)


def test_a_stopped_race_says_so_and_names_the_runs_that_never_began():
    race = [{"method": "batch", "learning_rate": 1e-12, "epochs": 10**9}, {"method": "sgd"}]
    app = opened("compare", finish=False, race=race)
    job = app.session_state["session"].jobs["compare"]
    job.stop()
    job.runs(wait=None)
    assert "You stopped the race.** Never began: Stochastic descent." in texts(run(app).info)


def test_the_held_out_curve_says_which_rows_were_trained_on(mounted):
    app = opened("train", "reviews", view={"held out": True})
    assert "saw only 48 of the 60 rows" in texts(app.success)
    assert "heldOut" in mounted["Player"][0]["runs"][0]
    assert app.session_state["session"].desk.problem.rows == 60


def test_a_races_start_for_other_terms_gives_way_to_zeros():
    app = opened("compare", race=[{"method": "batch", "start": [1, 2, 3]}])
    assert not app.error
    assert not desk(app).past
