"""The command on an unhelpful machine: a result or a message, and never the code of divergence."""

import errno
import io
import os
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

import linreg
from parts.catalogue import DATA

CITIES = DATA / "cities.csv"
ON_DISK = """from linreg.descent import shuffling
from linreg.reading import reader
reader.COMFORTABLE_BYTES, shuffling.SHARD_BYTES = 0, 1000"""
COMPILING = """from linreg.base import compiling
from linreg.descent import scattering
compiling.compile_at_once.set(True)"""
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full, limits and signals")


def small_disk(size):
    """Code after which no file grows beyond `size` bytes."""
    return f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


def start(*arguments, setup="", environment=None, **more):
    script = f"import linreg.cli\n{setup}\nlinreg.cli.main()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | more
    return subprocess.Popen(
        [sys.executable, "-c", script, *arguments],
        cwd=DATA.parent,
        env=os.environ | {"PYTHONUNBUFFERED": ""} | (environment or {}),
        encoding="utf-8",
        **options,
    )


def run(*arguments, **options):
    with start(*arguments, **options) as process:
        output, errors = process.communicate()
    return process.returncode, output, errors


@pytest.fixture
def saved(tmp_path):
    linreg.fit(CITIES, save=tmp_path / "model.json")
    return tmp_path / "model.json"


def test_help_under_a_windows_code_page():
    code, output, _ = run("fit", "--help", environment={"PYTHONIOENCODING": "cp1252"})
    assert code == 0
    assert "α / " in output


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", r"\u0394t"), ("utf-8", "Δt")])
def test_a_model_prints_in_any_code_page(monkeypatch, encoding, name):
    model = linreg.fit(pd.DataFrame({"Δt": [1, 2, 3], "y": [-3, -5, -7]}))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    print(model, end="", flush=True)
    printed = sys.stdout.buffer.getvalue().decode(encoding)
    assert printed == f"<Model y = -1 - 2 × {name} (normal, exact)>"


@linux
@pytest.mark.parametrize("arguments", [["--help"], ["fit", CITIES], ["check", CITIES, "--json"]])
def test_a_closed_pipe(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    code, _, errors = run(*arguments, stdout=writer)
    os.close(writer)
    assert (code, errors) == (2, "Error: Cannot write standard output: Broken pipe.\n")


@linux
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_predictions_that_are_cut_short_are_a_failure(saved, tmp_path, unbuffered):
    options = {"setup": small_disk(1000), "environment": {"PYTHONUNBUFFERED": unbuffered}}
    with (tmp_path / "out.csv").open("wb") as out:
        code, _, errors = run("predict", saved, CITIES, stdout=out, **options)
    assert (code, errors) == (2, "Error: Cannot write standard output: File too large.\n")


@linux
@pytest.mark.parametrize("arguments", [[CITIES], ["missing.csv"], ["--no-such-option"]])
def test_the_exit_code_tells_when_not_even_the_message_can_be_written(arguments):
    with Path("/dev/full").open("wb") as full:
        assert run("fit", *arguments, stdout=full, stderr=full)[0] == 2


@linux
def test_a_full_disk_under_the_shards(tmp_path):
    environment = {"TMPDIR": str(tmp_path)}
    setup = f"{ON_DISK}\n{small_disk(100)}"
    code, _, errors = run("fit", CITIES, "--method=sgd", setup=setup, environment=environment)
    assert (code, list(tmp_path.iterdir())) == (2, [])
    assert errors == (
        "Error: Cannot write the shuffled rows to the temporary folder: File too large. "
        "Set TMPDIR to a folder with 1 MB free.\n"
    )


@pytest.mark.parametrize(
    "setup", ["", pytest.param(small_disk(100), marks=linux)], ids=["no folder", "full disk"]
)
def test_kernels_run_without_a_cache(tmp_path, setup):
    (tmp_path / "file").touch()
    environment = {
        "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator",
        "NUMBA_CACHE_DIR": str(tmp_path / ("cache" if setup else "file/cache")),
    }
    setup += f"\n{COMPILING}\nprint(sorted(scattering.shuffled(3, 1, 0).tolist()))"
    code, output, errors = run("--version", setup=setup, environment=environment)
    assert (code, output.partition("\n")[0], errors) == (0, "[0, 1, 2]", "")


def test_kernels_are_cached_where_they_can_be(tmp_path):
    setup = f"{COMPILING}\nscattering.shuffled(3, 1, 0)"
    run("--version", setup=setup, environment={"NUMBA_CACHE_DIR": str(tmp_path)})
    assert list(tmp_path.rglob("scattering.shuffle*.nbc"))


def test_a_small_first_descent_compiles_nothing(tmp_path):
    environment = {"NUMBA_CACHE_DIR": str(tmp_path)}
    code, output, _ = run("fit", CITIES, "--method", "sgd", environment=environment)
    assert code == 0
    assert "onverged" in output
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.parametrize(
    ("error", "code", "message"),
    [
        (MemoryError(), 2, "Error: There is not enough memory."),
        (OSError(errno.EIO, "Input/output error"), 2, "Error: [Errno 5] Input/output error"),
        (ZeroDivisionError(), 70, "Traceback"),
        (EOFError(), 70, "Traceback"),
    ],
)
def test_no_failure_passes_for_divergence(command, monkeypatch, error, code, message):
    def fail(*arguments, **keywords):
        raise error

    monkeypatch.setattr(linreg, "fit", fail)
    result = command("fit", CITIES)
    assert result.exit_code == code
    assert result.stderr.startswith(message)


@pytest.mark.slow
@linux
@pytest.mark.parametrize("nohup", [False, True])
def test_a_hangup_removes_the_shards_or_is_ignored_under_nohup(tmp_path, nohup):
    inherit = partial(signal.signal, signal.SIGHUP, signal.SIG_IGN if nohup else signal.SIG_DFL)
    options = {"setup": ON_DISK, "environment": {"TMPDIR": str(tmp_path)}, "preexec_fn": inherit}
    with start("fit", CITIES, "--method=sgd", "--epochs=1000000000", **options) as process:
        try:
            while process.poll() is None and not list(tmp_path.glob("linreg-*/*")):
                time.sleep(0.05)
            process.send_signal(signal.SIGHUP)
            if nohup:
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(2)
                process.terminate()
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, errors, list(tmp_path.iterdir())) == (130, "Stopped.\n", [])
