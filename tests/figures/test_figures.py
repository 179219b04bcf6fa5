import json
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import linreg
from linreg.descent import comparison
from linreg.descent.settings import Settings
from linreg.figures import checks, profiles, theme
from linreg.figures.fit import default_along, fit_view
from linreg.figures.landscape import Landscape
from linreg.figures.playback import playback
from linreg.fitting import train
from linreg.model import whatif
from parts.catalogue import ALL_METHODS, DATA


def played(optimum, *settings, along=None, clock="updates"):
    runs = [train(optimum, each) for each in settings]
    return playback(
        runs,
        fit_view(optimum.problem, along or default_along(optimum.problem)),
        Landscape(runs[0], (0, 1)),
        clock,
    )


def test_the_grid_is_not_transposed(optimum_of):
    run = train(
        optimum_of(pd.DataFrame({"x": [-1, 0, 1], "y": [8, 10, 12]})),
        Settings("batch", scale=False),
    )
    across, up, cost = Landscape(run, (0, 1), (41, 71)).grid
    row, column = np.unravel_index(np.argmin(cost), cost.shape)
    assert cost.shape == (71, 41)
    assert [across[column], up[row]] == pytest.approx([10, 2]) == list(run.points[-1])
    assert cost[3, 5] == pytest.approx(
        np.mean((across[5] + up[3] * np.array([-1, 0, 1]) - [8, 10, 12]) ** 2) / 2
    )


@pytest.mark.parametrize("scale", [True, False])
def test_path_and_contours_share_coordinates_and_the_axes_say_which(optimum_of, scale):
    shown = played(optimum_of(DATA / "cities.csv"), Settings("sgd", scale=scale, epochs=2))
    run = shown["runs"][0]
    np.testing.assert_allclose(run["surface"][2], run["curve"][1], rtol=1e-10)
    assert (
        shown["views"]["contour"]["figure"]["layout"]["yaxis"]["title"]["text"]
        == "scaled " * scale + "slope"
    )
    assert shown["views"]["surface"]["figure"]["data"][0]["z"].shape == (100, 100)


def test_with_more_inputs_a_click_starts_at_the_height_of_the_surface(shops, optimum_of):
    optimum = optimum_of(shops, degree=2)
    landscape = Landscape(train(optimum, Settings("batch")), (1, 3))
    across, up, cost = landscape.grid
    run = train(optimum, Settings("batch", start=landscape.start_at(across[20], up[70])))
    assert run.costs[0] == pytest.approx(cost[70, 20], rel=1e-6)
    assert "held at their best" in landscape.note


def test_raw_and_scaled_runs_end_at_the_same_place_on_one_map(optimum_of):
    shown = played(
        optimum_of(DATA / "cities.csv"), Settings("batch", scale=False), Settings("batch")
    )
    for run in shown["runs"]:
        assert [values[-1] for values in run["contour"]] == pytest.approx(
            [-3.895781, 1.193034], abs=1e-3
        )


def test_a_diverging_run_spoils_neither_the_axes_nor_the_others(optimum_of):
    optimum = optimum_of(DATA / "cities.csv")
    calm, wild = (
        played(optimum, *ALL_METHODS),
        played(optimum, *ALL_METHODS, Settings("batch", 50.0)),
    )
    assert "diverged" in wild["runs"][-1]["status"][-1]
    assert theme.to_json(wild["views"]) == theme.to_json(calm["views"])


def test_one_line_for_each_level_and_it_bends(shops, optimum_of):
    optimum = optimum_of(shops, features=["size", "zone"], degree=2)
    shown = played(optimum, Settings("normal"))
    x = shown["series"][0]["x"]
    cases = pd.DataFrame(
        {"size": np.tile(x, 3), "zone": np.repeat(["east", "north", "south"], len(x))}
    )
    expected = linreg.fit(shops, features=["size", "zone"], degree=2).predict(cases)["prediction"]
    np.testing.assert_allclose(shown["runs"][0]["line"][-1] + shown["middle"], expected, rtol=1e-6)


