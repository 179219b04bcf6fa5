import json

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import linreg
from benchmarks.browser import enter, settle
from linreg.export.recipe import recipe
from linreg.figures import theme
from linreg.model import whatif
from linreg.model.answer import answer
from parts.dragging import MOST_LIVE_TERMS
from tests import generated

VARY = """([recipe, values, i, across]) =>
    linreg.vary(recipe, linreg.answer(recipe, values), i, across).map((each) => [...each])"""


def assert_the_profiles_are_pythons(page, model):
    case = whatif.typical_case(model)
    plan = json.loads(theme.to_json(vars(recipe(answer(model, case)))))
    for i, v in enumerate(model.design.active_inputs):
        across = np.linspace(v.low, v.high, len(v.levels) or 23)
        drawn = page.evaluate(VARY, [plan, list(case.values()), i, across.tolist()])
        expected = whatif.vary(model, case, v.name, across)
        np.testing.assert_allclose(
            drawn, [expected[n] for n in ("prediction", "lower", "upper")], rtol=1e-9
        )


def shown(page):
    """Once the next frame has been drawn."""
    page.evaluate("new Promise(requestAnimationFrame)")
    return page.locator(".st-key-outcome").inner_text().replace("\u2060", "").split()


def test_a_drag_answers_as_python_does_and_python_keeps_the_value(visit, shops, tmp_path):
    page = visit("/predict", has_touch=True)
    page.get_by_text("Open a saved model").click()

    def open_model(model, name):
        model.save(tmp_path / f"{name}.json")
        page.locator("input[type=file]").set_input_files(tmp_path / f"{name}.json")
        expect(page.get_by_text(f"The saved model {name}")).to_be_visible()
        settle(page)
        expect(page.locator(".linreg-profile[aria-valuenow]")).to_have_count(len(model.features))

    def slider(name):
        return page.get_by_role("slider", name=f"Slide {name}")

    def press_at(name, share):
        box = slider(name).locator(".area").bounding_box()
        slider(name).hover(position={"x": 46 + share * box["width"], "y": 40})
        page.mouse.down()

    def assert_python_agrees(before, let_go):
        live = shown(page)
        assert live != before
        let_go()
        expect(page.locator(".linreg-live")).to_have_count(0)
        settle(page)
        assert shown(page) == live

    curved = {"degrees": {"size": 4}, "log": ["age", "sales"], "interactions": [("size", "zone")]}
    searched = linreg.fit(generated.visits(), "visits", ["day", "heat", "zone"], auto=True)
    models = {
        "plain": linreg.fit(shops),
        "curved": linreg.fit(shops, **curved),
        "searched": searched,
    }
    for (name, model), dragged in zip(models.items(), ["opened", "age", "heat"], strict=True):
        open_model(model, name)
        assert_the_profiles_are_pythons(page, model)
        enter(page, "Target to reach", round(model.design.target.typical))
        before, other = shown(page), slider("zone").locator(".curve").get_attribute("d")
        press_at(dragged, 1.03)
        expect(slider("zone").locator(".curve")).not_to_have_attribute("d", other)
        assert_python_agrees(before, page.mouse.up)
    expect(page.get_by_label("heat", exact=True)).to_have_value(
        f"{searched.design.inputs['heat'].high:g}"
    )

    before = shown(page)
    slider("day").focus()
    page.keyboard.down("ArrowRight")
    assert_python_agrees(before, lambda: page.keyboard.up("ArrowRight"))
    slider("zone").tap(position={"x": 50, "y": 40})
    expect(page.get_by_role("combobox", name="zone")).to_have_value("east")

    x = np.random.default_rng(0).integers(0, 11, 3 * MOST_LIVE_TERMS + 30)
    shop = [f"shop {i // 3}" for i in range(len(x))]
    large = pd.DataFrame({"x": x, "shop": shop, "y": 7.0 * x})
    open_model(linreg.fit(large, "y", ["x", "shop"], check=False), "large")
    press_at("x", 0.9)
    page.mouse.up()
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("63")
