"""The result does not depend on how the rows are split into parts."""

import re

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import linreg


def flat(value, path=""):
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, each in items for k, v in flat(each, f"{path}/{key}").items()}
    return {path: value}


def up_to_rounding(found):
    return {
        key: pytest.approx(value, rel=1e-7) if isinstance(value, float) else value
        for key, value in found.items()
    }


def result(table, **options):
    """All that `fit` and `check` give as JSON."""
    fits = [linreg.fit(table, method=method, **options).to_dict() for method in ("normal", "sgd")]
    return flat([fits, linreg.check(table, **options).to_dict()])


def without_row_numbers(found):
    """A file counts its header and starts at 1; a DataFrame does neither."""
    return {
        key: re.sub(r"([Rr]ows?) \d+((, | and )\d+)*", r"\1", value)
        if isinstance(value, str)
        else value
        for key, value in found.items()
    }


@pytest.fixture(scope="module")
def untidy(shops):
    """With gaps, a mistyped target, and a spelling and a level that only the last rows have."""
    table = shops.copy()
    table.loc[3::37, "size"] = np.nan
    table.loc[5::61, "zone"] = None
    table.loc[100, "sales"] *= 10
    table.loc[225:230, "zone"] = "North"
    table.loc[231:, "zone"] = "west"
    return table


@pytest.mark.parametrize("most_rows", [200_000, 50])
def test_every_way_in_gives_the_same_result(untidy, tmp_path, monkeypatch, most_rows):
    monkeypatch.setattr("linreg.checks.diagnostics.STREAMED_ROWS", most_rows)
    file, folder = tmp_path / "one.csv", tmp_path / "many"
    untidy.to_csv(file, index=False)
    folder.mkdir()
    for start in range(0, len(untidy), 67):
        untidy[start:][:67].to_csv(folder / f"{start}.csv", index=False)
    expected = result(untidy)
    assert result(dd.from_pandas(untidy, npartitions=7)) == up_to_rounding(expected)
    found = {"file": result(file)}
    monkeypatch.setattr("linreg.reading.reader.COMFORTABLE_BYTES", 0)
    monkeypatch.setattr("linreg.reading.reader.PART_BYTES", 3_000)
    found |= {"stream": result(file), "folder": result(folder)}
    for way, each in found.items():
        assert without_row_numbers(each) == up_to_rounding(without_row_numbers(expected)), way


def test_small_partitions_still_give_ten_folds(shops):
    table = shops[["size", "sales"]].head(40)
    parted, whole = linreg.check(dd.from_pandas(table, npartitions=10)), linreg.check(table)
    assert parted.held_out.folds == 10
    assert parted.held_out.error == pytest.approx(whole.held_out.error, rel=1e-10)


@pytest.mark.parametrize(
    ("early", "late", "options"),
    [
        (["North", "South"], ["north", "south "], {}),
        (["North", "north"], ["north", "South"], {"merge_labels": False}),
        (["1", "2"], ["A", "B"], {}),
        ([None, None], ["A", "B"], {}),
        (["1,250", "2,500"], ["3,5", "4,25"], {}),
        (["1,250", "2,500"], ["3,125", "4,750"], {"decimal": ","}),
        (["01/02/2024", "03/04/2024"], ["05/13/2024", "06/25/2024"], {}),
        (["01/02/2024", "03/04/2024"], ["05/06/2024", "07/09/2024"], {"date_order": "mdy"}),
        ([1, 2], [3, -999], {"gap_codes": [-999]}),
        ([1, 2], [3, 4], {"kinds": {"x": "category"}}),
        ([True, True], [False, True], {"kinds": {"x": "category"}}),
        (["1", "2"], ["3", "oops"], {"kinds": {"x": "number"}}),
    ],
)
def test_a_dask_frame_is_typed_as_the_pandas_one_is(early, late, options):
    table = pd.DataFrame({"x": early * 10 + late * 10, 7: np.random.default_rng(0).normal(size=40)})
    parted, whole = (
        flat(linreg.fit(each, 7, ["x"], **options).to_dict())
        for each in (dd.from_pandas(table, npartitions=2), table)
    )
    assert parted == up_to_rounding(whole)


def test_empty_partitions_are_passed_over(shops):
    frame = dd.from_pandas(shops, npartitions=4)
    late = frame.map_partitions(lambda rows: rows[rows.index >= 120])
    assert linreg.fit(late).cost == pytest.approx(linreg.fit(shops[120:]).cost)
    with pytest.raises(linreg.InputError, match="at least 2 rows"):
        linreg.fit(frame[frame["size"] < 0])


def test_a_dask_series_is_no_table(shops):
    with pytest.raises(linreg.InputError, match=r"not dask\.Series"):
        linreg.fit(dd.from_pandas(shops, npartitions=2)["sales"])


def test_an_id_is_known_by_more_than_its_first_partition(shops):
    table = shops.assign(shop_no=np.arange(len(shops)) % 60)
    parted = linreg.fit(dd.from_pandas(table, npartitions=4), "sales")
    assert parted.features == linreg.fit(table, "sales").features
