import re
import shutil
import subprocess
import sys
import zipfile

import psutil
from playwright.sync_api import expect

from benchmarks.browser import ROOT, serve


def test_an_installed_wheel_works_from_any_folder(browser, tmp_path, write, monkeypatch):
    ignored = shutil.ignore_patterns(
        ".venv*", ".git", "build", "*.egg-info", "*_cache", "__pycache__"
    )
    shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    (tmp_path / "source" / ".streamlit" / "secrets.toml").write_text("key = 1")
    build = [
        sys.executable,
        "-m",
        "build",
        "--no-isolation",
        "--outdir",
        tmp_path,
        tmp_path / "source",
    ]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert {name.split("/")[0] for name in wheel.namelist() if "dist-info" not in name} == {
            "linreg"
        }
        assert not [name for name in wheel.namelist() if "secrets" in name]

    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    linreg, table = [sys.executable, "-m", "linreg"], write("x,y / 1,3 / 2,5 / 3,7")
    fitted = subprocess.run(
        [*linreg, "fit", table, "--report", "r.html"],
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert "y = 1 + 2 × x" in fitted.stdout
    assert (tmp_path / "r.html").exists()
    with serve([*linreg, "app", "--port"], tmp_path) as (address, pid):
        listening = [
            each for each in psutil.Process(pid).net_connections() if each.status == "LISTEN"
        ]
        assert {each.laddr.ip for each in listening} == {"127.0.0.1"}
        page = browser.new_page()
        page.goto(f"{address}/train")
        moving = re.compile("^[1-9]")
        expect(page.locator(".linreg-player")).to_have_attribute(
            "data-step", moving, timeout=90_000
        )
        page.close()
