import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import linreg


@pytest.mark.parametrize("log", [False, True])
def test_predictions_and_both_ranges_agree_with_statsmodels_and_survive_saving(
    shops, tmp_path, log
):
    table = shops.assign(day=(shops["opened"] - pd.Timestamp("2022-01-01")).dt.days / 100)
    y = "np.log(sales)" if log else "sales"
    peer = smf.ols(f"{y} ~ size + I(size**2) + I(size**3) + age*zone + day", table[:200]).fit(
        method="qr"
    )
    expected = peer.get_prediction(table[200:]).summary_frame(alpha=0.1)
    expected = expected[["mean", "obs_ci_lower", "obs_ci_upper", "mean_ci_lower", "mean_ci_upper"]]
    model = linreg.fit(
        shops[:200], degrees={"size": 3}, interactions=[("age", "zone")], log=["sales"] * log
    )
    ours = model.score(shops[200:], level=0.9)
    columns = ["prediction", "lower", "upper", "mean_lower", "mean_upper"]
    np.testing.assert_allclose(ours[columns], np.exp(expected) if log else expected, rtol=1e-8)
    model.save(tmp_path / "model.json")
    opened = linreg.load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(opened.score(shops[200:], level=0.9), ours, check_exact=True)
    assert opened.to_dict() == model.to_dict()


def test_one_row_alone_or_among_others(write):
    model = linreg.fit(write("x,y / 1,3 / 2,5 / 3,7"))
    among = model.predict(pd.DataFrame({"X": [1, 5, 9]}, index=list("abc")))
    assert list(among.columns) == ["prediction", "lower", "upper"]
    assert (
        among.loc["b", "prediction"]
        == model.predict({"x": 5})["prediction"].item()
        == pytest.approx(11)
    )


def test_an_unseen_category_gets_no_number(write):
    model = linreg.fit(write("zone,y / north,1 / north,3 / south,7 / south,9"))
    with pytest.warns(UserWarning, match="“zone” is “east”"):
        found = model.predict({"zone": ["south", "east", " South"]})["prediction"]
    np.testing.assert_allclose(found, [8, np.nan, 8])


def test_each_row_that_cannot_be_scored_says_why():
    model = linreg.fit(pd.DataFrame({"x": [1, 2, 4], "y": [1, 2, 4]}), log=["x"])
    assert list(model.score({"x": [2, None, -1, np.inf]})["problem"]) == [
        "",
        "“x” is blank or not a number",
        "“x” must be above 0 for its logarithm",
        "a value is infinite or too large",
    ]
    with pytest.raises(linreg.InputError, match="needs a column “x”"):
        model.predict({"z": 1})


def test_the_range_covers_95_in_100_new_cases():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 22_000)
    table = pd.DataFrame({"x": x, "y": 2 * x + random.normal(0, 3, len(x))})
    found = linreg.fit(table[:2000]).predict(table[2000:])
    assert table["y"][2000:].between(found["lower"], found["upper"]).mean() == pytest.approx(
        0.95, abs=0.01
    )
