"""The exact solution: terms, rank, accuracy, and what is refused."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import linreg
from linreg.descent.settings import Settings
from linreg.fitting import train
from linreg.reading import read
from linreg.solving import preparation
from linreg.solving.optimum import solve
from linreg.terms.spec import Spec

METHODS = ["normal", "batch", "sgd", "minibatch"]
NIST = "Norris Pontius NoInt1 NoInt2 Filip Longley Wampler1 Wampler2 Wampler3 Wampler4 Wampler5"


def frame(**columns):
    return pd.DataFrame(columns)


@pytest.mark.parametrize("name", NIST.split())
def test_nist(shared, command, name):
    certified = json.loads((shared / "nist" / "certified.json").read_text())[name]
    options = [
        "--degree",
        certified.get("degree") or 1,
        *["--no-intercept"] * (not certified["intercept"]),
    ]
    found = json.loads(
        command("fit", shared / "nist" / f"{name}.csv", "--target", "y", "--json", *options).stdout
    )
    for key, first, digits in [
        ("coefficients", "intercept", 13),
        ("std_errors", "intercept_std_error", 12),
    ]:
        ours = [found[first]] * certified["intercept"] + list(found[key].values())
        for value, truth in zip(ours, map(Decimal, certified[key]), strict=True):
            assert abs(Decimal(value) - truth) <= abs(truth or 1) / 10**digits


def test_the_public_tables(shared, command):
    for case in json.loads((shared / "tables" / "expected.json").read_text("utf-8")):
        fit = case["fit"]
        features = [part for name in fit["features"] for part in ("--feature", name)]
        result = command(
            "fit", shared / "tables" / case["file"], "--target", fit["target"], *features, "--json"
        )
        found = json.loads(result.stdout)
        assert found["rows_used"] == fit["rows_used"], case["file"]
        ours = [found["intercept"], *found["coefficients"].values(), found["r_squared"]]
        assert ours == pytest.approx(
            [fit["intercept"], *fit["coefficients"], fit["r_squared"]], rel=1e-8
        )


@pytest.mark.parametrize("method", METHODS)
def test_a_redundant_column_is_set_aside(write, method):
    model = linreg.fit(
        write("c,f,y / 0,32,1 / 10,50,3 / 21,69.8,4 / 33,91.4,8 / 37,98.6,8"), method=method
    )
    assert model.to_dict()["coefficients"]["f"] is None
    assert [model.intercept, model.coefficients["c"]] == pytest.approx(
        [0.81393, 0.19733], abs=1e-5 if method in METHODS[:2] else 1e-2
    )
    assert "“f” is set aside: it is redundant, as it follows from “c”." in model.notes
    assert model.predict({"c": 10})["prediction"].item() == pytest.approx(2.787, abs=0.01)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("rows", [4, 40])
def test_a_singular_fit_has_the_pseudoinverses_fitted_values(intercept, rows):
    random = np.random.default_rng(0)
    a, b, c, d, e, y = random.normal(size=(6, rows))
    table = frame(a=a, twice=2 * a, b=b, nil=0 * a, both=a - b, c=c, d=d, again=c + a, e=e, y=y)
    model = linreg.fit(table, "y", table.columns[:-1], intercept=intercept)
    X = np.column_stack([np.full(rows, float(intercept)), table.iloc[:, :-1]])
    np.testing.assert_allclose(
        model.predict(table)["prediction"], X @ np.linalg.pinv(X) @ y, atol=1e-10
    )
    assert model.coefficients[["twice", "nil", "both", "again"]].isna().all()


def test_the_equation_holds_when_a_power_between_others_is_set_aside():
    x = np.linspace(1, 4, 30)
    table = frame(x=x, z=x**2, y=1 + 2 * x - x**2 + 0.5 * x**4)
    model = linreg.fit(table, degree=2)
    assert model.to_dict()["coefficients"] == pytest.approx(
        {"x": 2, "x^2": -1, "z": None, "z^2": 0.5}
    )
    assert model.predict({"x": 1, "z": 10})["prediction"].item() == pytest.approx(52)


def test_a_column_shifted_by_a_large_offset_is_redundant():
    seconds = np.random.default_rng(0).uniform(0, 100, 50)
    model = linreg.fit(frame(clock=1.7e9 + seconds, seconds=seconds, y=np.sin(seconds) + seconds))
    assert np.isnan(model.coefficients["seconds"])


@pytest.mark.parametrize("method", METHODS)
def test_a_large_offset(method):
    k = np.arange(5)
    model = linreg.fit(frame(x=1700000000 + 60 * k, y=10 + 3 * k), method=method)
    assert model.coefficients["x"] == pytest.approx(0.05)
    assert model.r_squared == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_powers_of_large_x(method):
    x = np.arange(2015, 2025)
    model = linreg.fit(frame(x=x, y=(x - 2020) ** 3), degree=3, method=method)
    assert model.r_squared == pytest.approx(1)
    assert model.predict({"x": 2025})["prediction"].item() == pytest.approx(125, rel=1e-5)


def test_r_squared_without_an_intercept_is_uncentred_and_says_so():
    model = linreg.fit(frame(x=[1, 2, 3, 4], y=[11, 10, 12, 11]), intercept=False)
    assert (model.intercept, model.coefficients["x"]) == (0, pytest.approx(3.7))
    assert model.r_squared == pytest.approx(3.7**2 * 30 / 486)
    assert "uncentred" in model.notes[0]


def test_names_are_never_code(write):
    model = linreg.fit(
        write("a,b,a+b,y / 1,0,5,11 / 0,1,2,5 / 2,2,1,3 / 3,1,4,9"), features=["a+b"]
    )
    assert model.equation == "y = 1 + 2 × a+b"


def test_made_up_names_give_way_to_the_users_own():
    x, other = np.random.default_rng(0).normal(size=(2, 20))
    model = linreg.fit(
        pd.DataFrame({"x": x, "x^2": other, "y": x**2 + 3 * other}), degrees={"x": 2}
    )
    assert model.coefficients.to_dict() == pytest.approx({"x": 0, "x^2 (2)": 1, "x^2": 3})


def test_dates_count_per_day(write):
    model = linreg.fit(write("day,y / 2024-12-30,5 / 2024-12-31,7 / 2025-01-01,9 / 2025-01-09,25"))
    assert model.coefficients["day"] == pytest.approx(2)
    assert model.predict({"day": "2025-01-10"})["prediction"].item() == pytest.approx(27)


@pytest.mark.parametrize("method", METHODS)
def test_every_kind_of_term_agrees_with_statsmodels(shops, method):
    model = linreg.fit(
        shops,
        "SALES",
        ["size", "age", "zone"],
        method=method,
        degrees={"age": 3},
        log=["size", "sales"],
        baselines={"zone": "north"},
        interactions=[("age", "zone"), ("size", "age")],
    )
    table = shops.assign(east=1 * (shops.zone == "east"), south=1 * (shops.zone == "south"))
    formula = "np.log(size) + age + I(age**2) + I(age**3) + east + south + age:east + age:south"
    peer = smf.ols(f"np.log(sales) ~ {formula} + np.log(size):age", table).fit(method="qr")
    assert list(model.coefficients.index) == [
        *("log(size)", "age", "age^2", "age^3", "zone[east]", "zone[south]"),
        *("age:zone[east]", "age:zone[south]", "log(size):age"),
    ]
    np.testing.assert_allclose(model.terms["std_error"], peer.bse, rtol=1e-8)
    assert model.cost == pytest.approx(peer.ssr / 2 / len(shops), rel=1e-4)
    if method == "normal":
        np.testing.assert_allclose(model.terms["coefficient"], peer.params, rtol=1e-8)


def test_only_gaps_in_the_models_columns_cost_rows(shops):
    table = shops.assign(age=shops["age"].mask(shops.index < 7))
    assert linreg.fit(table, features=["size"]).rows_dropped == 0
    model = linreg.fit(table, features=["size", "age"], exclude=[3, 100])
    clean = linreg.fit(shops.drop(index=[*range(7), 100]), features=["size", "age"])
    np.testing.assert_allclose(model.coefficients, clean.coefficients, rtol=1e-12)
    assert model.notes == [
        "Left out by number: rows 3 and 100.",
        "6 rows left out for a gap in “age” (6): rows 0, 1, 2, 4, 5 and 1 more.",
    ]


def test_a_level_seen_only_in_dropped_rows_is_no_baseline(write):
    model = linreg.fit(write("zone,y / a, / b,1 / b,3 / c,7 / c,9"), "y", ["zone"])
    assert model.coefficients.to_dict() == pytest.approx({"zone[c]": 6})


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "empty"),
        ("x,y / 1,2", {}, "at least 2 rows, and there is only 1"),
        ("x,y / 1,5 / 2,5 / 3,5", {"target": "y"}, "“y” is constant"),
        ("x,y / 4,1 / 4,2 / 4,3", {}, "“x” is set aside: it is constant"),
        ("x,y / 1,a / 2,b / 3,c", {"target": "y"}, "must be numeric, but “y” holds text"),
        ("x,y / p,a / q,b / r,c", {}, "num"),
        ("x,y / 1,2 / inf,3 / 3,5", {}, "“x” is infinite in row 3"),
        ("x,y / 1,2 / 2,1e200 / 3,5", {}, "“y” is beyond"),
        ("x,y / 1e-60,2 / 2e-60,3 / 3e-60,5", {"degree": 6}, "“x” varies too little"),
        ("x,y / 1,2 / 0,3 / 3,5", {"log": ["x"]}, "“x” is 0 in row 3"),
        ("x,y / 1,2 / 2,3 / 3,5", {"features": ["y"]}, "cannot be an input"),
        ("x,y / 1,2 / 2,3 / 3,5", {"features": []}, "at least one input"),
        ("x,y / 1,2 / 2,3 / 3,5", {"exclude": [9]}, "no row 9"),
        ("x,y / 1,2 / 2,3 / 3,5", {"degree": 16}, "from 1 to 15"),
        ("x,y / 1,2 / 2,3 / 3,5", {"learning_rate": float("nan")}, "Learning rate"),
        ("x,y / 1,2 / 2,3 / 3,5", {"method": "batch", "start": [1]}, "needs 2 numbers"),
        ("x,y / a,2 / b,3 / a,5", {"baselines": {"x": "c"}}, "not a level of “x”"),
    ],
)
def test_bad_input_gets_a_clear_message(write, text, options, message):
    with pytest.raises(linreg.InputError, match=message):
        linreg.fit(write(text), **options)


def test_limits_on_levels_and_terms_name_the_column():
    rows = np.arange(3000)
    table = frame(
        code=rows.astype(str) + "x",
        a=(rows % 200).astype(str) + "x",
        b=(rows % 151).astype(str) + "x",
        y=rows,
    )
    with pytest.raises(linreg.InputError, match="“code” has 3,000 different labels"):
        linreg.fit(table, "y", ["code"])
    with pytest.raises(linreg.InputError, match="29,850, come from “a” and “b”"):
        linreg.fit(table, "y", ["a"], interactions=[("a", "b")])


def test_a_misspelt_keyword_is_not_ignored(shops):
    with pytest.raises(TypeError, match="Did you mean 'learning_rate'"):
        linreg.fit(shops, learningrate=1)


@pytest.mark.parametrize("method", METHODS[1:])
def test_a_very_wide_table_descends_on_its_rows(monkeypatch, method):
    monkeypatch.setattr(preparation, "WIDE_FROM_TERMS", 20)
    random = np.random.default_rng(0)
    X = random.normal(5, 3, (600, 30))
    table = pd.DataFrame(X).assign(same=1.0, y=X @ random.normal(size=30) + random.normal(size=600))
    exact, model = (
        linreg.fit(table, "y", table.columns[:-1], method=m) for m in ("normal", method)
    )
    assert model.solution is None
    assert model.status == "converged"
    assert model.cost == pytest.approx(exact.cost, rel=1e-8 if method == "batch" else 3e-4)
    assert model.std_errors.isna().all()
    assert np.isnan(model.coefficients["same"])
    assert "no standard errors" in model.notes[1]
    np.testing.assert_allclose(
        model.predict(table)["prediction"], exact.predict(table)["prediction"], atol=0.1
    )


def wide_table(kind):
    random = np.random.default_rng(0)
    X, hidden, noise = random.normal(size=(400, 100)), *random.normal(size=(2, 400))
    y = X @ random.normal(size=100) + noise
    if kind == "repeated":
        X[:, 1] = X[:, 0]
    elif kind == "short":
        X, y = X[:40], y[:40]
    elif kind != "plain":
        X[:, 1], y = X[:, 0] + kind * hidden, hidden + 0.1 * noise
    return pd.DataFrame(X).assign(y=y)


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("difference", [5e-3, 1e-6])
def test_wide_descent_is_not_fooled_by_a_small_gradient(monkeypatch, method, difference):
    monkeypatch.setattr(preparation, "WIDE_FROM_TERMS", 20)
    monkeypatch.setattr("linreg.descent.loop.MAX_WORK", 0)
    table = wide_table(difference)
    exact, model = linreg.fit(table), linreg.fit(table, method=method)
    assert model.r_squared < 0.5 < 0.99 < exact.r_squared
    assert model.status == "stopped"
    assert f"against {np.sqrt(2 * exact.cost):.4g} at best" in model.notes[-1]


@pytest.mark.parametrize("method", METHODS[1:])
@pytest.mark.parametrize("kind", ["plain", "repeated", "short"])
def test_wide_descent_converges_soon_and_within_the_tolerance(monkeypatch, method, kind):
    monkeypatch.setattr(preparation, "WIDE_FROM_TERMS", 20)
    table = wide_table(kind)
    run = train(solve(preparation.prepare(read(table), Spec(), exact=False)), Settings(method))
    X = np.column_stack([np.ones(len(table)), table.iloc[:, :-1]])
    best = np.mean((X @ np.linalg.lstsq(X, table["y"])[0] - table["y"]) ** 2) / 2
    assert run.status == "converged"
    assert run.epochs[-1] < 500
    assert run.costs[-1] == pytest.approx(best, rel=1e-9 if method == "batch" else 1e-4, abs=1e-11)


def test_wide_descent_claims_nothing_when_the_best_cost_is_not_found(monkeypatch):
    monkeypatch.setattr(preparation, "WIDE_FROM_TERMS", 20)
    monkeypatch.setattr("linreg.descent.stopping.MAX_BOUNDING_STEPS", 3)
    model = linreg.fit(wide_table("plain"), method="batch", epochs=500)
    assert model.status == "stopped"
    assert "a better fit may exist" in model.notes[-1]


def test_the_normal_equation_refuses_what_would_not_fit(monkeypatch):
    memory = preparation.psutil.virtual_memory()._replace(available=10**8)
    monkeypatch.setattr(preparation.psutil, "virtual_memory", lambda: memory)
    with pytest.raises(linreg.InputError, match="Use batch or mini-batch descent"):
        linreg.fit(pd.DataFrame(np.random.default_rng(0).normal(size=(5, 3500))))
