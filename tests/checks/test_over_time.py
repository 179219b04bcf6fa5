import numpy as np
import pandas as pd
import pytest

import linreg

MONTHS = pd.date_range("2015-01-01", periods=120, freq="MS")
DAYS = pd.date_range("2024-01-01", periods=200)


def seasons(table, **options):
    return [each for each in linreg.check(table, "y", **options).findings if each.kind == "season"]


@pytest.mark.parametrize(
    ("dates", "effect", "cycle"),
    [(MONTHS, 8 * (MONTHS.month == 12), "year"), (DAYS, 4 * (DAYS.day_of_week > 4), "week")],
)
def test_a_season_is_noticed_and_its_terms_offered(dates, effect, cycle):
    noise = np.random.default_rng(0).normal(size=len(dates))
    table = pd.DataFrame({"date": dates, "y": 50 + effect + noise})
    (found,) = seasons(table)
    assert f"repeat every {cycle} of “date”" in found.text
    assert found.spec.calendar == ("date",)
    assert not seasons(table, calendar=["date"])


def test_noise_and_random_walks_have_no_season():
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(size=120)
        for y in (noise, noise.cumsum()):
            checked = linreg.check(pd.DataFrame({"date": MONTHS, "y": y}))
            assert "season" not in [each.kind for each in checked.diagnoses]


def test_a_range_years_ahead_holds_a_random_walk_and_survives_saving(tmp_path):
    inside = []
    for seed in range(30):
        y = 500 + np.random.default_rng(seed).normal(size=120).cumsum()
        table = pd.DataFrame({"date": MONTHS, "y": y})
        model = linreg.fit(table[:40])
        found = model.score(table[80:])
        inside.append(table["y"][80:].between(found["lower"], found["upper"]))
    assert np.mean(inside) > 0.9
    model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(linreg.load(tmp_path / "model.json").score(table[80:]), found)
    with pytest.warns(UserWarning, match="later dates are better forecast"):
        model.predict(table[80:])
