from playwright.sync_api import expect

import linreg
from benchmarks.browser import go, settle, upload

TIMES = "worked,billed / 5:00,2:30 / 12:30,6:15 / 23:00,11:30 / 30:00,15:00 / 52:00,26:00"


def shown(text):
    """Markdown on the pages has an invisible mark after each colon."""
    return text.replace(":", ":\u2060")


def enter(page, label, text):
    box = page.get_by_role("textbox", name=label)
    box.fill(text)
    box.press("Enter")
    settle(page)


def test_times_are_typed_and_shown_on_the_page(visit, write):
    page = visit()
    go(page, "Data")
    upload(page, write(TIMES))
    go(page, "Predict")
    enter(page, "worked", "40:30")
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(shown("20:15"))
    enter(page, "worked", "8")
    expect(page.get_by_text("Type a time such as")).to_be_visible()
    page.get_by_role("tab", name="Reach a goal").click()
    settle(page)
    enter(page, "until billed", "10:05")
    expect(page.get_by_text(shown("is 20:10."))).to_be_visible()
    page.get_by_role("tab", name="Scenarios").click()
    page.get_by_role("button", name="Add scenario").click()
    settle(page)
    expect(page.get_by_test_id("stDataFrame").first).to_contain_text("40:30")
    expect(page.get_by_test_id("stDataFrame").last).to_contain_text("20:15")


def test_times_are_typed_and_shown_in_the_report(visit, write, tmp_path):
    linreg.fit(write(TIMES), report=tmp_path / "report.html")
    page = visit((tmp_path / "report.html").as_uri())
    for typed, answer in [("40:31", "20:15:30"), ("0:00:03", "0:00:01.5"), ("8", "–")]:
        page.get_by_label("worked (h:mm)").fill(typed)
        expect(page.locator("#prediction")).to_have_text(answer)
