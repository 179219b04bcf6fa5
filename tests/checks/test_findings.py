import numpy as np
import pandas as pd
import pytest

import linreg
from benchmarks import trust
from linreg.base import words
from linreg.checks import Check
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare


def clean(rows=300, seed=0):
    random = np.random.default_rng(seed)
    a, b = random.uniform(1, 10, (2, rows))
    return pd.DataFrame({"a": a, "b": b, "y": 50 + 3 * a - 2 * b + random.normal(0, 1.5, rows)})


def only_finding(table, kind, **options):
    """The one warning, which must be of this kind and must go away with its own fix."""
    check = linreg.check(table, "y", **options)
    assert [finding.kind for finding in check.findings] == [kind]
    finding = check.findings[0]
    if finding.spec:
        assert Check(solve(prepare(check.problem.source, finding.spec))).findings == []
    return finding


@pytest.mark.parametrize("rows", [15, 60, 1000])
def test_clean_tables_raise_nothing(rows):
    checks = [linreg.check(clean(rows, seed)) for seed in range(20)]
    assert [check.findings for check in checks] == [[]] * 20
    assert not any(check.errors.fault for check in checks)


def test_one_mistyped_cell_is_named_and_priced(tmp_path):
    table = clean()[["a", "y"]]
    table.loc[210, "y"] *= 100
    table.to_csv(tmp_path / "t.csv", index=False)
    finding = only_finding(tmp_path / "t.csv", "row")
    without, within = (
        words.number(np.polyfit(t["a"], t["y"], 1)[0]) for t in (table.drop(index=210), table)
    )
    assert finding.text.startswith("Row 212 ")
    assert f"“a” from {without} to {within}" in finding.text
    assert finding.text in linreg.fit(tmp_path / "t.csv").notes


def test_a_mistyped_input_is_named_too():
    table = clean()
    table.loc[7, "a"] *= 100
    assert only_finding(table, "row").spec.exclude == (7,)


@pytest.mark.parametrize("power", [2, 3])
def test_curvature(power):
    table = clean()
    table["y"] += (table["b"] - 5.5) ** power / 3
    assert only_finding(table, "curve").spec.degrees == {"b": power}


def test_a_missing_interaction():
    table = clean()
    table["y"] += (table["a"] - 5.5) * (table["b"] - 5.5) / 4
    assert only_finding(table, "interaction").spec.interactions == (("a", "b"),)


def test_uneven_spread_offers_the_logarithm_only_where_it_predicts_better():
    table = clean(600)[["a"]]
    noise = np.random.default_rng(1).normal(size=600)
    grown = linreg.check(table.assign(y=np.exp(table["a"] / 5 + noise / 3)))
    assert [f.spec.log for f in grown.findings if f.kind == "spread"] == [("y",)]
    fanned = table.assign(y=60 + 9 * table["a"] + noise * table["a"])
    assert only_finding(fanned, "spread").fix == ""


def test_collinearity():
    table = clean()
    table.insert(2, "c", table["a"] + np.random.default_rng(1).normal(0, 0.05, 300))
    assert (
        "“c” moves together with other inputs, most of all “a”"
        in only_finding(table, "collinear").text
    )


def test_too_few_rows():
    finding = only_finding(clean(14), "few rows", degree=3)
    assert (finding.text[:34], finding.spec.degree) == ("14 rows are few for 7 coefficients", 1)


@pytest.mark.parametrize("noise", [0, 0.1])
def test_the_target_in_disguise(noise):
    table = clean()
    table["with tax"] = 1.2 * table["y"] + np.random.default_rng(1).normal(0, noise, 300)
    assert only_finding(table, "disguise").spec.features == ("a", "b")


def test_one_strong_input_is_no_disguise():
    table = clean()
    assert linreg.check(table.assign(y=table["y"] + 300 * table["a"])).findings == []


def test_a_logarithm_that_would_predict_worse_is_not_offered(shared):
    check = linreg.check(next(shared.rglob("insurance.csv")))
    assert [f.fix for f in check.findings if f.kind == "spread"] == [""]


def test_a_fix_states_the_miss_that_its_model_then_has():
    table = clean()
    table["y"] += (table["b"] - 5.5) ** 2 / 3 + (table["a"] - 5.5) * (table["b"] - 5.5) / 2
    check = linreg.check(table)
    after = [linreg.check(table, **vars(f.spec)).held_out.miss for f in check.findings]
    assert [f.kind for f in check.findings] == ["interaction", "curve"]
    assert after[0] < after[1] < check.held_out.miss
    assert check.findings[0].price.endswith(f"to {words.number(after[0], 3)}.")


def test_a_row_whose_absence_hurts_is_not_offered(shared):
    check = linreg.check(shared / "tables" / "house_prices_train.csv")
    offers = {f.text.split()[1]: f.fix for f in check.findings if f.kind == "row"}
    assert (offers["1172"], offers["1425"]) == ("", "Leave out row 1425")


def test_impossible_predictions_are_named_and_mended():
    x = np.random.default_rng(0).uniform(0, 10, 500)
    table = pd.DataFrame({"x": x, "y": np.maximum(x - 4 + np.sin(99 * x) / 3, 0)})
    (finding,) = [f for f in linreg.check(table).findings if f.kind == "impossible"]
    assert finding.fix == "Never predict below zero"
    assert linreg.fit(table).predict({"x": 0.5})["prediction"][0] < -0.5
    assert linreg.fit(table, **vars(finding.spec)).predict({"x": 0.5})["prediction"][0] == 0


def test_following_the_fixes_never_forecasts_a_collapse(shared):
    path = shared / "series" / "gdp.csv"
    assert len(trust.misses_along_the_fixes(path, None)) == 1
