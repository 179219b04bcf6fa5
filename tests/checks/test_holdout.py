import numpy as np
import pandas as pd
import pytest

from linreg.checks import Check
from linreg.checks.holdout import hold_out
from parts.catalogue import DATA


def test_the_held_out_cost_is_that_of_a_fit_without_those_rows(optimum_of):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"x": random.normal(size=50), "y": random.normal(size=50)})
    holdout = hold_out(Check(optimum_of(table)))
    unseen = table["x"].isin(holdout.unseen.values["x"])
    line = np.polyfit(table["x"][~unseen], table["y"][~unseen], 1)
    missed = np.polyval(line, table["x"][unseen]) - table["y"][unseen]
    assert (holdout.optimum.problem.rows, unseen.sum()) == (40, 10)
    assert holdout.cost(holdout.optimum.theta) == pytest.approx(np.mean(missed**2) / 2)


def test_a_series_holds_out_its_latest_rows(optimum_of):
    holdout = hold_out(Check(optimum_of(DATA / "co2.csv")))
    assert holdout.unseen.values["week"].min() > holdout.optimum.design.inputs["week"].high
