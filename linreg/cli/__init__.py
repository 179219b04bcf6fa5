"""The `linreg` command."""

import json
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

import click
lazy from streamlit.web.cli import main as streamlit

import linreg
from linreg.base import words
from linreg.base.errors import InputError
from linreg.base.files import refuse_overwriting, replacing
from linreg.cli import flags, printing, streams
from linreg.descent.settings import Settings
from linreg.forecasting.question import Question
from linreg.reading import ReadOptions
from linreg.terms.spec import Spec
lazy from linreg.model.scoring import score_file

DIVERGED, FAILED, BUG, INTERRUPTED = 1, 2, 70, 130


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        with _exit_codes(), streams.checked():
            return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        with _exit_codes():  # Before click's own handlers, which run inside `main`.
            return super().invoke(ctx)


@contextmanager
def _exit_codes() -> Iterator[None]:
    """Python and click exit with 1 after any failure, but here 1 means divergence."""
    try:
        yield
    except click.ClickException, click.exceptions.Exit:
        raise
    except KeyboardInterrupt, click.Abort:
        _exit(INTERRUPTED, "Stopped.")
    except (InputError, OSError) as error:
        _exit(FAILED, f"Error: {error}")
    except MemoryError:
        _exit(FAILED, "Error: There is not enough memory. Use fewer rows or inputs.")
    except Exception:
        _exit(BUG, f"{traceback.format_exc()}This is a fault in linreg. Please report it.")


def _exit(code: int, message: str) -> NoReturn:
    # Standard error may be what failed, or a terminal that has closed.
    with suppress(InputError), streams.checked():
        click.echo(printing.safe(message), err=True)
    sys.exit(code)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="linreg-dashboard", prog_name="linreg")
def main() -> None:
    """Linear regression by gradient descent or the normal equation."""
    # Being told to end cleans up temporary files just as Ctrl-C does. What nohup ignores stays so.
    for each in signal.Signals:
        if each.name in ("SIGTERM", "SIGHUP") and signal.getsignal(each) == signal.SIG_DFL:
            signal.signal(each, signal.default_int_handler)


@main.command()
@click.argument("file", required=False, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--port", type=click.IntRange(1, 65535), help="By default 8501, or the next free one."
)
@click.option("--keep-nothing", is_flag=True, help="Keep no table and no work on the disk.")
def app(file: Path | None, port: int | None, keep_nothing: bool) -> None:
    """Open the dashboard, on FILE if one is given: a table, a folder or a project."""
    package = Path(linreg.__file__).parent
    installed = package / "_app" / "app.py"
    script = installed if installed.exists() else package.parent / "app.py"
    if file:
        os.environ["LINREG_FILE"] = str(file.resolve())
    if keep_nothing:
        os.environ["LINREG_KEEP"] = "0"
    streamlit(["run", str(script), *([f"--server.port={port}"] if port else [])], "streamlit")


@main.command()
@click.argument("file")
@flags.of(Spec)
@flags.of(Settings)
@flags.like
@flags.scheduler
@click.option("--save", metavar="MODEL", help="Write the model, as JSON.")
@flags.report
@click.option("--check/--no-check", default=None, help="Look for warnings, whatever the size.")
@flags.as_json
@flags.of(ReadOptions)
def fit(file: str, as_json: bool, **given: Any) -> None:
    """Fit a table in a file, or in a folder of files."""
    with printing.progress_bar() as progress:
        table, keywords = flags.table_and_keywords(file, given)
        model = linreg.fit(table, progress=progress, **keywords)
    if as_json:
        click.echo(json.dumps(model.to_dict(), indent=2, allow_nan=False))
    else:
        printing.print_model(model)
    sys.exit(DIVERGED if model.status == "diverged" else 0)


@main.command()
@click.argument("file")
@flags.of(Spec)
@flags.of(Settings, "seed")
@flags.like
@flags.scheduler
@click.option("--robust/--classical", default=None, help="Standard errors; by default, as needed.")
@flags.as_json
@flags.of(ReadOptions)
def check(file: str, as_json: bool, **given: Any) -> None:
    """Say whether to trust a model: statistics, error on unseen rows and warnings."""
    with printing.progress_bar() as progress:
        table, keywords = flags.table_and_keywords(file, given)
        checked = linreg.check(table, progress=progress, **keywords)
        found = checked.to_dict()
    if as_json:
        click.echo(json.dumps(found, indent=2, allow_nan=False))
    else:
        printing.print_check(checked)


@main.command()
@click.argument("file")
@flags.of(Question)
@click.option("--output", "-o", metavar="OUT", help="Write here instead of to standard output.")
@flags.report
@flags.of(ReadOptions)
def forecast(file: str, output: str | None, **given: Any) -> None:
    """Write the next periods of a series as CSV, each with its range."""
    refuse_overwriting([file], [output])
    with printing.progress_bar() as progress:
        table, keywords = flags.table_and_keywords(file, given)
        found = linreg.forecast(table, progress=progress, **keywords)
    with _destination(output) as out:
        out.write(found.to_csv(index=False, lineterminator="\n").encode())
    for note in found.attrs["linreg"]["notes"]:
        click.echo(printing.safe(note), err=True)


@contextmanager
def _destination(output: str | None) -> Iterator[BinaryIO]:
    with replacing(output) if output else nullcontext(sys.stdout.buffer) as out:
        yield out
        out.flush()  # So that nothing is said of rows that could not be written.


@main.command()
@click.argument("model")
@click.argument("file")
@click.option("--output", "-o", metavar="OUT", help="Write here instead of to standard output.")
@click.option("--level", type=float, default=0.95, show_default=True, help="Of the range.")
@click.option("--only-blank", is_flag=True, help="Predict only the rows whose target is blank.")
@flags.of(ReadOptions)
def predict(
    model: str, file: str, output: str | None, level: float, only_blank: bool, **given: Any
) -> None:
    """Write FILE's rows as CSV, each with a saved MODEL's prediction and range."""
    refuse_overwriting([model, file], [output])
    fitted, reading = linreg.load(model), ReadOptions(**flags.keywords(given))
    with _destination(output) as out, printing.progress_bar() as progress:
        scored = score_file(
            fitted,
            file,
            out,
            reading,
            level=level,
            only_blank=only_blank,
            progress=lambda rows: progress(f"Scoring: {rows:,} rows so far", None),
        )
    for note in filter(None, [*scored.notes, scored.record]):
        click.echo(printing.safe(note), err=True)
    if scored.failed:
        failed = f"{scored.failed:,} of {words.count(scored.rows, 'row')}"
        click.echo(f"{failed} could not be scored; the note column says why.", err=True)
