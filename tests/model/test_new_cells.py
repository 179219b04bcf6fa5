"""A model reads and shows new cells as it did those of its training table."""

from dataclasses import replace
from io import BytesIO

import openpyxl
import pandas as pd
import pytest
import xlsxwriter

import linreg
from linreg.export import html_report, workbook
from linreg.model import whatif

TIMES = "x,y / 5:00,100 / 12:30,250 / 23:00,470 / 30:00,600 / 52:00,1040"
RATES = "x,y / 2%,20 / 5%,50 / 10%,100 / 12%,120"


@pytest.fixture
def saved(write, tmp_path):
    def fit(text):
        linreg.fit(write(text, "training.csv")).save(tmp_path / "model.json")
        return linreg.load(tmp_path / "model.json")

    return fit


def predicted(model, rows):
    return model.predict(rows)["prediction"].tolist()


@pytest.mark.parametrize(
    ("text", "slope"),
    [
        ("x,y / 500K,2 / 750K,2.5 / 900K,2.9 / 1.5M,4 / 600K,2.2", 2.008e-6),
        ("x,y / 2020,1 / 2021,2 / 2022,3 / 2023,4 / 2024 (p),7", 1.4),
        ('x,y / ="1",3 / ="2",5 / ="4",9 / ="5",11 / ="7",15', 2),
        (TIMES, 479.73),
    ],
)
def test_slopes(saved, text, slope):
    model = saved(text)
    assert (model.rows_used, model.coefficients["x"]) == (5, pytest.approx(slope, rel=2e-4))


@pytest.mark.parametrize(
    ("text", "cell", "expected"),
    [
        ("x,y / 500K,5 / 900K,9 / 1.5M,15", "700K", 7),
        ("x,y / 200K,2 / 300K,3 / 500K,5", "700K", 7),
        ("x,y / 1:00,1 / 2:00,2 / 4:00,4", "30:30", 30.5),
        ("x,y / 31/12/67,0 / 31/12/68,366 / 31/12/69,731", "30/12/67", -1),
        ("x,y / 1967-12-31,0 / 1968-12-31,366 / 1969-12-31,731", "30/12/67", -1),
        ("x,y / 31/12/19,0 / 31/12/20,366 / 31/12/21,731", "31/12/69", 18_263),
        (RATES, "1000%", 10_000),
        (RATES, 0.1, 100),
    ],
)
def test_a_new_cell(saved, write, text, cell, expected):
    model = saved(text)
    for rows in ({"x": cell}, write(f"x / {cell}")):
        assert predicted(model, rows) == pytest.approx([expected])


@pytest.mark.parametrize(("text", "advice"), [(RATES, "10% or 0.1"), (TIMES, "8:00")])
def test_a_bare_ten_is_neither_1000_percent_nor_ten_days(saved, write, text, advice):
    model = saved(text)
    for rows in ({"x": 10}, pd.DataFrame({"x": [10.0]}), write("x / 10")):
        with pytest.warns(UserWarning, match=advice):
            assert model.predict(rows).isna().all(axis=None)


def test_a_sheet_of_large_percentages_scores_itself(tmp_path):
    book = openpyxl.Workbook()
    for row in [("x", "y"), (0.1, 1), (2.5, 25), (10, 100)]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0%"
    book.save(path := tmp_path / "growth.xlsx")
    assert predicted(linreg.fit(path), path) == pytest.approx([1, 25, 100])


def test_a_scenario_may_be_500_percent(saved):
    model = replace(saved(RATES), scenarios={"boom": {"x": 5.0}})
    assert whatif.compare(model)["prediction"].tolist() == pytest.approx([5000])


def test_exports_show_times(saved):
    model = saved("x,y / 1:00,2:00 / 2:00,4:00 / 15:00,30:00")
    model.scenarios.update(long={"x": "13:15"}, noon={"x": 0.5})
    page = html_report(model).decode()
    for text in ('value="6:00"', "<td>13:15</td><td>12:00</td>", "<td>26:30</td><td>24:00</td>"):
        assert text in page
    book = openpyxl.load_workbook(BytesIO(workbook(model)))
    assert book["What if"]["B10"].value == pd.Timedelta(hours=6)
    assert [cell.value for cell in book["Scenarios"][2][:3]] == ["long", "13:15", "26:30"]


def test_a_workbooks_own_percentages_may_be_large(write, tmp_path):
    model = linreg.fit(write("x,y / 10%,1 / 20%,2 / 30%,3"))
    with xlsxwriter.Workbook(tmp_path / "new.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "x")
        sheet.write_column(1, 0, [1.5, 0.2], book.add_format({"num_format": "0%"}))
    assert model.score(tmp_path / "new.xlsx")["prediction"].tolist() == pytest.approx([15, 2])
