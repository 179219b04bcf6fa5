import json
import pickle
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import linreg
from benchmarks import simulations, trust
from linreg.model import whatif
from linreg.model.answer import answer
from linreg.model.model import from_bytes
from linreg.model.ranges import CLASSICAL
from linreg.model.saving import dumps

VERSION_1 = Path(__file__).parents[1] / "saved" / "version-1.json"


def skewed(rows, seed=0):
    random = np.random.default_rng(seed)
    x, z = random.uniform(1, 10, (2, rows))
    return pd.DataFrame({"x": x, "z": z, "y": 5 * x + z * random.exponential(size=rows)})


def test_the_range_follows_the_spread_at_both_ends():
    model, new = linreg.fit(simulations.wide_ends(0, 2000)), simulations.wide_ends(1, 20_000)
    found = model.score(new)
    inside = new["y"].between(found["lower"], found["upper"])
    assert inside[new["x"].abs() > 1.5].mean() == pytest.approx(0.95, abs=0.025)
    assert inside[new["x"].abs() < 0.3].mean() == pytest.approx(0.95, abs=0.025)


@pytest.mark.parametrize("name", ["diamonds", "concrete", "insurance"])
def test_every_fifth_of_a_real_table_is_covered(shared, name):
    covered, score, _ = trust.coverage(*trust.judged_tables()[name])
    assert 0.91 <= min(covered) <= max(covered) <= 0.99
    assert score < 1


@pytest.mark.parametrize("level", [0.3, 0.8, 0.95, 0.9999])
@pytest.mark.parametrize("log", [[], ["y"]])
def test_chances_agree_with_ranges_and_both_survive_saving(level, log):
    model = linreg.fit(skewed(1500), log=log)
    for each in (model, from_bytes(dumps(model), "model.json")):
        found = answer(each, {"x": 9, "z": 2.5}, level)
        assert found.chance(found.lower).above == pytest.approx((1 + level) / 2)
        assert found.chance(found.upper).above == pytest.approx((1 - level) / 2)
        assert found.upper == answer(model, found.case, level).upper


def test_a_range_stops_at_zero_only_for_a_target_that_does(write):
    rows = "x,y / 1,{} / 2,9 / 3,2 / 4,12"
    assert linreg.fit(write(rows.format(0))).predict({"x": 1})["lower"][0] == 0
    assert linreg.fit(write(rows.format(-0.1))).predict({"x": 1})["lower"][0] < -20


@pytest.mark.parametrize("check", [None, False])
def test_the_average_of_a_logged_target_is_no_median(check):
    x, error = np.random.default_rng(0).normal(size=(2, 3000))
    table = pd.DataFrame({"x": x, "y": np.exp(6 + x / 2 + 0.7 * error)})
    found = answer(linreg.fit(table, log="y", check=check), {"x": 0})
    assert found.mean_lower < np.exp(6 + 0.7**2 / 2) < found.mean_upper < 1.1 * found.mean_lower


def test_a_long_table_gets_the_same_ranges_by_default_and_keeps_no_table():
    table, case = skewed(260_000), {"x": 5, "z": 9}
    checked, quick = linreg.fit(table, check=True), linreg.fit(table)
    table.iloc[:] = 0.0
    assert len(pickle.dumps(quick)) < 20_000
    pd.testing.assert_frame_equal(quick.predict(case), checked.predict(case))
    assert quick.predict(case)["upper"][0] == pytest.approx(25 - 9 * np.log(0.025), rel=0.05)


def test_classical_ranges_say_so():
    assert CLASSICAL in linreg.fit(skewed(300), check=False).notes
    old = linreg.load(VERSION_1)
    with pytest.warns(UserWarning, match="classical"):
        old.predict(whatif.scenario_table(old).iloc[:1])


def test_a_version_1_file_keeps_its_chances_through_saving_again():
    saved = json.loads(VERSION_1.read_bytes())
    bands = [np.linspace(-size, size, 50).tolist() for size in (1e4, 3e4)]
    saved["error_shape"] |= {"fault": "uneven", "centres": [0, 1e9], "quantiles": bands}
    old = from_bytes(json.dumps(saved).encode(), "model.json")
    for model in (old, from_bytes(dumps(old), "model.json")):
        found = answer(model, whatif.typical_case(model))
        assert found.chance(found.exact + 5000).above == pytest.approx(0.255, abs=1e-3)
        assert found.upper - found.exact == pytest.approx(found.exact - found.lower)


def test_the_ends_of_a_narrow_range_can_be_told_apart(write):
    target = linreg.fit(write("x,y / 1,$2 / 2,$3 / 3,$5")).design.target
    assert target.span(999.96, 1000.43) == "$999.96 to $1,000.43"


def test_cases_outside_the_data_are_marked():
    model = replace(linreg.fit(skewed(300)), scenarios={"near": {"x": 5}, "far": {"x": 50}})
    assert [note[:16] for note in whatif.compare(model)["note"]] == ["", "outside the data"]
    with pytest.warns(UserWarning, match="1 row: outside the data: “x”"):
        assert list(model.predict({"x": [5, 50], "z": [5, 5]})) == ["prediction", "lower", "upper"]
    with warnings.catch_warnings(action="error"):
        model.predict(skewed(300))
