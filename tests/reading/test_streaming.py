import csv
import pickle
import random

import numpy as np
import pandas as pd
import pytest

from linreg.base.errors import InputError
from linreg.reading import (
    Scan,
    Table,
    default_inputs,
    default_target,
    open_source,
    read,
    reader,
    scan,
    stored,
)


def whole(source):
    parts = pickle.loads(pickle.dumps(source.parts(list(source.columns))))
    return pd.concat([part() for part in parts])


@pytest.mark.parametrize(
    ("early", "late", "first", "last"),
    [
        ("1.200", "1.200,5", 1200, 1200.5),
        ("1,200", "0,5", 1.2, 0.5),
        ("7", "1.5", 7, 1.5),
        ("7", "NA", 7, None),
        ("", "7", None, 7),
        ("03/04/2024", "04/25/2024", "2024-03-04", "2024-04-25"),
        ("North", "NORTH", "North", "North"),
        ("North", "Süd", "North", "Süd"),
    ],
)
def test_late_evidence_counts(write, cells, early, late, first, last):
    path = write("\n".join(["k\tv", *[f"1\t{early}"] * 400, f"2\t{late}"]))
    for frame in read(path).frame, whole(scan(path, part_bytes=1500)):
        assert cells(frame)["v"] == [first] * 400 + [last]


def test_points_are_thousands_late_in_a_file_of_decimal_commas(write):
    found = read(write("\n".join(["a;b", *["0,5;7"] * 400, "0,5;1.200"])))
    assert found.frame["b"].iloc[-1] == 1200


@pytest.mark.parametrize("part_bytes", [1, 23, 50])
@pytest.mark.parametrize("odd", ["c", '5" c'])
def test_parts_end_between_rows(write, cells, part_bytes, odd):
    path = write(
        f'Title / t,x,y / "a\n1,2\nb",10,21 / {odd},20,39 /  / Part 2 / t,x,y / "d ""q""\ne",30,62'
        " / f,40,80 / Total,100,202 / Source: a survey"
    )
    source = scan(path, part_bytes=part_bytes)
    frame = whole(source)
    assert cells(frame)["t"] == ["a 1,2 b", odd, 'd "q" e', "f"]
    assert list(frame.index) == [3, 4, 8, 9]
    assert [entry.row for entry in source.left_out] == [1, 5, 6, 7, 10, 11]


def test_a_tall_file_keeps_its_order_and_gaps():
    frame = read(b"x,y\n" + b"1.5,2\n3.5,\n" * 110_000).frame
    np.testing.assert_array_equal(frame, np.tile([[1.5, 2], [3.5, np.nan]], (110_000, 1)))


def test_a_total_of_many_parts(write):
    rows = [f"r{row},{row},{3 * row}" for row in range(1000)]
    source = scan(write("\n".join(["k,x,y", *rows, "World,499500,1498500"])), part_bytes=5000)
    assert source.row_count == 1000


def test_a_folder_is_one_table(write, tmp_path, cells):
    write("x,y / 1,2 / 3,5", "part-2.csv")
    write("Y;X / 7;6,5", "part-10.csv")
    write("done", "_SUCCESS")
    source = scan(tmp_path)
    assert cells(whole(source)) == {"x": [1, 3, 6.5], "y": [2, 5, 7]}
    assert list(whole(source).index) == [2, 3, 5]
    write("x,z / 1,2", "part-11.csv")
    with pytest.raises(InputError, match=r"part-11.*“z”"):
        scan(tmp_path)


def test_parquet_streams_by_row_group_and_slice(tmp_path, monkeypatch, cells):
    monkeypatch.setattr(stored, "_PART_CELLS", 8)
    given = {"x": list(range(10)), "c": ["a", "b"] * 5}
    pd.DataFrame(given).to_parquet(tmp_path / "t.parquet", row_group_size=6)
    source = scan(tmp_path / "t.parquet")
    assert [len(part()) for part in source.parts(["x"])] == [4, 2, 4]
    assert cells(whole(source)) == given


def test_big_files_are_streamed_with_progress(write, monkeypatch):
    gappy = ["" if row > 150 else row for row in range(200)]
    rows = [
        f"{row + 1},{row % 7},{gappy[row]},5,t{row},{'aAb'[row % 3]},{row % 11}"
        for row in range(200)
    ]
    path = write("\n".join(["id,x,gappy,same,text,zone,y", *rows]))
    assert isinstance(open_source(path), Table)
    monkeypatch.setattr(reader, "COMFORTABLE_BYTES", 100)
    monkeypatch.setattr(reader, "PART_BYTES", 1000)
    shares = []
    source = open_source(path, progress=shares.append)
    assert isinstance(source, Scan)
    assert len(shares) > 2 and (np.diff(shares) >= 0).all() and shares[-1] == 1
    assert default_target(source) == "y"
    assert default_inputs(source, "y")[0] == ["x", "zone"]


@pytest.mark.parametrize(
    "labels",
    [
        ["Mill", '"', "Farm", "Pond", '"', "Wood"],
        ["Mill", '"', '"', '"', "Farm", '"'],
        ["Mill", '"Big sale', "Farm", 'Pipe 12"', "Pond"],
        ['"Big" sale', "Mill", '"two\nlines"', '"', '"a, b"', '"', '"c,d,e\n1,2,3\nf"'],
    ],
)
@pytest.mark.parametrize("form", ["{0},{1},{2}", "{1};{0};{2}", "{1},{2},{0}\r", "{0},{0},{1},{2}"])
def test_loose_quotes_swallow_no_rows(write, cells, labels, form):
    rows = [form.format(label, x, 2 * x + 1) for x, label in enumerate(labels)]
    path = write("\n".join([form.format("site", "x", "y"), *rows]))
    expected = cells(read(path).frame)
    assert expected["x"] == list(range(len(labels)))
    assert expected["y"] == [2 * x + 1 for x in range(len(labels))]
    for part_bytes in 1, 30:
        assert cells(whole(scan(path, part_bytes=part_bytes))) == expected


@pytest.mark.parametrize("seed", range(6))
def test_well_quoted_prose_stays_in_its_cells(tmp_path, seed):
    rng = random.Random(seed)
    pieces = ["Flat 2", ", ", ",", "\n", "\n", '"', "Main Street", "so, so"]
    rows = [["x", "y"], *([x, 2 * x] for x in range(300))]
    for row in rows:
        row.insert(seed % 3, "".join(rng.choices(pieces, k=4)) + "." if row[0] != "x" else "note")
    with (tmp_path / "t.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    for frame in read(tmp_path / "t.csv").frame, whole(scan(tmp_path / "t.csv", part_bytes=2000)):
        assert list(frame["x"]) == list(range(300))
