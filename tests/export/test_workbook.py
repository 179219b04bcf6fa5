import shutil
import subprocess
from dataclasses import replace
from datetime import datetime
from io import BytesIO

import numpy as np
import openpyxl
import pytest

import linreg
from benchmarks import simulations
from linreg.export import workbook
from linreg.model.answer import answer
from tests import generated

CASE = {"=size": 333.3, "age": 7, "zone": "=south", "opened": datetime(2023, 5, 6)}


@pytest.fixture
def table(shops):
    return shops.rename(columns={"size": "=size", "sales": "@sales"}).replace({"south": "=south"})


def test_recalculated_formulas_give_pythons_numbers(table, tmp_path, require):
    office = shutil.which("soffice")
    require(office, "LibreOffice is not installed")
    models = {
        "curved": linreg.fit(
            table, degree=5, log=["age", "@sales"], interactions=[("=size", "zone")]
        ),
        "origin": linreg.fit(table, degree=3, intercept=False),
        "stopped": linreg.fit(table, method="batch", epochs=3),
    }
    for name, model in models.items():
        book = openpyxl.load_workbook(BytesIO(workbook(model)))  # Saving drops the stored values.
        for label, cell in book["What if"].iter_rows(min_row=10, max_col=2):
            cell.value = CASE[label.value]
            label.data_type = "s"
            cell.data_type = "s" if label.value == "zone" else cell.data_type
        book.save(tmp_path / f"{name}.xlsx")
    recalculate(office, tmp_path)
    for name, model in models.items():
        sheet = openpyxl.load_workbook(tmp_path / "out" / f"{name}.xlsx", data_only=True)["What if"]
        columns = ["prediction", *["exact"] * (name == "stopped"), "lower", "upper"]
        expected = model.score({key: [value] for key, value in CASE.items()})[columns].iloc[0]
        assert [sheet.cell(4 + i, 2).value for i in range(len(columns))] == pytest.approx(
            list(expected), rel=1e-9
        )


def test_users_text_is_text_and_negative_numbers_are_numbers(table):
    model = replace(linreg.fit(table), scenarios={"=HYPERLINK(1)": {"zone": "=south"}})
    book = openpyxl.load_workbook(BytesIO(workbook(model, linreg.check(table))))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    own = [
        cell
        for cell in cells
        if any(word in str(cell.value) for word in ("size", "south", "sales", "HYPER"))
    ]
    assert {cell.data_type for cell in own} == {"s"}
    assert book["Scenarios"]["A2"].value == "=HYPERLINK(1)"
    assert book["Coefficients"]["B4"].value == pytest.approx(model.coefficients["age"])
    assert model.coefficients["age"] < 0


def test_the_pages_range_goal_and_doubts_reach_the_workbook(tmp_path, require):
    require(office := shutil.which("soffice"), "LibreOffice is not installed")
    tables = {
        "uneven": simulations.wide_ends(0, 900).assign(b=np.arange(900) % 7),
        "even": simulations.valid(0),
    }
    models = {name: linreg.fit(table, "y") for name, table in tables.items()}
    assert [bool(model.errors.shape) for model in models.values()] == [True, False]
    for name, model in models.items():
        book = openpyxl.load_workbook(
            BytesIO(workbook(model, None, answer(model, {"x": 0, "b": 0}, 0.8, 1)))
        )
        book["What if"]["B10"], book["What if"]["B11"], book["What if"]["E4"] = 1.7, 60, 2.5
        book.save(tmp_path / f"{name}.xlsx")
    recalculate(office, tmp_path)
    for name, model in models.items():
        sheet = openpyxl.load_workbook(tmp_path / "out" / f"{name}.xlsx", data_only=True)["What if"]
        found = answer(model, {"x": 1.7, "b": 60}, 0.8)
        expected = [found.lower, found.upper, found.chance(2.5).above]
        assert [sheet[cell].value for cell in ("B5", "B6", "E5")] == pytest.approx(expected)
        assert sheet["A5"].value.startswith("80% range")
        assert [bool(sheet[cell].value) for cell in ("E10", "E11", "A8")] == [False, True, True]


def test_recalculated_pieces_give_pythons_numbers(tmp_path, require):
    visits = generated.visits()
    office = shutil.which("soffice")
    require(office, "LibreOffice is not installed")
    models = {
        "searched": linreg.fit(visits, "visits", ["day", "heat", "zone"], auto=True),
        "by hand": linreg.fit(
            visits,
            "visits",
            ["day", "heat", "zone"],
            splines=["heat"],
            calendar=["day"],
            fill_gaps=True,
        ),
    }
    assert models["searched"].design.target.root
    assert {"day[Sat]", "heat[blank]"} <= set(models["searched"].design.parameter_names)
    cases = [
        {"day": datetime(2022, 12, 31), "heat": 22.5, "zone": "south"},
        {"day": datetime(2024, 2, 29), "heat": None, "zone": "unheard of"},
        {"day": datetime(2021, 3, 1), "heat": 900.0, "zone": None},
    ]
    trials = [(model, case) for model in models.values() for case in cases]
    for number, (model, case) in enumerate(trials):
        book = openpyxl.load_workbook(BytesIO(workbook(model)))
        for label, cell in book["What if"].iter_rows(min_row=10, max_col=2):
            cell.value = case[label.value]
        book.save(tmp_path / f"{number}.xlsx")
    recalculate(office, tmp_path)
    for number, (model, case) in enumerate(trials):
        book = openpyxl.load_workbook(tmp_path / "out" / f"{number}.xlsx", data_only=True)
        expected = model.score(case)[["prediction", "lower", "upper"]].iloc[0]
        found = [book["What if"].cell(row, 2).value for row in (4, 5, 6)]
        assert found == pytest.approx(list(expected), rel=1e-9)


def recalculate(office, folder):
    """Every workbook in the folder, into its `out`."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    convert = [office, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out"]
    subprocess.run([*convert, *folder.glob("*.xlsx")], check=True, capture_output=True)
