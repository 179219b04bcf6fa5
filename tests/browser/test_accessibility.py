import pytest
from axe_playwright_python.sync_playwright import Axe

import linreg
from benchmarks.browser import go, settle
from parts.catalogue import DATA

DRAWN = {
    "Data": ".linreg-chart .main-svg",
    "Train": ".linreg-player[data-step]",
    "Compare": ".readout.race b",
    "Check": "[role=tab][aria-selected=true]",
    "Predict": ".linreg-profile[aria-valuenow]",
    "Examples": ".stButton",
}


def faults(page):
    serious = [
        f"{rule['id']}: {node['html']}"
        for rule in Axe().run(page).response["violations"]
        for node in rule["nodes"]
        if node["impact"] in ("serious", "critical")
    ]
    names = page.locator("[aria-label]").evaluate_all("all => all.map((each) => each.ariaLabel)")
    return serious + [name for name in names if "\\" in name]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_nothing_serious_on_any_page_or_in_the_report(visit, tmp_path, scheme):
    page = visit("/?sample=restaurants", color_scheme=scheme)
    for name, drawn in DRAWN.items():
        go(page, name)
        page.wait_for_selector(drawn)
        settle(page)
        assert faults(page) == [], name
    linreg.fit(DATA / "restaurants.csv", method="batch", report=tmp_path / "report.html")
    report = visit((tmp_path / "report.html").as_uri(), color_scheme=scheme)
    report.wait_for_selector(DRAWN["Train"])
    assert faults(report) == []
