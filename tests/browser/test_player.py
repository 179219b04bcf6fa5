import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.browser import enter, go, settle, upload

ROOT = ".linreg-player"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def to_the_end(page):
    page.get_by_label("Position").fill("1")


def at_rest(page):
    """Wait until every view holds the path as real traces."""
    page.wait_for_function(
        "[...document.querySelectorAll('.linreg-player .plot')].every(p => p.data?.at(-1).showlegend === false && p.data.at(-1).marker)"
    )


def drag(page, view, start, end):
    box = page.locator(f"[data-view={view}] .plot").bounding_box()
    first, last = (
        (box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in (start, end)
    )
    page.mouse.move(*first)
    page.mouse.down()
    page.mouse.move(*last, steps=5)
    page.mouse.up()
    page.mouse.move(0, 0)


def test_the_classic_run_after_a_real_upload(visit, shared):
    page = visit()
    upload(page, shared / "course" / "ex1data1.txt")
    page.get_by_role("button", name="Watch it learn").click()
    page.get_by_text("Scale the inputs").click()
    settle(page)
    enter(page, "Learning rate α", 0.01)
    enter(page, "Epochs", 1500)
    expect(page.get_by_text("Stopped short")).to_be_visible()
    expect(page.get_by_text("column 2 = −3.896 + 1.193 × column 1")).to_be_visible()
    expect(page.get_by_text("Stable limit: 0.0243")).to_be_visible()
    page.get_by_label("Position").fill("0")
    expect(page.locator(ROOT)).to_contain_text("step 0 of 1,500 · cost 32.0727")
    for name, step in [("Step forward", "1"), ("Step forward", "2"), ("Step back", "1")]:
        press(page, name)
        expect(page.locator(ROOT)).to_have_attribute("data-step", step)
    press(page, "Play")
    expect(page.locator(ROOT)).to_have_attribute("data-step", "1500", timeout=60_000)
    expect(page.locator(ROOT)).to_contain_text("column 2 = −3.63 + 1.166 × column 1")
    expect(page.locator(".theta dd")).to_have_text(["−3.630291", "1.166362"])
    go(page, "Predict")
    for population, profit in [(5, "2.2015"), (9, "6.867")]:
        enter(page, "column 1", population)
        expect(page.get_by_test_id("stMetricValue").first).to_have_text(profit)
    enter(page, "column 1", 0.0004)
    expect(page.get_by_label("column 1", exact=True)).to_have_value("0.0004")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text("−3.6298")
    go(page, "Train")
    expect(page.get_by_label("Epochs", exact=True)).to_have_value("1500")


def test_zoom_and_camera_survive_and_the_canvas_lands_on_plotlys_markers(visit):
    page = visit("/train")
    press(page, "Classic run")
    expect(page.locator(ROOT)).to_contain_text("of 1,500")
    state = """() => [document.querySelector('[data-view=contour] .plot')._fullLayout.xaxis.range,
        Object.values(document.querySelector('[data-view=surface] .plot')._fullLayout.scene._scene.getCamera().eye)].flat()"""
    to_the_end(page)
    at_rest(page)
    before = page.evaluate(state)
    press(page, "Restart")
    drag(page, "surface", (0.3, 0.3), (0.42, 0.36))
    drag(page, "contour", (0.35, 0.15), (0.85, 0.7))
    page.wait_for_timeout(500)
    moved = page.evaluate(state)
    assert np.abs(np.subtract(before, moved)).min() > 0.01, (before, moved)
    enter(page, "Learning rate α", 0.02)
    enter(page, "Epochs", 9000)
    expect(page.locator(ROOT)).to_contain_text("of 9,000")
    to_the_end(page)
    at_rest(page)
    assert page.evaluate(state) == pytest.approx(moved, abs=1e-3)

    # Plotly draws a black marker at the path's end. Where is it, and where is the canvas's head?
    for view in ("contour", "surface"):
        stage = page.locator(f"[data-view={view}] .stage")
        head = stage.evaluate(
            """async (stage) => {
                const plot = stage.querySelector('.plot'), canvas = stage.querySelector(':scope > canvas');
                await Plotly.restyle(plot, {'marker.color': '#00ff00', 'marker.size': 9}, [plot.data.length - 1]);
                // The surface would hide the marker's lower half, and so shift its centre.
                await Plotly.restyle(plot, {hidesurface: true});
                const {data, width} = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
                const ring = [];
                for (let i = 0; i < data.length; i += 4) if (data[i] > 240 && data[i + 3] > 200) ring.push([i / 4 % width, Math.floor(i / 4 / width)]);
                canvas.hidden = true;
                return ring;
            }"""
        )
        pixels = np.array(Image.open(io.BytesIO(stage.screenshot())).convert("RGB")).astype(int)
        green = np.argwhere(pixels[..., 1] - pixels[..., [0, 2]].max(axis=-1) > 150)[:, ::-1]
        assert np.abs(green.mean(axis=0) - np.mean(head, axis=0)).max() < 4, view


def test_a_click_on_the_contour_map_starts_there(visit):
    page = visit("/train")
    to_the_end(page)
    at_rest(page)
    plot = page.locator("[data-view=contour] .plot")
    x, y = plot.evaluate("plot => linreg.projectionOf(plot).toPixel(10, 8)")
    plot.dblclick(position={"x": x, "y": y})
    page.wait_for_timeout(1000)
    assert page.get_by_text("Point", exact=True).count() == 0
    plot.click(position={"x": x, "y": y})
    expect(page.get_by_text("Point", exact=True)).to_be_visible()
    settle(page)
    page.get_by_label("Position").fill("0")
    # At (10, 8) in scaled coordinates: the best cost plus half the squared distance to the best.
    cost = float(re.search(r"cost ([\d.]+)", page.locator(".readout").inner_text())[1])
    assert cost == pytest.approx(4.477 + ((10 - 5.839) ** 2 + (8 - 4.593) ** 2) / 2, abs=0.6)


def test_divergence_is_fixed_in_one_click_and_digits_are_kept(visit):
    page = visit("/train")
    enter(page, "Learning rate α", "3e-5")
    expect(page.get_by_label("Learning rate α", exact=True)).to_have_value("0.00003")
    expect(page.locator(ROOT)).to_contain_text("α 3e-5")
    enter(page, "Learning rate α", 5)
    expect(page.get_by_text("Diverged after")).to_be_visible()
    to_the_end(page)
    assert "NaN" not in page.locator("body").inner_text()
    page.get_by_role("button", name="Use automatic settings").click()
    expect(page.get_by_text("Converged after")).to_be_visible()


def test_a_long_run_streams_and_can_be_stopped(visit):
    page = visit("/train")
    enter(page, "Learning rate α", "1e-10")
    enter(page, "Epochs", 10**9)
    stop = page.get_by_test_id("stMain").get_by_role("button", name="Stop")
    expect(stop).to_be_visible()
    total = re.search(r"of [\d,]+ ", page.locator(".readout").inner_text())[0]
    expect(page.locator(".readout")).not_to_contain_text(total)
    stop.click()
    expect(page.get_by_text("You stopped it short")).to_be_visible()
    expect(page.get_by_role("button", name="Run again")).to_be_visible()


def test_a_pause_shows_the_steps_arithmetic_and_keys_work_in_presentation(visit):
    page = visit("/train")
    page.get_by_text("Stochastic descent").click()
    page.get_by_text("Show a step's arithmetic").click()
    settle(page)
    page.get_by_label("Position").fill("0")
    press(page, "Present")
    page.wait_for_function("document.activeElement === document.fullscreenElement")
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft", "f"):
        page.keyboard.press(key)
    expect(page.get_by_text("Step 3:")).to_be_visible()
    page.wait_for_function(
        "document.querySelector('[data-view=line] .plot').data.at(-1).marker.symbol === 'circle-open'"
    )


def test_the_race_plays_and_a_click_on_the_sweep_runs_that_rate(visit):
    page = visit("/compare")
    expect(page.locator(".readout b")).to_have_count(4)
    press(page, "Three learning rates")
    expect(page.locator(".readout b")).to_have_count(3)
    to_the_end(page)
    expect(page.locator(".readout")).to_contain_text("diverged")
    page.get_by_text("Rate sweep").click()
    point = page.locator(".linreg-chart .point").nth(12)
    point.wait_for()
    rate = page.locator(".linreg-chart").evaluate("plot => plot.data[0].customdata[12]")
    point.click(force=True)
    expect(page.get_by_label("Learning rate α", exact=True)).to_have_value(str(rate))


def test_a_link_reproduces_a_sample_with_its_settings(visit):
    page = visit("/examples")
    page.get_by_role("button", name="A curve, overfitted").click()
    enter(page, "Epochs", 77)
    page.get_by_label("Position").fill("0")
    press(page, "Step forward")
    at_rest(page)
    page.get_by_text("Link to this view").click()
    expect(page.locator("code")).to_contain_text("paused%22%3A1")
    other = visit(page.locator("code").inner_text())
    expect(other.locator(ROOT)).to_contain_text("step 1 of 77")
    expect(other.get_by_role("button", name="Play", exact=True)).to_be_visible()
    expect(other.locator(ROOT)).to_contain_text("θ₁₂ menu price^12")


def test_keys_zoom_turn_and_move_the_start_of_the_race_alone(visit):
    page = visit("/compare")
    page.get_by_label("Position").fill("0.5")
    at_rest(page)
    contour, surface = (page.locator(f"[data-view={name}]") for name in ("contour", "surface"))
    width = "view => view.querySelector('.plot').layout.xaxis.range.reduce((a, b) => b - a)"
    eye = "view => view.querySelector('.plot')._fullLayout.scene._scene.getCamera().eye.x"
    before = contour.evaluate(width), surface.evaluate(eye)
    surface.press("Shift+ArrowRight")
    contour.press("+")
    expect(contour).to_have_css("outline-style", "solid")
    contour.press("Shift+ArrowUp")
    expect(page.get_by_text("Point", exact=True)).to_be_visible()
    page.get_by_label("Position").fill("0.5")
    at_rest(page)
    assert contour.evaluate(width) == pytest.approx(before[0] / 2)
    assert surface.evaluate(eye) > before[1] + 0.1
    go(page, "Train")
    page.get_by_label("Position").fill("0")
    expect(page.locator(".theta dd")).to_have_text(["0.000000", "0.000000"])


def test_dragging_the_strength_moves_the_views_and_letting_go_sets_it(visit):
    page = visit("/examples")
    page.get_by_role("button", name="Lasso chooses inputs").click()
    page.wait_for_selector("[data-view=held] .main-svg")
    canvas = page.locator("[data-view=contour] .stage > canvas")
    before = canvas.evaluate("canvas => canvas.toDataURL()")
    box = page.get_by_label("Slide the strength").bounding_box()
    page.mouse.move(box["x"] + 0.6 * box["width"], box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.87 * box["width"], box["y"], steps=4)
    expect(page.locator(".readout")).to_contain_text("3 of 12 terms left")
    assert canvas.evaluate("canvas => canvas.toDataURL()") != before
    expect(page.get_by_role("button", name="Use the best strength")).to_be_disabled()
    page.mouse.up()
    expect(page.get_by_role("button", name="Use the best strength")).to_be_enabled()
    expect(page.locator(".readout")).to_contain_text("3 of 12 terms left")
