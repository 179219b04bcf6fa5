import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.outliers_influence import variance_inflation_factor

import linreg

HOUSE = ["GrLivArea", "LotFrontage", "OverallQual", "YearBuilt", "Neighborhood", "KitchenQual"]


def assert_agrees(check, table, target, features, robust, intercept=True):
    table = table[[*features, target]].dropna()
    X = pd.concat(
        [pd.get_dummies(table[[name]], drop_first=True, dtype=float) for name in features], axis=1
    )
    X = (sm.add_constant(X) if intercept else X).to_numpy(float)
    plain = sm.OLS(table[target].to_numpy(), X).fit(method="qr")
    peer = plain.get_robustcov_results("HC3", use_t=True) if robust else plain
    close = lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=1e-8, atol=1e-300)  # noqa: E731
    close(
        check.terms.iloc[:, :6],
        np.column_stack([peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int()]),
    )
    if intercept:
        assert check.terms["vif"].iloc[1] == pytest.approx(
            variance_inflation_factor(X, 1), rel=1e-8
        )
        close(check.terms["vif"][1:], np.diag(np.linalg.inv(np.corrcoef(X[:, 1:].T))))
    model = [
        peer.nobs,
        peer.df_resid,
        peer.rsquared,
        peer.rsquared_adj,
        peer.fvalue,
        peer.f_pvalue,
        peer.scale**0.5,
    ]
    close(list(check.statistics.values()), model)
    rows, influence = check.rows, plain.get_influence()
    close(rows["fitted"], plain.fittedvalues)
    close(rows["residual"], plain.resid)
    close(rows["leverage"], influence.hat_matrix_diag)
    close(rows["standardised"], influence.resid_studentized_internal)
    close(rows["cooks_distance"], influence.cooks_distance[0])
    for at in (0, 17):
        without = sm.OLS(np.delete(plain.model.endog, at), np.delete(X, at, axis=0)).fit(
            method="qr"
        )
        close(
            rows["studentised"].iloc[at],
            influence.get_resid_studentized_external(without.scale**0.5)[at],
        )


@pytest.mark.parametrize("robust", [False, True])
@pytest.mark.parametrize(
    ("file", "target", "features"),
    [
        ("insurance.csv", "charges", ["age", "sex", "bmi", "children", "smoker", "region"]),
        ("house_prices_train.csv", "SalePrice", HOUSE),
    ],
)
def test_every_statistic_agrees_with_statsmodels(shared, file, target, features, robust):
    path = shared / "tables" / file
    assert_agrees(
        linreg.check(path, target, features, robust=robust),
        pd.read_csv(path),
        target,
        features,
        robust,
    )


@pytest.mark.parametrize("intercept", [True, False])
def test_a_generated_table_agrees_too(shops, intercept):
    features = ["size", "age", "zone"]
    assert_agrees(
        linreg.check(shops, "sales", features, intercept=intercept, robust=False),
        shops,
        "sales",
        features,
        False,
        intercept,
    )


def test_a_lone_level_has_no_robust_error_and_the_rest_do(shops):
    table = shops.assign(zone=shops["zone"].mask(shops.index == 5, "west"))
    check = linreg.check(table, robust=True)
    others = linreg.check(table.drop(index=5), robust=True).terms["std_error"]
    assert np.isnan(check.terms.loc["zone[west]", "std_error"])
    np.testing.assert_allclose(check.terms["std_error"][others.index], others, rtol=1e-8)
    assert np.isnan(check.rows.loc[5, "cooks_distance"])
    assert "Leverage is 1 in 1 row (5)" in check.explanations[0]


def test_the_full_house_table_explains_what_is_undefined(shared):
    found = linreg.check(shared / "tables" / "house_prices_train.csv", robust=False).to_dict()
    assert set(found["terms"]["TotalBsmtSF"].values()) == {None}
    assert found["terms"]["LotArea"]["p"] < 1e-6
    notes = " ".join(found["notes"])
    assert all(
        part in notes for part in ("set aside as redundant", "Leverage is 1", "never learned")
    )


def test_a_perfect_fit_has_no_tests_and_no_warnings():
    check = linreg.check(pd.DataFrame({"x": np.arange(30) / 7, "y": np.arange(30) * 0.3 + 0.1}))
    assert check.verdict[0] == "The model fits every row exactly."
    assert check.terms["p"].isna().all()
    assert check.findings == []


def test_effects_are_sentences_in_the_users_units(write):
    path = write("seats,zone,profit / 10,a,$1000 / 20,a,$4000 / 10,b,$500 / 20,b,$3500")
    assert linreg.check(path).effects == [
        "Each extra 1 of “seats” goes with $300 more “profit”.",
        "Where “zone” is “b” rather than “a”, “profit” is $500 lower.",
    ]


def test_an_effects_range_is_the_coefficients(shops):
    check = linreg.check(shops)
    low, high = -check.terms.loc["age", ["upper", "lower"]]
    assert check.effects[1].endswith(f"({low:.3g} to {high:.3g}).")


def test_logged_effects_are_percentages():
    x = np.array([1.0, 2, 4, 8])
    effects = linreg.check(pd.DataFrame({"x": x, "y": 3 * x**2}), log=["x", "y"]).effects
    assert effects == ["Each 10% more “x” goes with 21% more “y”."]


def test_robust_errors_agree_with_statsmodels_on_a_table_of_our_own(shops):
    features = ["size", "age", "zone"]
    assert_agrees(
        linreg.check(shops.drop(columns="opened"), "sales", features, robust=True),
        shops,
        "sales",
        features,
        True,
    )


def test_effects_are_measured_from_a_common_level_and_rare_ones_are_named():
    roof = ["clay"] + ["slate"] * 30 + ["tile"] * 9
    table = pd.DataFrame({"roof": roof, "y": [-900] + [100] * 30 + [120] * 9})
    check = linreg.check(table, "y", ["roof"])
    assert check.effects == [
        "Where “roof” is “tile” rather than “slate”, “y” is 20 higher.",
        "Too few rows to judge “roof” being “clay”.",
    ]
    assert check.terms["estimate"].to_dict() == pytest.approx(
        {"(intercept)": -900, "roof[slate]": 1000, "roof[tile]": 1020}
    )
