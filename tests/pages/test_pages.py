"""The pages through Streamlit's AppTest, which runs no JavaScript."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from streamlit.testing.v1 import AppTest

import linreg
from linreg.solving import preparation
from linreg.work.project import open_project, project_file
from parts.catalogue import DATA, EXAMPLES

PAGES = ["data", "train", "compare", "check", "predict", "examples"]
TABS = {
    "data": ["Preview", "Columns", "Rows left out", "How it was read"],
    "check": ["Drivers", "Warnings", "Effects", "Statistics", "Unseen rows", "Residuals"],
    "predict": ["What if", "Why", "Reach a goal", "Best plan", "Scenarios", "Score a file"],
}
LINE = "x,y\n1,3\n2,5\n3,8\n4,9\n"


def run(app, page=None):
    if page:
        app.switch_page(f"{page}.py")
    app.run(timeout=90)
    assert not app.exception, app.exception[0].stack_trace
    return app


@pytest.fixture(autouse=True)
def own_main(monkeypatch):
    """AppTest leaves the page as __main__, which a process spawned later would run again."""
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])


@pytest.fixture
def app():
    return run(AppTest.from_file(str(DATA.parent / "pages" / "navigation.py")))


def upload(app, text, name="table.csv"):
    app.file_uploader[0].set_value((name, text.encode(), "text/csv"))
    return run(app)


def click(app, label):
    next(
        button for button in app.button if button.label.replace("\\", "").startswith(label)
    ).click()
    return run(app)


def desk(app):
    return app.session_state["session"].desk


def texts(elements):
    return " ".join(element.value for element in elements).replace("\\", "")


def tour(app):
    """Every tab of every page. Returns the errors that were shown."""
    errors = set()
    for page in PAGES:
        for tab in TABS.get(page, [None]):
            app.session_state[f"{page} tab"] = tab
            app.session_state["forms"] = True
            errors |= {error.value for error in run(app, page).error}
            if tab and app.tabs:
                assert [each.label for each in app.tabs if each.children] == [tab]
    return errors


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n2,5\n",
        "x,y\n1,2\n2,4\n3,6\n",
        "zone,y\nnorth,1\nnorth,3\nsouth,7\nsouth,9\n",
        "c,f,y\n0,32,1\n10,50,3\n21,69.8,4\n33,91.4,8\n37,98.6,8\n",
        "at,share,y\n2024-12-30 10:15,9.7%,5%\n2024-12-31 09:00,3%,7%\n2025-01-01 17:30,4%,\n2025-01-09 08:00,8%,25%\n2025-01-11 08:00,1%,22%\n2025-02-01 08:00,5%,61%\n",
    ],
)
def test_every_page_copes_with_a_tiny_table(app, text):
    assert tour(upload(app, text)) == set()


def test_every_page_copes_with_the_full_house_table(app, shared):
    assert tour(upload(app, (shared / "tables" / "house_prices_train.csv").read_text())) == set()


def test_a_very_wide_table_trains_and_says_what_is_missing(app, monkeypatch):
    monkeypatch.setattr(preparation, "WIDE_FROM_TERMS", 10)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 15))).add_prefix("x")
    (error,) = tour(upload(app, table.to_csv(index=False)))
    assert "too wide" in error


def test_a_new_file_under_the_same_name_replaces_the_fit(app):
    run(upload(app, LINE), "train").number_input(key="epochs").set_value(500)
    upload(run(run(app), "data"), "x,y\n1,10\n2,20\n3,30\n")
    assert run(app, "predict").metric[0].value == "20"
    assert desk(app).settings.epochs == 500


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y\n1,2\n", "at least 2 rows"),
        ("x,y\n1,5\n1,5\n1,5\n", "constant"),
        ("x,y\na,b\nc,d\ne,f\n", "num"),
        ("x,y\n1,2\ninf,3\n3,5\n", "infinite in row 3"),
        ("%PDF-1.7\n\0\0", "PDF"),
    ],
)
def test_a_bad_upload_gets_a_message_and_the_work_stays(app, text, message):
    upload(upload(app, LINE, "good.csv"), text, "bad.csv")
    assert message in texts(app.error)
    assert run(app, "predict").metric[0].value.replace("\\", "") == "6.25"
    assert click(run(app, "data"), "Go back to it").title[0].value == "good\\.csv"


def test_a_table_that_fails_can_be_put_right(app):
    upload(app, "y,x,z\n1,2,inf\n2,4,1\n3,7,5\n")
    assert "infinite" in texts(app.error)
    app.selectbox(key="target").set_value("y")
    run(app).multiselect(key="from").set_value(["x"])
    assert not run(app).error
    assert desk(app).problem.spec.features == ("x",)


def test_one_click_adds_a_left_out_column_or_treats_a_code_as_a_gap(app):
    rows = [f"{i},{-999 if i % 6 == 0 else i % 11 + 20},{i % 7}" for i in range(1, 61)]
    upload(app, "\n".join(["id,x,y", *rows]))
    assert desk(click(app, "id")).problem.spec.features == ("x", "id")
    assert desk(click(app, "Treat −999")).problem.rows == 50


def test_terms_are_chosen_by_point_and_click(app):
    app.radio(key="sample").set_value("restaurants")
    for kind, key, value in [
        ("slider", "degree", 2),
        ("multiselect", "log", ["advertising"]),
        ("multiselect", "pair", ["seats", "site"]),
        ("selectbox", "baseline", "Mall"),
    ]:
        app.session_state["forms"] = True
        getattr(run(app), kind)(key=key).set_value(value)
    assert {"log(advertising)^2", "seats:site[High street]"} < set(
        desk(run(app)).problem.design.parameter_names
    )


def test_dropping_an_input_with_gaps_brings_its_rows_back(app):
    upload(
        app,
        "a,b,y\n"
        + "".join(f"{i},{'' if i == 4 else i * i % 7},{i * 2 + i % 3}\n" for i in range(40)),
    )
    assert desk(run(app, "check")).problem.rows == 39
    app.multiselect(key="inputs").set_value(["a"])
    i = np.arange(40)
    assert desk(run(app)).optimum.coefficients == pytest.approx(
        np.polyfit(i, 2 * i + i % 3, 1)[::-1]
    )


def test_a_redundant_inputs_control_is_off(app):
    run(upload(app, "c,f,y\n0,32,1\n10,50,3\n21,69.8,4\n33,91.4,8\n"), "predict")
    assert [(box.label, box.disabled) for box in app.main.text_input] == [("f", True)]


def test_a_date_is_typed_as_a_date(app):
    run(upload(app, "day,y\n2024-12-30,5\n2024-12-31,7\n2025-01-01,9\n2025-01-09,25\n"), "predict")
    app.date_input[0].set_value(pd.Timestamp("2025-01-05").date())
    assert run(app).metric[0].value == "17"


def test_a_percentage_is_typed_as_one(app):
    run(upload(app, "rate,y\n1%,10\n2%,20\n4%,40\n"), "predict")
    next(box for box in app.number_input if box.label.startswith("rate")).set_value(9.7)
    assert run(app).metric[0].value == "97"


def test_a_diverged_run_answers_nothing(app):
    run(app, "train").number_input(key="learning_rate").set_value(9.0)
    run(run(app), "predict")
    assert "diverged" in texts(app.error)
    assert not app.metric


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_keeps_the_users_own_work(app, name):
    run(upload(app, LINE), "train").number_input(key="epochs").set_value(123)
    click(run(run(app), "examples"), EXAMPLES[name].title)
    assert desk(app).settings == EXAMPLES[name].settings
    assert "?sample=" in texts(run(app, "train").code)
    click(app, "Back to my work")
    assert (desk(app).origin.name, desk(app).settings.epochs) == ("table.csv", 123)
    assert not app.code


@pytest.mark.parametrize(
    "setup", ["{", "[]", json.dumps({"settings": {"epochs": -1}}), json.dumps({"spec": {"x": 1}})]
)
def test_a_damaged_link_gets_a_message(setup):
    app = AppTest.from_file(str(DATA.parent / "pages" / "navigation.py"))
    app.query_params.update(sample="cities", setup=setup)
    assert "link is damaged" in texts(run(app).error)


def test_the_app_opens_on_the_file_it_was_started_with(monkeypatch, write):
    monkeypatch.setenv("LINREG_FILE", str(write(LINE, "mine.csv")))
    app = run(AppTest.from_file(str(DATA.parent / "pages" / "navigation.py")))
    assert (desk(app).origin.name, desk(app).problem.rows) == ("mine.csv", 4)


def test_every_page_copes_with_a_file_that_stays_on_disk(monkeypatch, shops, tmp_path):
    monkeypatch.setattr("linreg.reading.reader.COMFORTABLE_BYTES", 0)
    monkeypatch.setattr("linreg.reading.reader.PART_BYTES", 5000)
    shops.to_csv(tmp_path / "big.csv", index=False)
    monkeypatch.setenv("LINREG_FILE", str(tmp_path / "big.csv"))
    app = run(AppTest.from_file(str(DATA.parent / "pages" / "navigation.py")))
    assert len(desk(app).problem.selection.parts) > 1
    assert tour(app) == set()


def test_a_corrected_file_keeps_the_choices_and_scenarios(app):
    text = "a,b,c\n1,3,7\n2,5,1\n3,8,4\n4,9,9\n"
    upload(app, text).selectbox(key="target").set_value("b")
    desk(run(app)).scenarios["plan"] = {"a": 2.0}
    upload(app, text.replace("4,9,9", "4,11,9"))
    assert desk(app).problem.design.target.high == 11
    assert desk(app).scenarios == {"plan": {"a": 2.0}}


def test_a_column_may_be_named_like_the_intercept(app):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)))
    text = table.to_csv(index=False, header=["intercept", "(intercept)", "y"])
    assert tour(upload(app, text)) == set()


def test_check_judges_the_run_on_screen_and_data_leads_with_its_held_out_miss(app):
    assert "On rows it has not seen, it typically misses by **3.06**" in texts(app.markdown)
    desk(app).train_with(learning_rate=0.001, epochs=300)
    run(app, "check")
    assert "no better than guessing" in texts(app.title)
    assert "Profit by city size" in texts(app.caption)
    app.session_state["session"].opened = linreg.fit(DATA / "engel.csv")
    assert "cannot judge it" in texts(run(app).info)


def test_huber_is_offered_on_check_and_the_data_page_sets_the_loss_and_weights(app):
    upload(app, (DATA / "mistyped.csv").read_text())
    app.session_state["check tab"] = "Warnings"
    click(run(app, "check"), "Use the Huber loss")
    assert "misses some rows by far" in app.title[0].value

    def forms():
        app.session_state["forms"] = True
        return run(app, "data")

    upload(run(app, "data"), "x,w,y\n1,1,3\n2,5,5\n3,2,8\n4,1,9\n5,3,12\n")
    forms().selectbox(key="weights").set_value("w")
    assert forms().multiselect(key="from").value == ["x"]
    app.radio(key="loss").set_value("huber")
    assert "cannot be combined with weights" in forms().error[0].value


def test_a_best_plan_keeps_its_choices_and_is_saved_as_a_scenario(app):
    def tab():
        app.session_state["predict tab"] = "Best plan"
        return run(app, "predict")

    upload(app, "a,b,y\n0,0,0\n10,0,20\n0,10,10\n10,10,30\n4,6,14\n")
    tab().number_input(key="plan total").set_value(25)
    assert "runs from 0 to 20, so it cannot be 25" in texts(tab().error)
    app.number_input(key="plan total").set_value(12)
    tab().number_input(key="plan to number a").set_value(9)
    assert "raises y by about 6, to 21." in texts(tab().subheader)
    click(app, "Save as a scenario")
    assert desk(app).scenarios == {"Now": {"a": 5, "b": 5}, "Best plan": {"a": 9, "b": 3}}
    assert open_project(project_file(desk(app).project), "p").what_if == desk(app).what_if
