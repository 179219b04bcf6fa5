"""From an upload to the picture of a threshold, and on into the report."""

import numpy as np
import pytest
from playwright.sync_api import expect

import linreg
from benchmarks.browser import settle, upload
from tests import generated

LINES = "plot => plot._fullData.map(line => [line.name, [...line.x], [...line.y]])"


def test_one_click_shows_that_smokers_charges_jump(visit, tmp_path):
    generated.charges().to_csv(tmp_path / "charges.csv", index=False)
    page = visit()
    upload(page, tmp_path / "charges.csv")
    expect(page.get_by_text("A better model misses by")).to_be_visible()
    page.get_by_role("button", name="Improve the model").first.click()
    picture = page.get_by_role("figure", name="charges against bmi, by smoker")
    expect(picture.locator(".scatterlayer .trace")).to_have_count(2)
    expect(picture).to_be_in_viewport(ratio=1)
    jumps = {n: np.diff(np.interp([28, 32], x, y))[0] for n, x, y in picture.evaluate(LINES)}
    assert jumps == pytest.approx({"yes": 20_000, "no": 0}, abs=2_000)
    page.get_by_role("button", name="Use this model").click()
    page.wait_for_url("**/?work=*")
    settle(page)
    page.reload()
    expect(page.get_by_text("An improved model")).to_be_visible()


def test_the_report_draws_a_searched_model_and_answers_as_python_does(visit, tmp_path):
    report, inputs = tmp_path / "report.html", ["day", "heat", "zone"]
    model = linreg.fit(generated.visits(), "visits", inputs, auto=True, report=report)
    page = visit(report.as_uri())
    expect(page.get_by_role("figure", name="weekday of day").first.locator(".bars")).to_be_visible()
    page.locator("select").first.select_option(label="south")
    page.locator("[type=date]").fill("2022-10-01")
    for heat, doubt in (("22", ""), ("900", "is held at its limit."), ("", "was filled in.")):
        page.locator("#case [type=number]").fill(heat)
        case = {"day": "2022-10-01", "heat": float(heat or "nan"), "zone": "south"}
        shown = float(page.locator("#prediction").get_attribute("data-value"))
        assert shown == pytest.approx(model.score(case)["prediction"][0], rel=1e-9)
        assert page.locator("#doubt").inner_text().endswith(doubt)
