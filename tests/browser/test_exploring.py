import re

from playwright.sync_api import expect

from benchmarks.browser import go, settle, upload


def test_a_column_is_clicked_and_a_drag_filters_every_page(visit, shops, tmp_path):
    shops.to_csv(tmp_path / "shops.csv", index=False)
    page = visit()
    upload(page, tmp_path / "shops.csv")
    page.get_by_role("button", name=re.compile(r"^age \d+%")).click()
    chart = page.get_by_role("figure", name="sales against age")
    expect(chart.locator(".xtitle")).to_have_text("age")
    expect(chart).to_be_in_viewport(ratio=1)
    settle(page)
    box = chart.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 2, box["y"] + 110, steps=5)
    page.mouse.up()
    offer = page.get_by_role("button", name=re.compile(r"Only where age is 3[01] or more"))
    kept = (shops["age"] >= int(re.search(r"\d+", offer.inner_text())[0])).sum()
    offer.click()
    settle(page)
    go(page, "Check")
    expect(page.get_by_text(f"or more: {kept} of 240.").first).to_be_in_viewport()
