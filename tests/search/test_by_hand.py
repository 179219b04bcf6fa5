import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.terms.pieces import position_in

pytestmark = pytest.mark.filterwarnings("ignore:Take care with")


def test_the_calendar_is_pandas():
    hours = np.random.default_rng(0).integers(-300 * 8_766, 280 * 8_766, 50_000)
    times = pd.to_datetime(hours * 3_600, unit="s")
    for period, wanted in {
        "month": times.month - 1,
        "weekday": times.day_of_week,
        "hour": times.hour,
    }.items():
        np.testing.assert_array_equal(position_in(period, hours / 24), wanted)


def test_a_spline_follows_a_bend_and_is_flat_beyond_the_data():
    x = np.repeat(np.arange(6.0), 50)
    model = linreg.fit(pd.DataFrame({"x": x, "y": np.abs(x - 2)}), splines=["x"])
    found = model.predict({"x": [0.5, 2, 4.5, 50]})["prediction"]
    np.testing.assert_allclose(found, [1.5, 0, 2.5, 3], atol=1e-9)
    assert model.coefficients["x[0 to 1]"] == pytest.approx(-1)


def test_calendar_terms_are_least_squares_on_indicators(shops):
    model = linreg.fit(shops, "sales", ["opened"], calendar=["opened"])
    days = shops["opened"].dt
    dummies = [pd.get_dummies(each, drop_first=True) for each in (days.month, days.day_of_week)]
    X = np.column_stack(
        [np.ones(len(shops)), (shops["opened"] - pd.Timestamp(0)).dt.days, *dummies]
    )
    np.testing.assert_allclose(model.coefficients, np.linalg.lstsq(X, shops["sales"])[0][1:], 1e-6)
    assert {"opened[Dec]", "opened[Sun]"} <= set(model.coefficients.index)


def test_filled_gaps_keep_their_rows_and_leave_the_slope_as_it_was(shops, tmp_path):
    table = shops.assign(size=shops["size"].mask(shops.index % 4 == 0))
    model = linreg.fit(table, "sales", ["size"], fill_gaps=True, save=tmp_path / "model.json")
    assert model.rows_used == len(table)
    plain = linreg.fit(table, "sales", ["size"])
    assert model.coefficients["size"] == pytest.approx(plain.coefficients["size"])
    blank = linreg.load(tmp_path / "model.json").predict({"size": np.nan})["prediction"][0]
    assert blank == pytest.approx(table["sales"][table["size"].isna()].mean())


def test_a_blank_label_is_a_level_of_its_own(shops):
    table = shops.assign(zone=shops["zone"].mask(shops["zone"] == "south"))
    model = linreg.fit(table, "sales", ["zone"], fill_gaps=True)
    whole = linreg.fit(shops, "sales", ["zone"])
    np.testing.assert_allclose(model.coefficients, whole.coefficients)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"splines": ["zone"]}, "cannot have a spline"),
        ({"calendar": ["size"]}, "cannot have calendar terms"),
        ({"splines": ["size"], "log": ["size"]}, "has a spline"),
    ],
)
def test_a_form_that_does_not_suit_its_column_is_refused(shops, options, message):
    with pytest.raises(linreg.InputError, match=message):
        linreg.fit(shops, "sales", **options)
