import numpy as np
import pandas as pd
import pytest

from linreg.base.errors import InputError
from linreg.reading import default_inputs, default_target, describe, read

ROWS = np.arange(1, 1001)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("x", ROWS, None),
        ("year", ROWS + 1000, None),
        ("index", ROWS / 7, None),
        ("rooms number", ROWS % 5, None),
        ("paid", ROWS, None),
        ("zone", np.array(["n", "s"])[ROWS % 2], None),
        ("day", np.datetime64("2024-01-01") + ROWS, None),
        ("rare", ROWS == 500, None),
        ("few gaps", np.where(ROWS % 25, ROWS, np.nan), None),
        ("Id", ROWS, "ID"),
        ("customerID", ROWS * 37, "ID"),
        ("Unnamed: 0", ROWS - 1, "ID"),
        ("", ROWS, "ID"),
        ("No.", ROWS, "ID"),
        ("same", ROWS * 0, "same"),
        ("remark", ROWS.astype(str).astype(object) + " words", "free text"),
        ("gappy", np.where(ROWS % 10, ROWS, np.nan), "10%"),
        ("blank", ROWS * np.nan, "empty"),
    ],
)
def test_default_inputs(name, values, reason):
    table = read(pd.DataFrame({name: values, "a": np.sin(ROWS), "y": np.cos(ROWS)}))
    first = next(iter(table.columns))
    inputs, left_out = default_inputs(table, "y")
    assert inputs == (["a"] if reason else [first, "a"])
    assert reason in left_out[first] if reason else not left_out


def test_gaps_in_rows_with_no_target_cost_nothing(table):
    assert default_inputs(table("a,b,y / 1,2,3 / 2,5,4 / 3,, / 4,,"), "y") == (["a", "b"], {})


def test_the_only_input_is_never_left_out(table):
    assert default_inputs(table("id,y / 1,2 / 2,5"), "y") == (["id"], {})
    assert default_inputs(table("id,x,y / 1,2,3 / 2,,4 / 3,,5 / 4,7,6"), "y")[0] == ["x"]


def test_default_target(table):
    assert default_target(table("x,y,id,same,zone,blank / 1,5,1,0,n, / 2,3,2,0,s,")) == "y"
    with pytest.raises(InputError, match="No column holds numbers"):
        default_target(table("a,b / u,v"))


def test_describe(table):
    found = describe(table("p,d,c / 0%,2024-01-01,a / 12%,,b / 12%,2024-03-01,b / ,2024-03-01,b"))
    assert found.to_dict("list") == {
        "column": ["p", "d", "c"],
        "kind": ["number", "date", "category"],
        "gaps": [1, 1, 0],
        "range": ["0% to 12%", "2024-01-01 to 2024-03-01", "b, a"],
        "histogram": [[1, *[0] * 10, 2], [1, *[0] * 10, 2], [3, 1]],
    }
