import re

from playwright.sync_api import expect

from benchmarks.browser import settle, upload


def test_one_click_reverses_a_decision_about_a_row(visit, write):
    def click_in_preview(place):
        grid = page.get_by_test_id("stDataFrame")
        grid.scroll_into_view_if_needed()
        box = grid.bounding_box()
        page.mouse.click(box["x"] + 100, box["y"] + 33 * (place + 1.5), delay=100)
        settle(page)

    page = visit()
    upload(page, write("k,x,y / ,1037,5420 / a,112,1530 / b,231,1210 / c,305,1405 / d,389,1275"))
    expect(page.get_by_text("0.7188")).to_be_visible()
    page.get_by_role("button", name="Read row 2 as data").click()
    expect(page.get_by_text("4.758")).to_be_visible()
    click_in_preview(0)
    expect(page.get_by_text("0.7188")).to_be_visible()
    click_in_preview(1)
    page.get_by_role("button", name=re.compile(r"\d (more )?notes?")).click()
    expect(page.get_by_text("Left out by number: row 4.")).to_be_visible()