def test_a_big_table_is_drawn_as_a_sample_and_says_so(optimum_of):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(5000, 2)))
    view = played(optimum_of(table), Settings("normal"))["views"]["line"]
    assert len(view["figure"]["data"][0]["x"]) == 2000
    assert "A sample of 2,000 rows is drawn; the fit uses all 5,000." in view["note"]


def test_plotly_accepts_every_figure_and_users_text_stays_text(shops, optimum_of):
    name = "<a href='x'>%{y}</a>"
    table = shops.rename(columns={"size": name, "sales": "<b>"}).replace({"south": "<i>"})
    optimum, check, model = optimum_of(table), linreg.check(table), linreg.fit(table)
    rows, case = checks.drawn_rows(check), whatif.typical_case(model) | {name: 50, "zone": 0}
    sweep, _, stable = comparison.sweep(optimum, Settings("batch"))
    single = optimum_of(table, features=["age"], intercept=False)
    shown = [
        played(optimum, Settings("sgd"), along=along) for along in (None, name, "zone", "opened")
    ]
    shown += [played(optimum, *ALL_METHODS, clock="time"), played(single, Settings("batch"))]
    figures = [
        *(view["figure"] for each in shown for view in each["views"].values()),
        *(checks.residuals(check, rows, against) for against in (None, name, "zone", "opened")),
        *(
            checks.quantiles(check, rows),
            checks.influence(rows),
            checks.importance(check),
            checks.degrees(check),
        ),
        checks.sweep(sweep, stable, "limit", theme.BLUE),
        profiles.waterfall(model, case),
    ]
    for figure in figures:
        go.Figure(figure["data"], figure["layout"])
        text = json.dumps(json.loads(theme.to_json(figure)))
        assert not any(markup in text for markup in ("<a ", "<b>", "<i>", "%{y}&lt;"))


def test_the_sweep_turns_at_the_stable_limit(optimum_of):
    optimum = optimum_of(DATA / "cities.csv")
    table, swept, stable = comparison.sweep(optimum, Settings("batch", scale=False))
    assert stable == pytest.approx(0.0243, abs=5e-5)
    assert list(table["status"] == "diverged") == list(table.index > stable)
    assert (
        train(optimum, replace(swept, learning_rate=table.index[9])).costs[-1]
        == table["cost"].iloc[9]
    )


def test_the_table_keeps_the_textbooks_work_apart(optimum_of):
    optimum = optimum_of(DATA / "cities.csv")
    table = comparison.table(
        [train(optimum, Settings(method, epochs=100)) for method in ("batch", "sgd", "normal")]
    )
    assert list(table["rows touched by the textbook"]) == ["9,700", "9,700", "97"]
    assert list(table["updates"]) == ["100", "9,700", "1"]


def test_the_sweep_rings_its_best_rate(optimum_of):
    table, _, stable = comparison.sweep(optimum_of(DATA / "cities.csv"), Settings("batch"))
    ring = checks.sweep(table, stable, "limit", theme.BLUE)["data"][-1]
    assert ring["x"] == pytest.approx([1], abs=0.2)


def test_the_variance_reduced_phase_is_shaded(optimum_of):
    optimum = optimum_of(DATA / "cities.csv")
    began = train(optimum, Settings("sgd")).variance_reduced_from
    shapes = played(optimum, Settings("sgd"))["views"]["curve"]["figure"]["layout"]["shapes"]
    assert shapes[-1]["x0"] == pytest.approx(began, rel=0.05)
    assert (
        "Shaded" not in played(optimum, Settings("sgd", 0.01, epochs=5))["views"]["curve"]["note"]
    )


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("spec", [{"loss": "huber"}, {"penalty": "elastic", "strength": 0.5}])
def test_the_surface_is_the_cost_that_is_minimised(optimum_of, spec, intercept):
    optimum = optimum_of(DATA / "mistyped.csv", intercept=intercept, **spec)
    run = played(optimum, Settings("batch"))["runs"][0]
    np.testing.assert_allclose(run["surface"][2], run["curve"][1], rtol=1e-8)
    assert run["curve"][1][-1] == pytest.approx(optimum.cost)
