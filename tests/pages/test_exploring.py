"""The Data page's ranking, its list of inputs and the filter."""

import numpy as np
import pandas as pd

from linreg.terms.filter import Range
from linreg.work.project import Chart, open_project, project_file
from tests.pages import test_pages
from tests.pages.test_pages import click, desk, run, texts, upload

app, own_main = test_pages.app, test_pages.own_main


def opened(app, menu):
    app.session_state[menu] = True
    return run(app)


def test_a_filter_is_set_named_on_other_pages_carried_and_cleared(app, shops):
    upload(app, shops.to_csv(index=False))
    assert "A guess" in texts(app.markdown)
    opened(app, "filters").text_input(key="filter high").set_value("200")
    opened(app, "filters").selectbox(key="filter by").set_value("zone")
    opened(app, "filters").multiselect(key="filter levels").set_value(["east", "south"])
    kept = shops[(shops["size"] <= 200) & (shops["zone"] != "north")]
    assert desk(run(app)).problem.rows == len(kept)
    assert "A guess" not in texts(app.markdown)
    line = f"size is 200 or less; zone is east or south: {len(kept)} of 240"
    assert line in texts(run(app, "examples").markdown)
    upload(run(app, "data"), shops[shops["zone"] != "east"].to_csv(index=False))
    assert desk(app).problem.spec.only == {"size": Range(None, 200), "zone": ["south"]}
    assert "part of the filter on “zone”" in texts(app.info)
    click(app, "zone")
    saved = open_project(project_file(desk(app).project), "saved")
    assert (saved.spec.only, saved.chart) == (desk(app).problem.spec.only, Chart("zone"))
    assert desk(click(app, "Use every row")).problem.rows == (shops["zone"] != "east").sum()


def test_many_inputs_are_chosen_from_the_top_by_name_or_one_by_one(app):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 24))).add_prefix("x")
    table["y"] = table[["x3", "x7", "x9", "x15", "x22"]].sum(axis=1)
    click(opened(upload(app, table.to_csv(index=False)), "inputs"), "Top 5")
    assert set(desk(app).problem.spec.features) == {"x3", "x7", "x9", "x15", "x22"}
    opened(app, "inputs").checkbox(key="use x7").uncheck()
    opened(app, "inputs").text_input(key="find input").set_value("X2")
    click(opened(app, "inputs"), "Remove them")
    assert desk(app).problem.spec.features == ("x3", "x9", "x15")
