import numpy as np
import pytest

import linreg
from parts.catalogue import DATA

CITIES = DATA / "cities.csv"


def test_a_run_that_stopped_short_is_judged_by_its_own_misses(tmp_path):
    slow = {"method": "batch", "learning_rate": 0.001, "epochs": 300}
    model = linreg.fit(CITIES, report=tmp_path / "r.html", **slow)
    headline, text = linreg.check(CITIES).verdict_on(model)
    assert np.sqrt(2 * model.cost) == pytest.approx(6.26, abs=0.01)
    assert headline == "The model predicts no better than guessing the average."
    assert "by 6.29," in text
    assert "The exact fit misses by 3.06" in text
    assert headline in (tmp_path / "r.html").read_text("utf-8")


def test_a_diverged_run_gets_no_praise():
    model = linreg.fit(CITIES, method="batch", learning_rate=0.026, scale=False)
    assert linreg.check(CITIES).verdict_on(model)[0].startswith("This run diverged")


def test_a_logged_models_miss_is_in_the_targets_own_units(shops):
    plain, logged = (linreg.check(shops, log=log).held_out for log in ([], ["sales"]))
    assert logged.error < 0.2
    assert plain.miss < logged.miss < 1.5 * plain.miss
    assert logged.miss_of_mean == pytest.approx(plain.miss_of_mean)
