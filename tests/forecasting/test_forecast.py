import io

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg import InputError
from parts.catalogue import DATA

SEASON = np.array([-20, -15, -5, 0, 5, 10, 20, 15, 0, -10, -15, 15])
MONTHS = pd.date_range("2020-01-01", periods=72, freq="MS")


def series(dates, y=None, **more):
    noise = np.random.default_rng(0).normal(size=len(dates))
    return pd.DataFrame({"date": dates, **more, "y": noise + (100 if y is None else y)})


def notes(forecast):
    return " ".join(forecast.attrs["linreg"]["notes"])


def truth(months=72):
    return 200 + 2 * np.arange(months) + np.resize(SEASON, months)


def test_trend_and_season_are_found_and_put_into_words():
    found = linreg.forecast(series(MONTHS, truth())[:60])
    assert list(found.columns) == ["date", "prediction", "lower", "upper"]
    assert found["date"].tolist() == MONTHS[60:].tolist()
    assert found["prediction"].to_numpy() == pytest.approx(truth()[60:], abs=2)
    assert "each month is about 24 higher than a year before" in notes(found)
    assert "Jul is highest, about 20 above" in notes(found)
    assert "against 24 for “the same as last year”" in notes(found)


@pytest.mark.parametrize(
    ("frequency", "periods", "noun"),
    [("h", 400, "hour"), ("15min", 300, "15-minute period"), ("D", 60, "day"), ("B", 60, "working day"),
     ("W-WED", 60, "week"), ("4W", 30, "4-week period"), ("MS", 30, "month"), ("ME", 37, "month"),
     ("QE", 21, "quarter"), ("QS", 21, "quarter"), ("YS", 21, "year"), ("YE", 21, "year")],
)  # fmt: skip
def test_the_spacing_is_found_despite_gaps_and_disorder(frequency, periods, noun):
    dates = pd.date_range("2001-01-01", periods=periods + 8, freq=frequency)
    table = series(dates[:periods]).drop([2, 7, 8]).sample(frac=1, random_state=0)
    found = linreg.forecast(table, periods=8)
    assert found["date"].tolist() == dates[periods:].tolist()
    assert f"No value for 3 {noun}s" in notes(found)


def test_a_shop_that_shuts_at_night_and_at_weekends_gets_no_forecast_for_then():
    hours = pd.date_range("2024-01-01", periods=24 * 29, freq="h")
    hours = hours[(hours.hour >= 9) & (hours.hour < 17) & (hours.day_of_week < 5)]
    found = linreg.forecast(series(hours[:-10], 5 * hours.hour[:-10]), periods=10)
    assert found["date"].tolist() == hours[-10:].tolist()
    assert found["prediction"].to_numpy() == pytest.approx(5 * hours.hour[-10:], abs=1.5)


def test_dates_that_stray_a_little_keep_their_periods():
    fridays = pd.date_range("2023-01-06", periods=41, freq="7D")
    strayed = fridays[:40] - pd.to_timedelta(np.isin(range(40), [13, 39]).astype(int), "D")
    assert linreg.forecast(series(strayed), periods=1)["date"][0] == fridays[40]


def test_ranges_widen_and_hold_for_periods_and_totals():
    random, inside, totals = np.random.default_rng(3), [], []
    for _ in range(40):
        y = 500 + random.normal(size=72).cumsum() + random.normal(size=72)
        found = linreg.forecast(pd.DataFrame({"date": MONTHS[:60], "y": y[:60]}))
        widths, total = (found["upper"] - found["lower"]).to_numpy(), found.attrs["linreg"]["total"]
        assert widths[-1] > widths[0]
        assert total["value"] == pytest.approx(found["prediction"].sum())
        assert total["upper"] - total["lower"] < widths.sum()
        inside.append((found["lower"] <= y[60:]) & (y[60:] <= found["upper"]))
        totals.append(total["lower"] <= y[60:].sum() <= total["upper"])
    assert 0.9 <= np.mean(inside) < 1
    assert np.mean(totals) >= 0.85


def test_zeros_keep_the_range_from_going_negative_or_collapsing():
    found = linreg.forecast(
        pd.DataFrame({"date": MONTHS, "y": np.isin(range(72), [7, 30, 50]) * 10})
    )
    assert (found["lower"] == 0).all()
    assert (found["upper"] > 1).all()


def test_it_says_when_last_year_does_as_well():
    repeated = pd.DataFrame({"date": MONTHS, "y": np.resize(100 + SEASON, 72)})
    assert "did no better than “the same as last year”" in notes(linreg.forecast(repeated))


