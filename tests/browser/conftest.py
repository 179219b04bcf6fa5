import pytest
from playwright.sync_api import expect

from benchmarks import browser as harness

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser(require):
    require(harness.chromium(), "no Chromium on PATH or in LINREG_BROWSER")
    with harness.launch() as launched:
        yield launched


@pytest.fixture(scope="package")
def address(browser):
    with harness.serve() as (url, _):
        yield url


@pytest.fixture
def visit(browser, address):
    """Open a page as a new visitor. It may raise no error, and ask nothing of another host."""
    contexts, faults = [], []

    def guard(route):
        if route.request.url.startswith((address, "file:", "blob:", "data:")):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    def open_page(path="/", **options):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 768}, **options))
        page = contexts[-1].new_page()
        page.route("**/*", guard)
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.goto(address + path if path.startswith("/") else path)
        page.wait_for_selector(".js-plotly-plot, .linreg-profile, #prediction, h1", timeout=90_000)
        return page

    yield open_page
    for context in contexts:
        for page in context.pages:
            faults += page.get_by_test_id("stException").all_inner_texts()
        context.close()
    assert faults == []
