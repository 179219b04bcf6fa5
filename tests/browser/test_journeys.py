import json
from dataclasses import replace

import pytest
from playwright.sync_api import expect

import linreg
from benchmarks import simulations
from benchmarks.browser import enter, go, settle, upload
from linreg.export import html_report

HOSTILE = [
    "![](http://127.0.0.1/a)",
    "</script><img src=x onerror=f()>",
    "$a$ :smile: www.b.test *c*",
]


def download(page, name, path):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=name).click()
    waiting.value.save_as(path)
    return path


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    settle(page)


def test_from_upload_through_two_scenarios_to_the_report_offline(visit, shops, tmp_path):
    shops.to_csv(tmp_path / "shops.csv", index=False)
    page = visit()
    upload(page, tmp_path / "shops.csv")
    go(page, "Train")
    expect(page.get_by_text("Converged after")).to_be_visible()
    go(page, "Predict")
    for name, size in [("Small", 60), ("Large", 333)]:
        tab(page, "What if")
        enter(page, "size", size)
        tab(page, "Scenarios")
        enter(page, "Name for the present case", name)
    answer = page.get_by_test_id("stMetricValue").first.inner_text()
    saved = download(page, "Save the model", tmp_path / "model.json")
    assert [case["size"] for case in linreg.load(saved).scenarios.values()] == [60, 333]
    page.get_by_role("button", name="Title and conclusion").click()
    page.get_by_label("Conclusion", exact=True).fill("Build larger shops.")
    settle(page)
    page.keyboard.press("Escape")
    settle(page)
    report = visit(download(page, "Report (HTML)", tmp_path / "report.html").as_uri(), offline=True)
    for text in ("Build larger shops.", "Each extra size goes with", "Large"):
        expect(
            report.locator("#first-page").get_by_text(text, exact=text == "Large")
        ).to_be_in_viewport()
    expect(report.get_by_role("columnheader", name="Large")).to_be_visible()
    report.get_by_label("size", exact=True).fill("333")
    assert f"{float(report.locator('#prediction').get_attribute('data-value')):,.1f}" == answer
    report.get_by_label("Position").fill("0")
    report.get_by_role("button", name="Play").click()
    expect(report.locator(".linreg-player")).not_to_have_attribute("data-step", "0")

    newcomer = visit("/predict")
    newcomer.get_by_text("Open a saved model").click()
    newcomer.locator("input[type=file]").set_input_files(saved)
    enter(newcomer, "size", 333)
    expect(newcomer.get_by_test_id("stMetricValue").first).to_have_text(answer)


@pytest.mark.parametrize(
    "options",
    [
        {"degree": 6, "log": ["age", "sales"], "interactions": [("size", "zone")]},
        {"degree": 3, "intercept": False, "method": "sgd", "epochs": 1},
    ],
)
def test_the_reports_numbers_equal_pythons(visit, shops, tmp_path, options):
    model = linreg.fit(shops, **options)
    (tmp_path / "r.html").write_bytes(html_report(model))
    page = visit((tmp_path / "r.html").as_uri(), offline=True, timezone_id="Pacific/Auckland")
    case = {"size": 77.7, "age": 31, "opened": "2022-03-04", "zone": "south"}
    for name in ("size", "age", "opened"):
        page.get_by_label(name, exact=True).fill(str(case[name]))
    page.locator("select").select_option(label="south")
    shown = page.locator(".answer output").evaluate_all(
        "all => all.map(o => [o.id, +o.dataset.value])"
    )
    assert len(shown) == 3 + (model.status == "stopped")
    expected = model.score(case).iloc[0]
    assert dict(shown) == pytest.approx({name: expected[name] for name, _ in shown}, rel=1e-10)


def test_users_text_stays_text_on_every_page_and_in_the_report(visit, shops, tmp_path):
    table = shops.rename(columns=dict(zip(["size", "zone", "sales"], HOSTILE, strict=True)))
    table = table.replace({"south": "<a href='/x'>s</a>"})
    table.to_csv(tmp_path / "t.csv", index=False)
    model = replace(linreg.fit(table), scenarios={HOSTILE[1]: {}})
    (tmp_path / "r.html").write_bytes(html_report(model, check=linreg.check(table)))
    page = visit()
    upload(page, tmp_path / "t.csv")
    for name in ("Data", "Train", "Compare", "Check", "Predict", None):
        if name:
            go(page, name)
        else:
            page = visit((tmp_path / "r.html").as_uri())
        page.wait_for_timeout(700)
        main = page.locator("main, [data-testid=stMain]").first
        assert main.locator("img, .katex, em, a[href*='b.test'], a[href*='/a'], svg a").count() == 0
        if name != "Compare":
            assert HOSTILE[2] in main.inner_text().replace("\u2060", "")


def test_selected_points_are_left_out_and_brought_back(visit):
    page = visit()
    page.get_by_text("One mistyped cell").click()
    settle(page)
    go(page, "Check")
    tab(page, "Residuals")
    page.locator(".linreg-chart .point").nth(9).click(force=True)
    expect(page.locator(".linreg-chart .trace:last-child .point:only-child")).to_have_count(3)
    page.get_by_role("button", name="Leave out row 11").click()
    expect(page.get_by_role("heading", name="raises no warnings")).to_be_visible()
    page.get_by_role("button", name="Bring them all back").click()
    settle(page)
    tab(page, "Warnings")
    expect(page.get_by_text("Row 11 (")).to_be_visible()


def test_no_visitor_sees_anothers_table_or_names_a_path(visit, write):
    upload(visit(), write("secret,y / 1,2 / 2,5 / 3,5"))
    path = write("hidden,y / 1,2 / 2,5 / 3,5", "other.csv")
    other = visit(f"/?sample={path.with_suffix('')}&setup={json.dumps({})}")
    expect(other.get_by_text("That link is damaged")).to_be_visible()
    assert not {"secret", "hidden"} & set(other.locator("body").inner_text().split())


def test_a_reloaded_page_finds_its_work(visit, write):
    page = visit()
    upload(page, write("seats,takings / 1,2 / 2,5 / 3,5"))
    go(page, "Predict")
    page.reload()
    expect(page.get_by_text("Predicted takings")).to_be_visible()
    page.close()
    expect(visit("/predict").get_by_text("Predicted profit")).to_be_visible()


@pytest.mark.parametrize("uneven", [False, True])
def test_the_report_has_the_pages_range_and_target_in_the_same_words(visit, tmp_path, uneven):
    table = simulations.wide_ends(0, 900) if uneven else simulations.valid(0)[["x", "y"]]
    table.assign(y=table["y"].map(lambda y: f"${1000 + y / 8:.4f}")).to_csv(
        tmp_path / "t.csv", index=False
    )
    page = visit()
    upload(page, tmp_path / "t.csv")
    go(page, "Predict")
    page.get_by_role("slider", name="Range").press("ArrowLeft")
    settle(page)
    enter(page, "Target to reach", 1000.1)
    report = visit(download(page, "Report (HTML)", tmp_path / "report.html").as_uri(), offline=True)
    expect(report.get_by_text("90 in 100 such cases")).to_be_visible()
    for x in (-1.5, 0.4):
        enter(page, "x", x)
        report.get_by_label("x", exact=True).fill(str(x))
        shown = {
            name: report.locator(f"#{name}").inner_text()
            for name in ("prediction", "lower", "upper", "chance")
        }
        expected = ["{prediction}", "{lower} to {upper}", "{chance}"]
        expect(page.get_by_test_id("stMetricValue")).to_have_text(
            [text.format(**shown) for text in expected]
        )
