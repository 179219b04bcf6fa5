from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.model import whatif
from linreg.model.answer import answer
from parts.catalogue import DATA


def test_the_waterfall_runs_from_the_typical_case_to_this_one(shops):
    model = linreg.fit(shops)
    typical = whatif.typical_case(model)
    case = typical | {"size": typical["size"] + 10, "age": typical["age"] - 2}
    start, changes = whatif.waterfall(model, case)
    slopes = model.coefficients
    assert changes.to_dict() == pytest.approx(
        {"size": 10 * slopes["size"], "age": -2 * slopes["age"], "zone": 0, "opened": 0}
    )
    assert start + changes.sum() == pytest.approx(answer(model, case).prediction)


@pytest.mark.parametrize("check", [True, False])
def test_hidden_extrapolation_is_flagged(check):
    random = np.random.default_rng(0)
    a = random.uniform(0, 10, 200)
    table = pd.DataFrame(
        {"a": a, "b": a + random.normal(0, 0.5, 200), "y": a + random.normal(size=200)}
    )
    model = linreg.fit(table, check=check)
    assert answer(model, {"a": 8, "b": 8}).doubts == []
    assert "no row of the data combines them" in answer(model, {"a": 2, "b": 8}).doubts[0]
    assert "“a” is 20, outside" in answer(model, {"a": 20, "b": 8}).doubts[0]


def test_goal_seek_finds_every_answer_or_none():
    x = np.arange(1.0, 9)
    model = linreg.fit(pd.DataFrame({"x": x, "y": -(x - 2) * (x - 6)}), degree=2)
    assert whatif.goal_seek(model, {"x": 5}, "x", 0) == pytest.approx([6, 2])
    assert whatif.goal_seek(model, {"x": 5}, "x", -96) == pytest.approx([14, -6])
    assert whatif.goal_seek(model, {"x": 5}, "x", 5) == []
    logged = linreg.fit(pd.DataFrame({"x": x, "y": 3 * x**2}), log=["x", "y"])
    assert whatif.goal_seek(logged, {"x": 1}, "x", 300) == pytest.approx([10])
    assert whatif.goal_seek(logged, {"x": 1}, "x", 0) == []


def test_the_chance_of_a_loss_matches_the_range():
    model = linreg.fit(DATA / "cities.csv")
    case = {model.features[0]: 5}
    assert answer(model, case).chance(-3.9849).above == pytest.approx(0.975, abs=1e-5)
    assert answer(model, case).chance(0).above == pytest.approx(0.7506, abs=1e-3)


def test_no_chance_of_a_loss_for_a_target_that_is_never_negative(shops):
    model = linreg.fit(shops)
    chance = answer(model, whatif.typical_case(model)).chance(0)
    assert (chance.above, chance.reason) == (None, "“sales” is never negative in the data.")


def test_skewed_errors_give_chances_from_held_out_rows():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 3000)
    model = linreg.fit(pd.DataFrame({"x": x, "y": x + random.exponential(1, 3000)}))
    chance = answer(model, {"x": 5}).chance(6)
    assert chance.above == pytest.approx(np.exp(-1), abs=0.03)  # A bell curve would say 0.5.
    assert "not bell-shaped" in chance.reason


def test_uneven_errors_give_chances_from_rows_with_like_predictions():
    random = np.random.default_rng(0)
    x = random.uniform(1, 10, 4000)
    model = linreg.fit(pd.DataFrame({"x": x, "y": 10 * x + x * random.normal(size=4000)}))
    for value in (3, 9):  # One standard deviation above the line.
        assert answer(model, {"x": value}).chance(11 * value).above == pytest.approx(
            0.159, abs=0.04
        )


def test_chances_follow_an_inputs_spread_and_are_withheld_if_not_checked():
    random = np.random.default_rng(0)
    x, z = random.uniform(1, 10, (2, 500))
    table = pd.DataFrame({"x": x, "z": z, "y": 10 * x + z * random.normal(size=500)})
    chance = answer(linreg.fit(table), {"x": 5, "z": 8}).chance(58)
    assert chance.above == pytest.approx(0.159, abs=0.05)
    chance = answer(linreg.fit(table, check=False), {"x": 5, "z": 5}).chance(50)
    assert chance.above is None
    assert "not checked" in chance.reason


def test_scenarios_differ_from_the_first(shops):
    model = replace(linreg.fit(shops), scenarios={"now": {"size": 100}, "bigger": {"size": 150}})
    assert list(whatif.compare(model)["difference"]) == pytest.approx(
        [0, 50 * model.coefficients["size"]]
    )


@pytest.mark.parametrize(
    "options", [{"interactions": [("year", "small")]}, {"penalty": "lasso", "strength": 0.01}]
)
def test_inputs_rank_by_their_effect_over_the_rows_whatever_their_units(options):
    random = np.random.default_rng(0)
    year, small, large = random.normal(size=(3, 500))
    rare = np.where(np.arange(500) < 3, "yes", "no")
    y = 5 * large + 2 * small + year + 0.3 * year * small + 8 * (rare == "yes")
    table = pd.DataFrame(
        {"rare": rare, "year": 2000 + year, "small": small, "large": 1e3 * large, "y": y}
    )
    model = linreg.fit(table, check=False, **options)
    assert [v.name for v in whatif.strongest_first(model)] == ["large", "small", "year", "rare"]


def test_a_scenario_that_the_filter_rules_out_says_so(shops):
    model = linreg.fit(shops, only={"zone": ["south"]})
    model.scenarios.update({"North": {"zone": "north"}, "South": {"zone": "south"}, "Any": {}})
    notes = whatif.compare(model)["note"].tolist()
    assert notes == ["outside the data: the model is only for rows where zone is south", "", ""]
