import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import settings

from linreg.cli import main
from linreg.reading import read
from linreg.solving.optimum import solve
from linreg.solving.preparation import prepare
from linreg.terms.spec import Spec

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parents[1]


def pytest_itemcollected(item):
    if "browser" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def own_home(tmp_path_factory):
    """No test, and no server that one starts, keeps work in the user's data folder."""
    os.environ["LINREG_HOME"] = str(tmp_path_factory.mktemp("home"))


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


@pytest.fixture(scope="session")
def shops():
    """A noisy table with every kind of input. Do not change it in place."""
    random, rows = np.random.default_rng(1), 240
    table = pd.DataFrame(
        {
            "size": random.uniform(40, 400, rows),
            "age": random.integers(1, 60, rows).astype(float),
            "zone": random.choice(["east", "north", "south"], rows),
            "opened": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 1500, rows), "D"),
        }
    )
    days = (table["opened"] - pd.Timestamp("2020-01-01")).dt.days
    signal = (
        500 + 3 * table["size"] - 4 * table["age"] + 90 * (table["zone"] == "south") + days / 10
    )
    return table.assign(sales=signal + random.normal(0, 60, rows))


@pytest.fixture
def optimum_of():
    """The optimum for a file or a DataFrame, with the keywords of a Spec."""
    return lambda table, **spec: solve(prepare(read(table), Spec(**spec)))


@pytest.fixture
def command():
    """Run `linreg` with these arguments."""

    def run(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)

    return run
