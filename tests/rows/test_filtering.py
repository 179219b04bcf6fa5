"""A filtered fit must equal the fit of a table that pandas has cut down."""

import json

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.reading import read, scan
from linreg.rows.filtering import filter_for, filtered
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec

ONLY = {"Zone": ["NORTH", "south"], "age": (10, 40)}
WORDS = "zone is north or south; age is 10 to 40"
SALES = (
    'day,rate,price,kind / 30/01/2024 09:00,9.7%,"$1,200",a=b / 31/01/2024 18:30,10%,$900,1..2 / '
    '01/02/2024 00:00,12%,"$1,500",a=b / 15/04/2024 08:00,,$40,c / 02/01/2025 08:00,3%,$70,'
)


def cut(shops):
    return shops[shops["zone"].isin(["north", "south"]) & shops["age"].between(10, 40)]


def test_the_fit_is_that_of_the_rows_kept_and_says_which(shops):
    model, expected = linreg.fit(shops, only=ONLY), linreg.fit(cut(shops))
    pd.testing.assert_frame_equal(model.terms, expected.terms)
    assert f"Only rows where {WORDS}: {len(cut(shops))} of 240." in model.notes
    assert not any("gap" in note for note in model.notes)


def test_rows_on_disk_and_in_dask_give_the_same_fit(shops, tmp_path):
    ordered = shops.sort_values("zone").reset_index(drop=True)  # Some parts keep no row.
    ordered.to_csv(path := tmp_path / "shops.csv", index=False)
    expected = linreg.fit(cut(shops)).parameters
    streamed = solve(prepare(scan(path, part_bytes=2000), Spec(only=ONLY)))
    np.testing.assert_allclose(streamed.coefficients, expected)
    partitioned = linreg.fit(dd.from_pandas(ordered, npartitions=6), only=ONLY)
    np.testing.assert_allclose(partitioned.parameters, expected)


@pytest.mark.parametrize(
    ("only", "rows", "text"),
    [
        ({"day": "..31/01/2024"}, [2, 3], "day is 2024-01-31 or earlier"),
        ({"day": (pd.Timestamp("2024-02-01"), None)}, [4, 5, 6], "day is 2024-02-01 or later"),
        (
            {"day": ("2024-01-31 18:30", "Feb 2024")},
            [3, 4],
            "day is 2024-01-31 18:30:00 to 2024-02",
        ),
        ({"day": (2024, 2024)}, [2, 3, 4, 5], "day is 2024"),
        ({"day": ["Q2 2024", "2024-01-30"]}, [2, 5], "day is 2024Q2 or 2024-01-30"),
        ({"rate": "9.7%..0.1"}, [2, 3], "rate is 9.7% to 10%"),
        ({"price": "$1,200.."}, [2, 4], "price is $1,200 or more"),
        ({"price": [40, "70"]}, [5, 6], "price is $40 or $70"),
        ({"kind": ["1..2", "C"]}, [3, 5], "kind is 1..2 or c"),
        ({"kind": "..", "rate": (None, None)}, [2, 3, 4, 5, 6], ""),
    ],
)
def test_values_are_typed_as_the_column_is_and_rows_keep_their_numbers(write, only, rows, text):
    table = read(path := write(SALES))
    assert filtered(table, only).frame.index.tolist() == rows
    assert str(kept := filter_for(table, only)) == text
    assert filter_for(read(path), kept.only) == kept


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ({"knd": "c"}, "no column “knd”. Did you mean “kind”"),
        ({"kind": "d"}, "“d” is not a level of “kind”. Its levels are “1..2”, “a=b” and “c”"),
        ({"kind": ("a=b", "c")}, "levels as a list"),
        ({"kind": ("a", "b", "c")}, "A tuple is a range"),
        ({"kind": []}, "has no level"),
        ({"price": (900, 40)}, r"backwards: price is \$900 to \$40"),
        ({"day": "2025..2024"}, "backwards"),
        ({"price": "cheap"}, "“cheap” is not one"),
        ({"day": "soon.."}, "“soon” is not one"),
        ({"rate": "..10"}, "like 10% or 0.1"),
        ({"price": ["1..50", "70"]}, "one range"),
        ({"price": (2000, None)}, r"no row where price is \$2,000 or more"),
        ({"kind": "c"}, "only 1 where kind is c"),
        (["kind"], "must be a mapping from a column's name to a list of levels"),
    ],
)
def test_a_filter_that_cannot_be_met_names_the_cause(write, only, message):
    with pytest.raises(linreg.InputError, match=message):
        linreg.fit(write(SALES), "price", ["day"], only=only)


def test_a_row_may_be_left_out_on_either_side_of_the_filter(shops):
    inside, beyond = cut(shops).index[0], shops.index[shops["zone"] == "east"][0]
    assert linreg.fit(shops, only=ONLY, exclude=[inside, beyond]).rows_used == len(cut(shops)) - 1
    with pytest.raises(linreg.InputError, match="no row 999"):
        linreg.fit(shops, only=ONLY, exclude=[beyond, 999])


def test_a_saved_model_keeps_it_and_warns_of_rows_outside_it(shops, tmp_path):
    only = {"zone": "north", "age": [10, 40, 11, 12, 13, 14, 15, 16], "opened": (None, "2023")}
    linreg.fit(shops, "sales", ["size", "zone"], only=only, save=tmp_path / "m.json")
    model = linreg.load(tmp_path / "m.json")
    assert model.spec.only["age"] == only["age"]
    assert model.spec.only["opened"].high == "2023"
    size = model.design.inputs["size"].typical
    for scored in (model.predict, model.score):
        with pytest.warns(UserWarning, match="1 row: .* only for rows where zone is north"):
            scored({"size": [size, size], "zone": ["North", "east"]})


def test_the_search_and_the_estimator_keep_to_it(shops):
    assert linreg.fit(shops, only=ONLY, auto=True).rows_used == len(cut(shops))
    fitted = linreg.Regressor(only=ONLY).fit(shops.drop(columns="sales"), shops["sales"])
    np.testing.assert_allclose(fitted.coef_, linreg.fit(cut(shops)).coefficients)


def test_like_carries_it_unless_told_otherwise(shops):
    model = linreg.fit(shops, only=ONLY)
    assert f"Its filter is carried over: {WORDS}." in linreg.fit(shops, like=model).notes
    east = linreg.fit(shops, like=model, only={"ZONE": "east", "age": ".."})
    assert east.rows_used == (shops["zone"] == "east").sum()
    assert linreg.fit(shops, like=model, only={}).rows_used == 240


def test_the_option_repeats_and_a_level_may_hold_its_signs(write, command):
    options = ["--only", "kind=a=b", "--only", "Kind=1..2", "--only", "price=$900.."]
    result = command(
        "fit", write(SALES), "--target", "price", "--feature", "rate", *options, "--json"
    )
    assert json.loads(result.stdout)["rows_used"] == 3
