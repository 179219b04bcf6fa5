"""Whom the server answers, what it sends out, and how it works behind a proxy."""

import re
import shutil
import subprocess
import sys
from http.client import HTTPConnection

import pytest
from playwright.sync_api import expect

from benchmarks.browser import ROOT, free_port, go, running, serve, upload

# Streamlit's two look-ups are stubbed, and any other way off the machine is noted and refused.
SEALED = """import sys
from streamlit import net_util

def note(what):
    with open({log!r}, "a") as log:
        print(what, file=log)

def audit(event, details):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        if "127.0.0.1" not in repr(details):
            note(details)
            raise OSError("sealed")

net_util.get_external_ip = lambda: note("public address")
net_util.get_internal_ip = lambda: note("network address")
sys.addaudithook(audit)
{then}
"""
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}
NGINX = """daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{ listen 127.0.0.1:{port}; {location} }}
}}"""


def sealed(log, then):
    log.touch()
    return [sys.executable, "-c", SEALED.format(log=str(log), then=then)]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """The dashboard's address, and a file that lists its attempts to call out."""
    log = tmp_path_factory.mktemp("server") / "calls"
    with serve([*sealed(log, "import linreg.__main__"), "app", "--port"]) as (address, _):
        yield address, log


def status(address, path, headers):
    connection = HTTPConnection(address.removeprefix("http://"), timeout=60)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        ("localhost:8501", (200, 101)),
        ("127.0.0.1", (200, 101)),
        ("[::1]:8501", (200, 101)),
        ("other.test", (403, 403)),
        ("localhost.other.test", (403, 403)),
    ],
)
def test_only_loopback_names_are_answered(server, host, expected):
    address, _ = server
    page = status(address, "/", {"Host": host})
    assert (page, status(address, "/_stcore/stream", UPGRADE | {"Host": host})) == expected


def test_a_foreign_origin_is_refused_without_a_look_up(server):
    address, log = server
    assert status(address, "/_stcore/stream", UPGRADE | {"Origin": "http://other.test"}) == 403
    assert log.read_text() == ""


def test_the_welcome_message_needs_no_look_up_whatever_the_address(tmp_path):
    """It is printed before app.py is loaded. No server is started here."""
    welcome = """from streamlit import config
from streamlit.web import bootstrap
config.get_config_options(True, {"server.address": "0.0.0.0", "server.headless": True})
bootstrap._print_url(False)"""
    subprocess.run(sealed(tmp_path / "calls", welcome), cwd=ROOT, check=True)
    assert (tmp_path / "calls").read_text() == ""


def test_the_documented_proxy(browser, require, tmp_path, write, monkeypatch):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    require(nginx, "no nginx on PATH")
    # Chromium resolves every name under .localhost to loopback by itself.
    manual = (ROOT / "docs" / "dashboard.md").read_text("utf-8")
    manual = manual.replace("stats.example.com", "stats.localhost")
    for name, value in re.findall(r"^export (\w+)=(.*)", manual, re.M):
        monkeypatch.setenv(name, value.strip('"'))
    location = re.search("```nginx(.*?)```", manual, re.S)[1].replace("/etc/nginx", str(tmp_path))
    write("ann:{PLAIN}open", "linreg.htpasswd")

    dashboard = [*sealed(tmp_path / "calls", "import linreg.__main__"), "app", "--port"]
    with serve(dashboard) as (address, _):
        port, location = free_port(), location.replace("http://127.0.0.1:8501", address)
        (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, location=location))
        with (
            running([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"], port),
            browser.new_context(http_credentials={"username": "ann", "password": "open"}) as ann,
        ):
            assert status(f"127.0.0.1:{port}", "/linreg/", {}) == 401
            page = ann.new_page()
            page.goto(f"http://stats.localhost:{port}/linreg")
            upload(page, write("seats,takings / 1,2 / 2,5 / 3,5"))
            go(page, "Train")
            expect(page.locator(".linreg-player")).to_be_visible()
            go(page, "Predict")
            page.reload()
            expect(page.get_by_text("Predicted takings")).to_be_visible()
            expect(page.locator(".linreg-profile").first).to_be_visible()
            with page.expect_download() as saving:
                page.get_by_role("button", name="Save the model").click()
            assert "takings" in saving.value.path().read_text("utf-8")
            assert [c["path"] for c in ann.cookies() if c["name"] == "linreg_browser"] == [
                "/linreg"
            ]
    assert (tmp_path / "calls").read_text() == ""


def test_a_script_that_does_not_load_is_reported_on_the_page(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.route("**/linreg-*.js", lambda route: route.fulfill(status=502))
        page.goto(f"{server[0]}/train")
        expect(page.get_by_role("alert").filter(has_text="script did not load")).to_be_visible()
