"""Improve the model, and what it finds on every page."""

from dataclasses import replace
from threading import Event
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.model.saving import dumps
from linreg.search import Step
from linreg.work import improvement
from linreg.work.project import project_file
from tests import generated
from tests.pages import test_pages
from tests.pages.test_pages import click, desk, run, texts, tour, upload

app, own_main = test_pages.app, test_pages.own_main

CHARGES = generated.charges().to_csv(index=False)
VISITS = generated.visits().to_csv(index=False)


def improve(app):
    click(app, "Improve the model")
    desk(app).improvement.ended(wait=None)
    return run(app)


def accept(app):
    return click(improve(app), "Use this model")


def open_forms(app):
    app.session_state["forms"] = True
    return run(app, "data")


def labels(app):
    return [button.label for button in app.button]


@pytest.mark.parametrize("page", ["data", "check"])
def test_the_offer_carries_its_price_and_is_one_step_to_undo(app, page):
    run(upload(app, CHARGES), page)
    line, before, search = (
        desk(app).problem.spec,
        desk(app).check.held_out.miss,
        desk(app).improvement,
    )
    offer = texts(app.markdown)
    shown = [metric.value.replace("\\", "") for metric in improve(app).metric]
    assert desk(app).improvement is search
    assert desk(app).problem.spec == line
    after = desk(click(app, "Use this model")).check.held_out.miss
    assert after < 0.4 * before
    assert f"A better model misses by {1 - after / before:.0%} less." in offer
    assert shown == [f"{before:,.0f}", "600", "3", f"{after:,.0f}", "600", "3"]
    app.session_state["check tab"] = "Effects"
    assert "bmi, by smoker" in texts(run(app).markdown)
    assert desk(click(app, "Undo")).problem.spec == line


def test_nothing_is_offered_that_is_no_better(app):
    x, noise = np.random.default_rng(0).normal(size=(2, 300))
    upload(app, pd.DataFrame({"x": x, "y": 2 * x + noise}).to_csv(index=False))
    assert "Nothing beats the straight line" in texts(app.markdown)
    assert "Use this model" not in labels(improve(app))
    upload(app, pd.DataFrame({"a": x, "b": 3 * x**2 + noise}).to_csv(index=False))
    assert "A better model" in texts(app.markdown)
    desk(app).refit(replace(desk(app).problem.spec, degree=2))
    assert "Nothing beats your present model" in texts(run(app).markdown)


def test_stop_closes_the_search_and_leaves_the_model(app, monkeypatch):
    closed = Event()

    def endless(problem, seed):
        try:
            while not closed.wait(0.05):
                yield Step("a change", 1.0, 0.5)
        finally:
            closed.set()

    monkeypatch.setattr(improvement, "search", endless)
    monkeypatch.setattr(improvement, "QUICK_CELLS", 0)
    optimum = desk(upload(app, CHARGES)).optimum
    click(click(app, "Improve the model"), "Stop")
    assert closed.wait(10)
    assert "Your model is as it was" in texts(app.info)
    assert desk(app).optimum is optimum


def test_a_refusal_is_calm(app):
    desk(app).refit(replace(desk(app).problem.spec, loss="huber"))
    assert "Huber" in texts(click(run(app), "Improve the model").info)
    assert not app.error
    assert "Improve the model" in labels(click(app, "Back to my model"))


def test_a_searched_model_works_on_every_page_and_in_a_project(app):
    upload(app, VISITS).multiselect(key="from").set_value(["day", "heat", "zone"])
    assert "different rows" in texts(improve(run(app)).caption)
    assert tour(click(app, "Use this model")) == set()
    for method in ("sgd", "minibatch", "normal"):
        run(app, "train").radio(key="method").set_value(method)
        assert not run(app).error
    app.segmented_control(key="view stage").set_value("Strength")
    assert not run(app).error
    app.session_state["predict tab"] = "What if"
    run(app, "predict").number_input(key="case number heat").set_value(900.0)
    assert "held at its limit" in texts(run(app).warning)
    spec, saved = desk(app).problem.spec, project_file(desk(app).project)
    upload(run(app, "data"), CHARGES).file_uploader[0].set_value(("p.linreg", saved, "text/csv"))
    assert desk(run(app)).problem.spec == spec