def test_inputs_take_future_values_from_blank_rows_or_typed_ones():
    random = np.random.default_rng(5)
    price, offer = random.uniform(8, 12, 72), random.choice(["no", "yes"], 72)
    table = series(MONTHS, 300 - 10 * price + 30 * (offer == "yes"), price=price, offer=offer)
    actual, table.loc[60:, "y"] = table["y"].to_numpy()[60:].copy(), np.nan

    def run(**more):
        return linreg.forecast(table, "y", ["price", "offer"], **more)["prediction"].to_numpy()

    assert run() == pytest.approx(actual, abs=3)
    raised = run(future={"price": {"2025-03": price[62] + 1}})
    assert raised - run() == pytest.approx(-10 * (np.arange(12) == 2), abs=0.5)
    assert run(future={"price": price[60:].tolist()}) == pytest.approx(run())
    assert run(future={"price": 10, "offer": "yes"}) == pytest.approx(230, abs=1.5)
    with pytest.raises(InputError, match="“price” has no value for Jan 2026 and 1 more"):
        run(periods=14)
    with pytest.raises(InputError, match="cannot be “maybe”"):
        run(future={"offer": "maybe"})


def test_rows_that_share_a_date_are_combined_or_picked(command, tmp_path):
    table = series(MONTHS.repeat(2), np.resize([100, 300], 144), shop=["a", "b"] * 72)
    table[:-1].to_csv(path := tmp_path / "shops.csv", index=False)  # b's last month is not in yet.
    refused = command("forecast", path)
    assert refused.exit_code == 2
    assert "--combine" in refused.stderr
    assert "--only" in refused.stderr
    for options, level in (("--combine sum", 400), ("--only shop=b", 300)):
        found = pd.read_csv(io.StringIO(command("forecast", path, *options.split()).stdout))
        assert found["prediction"].to_numpy() == pytest.approx(level, abs=1.5)
    assert linreg.forecast(table, combine="mean")["prediction"][0] == pytest.approx(200, abs=1)


def test_events_are_gathered_into_whole_periods():
    seconds = np.random.default_rng(0).uniform(0, 730.5 * 86_400, 20_000).round()
    sales = pd.DataFrame({"at": pd.Timestamp("2022-01-15") + pd.to_timedelta(seconds, "s"), "y": 1})
    found = linreg.forecast(sales, "y", per="month", combine="sum")
    assert found["date"][0] == pd.Timestamp("2024-01-01")  # January is only half there.
    assert found["prediction"].mean() == pytest.approx(20_000 / 24, rel=0.05)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (series(MONTHS[:4]), {}, "at least 5 dates"),
        (series(MONTHS[0] + pd.to_timedelta(np.arange(20) ** 3, "D")), {}, "no regular spacing"),
        (series([*MONTHS[:30], pd.Timestamp("2202-07-01")]), {}, "and 2202-07-01"),
        (series(MONTHS), {"periods": 10**9}, "Ask for 216 or fewer"),
        (series(MONTHS), {"periods": 0}, "Periods must be a whole number from 1 up"),
        (series(MONTHS), {"level": 1.5}, "The level must be"),
        (series(np.arange(30)), {}, "needs a column of dates or years"),
        (series(np.arange(30)), {"date": "date"}, "numbers that are not years"),
        (series(MONTHS, price=5), {"features": ["price"], "future": {"price": 6}}, "never changed"),
    ],
)
def test_what_cannot_be_forecast_gets_a_clear_message(table, options, message):
    with pytest.raises(InputError, match=message):
        linreg.forecast(table, "y", **options)


def test_the_command_and_the_workbook_give_the_apis_numbers(command, tmp_path):
    path, book = DATA / "sales.csv", tmp_path / "forecast.xlsx"
    expected = linreg.forecast(path, "meals sold", ["menu price", "advertising"])
    inputs = ["--feature", "menu price", "--feature", "advertising"]
    printed = command("forecast", path, "--date", "month", *inputs, "--report", book)
    tables = [pd.read_csv(io.StringIO(printed.stdout)), pd.read_excel(book, "Forecast")]
    linreg.fit(path, report=book)
    for table in [*tables, pd.read_excel(book, "Forecast")]:
        assert pd.to_datetime(table["date"][:12]).tolist() == expected["date"].tolist()
        assert table.iloc[:12, 1:4].to_numpy() == pytest.approx(expected.iloc[:, 1:].to_numpy())
    assert "Total meals sold for Jan 2027 to Dec 2027" in printed.stderr


def test_airline_beats_last_year_and_gdp_never_collapses(shared):
    airline = linreg.read_table(shared / "series" / "airline.csv")
    y = airline["Passengers"].to_numpy()
    cuts = (84, 96, 108, 120, 132)
    own = np.concatenate([linreg.forecast(airline[:cut])["prediction"] for cut in cuts])
    assert np.abs(own - y[84:]).mean() < 0.6 * np.abs(y[72:-12] - y[84:]).mean()
    gdp = linreg.read_table(shared / "series" / "gdp.csv")
    for cut in (*range(20, 196, 16), *range(196, len(gdp) + 1)):
        own = linreg.forecast(gdp[:cut], periods=20)["prediction"]
        assert own.min() > 0.95 * gdp["realgdp"][cut - 1]


def test_a_smooth_season_is_not_taken_for_a_trend_in_two_years():
    y = 100 + np.arange(38) + 20 * np.sin(np.arange(38) * np.pi / 6)
    found = linreg.forecast(series(MONTHS[:26], y[:26]))
    assert found["prediction"].to_numpy() == pytest.approx(y[26:], abs=3)
