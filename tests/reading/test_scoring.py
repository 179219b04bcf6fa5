import pandas as pd
import pytest

from linreg.reading import read_for_scoring

TRAINING = "day;size;code / 04/25/2024;1.200,5;a / 04/26/2024;3;20"


@pytest.fixture
def like(table):
    return table(TRAINING, gap_codes=(-1,)).columns


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Day,SIZE / 03/04/2024,1.200", {"Day": ["2024-03-04"], "SIZE": [1200]}),
        ("size / 1,5", {"size": [1.5]}),
        ("size / -1 / 2", {"size": [None, 2]}),
        ("code / 20.0", {"code": ["20"]}),
        ("size,other / 1.200,0.5", {"size": [1.2], "other": [0.5]}),
        ("day / 03/04/2024 / 25/04/2024", {"day": ["2024-04-03", "2024-04-25"]}),
    ],
)
def test_doubtful_cells_read_as_in_training(table, cells, like, text, expected):
    found = table(text, like=like)
    assert cells(found.frame) == expected
    assert found.notes == ()


def test_known_names_are_a_header_even_if_they_are_numbers(table, cells):
    like = table("7,3 / 1,2", header_row=1).columns
    assert cells(table("7,3 / 5,6", like=like).frame) == {"7": [5], "3": [6]}


def score(source, like):
    parts = list(read_for_scoring(source, None, like))
    return pd.concat(p.typed for p in parts), pd.concat(p.written() for p in parts)


def test_every_row_comes_back_as_it_was_written(write, cells, like):
    typed, written = score(write("zip;size / 007; 1.200 / 010; / oops;big / 011;2;3 / 012;4"), like)
    assert cells(typed)["size"] == [1200, None, None, None, 4]
    assert cells(written) == {
        "zip": ["007", "010", "oops", "011", "012"],
        "size": [" 1.200", "", "big", "2", "4"],
    }


def test_a_blank_line_in_one_column_is_a_gap(write, cells, like):
    assert cells(score(write("size / 1 /  / 2 /  / "), like)[0]) == {"size": [1, None, 2]}


@pytest.mark.parametrize("form", [pd.DataFrame.copy, pd.DataFrame.to_parquet])
def test_typed_sources(cells, like, form):
    typed, written = score(form(pd.DataFrame({"code": [20, 3], "size": [1.2, None]})), like)
    assert cells(typed) == {"code": ["20", "3"], "size": [1.2, None]}
    assert cells(written) == {"code": ["20", "3"], "size": ["1.2", ""]}
