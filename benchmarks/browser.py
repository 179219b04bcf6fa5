"""A real server and a real browser, for the benchmarks and the browser tests."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, Page, sync_playwright

ROOT = Path(__file__).parents[1]
DASHBOARD = (sys.executable, "-m", "linreg", "app", "--port")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def chromium() -> str | None:
    names = (os.environ.get("LINREG_BROWSER", "chromium"), "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def serve(command: Sequence[str] = DASHBOARD, folder: Path = ROOT) -> Iterator[tuple[str, int]]:
    """Run a command that ends by taking a port. Gives its address and its process id."""
    port = free_port()
    with running([*command, str(port)], port, folder) as pid:
        yield f"http://127.0.0.1:{port}", pid


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(command: Sequence[str], port: int, folder: Path = ROOT) -> Iterator[int]:
    """Run a server for the length of the block. Gives its process id once it listens on `port`."""
    home = TemporaryDirectory(prefix="linreg-")
    environment = {"LINREG_HOME": home.name, **os.environ, "STREAMLIT_SERVER_HEADLESS": "true"}
    server = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    try:
        deadline = time.monotonic() + 60
        while not _listening(port):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError("The server did not start.")
            time.sleep(0.1)
        yield server.pid
    finally:
        server.kill()
        server.wait()
        home.cleanup()


@contextmanager
def launch() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium(), args=QUIET)


def settle(page: Page) -> None:
    """Wait until the script that the last action set off has run."""
    page.wait_for_timeout(350)
    page.wait_for_selector("[data-test-script-state=notRunning]", timeout=120_000)


def go(page: Page, name: str) -> None:
    page.get_by_role("link", name=name, exact=True).first.click()
    settle(page)


def upload(page: Page, path: Path) -> None:
    page.locator("input[type=file]").first.set_input_files(path)
    page.get_by_role("heading", name=path.name).wait_for(timeout=120_000)
    settle(page)


def enter(page: Page, label: str, value: object) -> None:
    box = page.get_by_label(label, exact=True)
    box.fill(str(value))
    box.press("Enter")
    settle(page)


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
