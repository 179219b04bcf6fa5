"""Work outlasts reloads, lost connections and servers, and stays with its own tab and browser."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import DASHBOARD, enter, free_port, go, running, serve, settle, upload

LINE = "x,y / 1,3 / 2,5 / 3,8 / 4,9"


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1366, "height": 900}) as made:
        yield made


def tab_at(context, url):
    page = context.new_page()
    page.goto(url)
    page.wait_for_selector(".js-plotly-plot, .linreg-profile", timeout=90_000)
    settle(page)
    return page


def set_up_a_case(page, write):
    upload(page, write(LINE, "mine.csv"))
    go(page, "Predict")
    enter(page, "x", 3.25)
    enter(page, "Target to reach", 8)
    page.get_by_role("tab", name="Scenarios").click()
    page.get_by_label("Name for the present case").fill("Plan")
    page.get_by_role("button", name="Add scenario").click()
    expect(page.get_by_role("button", name="Undo: add scenario Plan")).to_be_visible()


def assert_the_case_is_back(page):
    go(page, "Data")
    expect(page.get_by_role("heading", name="mine.csv")).to_be_visible()
    go(page, "Predict")
    page.get_by_role("tab", name="What if").click()
    expect(page.get_by_label("x", exact=True)).to_have_value("3.25")
    expect(page.get_by_label("Target to reach")).to_have_value("8")
    expect(page.get_by_role("button", name="Undo: add scenario Plan")).to_be_visible()


def test_a_server_that_is_killed_and_started_again(context, write):
    port = free_port()
    with running([*DASHBOARD, str(port)], port):
        page = tab_at(context, f"http://127.0.0.1:{port}")
        set_up_a_case(page, write)
        before = page.url
    with running([*DASHBOARD, str(port)], port):
        page.wait_for_url(lambda url: url != before, timeout=90_000)
        assert_the_case_is_back(page)


def test_a_connection_cut_past_the_idle_limit(context, write, monkeypatch):
    monkeypatch.setenv("STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL", "3")
    links, cut = [], False
    context.route_web_socket(
        "**/stream",
        lambda ours: ours.close() if cut else links.extend([ours.connect_to_server(), ours]),
    )
    with serve() as (url, _):
        page = tab_at(context, url)
        set_up_a_case(page, write)
        cut, before = True, page.url
        for link in links[:]:
            link.close()
        page.wait_for_timeout(4500)
        cut = False
        page.wait_for_url(lambda url: url != before, timeout=90_000)
        assert_the_case_is_back(page)


def test_two_tabs_keep_their_own_work(context, address, write):
    first, second = tab_at(context, address), tab_at(context, address)
    upload(first, write(LINE, "first.csv"))
    upload(second, write("a,b / 1,2 / 2,3 / 3,7", "second.csv"))
    twin = tab_at(context, first.url)
    upload(twin, write(LINE + " / 5,12", "twin.csv"))
    for page in (first, second, twin):
        page.reload(wait_until="commit")
    for page, name in ((first, "first.csv"), (second, "second.csv"), (twin, "twin.csv")):
        expect(page.get_by_role("heading", name=name)).to_be_visible()


def test_tomorrow_the_same_browser_alone_can_reopen_or_delete_it(browser, context, address, write):
    page = tab_at(context, address)
    set_up_a_case(page, write)
    link, cookies = page.url, context.cookies()
    page.close()
    with browser.new_context() as stranger:
        other = tab_at(stranger, link)
        expect(other.get_by_text("not kept for this browser")).to_be_visible()
        go(other, "Data")
        assert "mine" not in other.locator("body").inner_text()
    with browser.new_context() as tomorrow:
        tomorrow.add_cookies([cookie for cookie in cookies if cookie["expires"] > 0])
        page = tab_at(tomorrow, address)
        page.get_by_role("button", name="mine.csv").first.click()
        settle(page)
        assert_the_case_is_back(page)
        page = tab_at(tomorrow, address)
        page.get_by_role("button", name="Delete", exact=True).click()
        expect(page.get_by_role("button", name="mine.csv")).to_have_count(0)
        expect(tab_at(tomorrow, link).get_by_text("not kept for this browser")).to_be_visible()


def test_a_project_opens_in_another_browser(visit, write, tmp_path):
    page = visit()
    set_up_a_case(page, write)
    with page.expect_download() as waiting:
        page.get_by_role("button", name="Save project").first.click()
    waiting.value.save_as(path := tmp_path / waiting.value.suggested_filename)
    other = visit()
    other.locator("input[type=file]").first.set_input_files(path)
    expect(other.get_by_role("heading", name="mine.csv")).to_be_visible()
    go(other, "Predict")
    expect(other.get_by_label("x", exact=True)).to_have_value("3.25")


def test_a_shared_link_leaves_a_way_back(context, address, write):
    page = tab_at(context, address)
    set_up_a_case(page, write)
    page.goto(f"{address}/train?sample=engel")
    page.get_by_role("button", name="Back to my work").first.click()
    settle(page)
    assert_the_case_is_back(page)


@pytest.mark.parametrize("switch", ["--keep-nothing", "no room"])
def test_with_nothing_kept_the_page_says_so_and_carries_on(
    context, write, tmp_path, monkeypatch, switch
):
    home = tmp_path / "home"
    monkeypatch.setenv("LINREG_HOME", str(home))
    if switch == "no room":
        home.write_text("A file where the folder should be.")
    flags = [switch] if switch.startswith("--") else []
    with serve([*DASHBOARD[:-1], *flags, "--port"]) as (url, _):
        page = tab_at(context, url)
        set_up_a_case(page, write)
        go(page, "Data")
        expect(page.get_by_text("Nothing is kept" if flags else "not being kept")).to_be_visible()
    assert not home.is_dir()
