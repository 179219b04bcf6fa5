"""Tables that stay on disk."""

import signal
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import linreg
from linreg.descent import shuffling
from parts.catalogue import DATA


@pytest.fixture(scope="module")
def table():
    """Sorted by its target, with gaps, and with a level that only the last rows have."""
    random, rows = np.random.default_rng(0), 30_000
    table = pd.DataFrame(random.normal(100, 5, (rows, 3)), columns=list("abc"))
    table["zone"] = random.choice(["east", "west"], rows, p=[0.99, 0.01])
    table["y"] = (
        table["a"] - 2 * table["b"] + 300 * (table["zone"] == "west") + random.normal(size=rows)
    )
    table.loc[::97, "c"] = np.nan
    return table.sort_values("y", ignore_index=True)


@pytest.fixture(scope="module")
def files(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("big")
    table.to_csv(folder / "one.csv", index=False)
    table.to_parquet(folder / "one.parquet", row_group_size=4000)
    (folder / "many").mkdir()
    for number in range(5):
        table[6000 * number :][:6000].to_csv(folder / "many" / f"{number}.csv", index=False)
    return folder


@pytest.fixture
def streamed(monkeypatch, tmp_path):
    """Treat small files as too big for memory. Gives the folder for temporary files."""
    monkeypatch.setattr("linreg.reading.reader.COMFORTABLE_BYTES", 0)
    monkeypatch.setattr("linreg.reading.reader.PART_BYTES", 300_000)
    monkeypatch.setattr(shuffling, "SHARD_BYTES", 200_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("name", ["one.csv", "one.parquet", "many"])
@pytest.mark.parametrize("method", ["normal", "batch", "sgd", "minibatch"])
def test_a_streamed_sorted_file_gives_the_fit_of_the_whole(table, files, streamed, name, method):
    seen = []
    model = linreg.fit(
        files / name, method=method, progress=lambda *_: seen.extend(streamed.iterdir())
    )
    whole = linreg.fit(table)
    assert model.status in ("exact", "converged")
    assert model.cost == pytest.approx(whole.cost, rel=1e-4 if model.settings.stochastic else 2e-9)
    np.testing.assert_allclose(model.std_errors, whole.std_errors, rtol=1e-10)
    assert bool(seen) == model.settings.stochastic
    assert list(streamed.iterdir()) == []


def test_an_interrupted_descent_leaves_nothing_behind(files, streamed):
    def interrupt(work, share):
        if work == "Descending":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        linreg.fit(
            files / "one.csv", method="sgd", progress=interrupt, save=streamed / "model.json"
        )
    assert list(streamed.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_the_command_and_writes_nothing(tmp_path):
    script = "import linreg.cli; print(flush=True); linreg.cli.main()"
    options = ["--method=sgd", "--epochs=1000000000", "--save", tmp_path / "model.json"]
    command = [sys.executable, "-c", script, "fit", DATA / "cities.csv", *options]
    hear = partial(
        signal.signal, signal.SIGINT, signal.SIG_DFL
    )  # Background jobs inherit deafness.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=DATA.parent, preexec_fn=hear, **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(3)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=30)[1], process.returncode) == (b"Stopped.\n", 130)
        finally:
            process.kill()
    assert list(tmp_path.iterdir()) == []


def test_a_streamed_file_is_scored_whole_and_in_order(table, files, streamed, command):
    model = linreg.fit(table, save=streamed / "model.json")
    command("predict", streamed / "model.json", files / "many", "--output", streamed / "out.csv")
    np.testing.assert_allclose(
        pd.read_csv(streamed / "out.csv")["prediction"], model.score(table)["prediction"]
    )


@pytest.mark.parametrize("options", [{"penalty": "elastic", "weights": "b"}, {"loss": "huber"}])
def test_other_criteria_give_the_same_fit_from_a_stream(table, files, streamed, options):
    expected, found = linreg.fit(table, **options), linreg.fit(files / "many", **options)
    np.testing.assert_allclose(found.parameters, expected.parameters, rtol=1e-7)
    assert found.strength == pytest.approx(expected.strength)
