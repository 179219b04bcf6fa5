import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import linreg
from benchmarks import simulations, trust


@pytest.mark.parametrize("name", trust.FAULTY)
def test_the_cause_is_named_and_the_effects_range_holds(name):
    found = trust.simulate(*trust.FAULTY[name], seeds=30)
    assert found["named"] >= 0.9
    assert found["withheld" if "walks" in name else "held"] >= 0.85
    assert found["curve"] < 0.1


@pytest.mark.parametrize("name", trust.VALID)
def test_valid_tables_raise_nothing(name):
    found = trust.simulate(trust.VALID[name], set(), seeds=30)
    assert (found["warned"], found["classical"]) == (0, 1)


def refits_without_each_shop(table):
    X, shops = sm.add_constant(table[["x", "a", "b"]]), table["shop_id"]
    return X, {k: sm.OLS(table["y"][shops != k], X[shops != k]).fit() for k in shops.unique()}


@pytest.mark.parametrize("group", [None, "SHOP_ID"])
def test_whole_groups_are_held_out_and_give_the_jackknifes_errors(group):
    table = simulations.shops(0).sample(frac=1, random_state=0)
    check = linreg.check(table, "y", group=group)
    X, fits = refits_without_each_shop(table)
    missed = [(table["y"] - fit.predict(X))[table["shop_id"] == k] for k, fit in fits.items()]
    moves = pd.DataFrame([fit.params for fit in fits.values()]) - sm.OLS(table["y"], X).fit().params
    assert check.held_out.error == pytest.approx(np.sqrt(np.mean(pd.concat(missed) ** 2)))
    assert check.terms["std_error"].tolist() == pytest.approx(np.linalg.norm(moves, axis=0))
    assert [f.kind for f in check.findings] == ([] if group else ["groups"])
    classical = sm.OLS(table["y"], X).fit().bse["x"]
    assert linreg.fit(table, "y", group=group).to_dict()["std_errors"]["x"] == pytest.approx(
        classical
    )


def test_shops_that_differ_in_nothing_else_or_are_named_in_words():
    (finding,) = linreg.check(simulations.shops(1, within=0), "y").findings
    assert (finding.kind, "“shop_id”" in finding.text) == ("groups", True)
    named = simulations.shops(1).assign(shop_id=lambda t: "S" + t["shop_id"].astype(str))
    check = linreg.check(named, "y", group="shop_id")
    assert (list(check.problem.design.inputs), check.held_out.folds) == (["x", "a", "b"], 15)


def test_a_series_is_judged_on_later_rows_whatever_the_files_order():
    table = simulations.neighbours(0, dated=True)
    missed = []
    for start in (120, 180, 240):
        line = np.polyfit(table["x"][:start], table["y"][:start], 1)
        missed += (table["y"] - np.polyval(line, table["x"]))[start : start + 60].tolist()
    check = linreg.check(table.sample(frac=1, random_state=0), "y", ["x"])
    assert check.held_out.error == pytest.approx(np.sqrt(np.mean(np.square(missed))))
    assert check.verdict[1].startswith("On later rows")


def test_the_range_for_a_case_covers_new_shops():
    inside = []
    for seed in range(25):
        new = simulations.shops(seed + 1000)
        found = linreg.fit(simulations.shops(seed), "y").score(new)
        inside.append(new["y"].between(found["lower"], found["upper"]).mean())
    assert np.mean(inside) > 0.92


def test_a_long_table_shows_its_dependence_in_the_sample():
    half = simulations.valid(0, 30_001)
    assert linreg.check(pd.concat([half, half])).dependence.cause == "repeats"
    assert linreg.check(half).dependence is None


def test_carbon_dioxide_does_not_raise_robberies(shared):
    check = linreg.check(shared / "series" / "robberies_co2.csv", "Robberies", ["co2"])
    assert [finding.kind for finding in check.findings] == ["wandering"]
    assert check.terms[["lower", "upper", "p"]].isna().all(axis=None)
    assert check.effects[0].endswith("(no range can be given).")
    assert "no better" in check.verdict[0]


@pytest.mark.parametrize(
    ("group", "cause"), [("y", "the target"), ("z", "no column"), ("k", "no groups")]
)
def test_a_group_must_be_able_to_group(group, cause):
    with pytest.raises(linreg.InputError, match=cause):
        linreg.check(simulations.valid(0).assign(k=1), "y", group=group).to_dict()


@pytest.mark.parametrize("within", [0, 0.3])
@pytest.mark.parametrize("seed", range(3))
def test_shops_named_in_words_are_groups_with_a_way_to_the_effects_range(seed, within):
    numbered = simulations.shops(seed, within)
    table = numbered.assign(shop_id="S" + numbered["shop_id"].astype(str))
    check = linreg.check(table, "y", list(table.columns[:-1]))
    found = {finding.kind: finding for finding in check.findings}
    assert "“shop_id”" in found["groups"].text
    assert "exactly" not in check.verdict[0]
    fixed = linreg.check(table, **vars(found["collinear"].spec))
    expected = linreg.check(numbered, "y").terms["std_error"].tolist()
    assert fixed.terms["std_error"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("scale", [1e-14, 1e80])
def test_repeats_are_found_in_any_units(scale):
    table = simulations.valid(0)
    some_twice = pd.concat([table, table[:100]], ignore_index=True)
    assert [f.kind for f in linreg.check(scale * some_twice, "y").findings] == ["repeats"]


def test_the_range_covers_later_rows_of_a_series_that_outgrows_its_line():
    inside = []
    for seed in range(10):
        steps = np.random.default_rng(seed).normal(0.008, 0.008, 200)
        table = pd.DataFrame({"quarter": np.arange(200), "y": np.exp(steps.cumsum())})
        found = linreg.fit(table[:160], "y").score(table[160:])
        inside.append(table["y"][160:].between(found["lower"], found["upper"]).mean())
    assert np.mean(inside) > 0.85


def test_a_shops_id_in_words_is_a_group_and_no_default_input():
    table = simulations.shops(2).assign(shop_id=lambda t: "S" + t["shop_id"].astype(str))
    check = linreg.check(table, "y")
    assert [finding.kind for finding in check.findings] == ["groups"]
    assert check.terms.loc["x", "lower"] < 0 < check.terms.loc["x", "upper"]


@pytest.mark.parametrize("unit", [1e-90, 1e90])
def test_a_series_is_noticed_in_any_units(unit):
    random = np.random.default_rng(0)
    x, errors = random.uniform(1, 5, 200), np.convolve(random.normal(size=200), np.ones(5), "same")
    table = pd.DataFrame({"x": x, "y": (3 * x + errors) * unit})
    assert linreg.check(table, "y").dependence.cause == "neighbours"
