"""Terms that are held without their zeros give the answers of the full matrix."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import linreg
from linreg.checks import Check
from linreg.reading import Table, read
from linreg.rows.blocks import join
from linreg.solving import optimum as solver
from linreg.solving import summary
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms import sparse
from linreg.terms.spec import Spec

ROWS = 1_200
FORMS = {
    "categories": {},
    "no intercept": {"intercept": False},
    "slopes by level": {"interactions": (("store", "price"), ("size", "store"))},
    "two categories crossed": {"interactions": (("kind", "store"),)},
    "spline and calendar": {"splines": ("size",), "calendar": ("day",), "fill_gaps": True},
    "weights": {"weights": "count", "interactions": (("store", "price"),), "log": ("price",)},
}


@pytest.fixture(autouse=True)
def always_sparse(monkeypatch):
    monkeypatch.setattr(sparse, "SPARSE_FROM_CELLS", 1)
    monkeypatch.setattr(sparse, "TERMS_PER_ENTRY", 1)
    monkeypatch.setattr(summary, "QUICK_FROM_CELLS", 1)
    monkeypatch.setattr(solver, "REFINE_UP_TO_CELLS", 0)


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    store = random.choice(9, ROWS, p=[0.05] * 4 + [0.6] + [0.05] * 4)
    table = pd.DataFrame(
        {
            "store": [f"s{at}" for at in store],
            "kind": random.choice(list("abc"), ROWS),
            "price": random.uniform(5, 20, ROWS),
            "size": random.normal(100, 20, ROWS),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, ROWS), "D"),
            "count": random.integers(0, 5, ROWS).astype(float),
        }
    )
    table["y"] = store + table["price"] + random.normal(size=ROWS) * table["price"] / 5
    for name in ("store", "size", "day"):
        table[name] = table[name].mask(random.random(ROWS) < 0.02)
    return table


def solved(table, features=("store", "kind", "price", "size", "day"), **options):
    source = table if isinstance(table, Table) else read(table)
    found = solve(prepare(source, Spec("y", features, **options)))
    assert found.design.layout.families
    return found


def by_statsmodels(found, **options):
    rows, design = join(found.problem.blocks()), found.design
    *columns, y = rows.columns(design)
    X = np.column_stack([np.ones(len(y)), *columns] if design.intercept else columns)
    roots = design.root_weights(rows.values)
    roots = np.ones(len(y)) if roots is None else roots
    return sm.OLS(y * roots, X * roots[:, None]).fit(**options)


@pytest.mark.parametrize("way", ["quick", "careful", "refined"])
@pytest.mark.parametrize("form", FORMS)
def test_every_family_agrees_with_statsmodels(sales, monkeypatch, form, way):
    if way == "careful":
        monkeypatch.setattr(summary, "MAX_INFLATION", 0)
        monkeypatch.setattr(summary, "BLOCK_CELLS", 1)
    if way == "refined":
        monkeypatch.setattr(solver, "REFINE_FROM_CONDITION", 0)
    found = solved(sales, **FORMS[form])
    peer, check = by_statsmodels(found), Check(found, robust=False)
    terms = check.terms.dropna(subset="estimate")
    np.testing.assert_allclose(terms["estimate"], peer.params, rtol=1e-7)
    np.testing.assert_allclose(terms["std_error"], peer.bse, rtol=1e-8)
    q = np.linalg.qr(peer.model.exog)[0]
    np.testing.assert_allclose(check.rows["leverage"], np.sum(q**2, axis=1), rtol=1e-8)
    robust = Check(found, robust=True).terms.dropna(subset="estimate")
    np.testing.assert_allclose(
        robust["std_error"], by_statsmodels(found, cov_type="HC3").bse, rtol=1e-6
    )


def test_a_searched_model_predicts_as_its_full_matrix_does(sales, monkeypatch):
    slopes = sales["kind"].map({"a": 0, "b": 1, "c": -1})
    table = sales.assign(
        y=sales["y"] + slopes * (sales["price"] - 12).abs() + sales["day"].dt.month
    )
    model = linreg.fit(table, "y", auto=True, check=False)
    assert any(len(family.pieces[0]) == 2 for family in model.design.layout.families)
    new = table.assign(price=table["price"] * 3 - 20, store=table["store"].replace("s1", "new"))
    found = model.score(new)[["prediction", "leverage"]]
    monkeypatch.setattr(sparse, "SPARSE_FROM_CELLS", np.inf)
    monkeypatch.setattr(summary, "QUICK_FROM_CELLS", np.inf)
    plain = linreg.fit(table, "y", searched=model.spec.searched, check=False).score(new)
    np.testing.assert_allclose(found, plain[found.columns], rtol=1e-6)


def test_a_gap_or_a_new_level_gets_no_prediction(sales):
    model = linreg.fit(sales, "y", ["store", "price"], check=False)
    scored = model.score({"store": ["s2", "new", None, "s2"], "price": [9, 9, 9, np.nan]})
    assert scored["prediction"].isna().tolist() == [False, True, True, True]
    expected = model.intercept + model.coefficients[["store[s2]", "price"]] @ [1, 9]
    assert scored["prediction"][0] == pytest.approx(expected)


def test_terms_that_follow_from_a_category_are_set_aside(sales):
    number = sales["store"].str[1].astype(float)
    table = sales.assign(region=np.where(number < 4, "north", "south"), area=np.sqrt(number) + 1e6)
    found = solved(table, ("store", "region", "area", "price"))
    assert [t.name for t in found.design.terms if t.redundant] == ["region[south]", "area"]
    np.testing.assert_allclose(found.coefficients, by_statsmodels(found).params, rtol=1e-9)


def test_parts_that_lack_levels_add_up_to_the_whole(sales):
    class Chunked(Table):
        def parts(self, names):
            cut = self.frame[names].iloc.__getitem__
            return [partial(cut, slice(at, at + 100)) for at in range(0, ROWS, 100)]

    whole = read(sales.sort_values("store"))
    found = solved(Chunked(whole.name, whole.frame, whole.columns))
    np.testing.assert_allclose(found.coefficients, by_statsmodels(found).params, rtol=1e-8)


def test_nearly_equal_inputs_keep_their_digits():
    """The errors cancel within each pair of rows, so the coefficients are known exactly."""
    random = np.random.default_rng(0)
    store, a, tiny = (np.repeat(random.integers(0, n, 500), 2) for n in (8, 1000, 4))
    b = a + tiny * 2.0**-20
    y = 3 + 2 * a + 5 * b + store + np.tile([1, -1], 500)
    table = pd.DataFrame({"store": [f"s{at}" for at in store], "a": a, "b": b, "y": y})
    found = solved(table, ("store", "a", "b"))
    np.testing.assert_allclose(found.coefficients, [3, *range(1, 8), 2, 5], rtol=1e-12)
    q = np.linalg.qr(np.column_stack([pd.get_dummies(store), a, tiny]).astype(float))[0]
    np.testing.assert_allclose(Check(found).rows["leverage"], np.sum(q**2, axis=1), rtol=1e-5)


def test_a_category_of_many_levels_gives_each_its_mean_but_no_report(tmp_path):
    codes = np.arange(3_300) % 1_100
    table = pd.DataFrame({"store": [f"s{at:04}" for at in codes], "y": np.sin(np.arange(3_300))})
    model = linreg.fit(table, "y", ["store"], check=False)
    scored = model.score(table)
    np.testing.assert_allclose(
        scored["prediction"], table.groupby("store")["y"].transform("mean"), atol=1e-10
    )
    np.testing.assert_allclose(scored["leverage"], 1 / 3)
    with pytest.raises(linreg.InputError, match="up to 1,000 terms, not 1,099"):
        linreg.fit(table, "y", ["store"], report=tmp_path / "report.html")
