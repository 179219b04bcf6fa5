"""Series as they are really exported: unfinished, mistyped, with totals, holidays and closures."""

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg import InputError

MONTHS = pd.date_range("2020-01-01", periods=72, freq="MS")
DAYS = pd.date_range("2023-01-01", periods=800)


def forecast(dates, y, noise=1.0, columns=None, **options):
    y = np.asarray(y, float) + np.random.default_rng(0).normal(0, noise, len(dates)) * (y != 0)
    found = linreg.forecast(pd.DataFrame({"date": dates, **(columns or {}), "y": y}), **options)
    return found.set_index("date")["prediction"], " ".join(found.attrs["linreg"]["notes"])


@pytest.mark.parametrize(
    ("changed", "value", "level", "note"),
    [
        (slice(66, 67), 1_000, 100, "not expected again: Jul 2025"),
        (slice(71, 72), 30, 100, "Dec 2025 is far from what came before"),
        (slice(69, 72), 0, 100, "zeros from 2025-10-01 on are read as blank"),
        (slice(66, 72), 150, 150, "step in Jul 2025"),
        (slice(70, 72), 60, 60, "step in Nov 2025"),
    ],
)
def test_a_wild_value_never_becomes_a_slope(changed, value, level, note):
    y = np.full(72, 100)
    y[changed] = value
    found, notes = forecast(MONTHS, y)
    assert found.to_numpy() == pytest.approx(level, abs=2.5)
    assert note in notes


def test_shops_that_have_not_reported_are_no_fall_and_a_total_is_no_shop():
    shops = np.resize(list("abcde"), 360)
    reported = ~((shops == "e") & (np.arange(360) >= 350))
    dates, columns = MONTHS.repeat(5)[reported], {"shop": shops[reported]}
    found, notes = forecast(dates, np.full(358, 100), columns=columns, combine="sum")
    assert found.to_numpy() == pytest.approx(500, abs=3)
    assert "no sum, for 2 months: Nov 2025 and Dec 2025" in notes
    for label in ("Total", "All shops"):
        columns = {"shop": np.resize(["a", "b", label], 216)}
        y = np.resize([100, 300, 400], 216)
        found, notes = forecast(MONTHS.repeat(3), y, 0, columns, combine="sum")
        assert found.to_numpy() == pytest.approx(400)


def test_dates_that_stand_out_every_month_or_year_are_expected_again():
    christmas = (DAYS.month == 12) & (DAYS.day == 25)
    found, _ = forecast(DAYS, (100 + 500 * (DAYS.day == 1)) * ~christmas, periods=300)
    assert found[["2025-05-01", "2025-12-25", "2025-12-26"]].tolist() == pytest.approx(
        [600, 0, 100], abs=3
    )


def test_days_that_are_now_shut_get_no_forecast():
    days = DAYS[(DAYS.day_of_week < 5) | (DAYS.year == 2023) | (DAYS == "2025-03-02")]
    found, _ = forecast(days, np.full(len(days), 100), periods=10)
    assert found.index.tolist() == pd.bdate_range("2025-03-11", periods=10).tolist()


def test_a_year_of_skewed_days_adds_up_to_its_mean():
    y = np.exp(np.random.default_rng(1).normal(5, 0.7, 800))
    found, _ = forecast(DAYS, y, 0, periods=90)
    assert found.mean() == pytest.approx(
        np.exp(5 + 0.7**2 / 2), rel=0.12
    )  # The median is 22% less.


def test_a_falling_profit_is_said_to_stop_at_zero():
    found, notes = forecast(MONTHS, 730 - 10 * np.arange(72))
    assert found.iloc[-1] == 0
    assert float(notes.rpartition("heading for about −")[2][:-1]) == pytest.approx(100, abs=2)


def test_shares_are_averaged_and_stay_below_all(write):
    rows = (f"{month:%Y-%m},{85 + at / 5:.1f}%" for at, month in enumerate(MONTHS))
    found = linreg.forecast(write(" / ".join(["month,occupancy", *rows])))
    assert found["upper"].max() == 1
    assert found.attrs["linreg"]["notes"][0].startswith("Average occupancy")


def test_typed_values_go_to_their_own_period_or_are_refused():
    price = np.random.default_rng(2).uniform(8, 12, 72)
    ask = {"columns": {"price": price}, "features": ["price"], "per": "quarter", "combine": "mean"}
    usual = dict.fromkeys(["2026-01", "2026-05", "2026-09"], 10)
    found, _ = forecast(
        MONTHS, 300 - 10 * price, 0.1, periods=3, future={"price": usual | {"2026-03": 11}}, **ask
    )
    assert found.tolist() == pytest.approx([190, 200, 200], abs=0.5)
    with pytest.raises(InputError, match="“2025-03”, which is not a date from Q1 2026"):
        forecast(MONTHS, 300 - 10 * price, future={"price": {"2025-03": 11}}, **ask)


def test_months_cannot_be_gathered_into_weeks():
    with pytest.raises(InputError, match="more than a week apart"):
        forecast(MONTHS, np.full(72, 100), per="week")


def test_what_the_reader_assumed_is_said(write):
    rows = (f"{month:%Y-%m};{13 + at / 7:.3f}" for at, month in enumerate(MONTHS[:12]))
    path = write(" / ".join(["month;meals", *rows, "2021-01;about 15"]))
    assumed = linreg.read_table(path).attrs["linreg"]["notes"]
    assert assumed
    assert set(assumed) <= set(linreg.forecast(path).attrs["linreg"]["notes"])
