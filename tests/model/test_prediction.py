import io
import re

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
        shops[:200],
        degrees={"size": 3},
        interactions=[("age", "zone")],
        log=["sales"] * log,
        check=not log,  # The logarithm makes these errors uneven, and the checks would see it.
    )
    ours = model.score(shops[200:], level=0.9)
    columns = ["prediction", "lower", "upper", "mean_lower", "mean_upper"]
    same = 3 if log else 5  # On the log scale, statsmodels' range is the median's.
    expected = np.exp(expected) if log else expected
    np.testing.assert_allclose(ours[columns[:same]], expected.iloc[:, :same], rtol=1e-8)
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


LINE = pd.DataFrame({"x": [1, 2, 3], "y": [3, 5, 7]})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x /  / 5 /  / 6", [np.nan, 11, np.nan, 13]),
        ("plan,x / Low,1 / High,3 / Average,2", [3, 7, 5]),
        ("shop,x / A,1 / B,2 /  / region,sum / N,4 / S,5", [3, 5, np.nan, np.nan, np.nan]),
    ],
)
def test_the_api_and_the_command_return_the_same_rows(write, command, tmp_path, text, expected):
    model, path = linreg.fit(LINE, save=tmp_path / "m.json"), write(text)
    printed = pd.read_csv(io.StringIO(command("predict", tmp_path / "m.json", path).stdout))
    np.testing.assert_allclose(printed["prediction"], expected)
    np.testing.assert_allclose(model.score(path)["prediction"], expected)
    assert printed["note"][printed["prediction"].isna()].notna().all()


def test_one_case_may_hold_a_date_and_a_doubtful_one_is_pointed_out(write, command, tmp_path):
    days = write("d,y / 2024-01-01,5 / 2024-01-02,7 / 2024-01-05,13")
    model = linreg.fit(days, save=tmp_path / "m.json")
    assert model.predict({"d": pd.Timestamp("2024-01-11")})["prediction"][0] == pytest.approx(25)
    with pytest.warns(UserWarning, match="order of day"):
        model.predict({"d": "2/3/2024"})
    assert "order of day" in command("predict", tmp_path / "m.json", write("d / 2/3/2024")).stderr


def test_the_printed_equation_predicts_where_large_terms_cancel():
    years = np.arange(1900.0, 2011)
    model = linreg.fit(pd.DataFrame({"t": years, "y": np.exp((years - 1900) / 37)}), degree=3)
    plain = model.equation.replace("− ", "−").replace("−", "-").replace(",", "")
    printed = [float(n) for n in re.findall(r"(?<![\^\d])-?\d[\d.]*(?:e-?\d+)?", plain)]
    wanted = model.predict({"t": 2000})["prediction"][0]
    assert np.polyval(printed[::-1], 2000) == pytest.approx(wanted, rel=0.01)


@pytest.mark.parametrize(
    "wrong",
    [
        {"exclude": LINE["y"] > 5},
        {"target": LINE["y"]},
        {"degrees": 2},
        {"interactions": True},
        {"intercept": "False"},
        {"save": True},
    ],
)
def test_a_keyword_of_the_wrong_kind_is_bad_input(wrong):
    with pytest.raises(linreg.InputError):
        linreg.fit(LINE, **wrong)


def test_a_rate_given_to_the_normal_equation_is_pointed_out():
    assert "learning rate had no effect" in linreg.fit(LINE, learning_rate=0.1).notes[-1]
