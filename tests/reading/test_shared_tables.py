import json

import numpy as np
import pytest

from linreg.reading import ReadOptions, match_name, read


def assert_fit(table, expected):
    names = [match_name(n, table.columns) for n in (expected["target"], *expected["features"])]
    y, *inputs = table.frame[names].dropna().to_numpy().T
    X = np.column_stack([np.ones(len(y)), *inputs])
    sizes = np.abs(X).max(axis=0)
    theta = np.linalg.lstsq(X / sizes, y)[0] / sizes
    assert len(y) == expected["rows_used"]
    assert theta == pytest.approx([expected["intercept"], *expected["coefficients"]], rel=1e-7)


@pytest.fixture(scope="module")
def entries(shared):
    return json.loads((shared / "tables" / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("index", range(14))
def test_public_tables_give_their_fit(shared, entries, index):
    assert_fit(read(shared / "tables" / entries[index]["file"]), entries[index]["fit"])


def test_a_suspected_code_can_be_made_a_gap(shared, entries):
    entry = next(entry for entry in entries if "also_right" in entry)
    path = shared / "tables" / entry["file"]
    assert read(path).suspected_gap_codes["T"] == (-200,)
    assert_fit(read(path, ReadOptions(gap_codes=(-200,))), entry["also_right"])
