import datetime
import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from linreg.reading import ReadOptions, read, scan, to_frame


def test_parquet(cells):
    given = {
        "n": [1, 2],
        "d": [datetime.date(2024, 1, 2), None],
        "t": ["1,5", "NA"],
        "c": ["a", "b"],
    }
    found = read(pd.DataFrame(given, index=["u", "v"]).to_parquet())
    assert cells(found.frame) == {**given, "d": ["2024-01-02", None], "t": [1.5, None]}


def test_a_float_frame_is_not_copied():
    values = np.arange(6.0).reshape(3, 2)
    found = read(pd.DataFrame(values, index=[7, 5, 9], copy=False))
    assert np.shares_memory(found.frame["1"].to_numpy(), values)
    assert list(found.frame.index) == [7, 5, 9]


def test_a_frame_is_typed_like_a_file(cells):
    given = pd.DataFrame(
        {
            "i": pd.array([1, None, 3], dtype="Int64"),
            "b": [True, False, True],
            "o": np.array([1.234, None, 2], dtype=object),
            "t": ["1,5", "oops", "2"],
            "d": pd.to_datetime(["2024-01-02 01:00+01:00"] * 3),
            "c": pd.Categorical([20, 3, 20], categories=[20, 3]),
            "code": [20.0, np.nan, 3.0],
        },
        index=["u", "v", "w"],
    )
    before = given.copy()
    found = read(given, ReadOptions(kinds={"code": "category"}))
    assert cells(found.frame) == {
        "i": [1, None, 3],
        "b": [1, 0, 1],
        "o": [1.234, None, 2],
        "t": [1.5, None, 2],
        "d": ["2024-01-02"] * 3,
        "c": ["20", "3", "20"],
        "code": ["20", None, "3"],
    }
    assert list(found.frame["c"].cat.categories) == ["20", "3"]
    assert "“oops” in row 1" in found.notes[0]
    assert given.equals(before)


def test_a_frame_remembers_notes_and_styles(table):
    first = table("Title / p;d;k / 9,7%;13.01.2024;a / 5%;14.01.2024;A", merge_labels=False)
    frame = to_frame(first)
    frame.attrs = json.loads(json.dumps(frame.attrs))
    again = read(frame)
    assert list(frame.index) == [0, 1]
    assert (again.columns, again.notes) == (first.columns, first.notes)
    assert list(again.frame["k"]) == ["a", "A"]


def test_parquet_from_spark(tmp_path, cells):
    given = {
        "until": [datetime.datetime(9999, 12, 31), datetime.datetime(2024, 1, 2)],
        "hash": [b"\xff\x00", b"a"],
        "text": [b"north", b"south"],
    }
    pq.write_table(pa.table(given), tmp_path / "t", use_deprecated_int96_timestamps=True)
    source = scan(tmp_path / "t")
    for frame in read(tmp_path / "t").frame, source.parts(list(source.columns))[0]():
        assert cells(frame) == {"until": ["9999-12-31", "2024-01-02"], "text": ["north", "south"]}
    assert "“hash”" in source.notes[0]


def test_a_categorys_unused_and_alike_levels_are_dropped(cells):
    labels = pd.Categorical([" b", "b", None, "a", ""], ["unused", "b", " b", "a", ""])
    table = read(pd.DataFrame({"shop": labels}))
    assert cells(table.frame) == {"shop": ["b", "b", None, "a", None]}
    assert table.frame["shop"].cat.categories.tolist() == ["b", "a"]


def test_row_groups_with_labels_of_their_own_are_joined(cells):
    written = {
        "shop": ["c", "c", "a", None, "C", "b"],
        "price": ["$1", "$2", "$2", "?", "$1", "$3"],
    }
    table = read(pd.DataFrame(written).to_parquet(row_group_size=2))
    expected = {"shop": ["c", "c", "a", None, "c", "b"], "price": [1, 2, 2, None, 1, 3]}
    assert cells(table.frame) == expected
