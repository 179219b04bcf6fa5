import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parents[1]


@pytest.fixture(scope="session")
def require():
    """Skip a test whose outside need is missing. In CI nothing may be missing, so fail."""

    def check(present, reason):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def shared(require):
    """The folder of reference tables that are not ours to redistribute."""
    folder = ROOT.parent / "shared" / "data"
    require(folder.is_dir(), "the reference tables are not in ../shared/data")
    return folder


@pytest.fixture
def write(tmp_path):
    """Write a small file; ' / ' separates its lines."""

    def write_file(text, name="table.csv"):
        path = tmp_path / name
        path.write_text(text.replace(" / ", "\n") + "\n", encoding="utf-8")
        return path

    return write_file