def test_pieces_by_hand_work_on_every_page(app):
    upload(app, VISITS).multiselect(key="from").set_value(["day", "heat", "zone"])
    open_forms(run(app)).multiselect(key="splines").set_value(["heat"])
    open_forms(app).multiselect(key="calendar").set_value(["day"])
    open_forms(app).toggle(key="fill_gaps").set_value(True)
    assert tour(open_forms(app)) == set()
    assert {"day[Sat]", "heat[blank]"} <= set(desk(app).problem.design.parameter_names)
    assert desk(app).problem.rows == 700


def test_a_searched_model_is_edited_by_hand(app):
    def groups():
        return [group.name for group in desk(app).problem.spec.searched.groups]

    open_forms(accept(upload(app, CHARGES)))
    wanted = ["“smoker”", "“bmi”", "a curve in “age”"]
    app.multiselect(key="groups").set_value(wanted)
    open_forms(app)
    assert set(groups()) == set(wanted)
    desk(app).refit(replace(desk(app).problem.spec, exclude=(5,)))
    run(app).multiselect(key="from").set_value(["bmi", "smoker"])
    run(app)
    assert (set(groups()), desk(app).problem.rows) == ({"“smoker”", "“bmi”"}, 599)
    app.multiselect(key="from").set_value(["bmi", "smoker", "age"])
    assert "a straight line again" in texts(open_forms(app).info)
    app.radio(key="loss").set_value("huber")
    assert desk(open_forms(app)).problem.spec.loss == "huber"
    open_forms(click(click(app, "Undo"), "Undo"))
    next(button for button in app.button if button.label == "Back to a straight line").click()
    assert desk(open_forms(app)).problem.spec.forms() == []


def test_a_link_holds_a_searched_model(app):
    app.radio(key="sample").set_value("prices")
    spec = desk(accept(run(app))).problem.spec
    address = run(app, "train").code[0].value
    app.query_params.update(parse_qsl(urlsplit(address).query))
    del app.session_state["session"]
    assert desk(run(app)).problem.spec == spec


def test_a_searched_model_seeks_a_goal_and_scores_blanks_and_new_labels(app):
    accept(upload(app, CHARGES))
    app.session_state["predict tab"] = "Reach a goal"
    run(app, "predict").selectbox[0].set_value("age")
    app.session_state["predict tab"] = "Reach a goal"
    run(app).number_input[0].set_value(10_000.0)
    app.session_state["predict tab"] = "Reach a goal"
    assert float(texts(run(app).success).split(" is ")[1][:-1]) == pytest.approx(40, abs=1)
    app.session_state["predict tab"] = "Score a file"
    new = b"age,bmi,smoker\n40,,no\n40,35,sometimes\n"
    run(app).main.file_uploader[0].set_value(("new.csv", new, "text/csv"))
    app.session_state["predict tab"] = "Score a file"
    scored = run(app).dataframe[0].value
    assert scored.iloc[:, -1].str.contains("was filled in").tolist() == [True, True]
    assert not app.error


def test_a_saved_searched_model_is_refitted_by_a_new_search(app):
    model = linreg.fit(generated.charges(), auto=True)
    saved, before = dumps(model), model.spec.searched
    upload(app, generated.charges(400).to_csv(index=False), "next.csv")
    app.file_uploader[1].set_value(("model.json", saved, "application/json"))
    assert desk(run(app)).problem.spec.searched not in (None, before)


@pytest.mark.parametrize("text", ["x,y\n1,2\n2,5\n", "zone,y\na,1\na,3\nb,7\nb,9\n"])
def test_a_tiny_table_has_nothing_to_offer(app, text):
    assert "Back to my model" in labels(improve(upload(app, text)))
    assert not app.error
