"""The options that follow from declared settings, and their translation to the API's keywords."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

import click
from msgspec import inspect

from linreg.base.declared import Declared, Setting
from linreg.base.errors import InputError
from linreg.reading import Column, ReadOptions, match_name, open_source
from linreg.reading.names import pair_names

Decorator = Callable[[Any], Any]
_NUMBERS: dict[type, type] = {inspect.IntType: int, inspect.FloatType: float}


def of(kind: type[Declared], *names: str) -> Decorator:
    """An option for each of the class's settings, or for those named."""
    options = [
        _option(each)
        for name, each in kind.declared().items()
        if (name in names or not names) and not isinstance(each.kind, inspect.StructType)
    ]
    return _all_of(*options)


def off(flag: str, keyword: str, text: str) -> Decorator:
    return click.option(flag, keyword, flag_value=False, default=None, help=text)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")
like = click.option("--like", metavar="MODEL", help="Take the choices from this saved model.")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Summarise on this Dask cluster.")


def report(command: Any) -> Any:
    return _all_of(
        click.option("--report", metavar="OUT", help="Write a report: .html or .xlsx."),
        click.option("--title", help="The report's title."),
        click.option("--conclusion", help="Your own sentence or two, for the top of the report."),
        off("--no-points", "points", "Leave every row of the data out of an HTML report."),
    )(command)


def _all_of(*options: Decorator) -> Decorator:
    return lambda command: reduce(lambda so_far, each: each(so_far), reversed(options), command)


def _option(setting: Setting) -> Decorator:
    dashed, kind = setting.name.replace("_", "-"), setting.kind
    more: dict[str, Any] = {"metavar": setting.metavar, "help": setting.help}
    match kind:
        case inspect.BoolType() if not setting.default:
            more |= {"is_flag": True, "default": None}
        case inspect.BoolType():
            return off(setting.flag or f"--no-{dashed}", setting.name, setting.help)
        case inspect.LiteralType(values=values) if not setting.parse:
            more["type"] = click.Choice(values)
        case inspect.DictType(value_type=item):
            # Free text may hold an = of its own, so `table_and_keywords` splits it.
            free = isinstance(item, inspect.StrType | inspect.UnionType)
            split = _with_equals if free else _assignments
            more |= {"multiple": True, "callback": split}
        case inspect.VarTupleType(item_type=item):
            more |= {"multiple": True, "type": _NUMBERS.get(type(item))}
            more["nargs"] = getattr(item, "max_length", None) or 1
        case _:
            more["type"] = _NUMBERS.get(type(kind))
    return click.option(setting.flag or f"--{dashed}", setting.name, **more)


def _with_equals(context: click.Context, option: click.Parameter, given: Any) -> Any:
    if any("=" not in item for item in given):
        raise click.BadParameter(f"write it as {option.metavar}")
    return given


def _assignments(context: click.Context, option: click.Parameter, given: Any) -> dict[str, str]:
    """For values that hold no `=`, though the column's name may."""
    return dict(item.rsplit("=", 1) for item in _with_equals(context, option, given))


def keywords(given: dict[str, Any]) -> dict[str, Any]:
    """The options that were given."""
    return {name: value for name, value in given.items() if value not in (None, (), {})}


def table_and_keywords(file: str, given: dict[str, Any]) -> tuple[str | bytes, dict[str, Any]]:
    """The arguments of `fit` and `check`.

    A column and a level may both hold `=`, and one column may be spelled in two ways. Only the
    table can tell what is meant, so those cost one more reading.
    """
    found = keywords(given)
    table: str | bytes = file
    columns: Mapping[str, Column] = {}
    baselines, conditions = found.pop("baselines", ()), found.pop("only", ())
    names = {item.split("=")[0] for item in conditions}
    respelled = any(pair_names([name], list(names - {name})) for name in names)
    if respelled or any(item.count("=") > 1 for item in (*baselines, *conditions)):
        if Path(file).is_fifo():  # A pipe can be read only once.
            table = Path(file).read_bytes()
        columns = open_source(table, ReadOptions.picked(found)).columns
    categories = [name for name, column in columns.items() if column.kind == "category"]
    only: dict[str, list[str]] = {}
    for name, text in (_split(item, columns) for item in conditions):
        only.setdefault(name, []).append(text)  # The column's kind decides what is a range.
    levels = dict(_split(item, categories) for item in baselines)
    return table, found | keywords({"baselines": levels, "only": only})


def _split(item: str, names: Iterable[str]) -> tuple[str, str]:
    """After the longest of the names, or else at the first `=`."""
    pieces = item.split("=")
    splits = [("=".join(pieces[:i]), "=".join(pieces[i:])) for i in range(1, len(pieces))]
    for name, level in reversed(splits):
        with suppress(InputError):
            return match_name(name, names), level
    return splits[0]
