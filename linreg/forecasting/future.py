"""The other inputs' values in the periods to come."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from linreg.base import words
from linreg.base.errors import InputError
from linreg.forecasting.dated import as_columns, columns_of
from linreg.forecasting.series import Series
from linreg.reading import match_name
from linreg.reading.dates import parse_date
from linreg.rows.blocks import LARGEST_VALUE
from linreg.terms.variables import Variable


def with_future(series: Series, typed: Mapping[str, Any], hold: bool) -> Series:
    """Typed values take the place of the table's. With `hold`, a gap gets the value before it."""
    names, rows = [variable.name for variable in series.inputs], len(series.y)
    X, notes = series.X.copy(), list(series.notes)
    if typed and not names:
        raise InputError(f"Future values are given for {words.quoted(typed)}, but no inputs.")
    typed = {match_name(name, names): values for name, values in typed.items()}
    owners = np.array([variable.name for variable, _ in columns_of(series.inputs)])
    for variable in series.inputs:
        own, name = owners == variable.name, variable.name
        for period, cell in _by_period(series, name, typed.get(name), hold).items():
            value = np.array([_number(variable, cell)])
            X[rows + period, own] = np.concatenate(as_columns([variable], {name: value}))
        past = X[:rows, own][~np.isnan(series.y)]
        if not np.ptp(past, axis=0).any():
            raise InputError(f"“{name}” has never changed, so its effect is unknown. Leave it out.")
        if len(gaps := rows + np.flatnonzero(np.isnan(X[rows:, own]).any(axis=1))):
            lacking = f"“{name}” has no value for {series.name(gaps[0])}"
            lacking += f" and {len(gaps) - 1:,} more" if len(gaps) > 1 else ""
            if not hold:
                raise InputError(
                    f"{lacking}. Add rows with those dates and a blank “{series.target.name}”, "
                    "give it with --future COL=VALUE, or forecast fewer periods."
                )
            notes.append(f"{lacking}, so it is taken to stay as it was.")
        X[:, own] = pd.DataFrame(X[:, own]).ffill().bfill().to_numpy()
        if ((X[rows:, own] < past.min(axis=0)) | (X[rows:, own] > past.max(axis=0))).any():
            notes.append(f"“{name}” goes beyond its past values, where its effect is less sure.")
    return replace(series, X=X, notes=tuple(notes))


def future_table(series: Series) -> pd.DataFrame:
    """Each input's numbers or labels, for each period to come."""
    ahead, found = series.X[len(series.y) :], {}
    owners = np.array([variable.name for variable, _ in columns_of(series.inputs)])
    for variable in series.inputs:
        own = ahead[:, owners == variable.name]
        values = own.argmax(axis=1).astype(float) if variable.levels else own[:, 0]
        found[variable.name] = variable.decode(values)
    return pd.DataFrame(found, pd.Index(series.dates(len(series.y), len(series.X)), name="date"))


def _by_period(series: Series, name: str, given: Any, hold: bool) -> dict[int, Any]:
    """From one value for all periods, a list with one for each, or a mapping from dates."""
    rows, periods = len(series.y), len(series.X) - len(series.y)
    if isinstance(given, Mapping) or isinstance(getattr(given, "index", None), pd.DatetimeIndex):
        found = {}
        for date, cell in given.items():
            moment = np.array([parse_date(str(date), series.date.style)], "M8[s]")
            at = series.spacing.periods(moment)[0] - series.first - rows
            if 0 <= at < periods and not np.isnat(moment[0]):
                found[int(at)] = cell
            elif not hold:
                raise InputError(
                    f"“{name}” is given a value for “{date}”, which is not a date from "
                    f"{series.name(rows)} to {series.name(rows + periods - 1)}."
                )
        return {at: cell for at, cell in found.items() if cell is not None}
    if isinstance(given, str) or not isinstance(given, Iterable):
        return {} if given is None else dict.fromkeys(range(periods), given)
    if len(cells := list(given)) != periods:
        values = words.count(len(cells), "value")
        raise InputError(f"“{name}” is given {values} for {series.spacing.count(periods)}.")
    return dict(enumerate(cells))


def _number(variable: Variable, cell: Any) -> float:
    value = variable.number(cell)
    if value is None or not abs(value) <= LARGEST_VALUE:
        levels = f" Its levels are {words.quoted(variable.levels, 10)}." if variable.levels else ""
        raise InputError(f"“{variable.name}” cannot be “{words.clipped(str(cell))}”.{levels}")
    return value
