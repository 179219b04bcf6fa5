"""Units, order, chunks and offsets change nothing, by either way to the summary."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import linreg
from linreg.checks import Check
from linreg.descent.settings import Settings
from linreg.fitting import make_model
from linreg.reading import Table, read
from linreg.solving import summary
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec

SPECS = st.builds(
    Spec, degree=st.integers(1, 3), interactions=st.sampled_from([(), (("size", "zone"),)])
)


def results(source, spec, cases):
    optimum = solve(prepare(source, spec))
    model = make_model(optimum, Settings())
    return np.concatenate(
        [model.predict(cases).to_numpy().ravel(), [model.r_squared], Check(optimum).terms["p"]]
    )


@given(SPECS, st.sampled_from(["size", "age"]), st.floats(-12, 12))
def test_units_change_nothing(shops, spec, name, exponent):
    other = shops.assign(**{name: shops[name] * 10**exponent})
    np.testing.assert_allclose(
        results(read(other), spec, other), results(read(shops), spec, shops), rtol=1e-8
    )


@given(SPECS, st.integers(0, 1000))
def test_the_order_of_rows_changes_nothing(shops, spec, seed):
    shuffled = read(shops.sample(frac=1, random_state=seed))
    np.testing.assert_allclose(
        results(shuffled, spec, shops), results(read(shops), spec, shops), rtol=1e-8
    )


@given(SPECS, st.integers(3, 239))
def test_the_size_of_chunks_changes_nothing(shops, spec, size):
    class Chunked(Table):
        def parts(self, names):
            return [
                partial(self.frame[names].iloc.__getitem__, slice(s, s + size))
                for s in range(0, 240, size)
            ]

    whole = read(shops.sort_values("zone").assign(age=shops["age"].mask(shops["size"] < 50)))
    chunked = Chunked(whole.name, whole.frame, whole.columns)
    spec = spec.with_features(["size", "age", "zone", "opened"])
    np.testing.assert_allclose(
        results(chunked, spec, shops), results(whole, spec, shops), rtol=1e-8
    )


@given(st.sampled_from(["age", "sales"]), st.integers(-(10**12), 10**12))
def test_an_offset_changes_no_slope(shops, name, offset):
    table = shops.round({"sales": 0})
    moved = linreg.fit(table.assign(**{name: table[name] + offset}), check=False)
    np.testing.assert_allclose(
        moved.coefficients, linreg.fit(table, check=False).coefficients, rtol=1e-10
    )


@pytest.mark.parametrize("blas_from", [2, 600])
@pytest.mark.parametrize("form", ["plain", "gaps", "alike", "perfect", "strided"])
def test_a_long_table_agrees_with_numpy(monkeypatch, form, blas_from):
    monkeypatch.setattr(summary, "BLAS_FROM_COLUMNS", blas_from)
    random = np.random.default_rng(0)
    X = random.normal(size=(300_001, 7))
    if form == "alike":
        X[:, 1] = X[:, 0] + 1e-5 * X[:, 1]
    y = X @ np.arange(1, 8) + random.normal(size=len(X)) * (1e-6 if form == "perfect" else 1)
    cells = np.column_stack([X + 1000, y])
    if form == "gaps":
        cells[random.integers(0, len(X), 500), random.integers(0, 8, 500)] = np.nan
    model = linreg.fit(pd.DataFrame(cells, copy=form != "strided"))
    kept = cells[~np.isnan(cells).any(axis=1)]
    centred = kept - kept.mean(axis=0)
    slopes, squares, *_ = np.linalg.lstsq(centred[:, :-1], centred[:, -1])
    assert model.rows_used == len(kept)
    np.testing.assert_allclose(model.coefficients, slopes, rtol=1e-8)
    assert model.cost == pytest.approx(squares[0] / 2 / len(kept), rel=1e-8)
    assert [v.low for v in model.design.variables] == list(kept.min(axis=0))
    assert [v.high for v in model.design.variables] == list(kept.max(axis=0))


def test_an_infinite_cell_deep_in_a_long_table_is_named():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400_000, 2)), columns=["x", "y"])
    table.loc[333_333, "x"] = -np.inf
    with pytest.raises(linreg.InputError, match="“x” is infinite in row 333333"):
        linreg.fit(table)
