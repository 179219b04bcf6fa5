import io

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.work.project import Origin, Project, open_project, project_file
from parts import forecasting
from parts.catalogue import DATA, sample_origin
from parts.desk import Desk


def test_the_page_asks_the_commands_question_and_keeps_typed_values():
    desk = Desk(Project(sample_origin("sales")))
    assert forecasting.for_table(desk).comes_first
    typed = {"menu price": {"2027-03-01": 20.0}}
    forecasting.for_table(desk).choose(future=typed, periods=6)
    reopened = Desk(open_project(project_file(desk.project), "work.linreg"))
    inputs = ["menu price", "advertising"]
    expected = linreg.forecast(DATA / "sales.csv", features=inputs, future=typed, periods=6)
    pd.testing.assert_frame_equal(forecasting.for_table(reopened).found.table, expected)


def test_shared_dates_are_summed_or_split_and_download_as_they_came():
    months = pd.date_range("2020-01-01", periods=30, freq="MS").repeat(2)
    sales = np.resize([100.5, 300.5], 60) + np.random.default_rng(0).normal(size=60).round(2)
    table = pd.DataFrame({"month": months, "shop": ["=Süd", "Nord"] * 30, "sales": sales})
    content = table.to_csv(index=False, sep=";", decimal=",").encode()
    desk = Desk(Project(Origin("shops.csv", content)))
    found = forecasting.for_table(desk).found
    assert "combined by their sum" in found.series.notes[0]
    assert found.table["prediction"][0] == pytest.approx(401, abs=2)
    forecasting.for_table(desk).choose(only={"shop": ["Nord"]})
    file = forecasting.for_table(desk).file()
    assert file.startswith(b"\xef\xbb\xbf")
    means = pd.read_csv(io.BytesIO(file), sep=";", decimal=",").groupby("shop")["prediction"].mean()
    assert means.to_dict() == pytest.approx({"'=Süd": 100.5, "Nord": 300.5}, abs=1)


def test_a_table_with_no_dates_has_no_forecast():
    assert forecasting.for_table(Desk(Project(sample_origin("restaurants")))) is None
