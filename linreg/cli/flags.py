"""Options that several commands share, and their translation to the API's keywords."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import fields
from functools import reduce
from pathlib import Path
from typing import Any

import click

from linreg.errors import InputError
from linreg.reading import ReadOptions, match_name, open_source
from linreg.settings import METHODS

Decorator = Callable[[Any], Any]


def _together(*decorators: Decorator) -> Decorator:
    return lambda command: reduce(lambda so_far, each: each(so_far), reversed(decorators), command)


def _with_equals(context: click.Context, option: click.Parameter, given: Any) -> Any:
    if any("=" not in item for item in given):
        raise click.BadParameter(f"write it as {option.metavar}")
    return given


def _assignments(context: click.Context, option: click.Parameter, given: Any) -> dict[str, str]:
    """For values that hold no `=`, though the column's name may."""
    return dict(item.rsplit("=", 1) for item in _with_equals(context, option, given))


def _degrees(context: click.Context, option: click.Parameter, given: Any) -> dict[str, int]:
    return {name: click.INT(d) for name, d in _assignments(context, option, given).items()}


def off(flag: str, keyword: str, text: str) -> Decorator:
    return click.option(flag, keyword, flag_value=False, default=None, help=text)


def _many(flag: str, keyword: str, metavar: str, text: str, **more: Any) -> Decorator:
    return click.option(flag, keyword, metavar=metavar, multiple=True, help=text, **more)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")

model = _together(
    click.option("--target", metavar="COL", help="The column to predict [last numeric column]."),
    _many("--feature", "features", "COL", "An input; repeat for more [every usable column]."),
    off("--no-intercept", "intercept", "Force the fit through zero."),
    click.option("--degree", type=int, metavar="D", help="Powers 1 to D of each numeric input."),
    _many("--degree-of", "degrees", "COL=D", "The degree of one input.", callback=_degrees),
    _many("--log", "log", "COL", "Take the logarithm of an input or of the target."),
    _many("--interaction", "interactions", "COL COL", "Add the product of two inputs.", nargs=2),
    _many("--baseline", "baselines", "COL=LEVEL", "A category's baseline.", callback=_with_equals),
    _many("--exclude", "exclude", "ROW", "Leave out the row with this number.", type=int),
    click.option("--seed", type=int, metavar="S", help="For shuffling, starts and folds [0]."),
    click.option("--scheduler", metavar="ADDRESS", help="Summarise on this Dask cluster."),
)

training = _together(
    click.option("--method", type=click.Choice(list(METHODS)), help="[normal]"),
    click.option("--learning-rate", type=float, metavar="A", help="α, used as given [automatic]."),
    click.option("--decay", type=float, metavar="D", help="The rate in epoch e is α / (1 + D·e)."),
    click.option("--epochs", type=int, metavar="N", help="Run exactly N [until converged]."),
    click.option("--batch-size", type=int, metavar="B", help="Rows in a mini-batch [32]."),
    off("--no-scale", "scale", "Descend on the raw columns."),
    click.option("--start", help="zeros, random, or a point such as 1,0.5."),
)

reading = _together(
    click.option("--sheet", metavar="NAME", help="The workbook's sheet [the largest table]."),
    click.option(
        "--separator", metavar="SIGN", help="comma, semicolon, tab, bar, space or a sign."
    ),
    click.option("--decimal", metavar="MARK", help="The decimal mark: . or ,"),
    click.option("--header-row", type=int, metavar="N", help="The header's row; 0 for none."),
    click.option("--encoding", metavar="NAME", help="Such as utf-8 or cp1251."),
    click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"])),
    _many(
        "--keep-row",
        "keep_rows",
        "N",
        "Read this row as data, whatever the reader took it for.",
        type=int,
    ),
    _many("--kind", "kinds", "COL=KIND", "number, date or category.", callback=_assignments),
    _many("--gap-code", "gap_codes", "N", "Treat this number as a gap.", type=float),
    off("--keep-labels", "merge_labels", "Keep labels apart that differ by case or spacing."),
)


def keywords(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given."""
    return {name: value for name, value in given.items() if value not in (None, (), {})}


def table_and_keywords(file: str, given: dict[str, Any]) -> tuple[str | bytes, dict[str, Any]]:
    """The arguments of `fit` and `check`.

    A column and a level may both hold `=`. Only the table can tell which is meant, so a baseline
    with several costs one more reading.
    """
    found, categories = keywords(given), []
    table: str | bytes = file
    baselines = found.get("baselines", ())
    if any(item.count("=") > 1 for item in baselines):
        if Path(file).is_fifo():  # A pipe can be read only once.
            table = Path(file).read_bytes()
        options = {f.name: found[f.name] for f in fields(ReadOptions) if f.name in found}
        columns = open_source(table, ReadOptions(**options)).columns
        categories = [name for name, column in columns.items() if column.kind == "category"]
    return table, found | {"baselines": dict(_baseline(item, categories) for item in baselines)}


def _baseline(item: str, categories: Iterable[str]) -> tuple[str, str]:
    """Split after the longest name of a category, or else at the first `=`."""
    pieces = item.split("=")
    splits = [("=".join(pieces[:i]), "=".join(pieces[i:])) for i in range(1, len(pieces))]
    for name, level in reversed(splits):
        with suppress(InputError):
            return match_name(name, categories), level
    return splits[0]
