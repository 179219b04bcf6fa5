import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import linreg
from linreg.rows.blocks import Block
from linreg.solving.folds import fold_of


def held_out(table, formula):
    """Each row's prediction and range from a statsmodels fit on the other folds."""
    folds = fold_of(0, Block(table.index, {}), np.arange(len(table)))
    parts = (
        smf.ols(formula, table[folds != k])
        .fit()
        .get_prediction(table[folds == k])
        .summary_frame()
        .set_axis(table.index[folds == k])
        for k in range(10)
    )
    return pd.concat(parts).loc[table.index]


def error(table, formula):
    return np.sqrt(np.mean((held_out(table, formula)["mean"] - table["sales"]) ** 2))


def test_folds_are_even_seeded_and_blind_to_blocks():
    rows = Block(pd.RangeIndex(95), {})
    folds = fold_of(0, rows, np.arange(95))
    assert set(np.bincount(folds)) == {9, 10}
    assert list(fold_of(0, rows.take(slice(23, None)), np.arange(23, 95))) == list(folds[23:])
    assert list(fold_of(1, rows, np.arange(95))) != list(folds)


def test_cross_validation_agrees_with_refitting(shops):
    found = linreg.check(shops.drop(columns="opened")).held_out
    assert found.error == pytest.approx(error(shops, "sales ~ size + age + zone"))
    assert found.error_of_mean == pytest.approx(error(shops, "sales ~ 1"))
    assert found.importance["error_without"].to_dict() == pytest.approx(
        {
            "size": error(shops, "sales ~ age + zone"),
            "age": error(shops, "sales ~ size + zone"),
            "zone": error(shops, "sales ~ size + age"),
        }
    )
    ranges = held_out(shops, "sales ~ size + age + zone")
    assert (
        found.coverage
        == shops["sales"].between(ranges["obs_ci_lower"], ranges["obs_ci_upper"]).mean()
    )
    assert found.by_degree.loc[2, "held_out"] == pytest.approx(
        error(shops, "sales ~ size + I(size**2) + age + I(age**2) + zone")
    )


def test_a_tiny_input_is_tried_at_the_degrees_whose_coefficients_can_be_held(shops):
    usual, tiny = (
        linreg.check(shops.assign(size=shops["size"] * unit), "sales", ["size"]).held_out.by_degree
        for unit in (1, 1e-60)
    )
    pd.testing.assert_frame_equal(tiny, usual.loc[:2])


def test_a_level_unseen_in_a_fold_is_predicted_as_the_baseline():
    table = pd.DataFrame({"zone": ["a"] * 10 + ["b"] * 9 + ["c"], "y": [1] * 10 + [5] * 9 + [21]})
    found = linreg.check(table, "y", ["zone"]).held_out
    assert found.unsettled == ["zone[c]"]
    assert found.error == pytest.approx(np.sqrt(20**2 / 20))


def test_dated_rows_are_also_tried_on_the_future(shops):
    future = linreg.check(shops, "sales", ["size"]).forecast
    later = shops["opened"] >= future.cutoff
    predicted = smf.ols("sales ~ size", shops[~later]).fit().predict(shops[later])
    assert future.rows == later.sum() == pytest.approx(len(shops) / 5, abs=1)
    assert future.error == pytest.approx(np.sqrt(np.mean((predicted - shops["sales"][later]) ** 2)))
    assert linreg.check(shops.drop(columns="opened")).forecast is None
